"""A table that has been checked, and drawing from it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, islice, repeat
from typing import NamedTuple, TypeAlias

from astragal.api import Expression
from astragal.base.errors import DiceError, FacesError
from astragal.base.limits import too_deep
from astragal.base.sources import SYSTEM, Source, draw_numbers
from astragal.base.text import counted, shorten
from astragal.result import Result
from astragal.tables.coverage import Coverage, Stretch
from astragal.tables.raw_tables import RawTable

_MOST_REROLLS = 20
_CHARACTERS_A_STEP = 20


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a `Table`.

    Attributes:
        key: The lookup's numbers for it, such as ``2-4``.
        text: As written, with its dice and references.
        probability: The exact chance that a draw takes it.
        line: Where it stands in its file or sheet, from 1.
    """

    key: str
    text: str
    probability: Fraction
    line: int


@dataclass(frozen=True, slots=True)
class Draw:
    """One result, and how it came about. ``str`` gives its text.

    Attributes:
        text: The row's text, with its dice rolled and its references drawn.
        table: The table's name.
        lookup: The roll that picked the row, or None if 20 rerolls running found no row and one
            die over the rows that are left picked it.
        rows: One, unless Foundry's ranges overlap.
        steps: The dice and the nested draws of the text, from left to right.
    """

    text: str
    table: str
    lookup: Result | None
    rows: tuple[Row, ...]
    steps: tuple[Result | Draw, ...]

    def __str__(self) -> str:
        return self.text


class Reference(NamedTuple):
    """Draws from another table, which is checked only when a draw reaches it."""

    target: RawTable | str
    """A name alone, if it was not loaded. Then whoever keeps the rows must find it."""
    times: int | Expression


Piece: TypeAlias = str | Expression | Reference
_Landing: TypeAlias = tuple[Result | None, tuple[int, ...]]
"""A lookup, and the places of the rows that it fell on."""


@dataclass(frozen=True, eq=False)
class CheckedTable:
    """A table whose keys fit its lookup, with the pieces of each row's text."""

    raw: RawTable
    name: str
    coverage: Coverage
    pieces: list[list[Piece]]
    follow: Callable[[RawTable], CheckedTable]

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        pairs = zip(self.coverage.keyed_rows, self.coverage.chances(), strict=True)
        return tuple(Row(str(row.key), row.text, chance, row.line) for row, chance in pairs)

    def targets(self, places: Iterable[int]) -> Iterator[tuple[RawTable, int]]:
        """The tables that these rows draw from, each with its row's line."""
        for place in places:
            for piece in self.pieces[place]:
                if isinstance(piece, Reference) and not isinstance(piece.target, str):
                    yield piece.target, self.coverage.keyed_rows[place].line

    def look_up(self, source: Source) -> _Landing:
        for _ in range(_MOST_REROLLS):
            lookup = self.coverage.lookup.dice.roll(source=source)
            if places := self.coverage.rows_at(lookup.total):
                return lookup, places
            if not self.raw.is_foundry:  # an explosion went deeper than the odds follow
                raise self.raw.file.error(self.raw.line, f"A row is missing for {lookup.total}.")
        return next(_by_one_die(self.coverage.reachable(), source))

    def draw(self, landing: _Landing, source: Source) -> Draw:
        try:
            return _Drawing(source).draw(self, landing, 0)
        except RecursionError:
            raise too_deep() from None


class Table:
    """A die with a name, whose sides are rows. `load` and `loads` make them."""

    def __init__(self, checked: CheckedTable) -> None:
        self._checked = checked

    @property
    def name(self) -> str:
        """Its heading or title, or else the name of its file."""
        return self._checked.name

    @property
    def lookup(self) -> str:
        """The roll that picks a row."""
        return self._checked.coverage.lookup.notation

    @property
    def rows(self) -> tuple[Row, ...]:
        """Each row with its exact chance, in the order of the file."""
        return self._checked.rows

    def with_lookup(self, notation: str) -> Table:
        """This table on another roll. A result beyond either end takes the end row.

        Args:
            notation: A roll that gives one number, such as ``d20+5``.

        Returns:
            A new table. Nested draws keep their own rolls.

        Raises:
            DiceError: The notation is wrong, or it can land in a gap between two rows.
        """
        raw, rows = self._checked.raw, self._checked.coverage.keyed_rows
        lookup = raw.file.lookups.for_keys(notation.strip(), [at for row in rows for at in row.key])
        return Table(replace(self._checked, coverage=Coverage(raw, rows, lookup, takes_ends=True)))

    def roll(self, *, source: Source | None = None) -> Draw:
        """Draw once.

        Args:
            source: Where the dice come from. By default, the operating system.

        Returns:
            The result, with each roll and nested draw that made it.

        Raises:
            DiceError: The row refers to a table that has a fault, or the draw passes a limit.
        """
        source = source or SYSTEM
        return self._checked.draw(self._checked.look_up(source), source)

    def draws(
        self, count: int, *, unique: bool = False, source: Source | None = None
    ) -> Iterator[Draw]:
        """Draw several times.

        Args:
            count: How many results to make.
            unique: Whether to draw no row twice. Nested tables may still repeat.
            source: Where the dice come from. By default, the operating system.

        Returns:
            The results, each made when it is asked for.

        Raises:
            DiceError: The count is negative, or more than the rows of a unique draw; or as `roll`.
        """
        if not isinstance(count, int) or count < 0:
            raise DiceError("The number of draws must be a whole number, 0 or more.")
        checked, source = self._checked, source or SYSTEM
        if not unique:
            return (self.roll(source=source) for _ in range(count))
        left = {place for place, row in enumerate(self.rows) if row.probability}
        if count > len(left):
            cause = f'"{shorten(self.name)}" has {counted(len(left), "row")} to draw'
            raise DiceError(f"{cause}, which is too few for {count:,} unique draws.")
        landings = islice(_unique_landings(checked, left, source), count)
        return (checked.draw(landing, source) for landing in landings)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {counted(len(self.rows), 'row')} on {self.lookup}>"


