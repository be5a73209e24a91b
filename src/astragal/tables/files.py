"""The file that is being read, what was chosen for it, and messages that name a place in it."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from astragal.base.errors import DiceError, LimitError, NotationError
from astragal.base.limits import DEFAULT_LIMITS, Limits
from astragal.tables.lookups import Lookups

MOST_BYTES = 20 * 2**20
TOO_LARGE = "This is more than 20 MB of tables, which is the limit."
NO_COLUMN = "none"


class Choice(NamedTuple):
    """The options that settle how a table is read. What is left as None is for the file to show."""

    odds_column: str | None = None
    """A header, a number from 1, or `NO_COLUMN`."""
    header: bool | None = None
    roll: str | None = None
    table: str = ""
    """The opening rows of the one table that this is for. Empty for any that is in doubt."""

    @property
    def option(self) -> str:
        """The choice as an option of the command."""
        if self.header is not None:
            return "--header" if self.header else "--no-header"
        name, value = ("roll", self.roll) if self.roll else ("odds-column", self.odds_column)
        return f"--{name} {shlex.quote(str(value))}"


EQUAL_ODDS = {"Every row is equally likely": Choice(NO_COLUMN)}


class TableError(DiceError):
    """A fault at a known place, or a remark that is never raised. Line 0 is the whole file."""

    file: str
    line: int
    offers: Mapping[str, Choice] = {}
    """The choice for each way to read the table, by the words for it."""

    def as_json(self) -> dict[str, object]:
        choices = {words: choice._asdict() for words, choice in self.offers.items()}
        return {"file": self.file, "line": self.line, "message": self.message, "choices": choices}


class Question(TableError):
    """A table can be read in several ways."""


class TableLimitError(TableError, LimitError):
    pass


class TableNotationError(TableError, NotationError):
    pass


@dataclass(frozen=True)
class TableFile:
    """A file, or one sheet of a workbook, with the lookups that its load shares."""

    name: str
    lookups: Lookups
    stem: str
    """What a table with no title is called."""
    sheet: str = ""
    is_spreadsheet: bool = False
    choices: tuple[Choice, ...] = ()
    is_one_table: bool = False
    """Whether the whole load is, so that a choice can be meant for no other."""

    @property
    def limits(self) -> Limits:
        return self.lookups.limits

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def place(self, line: int) -> str:
        sheet = f', sheet "{self.sheet}"' if self.sheet else ""
        return f"{self.name}{sheet}, line {line}" if line else self.name

    def error(self, line: int, cause: str, kind: type[TableError] = TableError) -> TableError:
        error = kind(f"{self.place(line)}: {cause}")
        error.file, error.line = self.name, line
        return error

    def past_limit(self, line: int, cause: str, limit: str) -> TableError:
        error = LimitError(f"{cause}, which is the limit (Limits.{limit}).")
        error.limit = limit
        return self.placed(line, error)

    def placed(self, line: int, error: DiceError) -> TableError:
        """An error from the roller or the odds, with the place that caused it."""
        if isinstance(error, TableError):
            return error
        kinds = {LimitError: TableLimitError, NotationError: TableNotationError}
        kind = next((kinds[known] for known in kinds if isinstance(error, known)), TableError)
        placed = self.error(line, error.message, kind)
        vars(placed).update(vars(error) | {"message": placed.message})
        return placed

    def check_rows(self, rows: int) -> None:
        if rows > (most := self.limits.listed_faces):
            raise self.past_limit(0, f"There are more than {most:,} rows", "listed_faces")

    def check_count(self, found: Iterable[object], spare: int = 0) -> None:
        """Refuses far too many signs of rows, before any is parsed. `check_rows` is exact."""
        most = max(self.limits.listed_faces, DEFAULT_LIMITS.listed_faces) + spare
        if any(True for _ in islice(found, most, None)):
            self.check_rows(most + 1)
