"""Tables as they are found in a file, before any check."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf
from typing import NamedTuple

from astragal.base.text import shorten
from astragal.tables.files import Choice, Question, TableError, TableFile
from astragal.tables.keys import NO_KEY, USUAL_DICE, Key
from astragal.tables.lookups import roll_in

INNER_TABLE = (
    "This is a table within a row. Give it its own heading, and write [[that heading]] there."
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
_EMPTY_LABEL = re.compile(r"(?:result|entry|text|description|outcome|value)s?", re.IGNORECASE)


class RawRow(NamedTuple):
    """In one table, either every row has a key or none does."""

    line: int
    text: str
    key: Key = NO_KEY
    weight: int | Fraction = 1
    cells: Sequence[str] = ()


@dataclass(eq=False)
class RawTable:
    file: TableFile
    name: str
    line: int
    rows: list[RawRow] = field(default_factory=list)
    roll: str | None = None
    title: str = ""
    """Given by the table's own markup, so it comes before any heading."""
    key_header: str = ""
    opening: str = ""
    """Its first two rows, by which a `Choice` knows it."""
    caption: str = ""
    """The words above the table, which may name its roll."""
    outer_roll: str | None = None
    """The roll in a heading that stands over the table's own."""
    aliases: list[str] = field(default_factory=list)
    """Other names that its author gave it, such as a block's id."""
    labels: list[str] = field(default_factory=list)
    """Words of its caption or header. They stand for it where no table has them as its name."""
    columns: dict[str, int] = field(default_factory=dict)
    """If it has several columns of results: by header, the place of each in a row's cells."""
    variant: str = ""
    """The header of its keys, where several columns of keys share the results."""
    is_declared: bool = False
    """Whether its form or its header says that it is for rolling on."""
    is_foundry: bool = False
    """Foundry's rules hold: its dialect, overlaps give several rows, and a gap is rerolled."""
    link_ids: dict[str, str] = field(default_factory=dict)
    """For a name that a row refers to, the id of the table that is meant."""
    remarks: list[TableError] = field(default_factory=list)
    """Notes for its author, on things that cannot change a draw."""
    doubts: list[TableError] = field(default_factory=list)
    """Lines that may be lost rows. They are faults, unless a roll shows that no row is missing."""
    fault: TableError | None = None

    @property
    def is_keyed(self) -> bool:
        return bool(self.rows and self.rows[0].key)

    @property
    def is_plain_list(self) -> bool:
        """Whether nothing shows that it is for rolling on. Five numbered steps are a plain list."""
        if self.is_declared or self.roll or roll_in(self.name):
            return False
        if not self.is_keyed:
            return not any(map(roll_in, self.labels))
        fills_a_die = len(self.rows) in USUAL_DICE[2:]
        has_ranges = any(row.key.is_range for row in self.rows)
        return not (fills_a_die or has_ranges or roll_in(self.caption))

    def note(self, line: int, text: str) -> None:
        self.remarks.append(self.file.error(line, text))

    def leave_out(self, line: int, text: str) -> None:
        self.note(line, f'"{shorten(text)}" is left out as a note.')

    def choice(self, in_doubt: bool = False) -> Choice:
        """What was chosen for this table. Choices for the whole load only settle doubts."""
        names = {self.opening} - {""} | ({""} if in_doubt or self.file.is_one_table else set())
        found = [choice._asdict() for choice in self.file.choices if choice.table in names]
        return Choice(**{key: one[key] for one in found for key in one if one[key] is not None})

    def error(self, line: int, cause: str, offers: Mapping[str, Choice] = {}) -> TableError:
        """A fault of this table. With offers, it is a `Question`."""
        error = self.file.error(line, cause, Question if offers else TableError)
        error.suggestions = {choice.option: words for words, choice in offers.items()}
        error.offers = {words: one._replace(table=self.opening) for words, one in offers.items()}
        return error

    def refuse(self, line: int, cause: str, offers: Mapping[str, Choice] = {}) -> None:
        """Gives it a fault, unless it has one."""
        self.fault = self.fault or self.error(line, cause, offers)

    def goes_on_in(self, later: "RawTable") -> bool:
        """Whether that is the rest of this table, from another column or page."""
        if not (self.is_keyed and later.is_keyed) or later.roll not in (None, self.roll):
            return False
        start = later.rows[0].key
        if self.variant != later.variant or start.low <= self.rows[0].key.low:
            return False
        # An overlap with the last row alone is a slip of the pen, not another table.
        is_later = start.low > self.rows[-1].key.high
        return is_later or not any(start.overlaps(row.key) for row in self.rows[:-1])

    def stops_short_of(self, later: "RawTable") -> bool:
        """Whether it ends before its roll does, just where that begins."""
        top = self.rows[-1].key.high if self.roll and self.goes_on_in(later) else inf
        return top < self.file.lookups.reach(self.roll)[1] and later.rows[0].key.follows(top)

    def absorb(self, rest: "RawTable") -> None:
        self.rows += rest.rows
        self.aliases += rest.aliases
        self.remarks += rest.remarks
        self.doubts += rest.doubts
        self.fault = self.fault or rest.fault
        if self.columns != rest.columns:
            self.columns = {}


def joined(parts: list[RawTable]) -> list[RawTable]:
    """The tables, with the parts of each put together."""
    tables: list[RawTable] = []
    for part in parts:
        if tables and tables[-1].goes_on_in(part):
            tables[-1].absorb(part)
        else:
            tables.append(part)
    return tables


def named(tables: list[RawTable], default: str, heading: str | None = None) -> list[RawTable]:
    """Names tables that stand together. The first takes their heading, if they have one."""
    taken: set[str] = set()
    for place, table in enumerate(tables):
        labels = [text for text in table.labels if not _EMPTY_LABEL.fullmatch(text)]
        table.aliases = list(filter(None, [table.name, *table.aliases]))
        fresh = [label for label in labels if label not in taken and len(tables) > 1]
        own, numbered = next(iter(table.aliases + fresh), ""), f"{tables[0].name} ({place + 1})"
        taken.update(labels)
        if not place:
            is_whole_file = heading is None and len(tables) == 1
            table.name = table.title or heading or (table.name if is_whole_file else own) or default
            table.labels += [heading] if heading and table.title else []
            main = table
        elif table.variant and (table.line, table.opening) == (main.line, main.opening):
            table.name = f"{main.name} ({table.variant})"
        else:
            table.name, main = table.title or own or numbered, table
            table.labels.append(numbered)
    return tables


def looks_like_a_date(cell: str) -> str:
    cause = f'"{shorten(cell)}" looks like a date: spreadsheets turn ranges like 1-2 into them.'
    return f"{cause} Format that column as text, and type it again."


def tidy(text: str) -> str:
    """The text on one line, with single spaces and no invisible marks."""
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())