class _Drawing:
    """One result in the making, and what it has used of the limits."""

    def __init__(self, source: Source) -> None:
        self._source, self._nested, self._cost = source, 0, 0

    def draw(self, table: CheckedTable, landing: _Landing, depth: int) -> Draw:
        lookup, places = landing
        steps: list[Result | Draw] = []
        self._cost += len(lookup.faces) if lookup else 0
        texts = [self._text(table, place, steps, depth) for place in places]
        rows = tuple(table.rows[place] for place in places)
        return Draw("; ".join(texts), table.name, lookup, rows, tuple(steps))

    def _text(self, table: CheckedTable, place: int, steps: list[Result | Draw], depth: int) -> str:
        file, line = table.raw.file, table.rows[place].line

        def check(used: int, limit: str, excess: str) -> None:
            if used > (most := getattr(file.limits, limit)):
                raise file.past_limit(line, f"This draw takes {excess.format(most)}", limit)

        def rolled(dice: Expression) -> Result:
            try:
                steps.append(result := dice.roll(source=self._source))
            except FacesError:
                raise
            except DiceError as error:
                raise file.placed(line, error) from None
            self._cost += 1 + len(result.faces)
            return result

        def nested(raw: RawTable | str) -> str:
            if isinstance(raw, str):
                raise file.error(line, f'There is no table "{shorten(raw)}".')
            target, self._nested = table.follow(raw), self._nested + 1
            check(depth + 1, "nesting", "references more than {:,} deep")
            check(self._nested, "dice", "more than {:,} nested draws")
            steps.append(inner := self.draw(target, target.look_up(self._source), depth + 1))
            return inner.text

        words = []
        for piece in table.pieces[place]:
            if isinstance(piece, Reference):
                times = piece.times if isinstance(piece.times, int) else rolled(piece.times).total
                words.append(", ".join([nested(piece.target) for _ in range(times)]))
            else:
                words.append(piece if isinstance(piece, str) else _shown(rolled(piece).value))
                self._cost += len(words[-1]) // _CHARACTERS_A_STEP
            check(self._cost, "steps", "more than {:,} steps")
        return "".join(words)


def _unique_landings(table: CheckedTable, left: set[int], source: Source) -> Iterator[_Landing]:
    """Lookups without replacement. As at the table, a row that was drawn before is rerolled.

    When rerolls keep failing, one die over the rows that are left takes over, with the same odds.
    """
    landings: Iterator[_Landing] = (table.look_up(source) for _ in repeat(None))
    while left:
        for lookup, places in islice(landings, _MOST_REROLLS):
            if fresh := tuple(place for place in places if place in left):
                left.difference_update(fresh)
                yield lookup, fresh
                break
        else:
            stretches = (one for one in table.coverage.reachable() if left.intersection(one[0]))
            landings = _by_one_die(stretches, source)
    raise DiceError(f'Every row of "{shorten(table.name)}" has been drawn.')


def _by_one_die(stretches: Iterable[Stretch], source: Source) -> Iterator[_Landing]:
    """Picks among the stretches without end, each as often as it would be rolled."""
    places, ways = zip(*stretches, strict=True)
    ends = list(accumulate(ways))
    while True:
        (number,) = draw_numbers(source, ends[-1], 1)
        yield None, places[bisect_left(ends, number)]


def _shown(value: object) -> str:
    return ", ".join(map(_shown, value)) if isinstance(value, tuple) else str(value)
