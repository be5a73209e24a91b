"""Markdown, with Obsidian's additions: pipe tables, lists and HTML tables."""

import html
import re
from math import inf

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, hr, list_block, table
from markdown_it.token import Token

from astragal.tables.files import TableFile
from astragal.tables.layouts.cells import CellRow, FirstRow, spaced
from astragal.tables.raw_tables import RawTable, tidy
from astragal.tables.readers import web_page
from astragal.tables.readers.outline import Outline, TextLine

_FRONT_MATTER = re.compile(
    r"\A\s*+---[ \t]*\n(?=[\w\"'#-][^\n]*:|---)(?:.*\n)*?(?:---|\.\.\.)[ \t]*$", re.M
)
_COMMENT = re.compile(r"<!--.*?(-->|\Z)|(?<![<\w])%%.*?(%%|\Z)", re.DOTALL)
_BLOCK_ID = re.compile(r"(?:^| (?!\^\d{1,3}$))\^([A-Za-z0-9-]+)$")  # "Eel ^3" may be a weight
_CELL = re.compile(r"(?>(?:\\.|\[\[[^\[\]]*+\]\]|`[^`|]*+\|[^`| ]*+`|[^|][^|\\\[`]*+)*)")
_ITEM = re.compile(r"([-*+]|[0-9]{1,9})(?:(?<=\d)[.)]|(?<!\d))(?:\s+(?>(?:[-*+] +)*)|$)")
_RULER = re.compile(r"[ |:+]*+[-–—][-–— |:+]*")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([-+.()!#<>=~])|&#?\w{2,8};")
_HIDING_SHEET = re.compile(rf"<style\b[^<]*?(?:{web_page.HIDING_STYLE.pattern})", re.IGNORECASE)
_DEEPEST = 60
_TABLE_TAG = re.compile(r"<(/?)table\b", re.IGNORECASE)


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _tables(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a table's lines whole. The stock rules drop extra cells, and rows after a blank."""
    top = _line(state, start)
    is_html = top.startswith("<") and _TABLE_TAG.search(top)
    if not (is_html or top.startswith("|") or table(state, start, end, True)):
        return False
    lines, depth = [top], 0
    for at in () if silent else range(start + 1, end):
        depth += sum(-1 if slash else 1 for slash in _TABLE_TAG.findall(lines[-1]))
        line = _line(state, at)
        has_pipes = state.sCount[at] >= state.blkIndent and "|" in line and line[0] != "#"
        if not (depth > 0 if is_html else has_pipes):
            break
        lines.append(line)
    if not silent:
        state.line, token = start + len(lines), state.push("html" if is_html else "pipes", "", 0)
        token.map, token.content = [start, state.line], "\n".join(lines)
    return True


def _lists(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a list's lines whole, each with its marker. What an item holds is just its text."""
    if silent or not _ITEM.match(_line(state, start)):
        return silent and list_block(state, start, end, True)  # whether it may end a paragraph
    rows, indent, rules = list[CellRow](), inf, state.md.block.ruler.getRules("paragraph")
    for at in (at for at in range(start, end) if not state.isEmpty(at)):
        line, is_within = _line(state, at), state.sCount[at] >= indent
        item = None if is_within or hr(state, at, end, True) else _ITEM.match(line)
        is_open = rows and rows[-1].line == at and rows[-1].cells[1]  # text is just above
        opens_a_block = (rule(state, at, end, True) for rule in rules)
        if item and (not rows or item[1].isdecimal() == rows[0].lead.isdecimal()):
            rows.append(CellRow(at + 1, [item[1], line[item.end() :]]))
            indent = state.sCount[at] + min(item.end(), len(item[1]) + 2)
        elif is_within or (is_open and not item and not any(opens_a_block)):
            rows.append(CellRow(at + 1, ["", line]))
        else:
            break
    state.line = rows[-1].line
    state.push("list", "", 0).meta["rows"] = rows
    return True


_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST + 10})
_PARSER.disable(["code", "reference", "inline"])
_PARSER.block.ruler.before("fence", "tables", _tables, {"alt": ["paragraph"]})
_PARSER.block.ruler.at("list", _lists, {"alt": ["paragraph", "blockquote"]})


def read(text: str, file: TableFile) -> list[RawTable]:
    if sheet := _HIDING_SHEET.search(text):
        cause = "This <style> may hide rows. Remove it and those rows, or save the page as HTML."
        raise file.error(text.count("\n", 0, sheet.start()) + 1, cause)
    text = _COMMENT.sub(_blanked, _FRONT_MATTER.sub(_blanked, text))
    outline, tokens = Outline(file), iter(_PARSER.parse(web_page.without_hidden(text)))
    for token in tokens:
        if token.level > _DEEPEST and token.map:  # the parser skips what is a little deeper
            raise file.error(token.map[0] + 1, "These quotes are nested too deep.")
        if token.type == "heading_open":
            outline.add_heading(_BLOCK_ID.sub("", _unescaped(next(tokens).content)), token.tag)
        elif token.type in ("pipes", "inline"):
            _add_lines(outline, _lines(token), token.type == "pipes")
        elif token.type == "list":
            _add_list(outline, token.meta["rows"])
        elif token.type == "html" and token.map:
            web_page.add_markup(outline, token.content, file, token.map[0])
        elif token.type == "fence" and token.map and _is_left_open(token):
            cause = "This fence is left open, so any rows below are code."
            outline.latest.doubts.append(file.error(token.map[0] + 1, cause))
    return outline.finish()


def _blanked(found: re.Match[str]) -> str:
    """Only the line breaks of a comment. One that is never closed stays, as text."""
    return found[0] if "" in found.groups() else "\n" * found[0].count("\n")


def _add_lines(outline: Outline, lines: list[TextLine], is_table: bool) -> None:
    ids = [found[1] for _, line in lines if "^" in line and (found := _BLOCK_ID.search(line))]
    lines = [(at, text) for at, line in lines if (text := _BLOCK_ID.sub("", line) if ids else line)]
    may_go_on = lines and outline.open_table
    if is_table or (may_go_on and all(len(_cells(line)) > 1 for _, line in lines)):
        has_header = any(_RULER.fullmatch(text) for _, text in lines[1:2])
        body = lines[:1] + lines[1 + has_header :]
        rows = [CellRow(at, _cells(t)) for at, t in body if not ("--" in t and _RULER.fullmatch(t))]
        first: FirstRow = "header" if rows and rows[0].lead else "below a blank header"
        outline.add_cells(spaced(rows), first if has_header else None)
    elif lines:
        outline.add_paragraph(lines)
    outline.add_ids(ids)


def _add_list(outline: Outline, rows: list[CellRow]) -> None:
    """A block's id on a line of its own names the whole list."""
    ids = [row.lead[1:] for row in rows if row.lead[0] == "^" and _BLOCK_ID.fullmatch(row.lead)]
    for row in rows:
        row.cells[1] = _BLOCK_ID.sub("", _unescaped(row.cells[1]))
    outline.add_list(rows)
    outline.add_ids(ids)


def _lines(token: Token) -> list[TextLine]:
    first = token.map[0] + 1 if token.map else 1
    return list(enumerate(map(_unescaped, token.content.split("\n")), first))


def _unescaped(line: str) -> str:
    line = _LINE_BREAK.sub(" ", line)
    return tidy(_ESCAPE.sub(lambda found: found[1] or html.unescape(found[0]), line))


def _is_left_open(fence: Token) -> bool:
    """Whether it has code, and just one line besides."""
    start, end = fence.map or (0, 0)
    return bool(fence.content) and end - start == fence.content.removesuffix("\n").count("\n") + 2


def _cells(line: str) -> list[str]:
    cells, at = [], int(line.startswith("|"))
    while at < len(line) and (found := _CELL.match(line, at)):
        cells.append(found[0].replace("\\|", "|").strip())
        at = found.end() + 1
    return cells
