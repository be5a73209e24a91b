"""HTML: a saved page, or a table within Markdown."""

import re
from collections.abc import Iterator
from typing import cast

from cssselect import HTMLTranslator, SelectorError
from lxml import etree
from lxml.etree import _Element as Element

from astragal.tables.files import TableFile
from astragal.tables.keys import FOOTNOTE_DIGITS, is_key
from astragal.tables.layouts.cells import MOST_COLUMNS, CellRow
from astragal.tables.raw_tables import INNER_TABLE, RawTable, tidy
from astragal.tables.readers.outline import Outline
from astragal.tables.readers.sheet import Sheet

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNSEEN = ("head", "script", "style", "template", "noscript", "nav", "footer", "select", "svg")
_STRUCTURE = ("table", "ul", "ol", "p", "pre", "div", *_HEADINGS)
_BREAKING = ("br", "hr", "li", "tr", "td", "th", "dd", "dt", "blockquote", *_STRUCTURE)
_INACTIVE_STYLE = re.compile(
    r"(?s)/\*.*?(?:\*/|\Z)|@[^{}@;]*+(?:;|\{(?>(?:[^{}]*+\{[^{}]*+\})*)[^{}]*+\})"
)
_RAISED = str.maketrans("0123456789", FOOTNOTE_DIGITS)
_MARGIN = re.compile(r"\b(?:row|column)-header")  # the 1, 2, 3 and A, B, C of Google Sheets
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)", re.I)
_TAG = re.compile(r"<(/?)([a-z]\w*+)([^<>]*+)>", re.IGNORECASE)
_HIDES = re.compile(rf"""{HIDING_STYLE.pattern}|class=["']?(?:[\w -]* )?secret(?![\w-])""", re.I)
_HIDDEN_ATTRIBUTE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^"'])*?\shidden(?![\w-])""", re.I)


def read(text: str, file: TableFile) -> list[RawTable]:
    outline = Outline(file)
    add_markup(outline, text, file)
    return outline.finish()


