"""Drawing from tables as the log holds them. This may not change.

A table is ``{"name", "rows"}``. A row has a ``weight`` and ``parts``: text, a ``{"roll",
"dialect"}``, or ``{"table", "times"}``. That table is a place in the same entry's list, or the key
of another entry's table.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from astragal.api import plan_for
from astragal.base.errors import DiceError, LimitError
from astragal.ledger.proofs.draws import RecordingSource
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import LIMITS, recordable
from astragal.result import Result, roll_plan

LoggedTable: TypeAlias = Fields
LoggedTables: TypeAlias = Sequence[LoggedTable]
"""Those of one entry."""

MOST_DRAWS = 100
ROW_LIMITS = replace(LIMITS, dice=100, steps=1_000)  # since a draw may roll a thousand times
_ROW_REPLAY_LIMITS = replace(ROW_LIMITS, steps=20 * ROW_LIMITS.steps)
_MOST_STEPS = 1000  # nested draws and rolls, in all the draws of a request
_MOST_DEPTH = 50
_MOST_CHARACTERS = 100_000


class MissingTable(Exception):
    """A record does not list a table that its draw reaches."""


class TableSet(NamedTuple):
    """The tables of the entry that is drawn from, and the way to those of other entries."""

    tables: LoggedTables
    linked: Callable[[str], LoggedTables]


class Drawn(NamedTuple):
    row: int
    """From 1."""
    text: str


def named(tables: LoggedTables, name: str) -> LoggedTable:
    for table in tables:
        if table["name"] == name:
            return table
    raise DiceError("There is no table of that name in the entry that it draws from.")


class Drawing:
    def __init__(self, table_set: TableSet, source: RecordingSource, *, is_replay: bool) -> None:
        self._table_set, self._source = table_set, source
        self._limits = _ROW_REPLAY_LIMITS if is_replay else ROW_LIMITS
        self._steps = self._characters = 0
        self._linked: dict[str, LoggedTables] = {}
        self._ends: dict[int, list[int]] = {}  # running totals of weights, by a table's id()

    def draw(self, table: LoggedTable, count: int, out: Sequence[int] | None) -> list[Drawn]:
        """All rows are picked first, so that a verifier with no roller can check which they are."""
        return [self.row(table, number) for number in self.pick(table, count, out)]

    def pick(self, table: LoggedTable, count: int, out: Sequence[int] | None) -> list[int]:
        """The rows' numbers. Algorithm 2's decks have rows ``out``."""
        weights = [row["weight"] for row in table["rows"]]
        for number in out or ():
            weights[number - 1] = 0
        places = []
        for _ in range(count):
            places.append(place := self._place(list(accumulate(weights))))
            if out is not None:
                weights[place] = 0
        return [place + 1 for place in places]

    def row(self, table: LoggedTable, number: int) -> Drawn:
        return Drawn(number, self._text(table["rows"][number - 1], self._table_set.tables, 0))

    def _place(self, ends: list[int]) -> int:
        return bisect_left(ends, self._source.place(ends[-1]))

    def _text(self, row: Fields, tables: LoggedTables, depth: int) -> str:
        return "".join([self._part(part, tables, depth) for part in row["parts"]])

    def _part(self, part: str | Fields, tables: LoggedTables, depth: int) -> str:
        if isinstance(part, str):
            return self._counted(part)
        if "roll" in part:
            return self._counted(_spelt(self._rolled(part).value))
        times = part["times"] if type(part["times"]) is int else self._rolled(part["times"]).total
        return ", ".join([self._nested(part["table"], tables, depth + 1) for _ in range(times)])

    def _nested(self, target: int | str, tables: LoggedTables, depth: int) -> str:
        self._step()
        if depth > _MOST_DEPTH:
            raise LimitError(f"A recorded draw goes at most {_MOST_DEPTH} tables deep.")
        if isinstance(target, str):
            if target not in self._linked:
                self._linked[target] = self._table_set.linked(target)
            tables, target = self._linked[target], 0
        rows = (table := tables[target])["rows"]
        if id(table) not in self._ends:
            self._ends[id(table)] = list(accumulate(row["weight"] for row in rows))
        return self._text(rows[self._place(self._ends[id(table)])], tables, depth)

    def _rolled(self, part: Fields) -> Result:
        self._step()
        plan = plan_for(part["roll"], part["dialect"], self._limits, None, "stored")
        return roll_plan(recordable(plan), self._source)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise LimitError(f"A recorded draw has at most {_MOST_STEPS:,} rolls and inner draws.")

    def _counted(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > _MOST_CHARACTERS:
            raise LimitError(f"A recorded draw has at most {_MOST_CHARACTERS:,} characters.")
        return text


def _spelt(value: object) -> str:
    return ", ".join(map(_spelt, value)) if isinstance(value, tuple) else str(value)
