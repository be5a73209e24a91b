"""Cells with their places, as every reader gives them, and the grid of one table."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import Literal, NamedTuple, TypeAlias

from astragal.base.text import shorten
from astragal.tables.files import TableFile
from astragal.tables.keys import FOOTNOTE_DIGITS, is_key, is_run, parse_key
from astragal.tables.raw_tables import RawTable

COLUMN_BREAK = " | "
MOST_COLUMNS = 256
SAMPLE = 100
"""How many rows are looked at to tell what a column holds."""

FirstRow: TypeAlias = Literal["header", "row", "below a blank header", "unknown"]
"""What the form says of the first row of cells."""


class Covered(str):
    """An empty cell, over which the one to its left is merged."""

    text = ""


class Repeated(str):
    """The text of a cell that is merged down from above."""


class Hidden(str):
    """A key or weight in a hidden column. It is never part of a result."""


class CellRow(NamedTuple):
    line: int
    cells: list[str]
    is_apart: bool = False
    """Whether a blank line or an empty row stands above it."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def shown(self, column: int) -> str:
        """A cell's text, or that of the cell that is merged over it."""
        return cell.text if isinstance(cell := self.cell(column), Covered) else cell

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def width(self) -> int:
        """How many cells are not empty."""
        return len(self.cells) - self.cells.count("")

    @property
    def lead(self) -> str:
        """The first cell that is not empty."""
        return next(filter(None, self.cells), "")

    @property
    def text(self) -> str:
        return COLUMN_BREAK.join(filter(None, self.cells))

    @property
    def is_merged_across(self) -> bool:
        return self.width == 1 and isinstance(self.cell(self.filled[0] + 1), Covered)


class Grid:
    """The rows under one header, which has no cells if there is none, and the table they fill."""

    def __init__(
        self,
        file: TableFile,
        rows: list[CellRow],
        titles: Sequence[CellRow] = (),
        header: CellRow | None = None,
        is_keyed: bool = False,  # whether the form shows its two columns to be keys and results
    ) -> None:
        self.file, self.rows, self.titles, self.is_keyed = file, rows, titles, is_keyed
        self.has_foot = False  # whether footnotes or a total were taken from below its rows
        self.header = header or CellRow(rows[0].line, [])
        names = [bare(row.lead) for row in titles]
        self.table = RawTable(file, "".join(names[:1]), self.header.line)
        self.table.caption = " ".join(names[-2:])
        top = [header, *rows[:1]] if header and header.cells else rows[:2]
        self.table.opening = " / ".join(row.text[:100] for row in top)

    def columns(self) -> list["Column"]:
        """The columns in which some row has a cell."""
        used = {at for row in self.rows for at, cell in enumerate(row.cells) if cell}
        return [Column(self, at, number) for number, at in enumerate(sorted(used), 1)]


class Column:
    """A column's header, and a sample of its cells that hold more than a dash."""

    def __init__(self, grid: Grid, at: int, number: int = 0) -> None:
        self.at, self.number, self.head = at, str(number), bare(grid.header.cell(at))
        self.name = f'"{shorten(self.head)}"' if self.head else self.number
        self.words = words(self.head)
        cells = (row.cell(at) for row in grid.rows)
        self.cells = list(islice((cell for cell in cells if not is_blank(cell)), SAMPLE))
        self.keys = list(filter(None, map(parse_key, self.cells)))
        self.has_keys = 2 * sum(map(is_key, self.cells)) >= max(len(self.cells), 1)
        self.has_ranges = any(key.is_range for key in self.keys)
        is_whole = is_run(self.keys) or self.keys == [((1, 100),)]
        self.covers_a_roll = self.has_keys and self.has_ranges and is_whole


def spaced(rows: Iterable[CellRow]) -> list[CellRow]:
    """The rows that are not empty. One that was below an empty row is marked `is_apart`."""
    pairs = pairwise([CellRow(0, ["top"]), *rows])
    kept = ((row, any(above.cells)) for above, row in pairs if any(row.cells))
    return [row if touches else row._replace(is_apart=True) for row, touches in kept]


def paragraphs(rows: list[CellRow]) -> list[list[CellRow]]:
    starts = [at for at, row in enumerate(rows) if row.is_apart or not at]
    return [rows[start:end] for start, end in pairwise([*starts, len(rows)])]


def is_blank(cell: str) -> bool:
    return not cell.strip("-–—")


def bare(cell: str) -> str:
    """A cell's text without its marks of emphasis."""
    return cell.strip(" *_`:")


def words(cell: str) -> str:
    """``drop_chance`` and ``**DropChance**`` as "drop chance"."""
    text = bare(cell[:100]).rstrip(FOOTNOTE_DIGITS)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).casefold()