def add_markup(outline: Outline, markup: str, file: TableFile, lines_above: int = 0) -> None:
    """Adds the headings, tables, lists and paragraphs of some HTML."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    for error in parser.error_log.filter_from_fatals():
        raise file.error(lines_above + error.line, "This HTML is nested too deep, or too long.")
    if root is not None:
        _mark_hidden(root)
        etree.strip_elements(root, *_UNSEEN, with_tail=False)
        _Walker(outline, file, lines_above).add(root)


def without_hidden(markup: str) -> str:
    """Text without its hidden HTML elements. Line breaks stay, so lines keep their numbers."""
    kept, done, hiding, depth = [], 0, "", 0
    for tag in _TAG.finditer(markup):
        slash, name, attributes = tag[1], tag[2].lower(), tag[3]
        if name in ("img", "br", "hr", "input", "tr", "td", "th") or attributes.endswith("/"):
            continue  # these need no end tag
        hides = _HIDES.search(attributes) or _HIDDEN_ATTRIBUTE.match(attributes)
        if hides and not (depth or slash):
            kept.append(markup[done : tag.start()])
            hiding, done, depth = name, tag.start(), 1
        elif depth and name == hiding and not (depth := depth + (-1 if slash else 1)):
            kept.append("\n" * markup.count("\n", done, tag.end()))
            done = tag.end()
    return "".join(kept) + ("" if depth else markup[done:])


def _mark_hidden(root: Element) -> None:
    """Makes each hidden element a ``<template>``. Only styles that always hold are heeded."""
    styles = _INACTIVE_STYLE.sub("", " ".join(style.text or "" for style in root.iter("style")))
    rules = (rule.partition("{") for rule in styles.split("}"))
    lists = (names.split(",") for names, _, body in rules if HIDING_STYLE.search(body))
    hidden = [one for names in lists for name in names for one in _selected(root, name)]
    for element in root.iterfind("body//*"):
        is_secret = element.tag == "section" and "secret" in element.get("class", "").split()
        is_styled = HIDING_STYLE.search(element.get("style", ""))
        if is_secret or is_styled or "hidden" in element.attrib:
            hidden.append(element)
    for element in hidden:
        element.set("hidden", "")
        element.tag = element.tag if element.tag in ("html", "body", "col") else "template"


def _selected(root: Element, selector: str) -> list[Element]:
    try:
        return cast("list[Element]", root.xpath(HTMLTranslator().css_to_xpath(selector)))
    except SelectorError:  # such as ::before, which is no part of the text
        return []


class _Walker:
    def __init__(self, outline: Outline, file: TableFile, lines_above: int) -> None:
        self._outline, self._file, self._lines_above = outline, file, lines_above

    def add(self, element: Element) -> None:
        if element.tag in _HEADINGS:
            self._outline.add_heading(_text(element), str(element.tag))
        elif element.tag == "table" and not _lays_out_the_page(element):
            self._add_table(element)
        elif element.tag in ("ul", "ol"):
            self._add_list(element)
        elif next(element.iterdescendants(*_STRUCTURE), None) is None:
            self._add_lines(self._line(element), "".join(_strings(element)))
        else:
            loose = element.text or ""
            for child in element:
                if child.tag in _STRUCTURE or next(child.iter(*_STRUCTURE), None) is not None:
                    self._add_lines(self._line(child), loose)
                    self.add(child)
                    loose = ""
                else:
                    loose += "".join(_strings(child))
                loose += child.tail or ""
            self._add_lines(self._line(element), loose)

    def _line(self, element: Element) -> int:
        return self._lines_above + (element.sourceline or 1)  # type: ignore[operator]

    def _add_lines(self, first: int, text: str) -> None:
        lines = enumerate(map(tidy, text.strip("\f").split("\f")), first)
        if filled := [line for line in lines if line[1]]:
            self._outline.add_paragraph(filled)

    def _add_list(self, element: Element) -> None:
        number, items = _number(element, "start", 1) - 1, []
        for item in element.iterchildren("li"):
            number, line = _number(item, "value", number + 1), self._line(item)
            first, *rest = map(tidy, "".join(_strings(item)).split("\f"))
            items.append(CellRow(line, [str(number) if element.tag == "ol" else "-", first]))
            items += [CellRow(line, ["", text]) for text in rest]
        if items:
            self._outline.add_list(items)
            for inner in element.iterfind("li//ol"):
                self._outline.latest.refuse(self._line(inner), INNER_TABLE)

    def _add_table(self, table: Element) -> None:
        sheet, elements = Sheet(self._file), list(_rows(table))
        for number, row in enumerate(elements, 1):
            column = 0
            for cell in _cells(row):
                while column in sheet.cells[number]:
                    column += 1
                spans = (max(_number(cell, span, 1), 1) for span in ("rowspan", "colspan"))
                sheet.put(number, column, _text(cell), *spans)
        columns = [*table.iterfind("col"), *table.iterfind("colgroup/col")]
        spread = (one for one in columns for _ in range(_number(one, "span", 1)))
        places = zip(range(MOST_COLUMNS), spread, strict=False)
        sheet.hidden_columns = {at for at, one in places if "hidden" in one.attrib}
        rows = sheet.rows()
        top = _cells(elements[rows[0].line - 1]) if rows else []
        is_header = rows and all(map(_is_header_cell, top)) and not rows[0].is_merged_across
        rows = [row._replace(line=self._line(elements[row.line - 1])) for row in rows]
        title = "".join(map(_text, table.iterchildren("caption")))
        self._outline.add_cells(rows, "header" if is_header else "unknown", title)
        for inner in filter(_has_keys, table.iterdescendants("table")):
            self._outline.latest.refuse(self._line(inner), INNER_TABLE)


def _rows(table: Element) -> Iterator[Element]:
    return (row for row in table.iter("tr") if next(row.iterancestors("table")) is table)


def _lays_out_the_page(table: Element) -> bool:
    """Whether a table only holds other tables, lists and headings in place."""
    inner = table.iterdescendants("table", "ul", "ol", *_HEADINGS)
    return next(inner, None) is not None and not _has_keys(table)


def _has_keys(table: Element) -> bool:
    return any(len(row) > 1 and is_key(_text(row[0])) for row in _rows(table))


def _cells(row: Element) -> list[Element]:
    cells = row.iterchildren("td", "th")
    return [cell for cell in cells if not _MARGIN.search(cell.get("class", ""))]


def _is_header_cell(cell: Element) -> bool:
    bold = "".join(_text(part) for part in cell.iter("b", "strong"))
    return cell.tag == "th" or bold == _text(cell)


def _number(element: Element, attribute: str, default: int) -> int:
    digits = element.get(attribute, "").strip()
    return int(digits) if digits.isdecimal() and len(digits) < 10 else default


def _strings(element: Element) -> Iterator[str]:
    """Its text in order, with a form feed wherever a line ends on the screen."""
    text = element.text or ""
    if element.tag == "sup" and text.isdecimal():  # a footnote's mark is no digit of a number
        text = text.translate(_RAISED)
    yield text.replace("\n", "\f") if element.tag == "pre" else text
    for child in element:
        if child.tag in _BREAKING and child.tag != "br":
            yield "\f" if child.tag == "li" else " "
        yield from _strings(child)
        yield child.tail or ""
    if element.tag in _BREAKING:
        yield "\f"


def _text(element: Element) -> str:
    return tidy("".join(_strings(element)))
