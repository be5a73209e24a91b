"""One reader for each form, and the choice between them. Each is imported when it is needed."""

import re
from importlib import import_module
from pathlib import PurePath
from typing import TypeAlias

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.tables.files import MOST_BYTES, TOO_LARGE, TableError, TableFile, TableLimitError
from astragal.tables.raw_tables import RawTable
from astragal.tables.readers.delimited import has_cells

Content: TypeAlias = str | bytes | TableError
"""A file's text, or the bytes of a workbook, or the reason that it has neither."""

SUFFIXES = {
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".json", ".db", ".yml", ".yaml"), "foundry"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "web_page"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    ".txt": "",
}
"""The suffixes of the files that a folder loads, each with the module that reads it."""
# Any other text goes to the first reader whose signs it all has.
_SIGNS = [
    ("foundry", r'\A\s*+(?:\[?\s*+\{|\[)\s*+"'),
    ("foundry", r"^[ -]*+results:", r"\b(?:range|formula):"),
    ("roll20", r"!import-table(?:-item)?\s+--"),
    ("web_page", r"(?i)\A\s*<[!?a-z]", r"(?i)<(?:html|table|[ou]l)\b"),
    ("markdown", r"^[ >]*+\|.*\||-- ?\| ?:?--"),
    ("markdown", r"(?i)^ *+(?:[-*+]|\d+[.)]) |</?table\b", r"^#{1,6} |\A---\n"),
]
_ROW = re.compile(r"^(?:[-*+] |\|? ?\d)|<li\b|<tr[^<>]*+>\s*+<td|!import-table-item", re.M | re.I)
_TEXT_SUFFIX = re.compile(r"\.(?:te?xt|li?st|dat|tab|tbl|table|names|bak|tmp)")
_OTHER_KIND = re.compile(
    r"\.(?:pdf|docx?|odt|rtf|epub|mobi|pages|numbers|xlsb|fods|pptx?|odp|one|mht(?:ml)?|zip|gz|7z"
    r"|rar|png|jpe?g|gif|webp|svg|mp[34]|xml|toml|ini|tex|css|[jt]s|py|lua|php|sql|ldb|canvas)"
)
_OTHER_CONTENT = {"%PDF-": "PDF", "{\\rtf": "RTF", "<?xml": "XML"}
_ADVICE = (
    "Copy its tables into a text file, or save them as Markdown, HTML, CSV, an .xlsx or .ods "
    "workbook, or a Foundry or Roll20 export."
)


def stem_of(name: str) -> str:
    """A name is a file's only if it has a suffix that is known. "Level 1.2" is just a name."""
    suffix = PurePath(name).suffix.lower()
    return PurePath(name).stem if suffix in SUFFIXES or _TEXT_SUFFIX.fullmatch(suffix) else name


def decoded(content: str | bytes | DiceError, file: TableFile, encoding: str) -> Content:
    if _OTHER_KIND.fullmatch(file.suffix):
        return file.error(0, f"Astragal does not read {file.suffix} files. {_ADVICE}")
    if isinstance(content, DiceError):
        return file.placed(0, content)
    if len(content) > MOST_BYTES:
        return file.error(0, TOO_LARGE, TableLimitError)
    is_workbook = SUFFIXES.get(file.suffix) == "workbook" or content[:4] == b"PK\3\4"
    if is_workbook and isinstance(content, bytes):
        return content
    try:
        text = content if isinstance(content, str) else content.decode(encoding)
    except LookupError:
        raise DiceError(f'There is no text encoding "{shorten(encoding)}".') from None
    except UnicodeError as error:
        read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        text = "\n" * read.count(b"\n") + "\0"
    if "\0" in text:
        advice = "Save it as UTF-8, or name its encoding, such as cp1252 or utf-16 (--encoding)."
        line = text.count("\n", 0, text.index("\0")) + 1
        return file.error(line, f"This is not {encoding.upper()} text. {advice}")
    return text


def read(content: Content, file: TableFile) -> list[RawTable]:
    """The tables of a file. A fault of the whole is raised."""
    if isinstance(content, TableError):
        raise content
    form = "workbook"
    if isinstance(content, str):
        text = re.sub("\r{1,2}\n|[\r\x85\u2028\u2029]", "\n", content.removeprefix("\ufeff"))
        content, form = text.rstrip("\x1a"), _form_of(text, file)
    tables: list[RawTable] = import_module(f"{__name__}.{form}").read(content, file)
    file.check_rows(sum(len(table.rows) for table in tables))
    # Any file has lines, so one of an unknown kind must show more than that.
    is_unknown = file.stem not in (file.name, stem_of(file.name)) and file.suffix[1:2].isalpha()
    if is_unknown and form == "pasted" and not any(table.is_keyed for table in tables):
        raise file.error(0, f"Astragal does not read {file.suffix} files. For lines, name it .txt.")
    return tables


def _form_of(text: str, file: TableFile) -> str:
    """The module that reads this text. Too many rows are refused here, before any is parsed."""
    shown = (form for form, *signs in _SIGNS if all(re.search(one, text, re.M) for one in signs))
    form = SUFFIXES.get(file.suffix, "").replace("workbook", "") or next(shown, "")
    for start, kind in _OTHER_CONTENT.items():
        if text.startswith(start) and form != "web_page":
            raise file.error(0, f"Astragal does not read {kind}. {_ADVICE}")
    if form != "foundry":
        file.check_count(_ROW.finditer(text))
        line = r"(?i)<(?:tr|p|br)\b" if form == "web_page" else r"[^\s,;].*"
        file.check_count(re.finditer(line, text), spare=100)
        if text.count("\n") + text.count("<") > (most := file.limits.steps):
            raise file.past_limit(0, f"There are more than {most:,} lines and tags", "steps")
    return form or ("delimited" if has_cells(text) else "pasted")
