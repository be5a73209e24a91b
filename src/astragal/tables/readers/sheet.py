"""Cells by their place, as a spreadsheet or a page shows them."""

import datetime
import re
from collections import defaultdict
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from astragal.tables.files import TableFile, TableLimitError
from astragal.tables.keys import Rounded, is_number, parse_weight
from astragal.tables.layouts.cells import MOST_COLUMNS, CellRow, Covered, Hidden, Repeated
from astragal.tables.layouts.headers import heads_keys, heads_weights
from astragal.tables.raw_tables import tidy

_MOST_CELLS = 1_000_000
_CHARACTERS_A_CELL = 20
_HIDING_FORMAT = ";;;"
_AROUND = r'((?>(?:"[^"]*"|\\.|\[[^\]]*\]|[^"\\0#?;])*))'
_FORMAT = re.compile(rf"{_AROUND}([0#,]*[0#])(?:\.([0#]+))?{_AROUND}(?:;.*)?")
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')


def check_cells(count: int, file: TableFile) -> None:
    if count > _MOST_CELLS:
        cause = f"There are more than {_MOST_CELLS:,} cells, which is the limit."
        raise file.error(0, cause, TableLimitError)


class Sheet:
    """Only cells that hold something are kept, so one that strays far off costs nothing."""

    def __init__(self, file: TableFile, name: str = "") -> None:
        self.file, self.size = replace(file, sheet=tidy(name)), 0
        self.cells: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()

    def put(self, row: int, column: int, text: str, height: int = 1, width: int = 1) -> None:
        """A cell, which may be merged over those below it and to its right."""
        width = min(width, MOST_COLUMNS)
        self.size += height * (width + len(text) // _CHARACTERS_A_CELL)
        check_cells(self.size, self.file)
        covered = Covered()
        covered.text = text
        for down in range(height):
            self.cells[row + down][column] = Repeated(text) if down else text
            self.cells[row + down] |= dict.fromkeys(range(column + 1, column + width), covered)

    def rows(self) -> list[CellRow]:
        """The rows that are shown. Empty columns that stand together become one."""
        used = {column for row in self.cells.values() for column in row}
        check_cells(self.size + len(used) * len(self.cells) // 10, self.file)
        of_odds = set(filter(self._holds_odds, used & self.hidden_columns))
        columns = sorted((used | {at + 1 for at in used}) - (self.hidden_columns - of_odds))
        rows, above = [], 0
        for line, row in sorted(self.cells.items()):
            shown = row | {at: Hidden(row.get(at, "")) for at in of_odds}
            texts = [shown.get(at, "") for at in columns]
            if any(text and not isinstance(text, Repeated | Hidden) for text in texts):
                rows += [] if line in self.hidden_rows else [CellRow(line, texts, line > above + 1)]
                above = line
        return rows

    def _holds_odds(self, column: int) -> bool:
        head, *rest = (row[column] for _, row in sorted(self.cells.items()) if column in row)
        return (heads_keys(head) or heads_weights(head)) and all(map(is_number, filter(None, rest)))


def shown_value(value: object, form: str) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float) or not abs(value) < 1e18:
        return "" if value is None or form == _HIDING_FORMAT else tidy(str(value))
    return shown_number(tidy(_formatted(Decimal(f"{value:.15g}"), form)), value)


def _formatted(number: Decimal, form: str) -> str:
    if "?/" in form:
        return str(Fraction(number).limit_denominator(1000))
    if not (found := _FORMAT.fullmatch(form)):
        return f"{round(number, 9).normalize():f}"
    before, whole, decimals, after = found.groups("")
    number *= 100 if "%" in _LITERAL.sub("", before + after) else 1
    number = number.quantize(Decimal(10) ** -len(decimals[:7]), ROUND_HALF_UP)
    units, _, rest = f"{number:{',' if ',' in whole else ''}f}".partition(".")
    rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
    digits = f"{units.zfill(whole.count('0'))}.{rest}".removesuffix(".")
    return digits.join(_LITERAL.sub(r"\1\2\3", text) for text in (before, after))


def shown_number(text: str, number: float) -> str:
    """The text, which as a weight stands for the number, however that was rounded."""
    if (shown := parse_weight(text)) is None or number < 0:
        return text
    cell, exact = Rounded(text), Fraction(f"{number:.12g}")
    simple = exact.limit_denominator(10_000)  # a third is stored as 0.333…
    exact = simple if abs(simple - exact) <= exact / 10**10 else exact
    cell.exact = 100 * exact if "%" in text and abs(100 * exact - shown) < 1 else exact
    return cell
