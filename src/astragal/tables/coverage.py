"""A table's roll, the rows that each outcome falls on, and the gaps and overlaps among them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import inf, lcm
from typing import TypeAlias

from astragal.base.errors import NotationError
from astragal.base.limits import exceeded
from astragal.base.text import counted, shorten
from astragal.tables.files import EQUAL_ODDS, NO_COLUMN, Choice, TableError
from astragal.tables.keys import USUAL_DICE, Interval, Key
from astragal.tables.lookups import Lookup, roll_in
from astragal.tables.raw_tables import RawRow, RawTable, looks_like_a_date

_DAY_NUMBERS = range(36_526, 55_000)  # how spreadsheets store the dates from 2000 to 2050
_MOST_FAULTS_TOLD = 5

Stretch: TypeAlias = tuple[tuple[int, ...], int]
"""The places of the rows that take some numbers, and the ways to roll one of those."""
_KEEPS_A_DIE = re.compile(
    r"\b(?:(?:keep|drop|take|use) (?:the )?(?:high|low|best|wors)|(?:dis)?advantage\W*$|exploding)",
    re.IGNORECASE,
)


class Coverage:
    """The numbers, cut into stretches wherever a key starts or ends.

    For each stretch: its first number, the places of its rows, and the ways to roll it.
    With ``takes_ends``, a result beyond either end takes the end row.
    """

    def __init__(
        self, table: RawTable, rows: list[RawRow], lookup: Lookup, takes_ends: bool = False
    ) -> None:
        changes: defaultdict[float, list[tuple[int, int]]] = defaultdict(list)
        for place, row in enumerate(rows):
            for low, high in row.key:
                changes[low].append((place, 1))
                changes[high + 1].append((place, -1))
        self.lookup, self.starts = lookup, sorted({-inf, *changes} - {inf})
        self.rows: list[tuple[int, ...]] = []
        current: dict[int, int] = {}
        room = table.file.limits.steps + len(rows)
        for start in self.starts:
            for place, change in changes.get(start, ()):
                current[place] = current.get(place, 0) + change
                if not current[place]:
                    del current[place]
            self.rows.append(tuple(sorted(current)))
            if (room := room - len(current)) < 0:
                cause = f"These rows overlap more than {table.file.limits.steps:,} times"
                raise table.file.past_limit(table.line, cause, "steps")
        for end, inner in ((0, 1), (-1, -2)) if takes_ends else ():
            self.rows[end] = self.rows[end] or self.rows[inner]
        below = (lookup.below[bisect_left(lookup.outcomes, start)] for start in [*self.starts, inf])
        self.ways = [through - before for before, through in pairwise(below)]
        self.keyed_rows = rows
        self._check(table, rows)
        reached = {place for places, _ in self.reachable() for place in places}
        idle = [row for place, row in enumerate(rows) if row.key and place not in reached]
        if idle and not takes_ends:
            others = f", or on {counted(len(idle) - 1, 'more row')}" if idle[1:] else ""
            table.note(idle[0].line, f"{lookup.notation} never lands on {idle[0].key}{others}.")

    def rows_at(self, number: int) -> tuple[int, ...]:
        return self.rows[bisect_right(self.starts, number) - 1]

    def reachable(self) -> Iterator[Stretch]:
        """The stretches that have rows, and can be rolled."""
        return (pair for pair in zip(self.rows, self.ways, strict=True) if all(pair))

    def chances(self) -> Iterator[Fraction]:
        """The chance of each row."""
        ways, total = [0] * len(self.keyed_rows), 0
        for places, count in self.reachable():
            total += count
            for place in places:
                ways[place] += count
        return map(cache(lambda count: Fraction(count, total)), ways)

    def _check(self, table: RawTable, rows: list[RawRow]) -> None:
        is_bad = (not places or (places[1:] and not table.is_foundry) for places in self.rows)
        if not (faults := [at for at, bad in enumerate(is_bad) if bad and self.ways[at]]):
            return
        told = [self._fault(rows, stretch) for stretch in faults[:_MOST_FAULTS_TOLD]]
        more = [f"and {len(faults) - len(told):,} more"] if len(faults) > len(told) else []
        causes = "; ".join([cause for _, cause in told] + more)
        words = f'On {shorten(self.lookup.notation)}, "{shorten(table.name)}" has {causes}.'
        if table.is_foundry and any(self.reachable()):
            table.note(told[0][0], f"{words} As in Foundry, such a roll is rerolled.")
            return
        for line, _, key, *_ in rows if len(rows) < 1000 else ():
            if key and not key.is_range and key.low in _DAY_NUMBERS:
                raise table.error(line, looks_like_a_date(str(key.low)))
        raise table.error(told[0][0], words)

    def _fault(self, rows: list[RawRow], stretch: int) -> tuple[int, str]:
        outcomes, ends = self.lookup.outcomes, [*self.starts, inf][stretch : stretch + 2]
        found = outcomes[slice(*(bisect_left(outcomes, end) for end in ends))]
        numbers = ", ".join(map(str, found)) if len(found) <= 10 else f"{found[0]}-{found[-1]}"
        if places := self.rows[stretch]:
            lines = [rows[place].line for place in places[:2]]
            return lines[1], f"an overlap: line {lines[0]} and line {lines[1]} both take {numbers}"
        beside = self.rows[max(stretch - 1, 0) : stretch + 2]
        lines = [rows[places[0]].line for places in beside if places]
        side = "between" if len(lines) > 1 else "after" if stretch else "before"
        where = " and ".join(f"line {line}" for line in lines)
        return lines[-1], f"a gap {side} {where}: a row is missing for {numbers}"


def numbered(table: RawTable) -> tuple[list[RawRow], Lookup]:
    """The rows, each with its key, and the roll that picks one."""
    if not table.rows:
        raise table.error(table.line, f'"{shorten(table.name)}" has no rows.')
    if not table.is_keyed:
        return _numbered_by_die(table) or _numbered_by_weight(table)
    for row in table.rows:
        for low, high in row.key:
            if low > high:
                raise table.error(row.line, f"The key {low}-{high} runs backwards.")
    rows = _with_zero_on_top(table)
    keys = sorted(interval for row in rows for interval in row.key)
    return rows, _stated_roll(table, keys) or _implied_roll(table, keys)


def _titled_rolls(table: RawTable) -> list[str]:
    """The rolls in a table's names, and in a line such as "Roll 1d6:" above it."""
    order = re.findall(r"(?i)^\W*roll\b.{0,60}$", table.caption)
    rolls = map(roll_in, [table.name, *table.aliases, *table.labels, *order])
    return [roll for roll in rolls if roll and table.file.lookups.outcomes_of(roll)]


def _outer_roll(table: RawTable, top: float) -> list[str]:
    """The roll of an outer heading, if the table reaches far enough for it to be meant."""
    highest = table.file.lookups.reach(table.outer_roll)[1]
    return [table.outer_roll] if table.outer_roll and top <= highest <= 2 * top else []


def _numbered_by_die(table: RawTable) -> tuple[list[RawRow], Lookup] | None:
    """A roll over rows without keys or weights needs a row for each result."""
    lookups, rolls = table.file.lookups, _titled_rolls(table) or _outer_roll(table, len(table.rows))
    roll = table.roll or "".join(rolls[:1])
    faces = lookups.outcomes_of(roll) if all(row.weight == 1 for row in table.rows) else ()
    if len(faces) == len(table.rows):
        keys = [Key([(face, face)]) for face in faces]
        named, die = lookups.for_keys(roll, []), lookups.over([(faces[0], faces[-1])])
        rows = [row._replace(key=key) for row, key in zip(table.rows, keys, strict=True)]
        return rows, die if named.below == die.below else named
    if faces and table.choice(in_doubt=True).odds_column != NO_COLUMN:
        cause = f"{roll} has {counted(len(faces), 'result')}, and this table has"
        lack = "missing" if len(table.rows) < len(faces) else "extra"
        cause += f" {counted(len(table.rows), 'row')}. Some are {lack}, or that is not its roll."
        raise table.error(table.line, cause, EQUAL_ODDS)
    return None


def _numbered_by_weight(table: RawTable) -> tuple[list[RawRow], Lookup]:
    for doubt in table.doubts:
        raise doubt
    scale, rows, last = 1, [], 0
    for row in table.rows:
        if (scale := lcm(scale, row.weight.denominator)) > table.file.limits.sides:
            raise table.file.placed(row.line, exceeded(table.file.limits, "sides"))
    for row in table.rows:
        first, last = last + 1, last + int(row.weight * scale)
        rows.append(RawRow(row.line, row.text, Key([(first, last)] if row.weight else [])))
    if not last:
        raise table.error(table.line, "Every weight is 0, so no row can be drawn.")
    return rows, table.file.lookups.over([(1, last)])


def _with_zero_on_top(table: RawTable) -> list[RawRow]:
    """A d10 shows its 10 as 0, and a spreadsheet saves 00 as 0."""
    (start, top), rows = table.file.lookups.reach(table.roll), list(table.rows)
    if start == 1 and top in (10, 100, 1000) and not table.is_foundry:
        place = min(range(len(rows)), key=lambda at: rows[at].key.low)
        (low, high), *rest = sorted(rows[place].key)
        if low == 0 and max(row.key.high for row in rows) == top - 1:
            moved = [(1, high), (top, top)] if high else [(top, top)]
            rows[place] = rows[place]._replace(key=Key(moved + rest))
    return rows


def _stated_roll(table: RawTable, keys: list[Interval]) -> Lookup | None:
    """The roll that was chosen, or that the header, the title or the words above it name."""
    lookups, roll = table.file.lookups, table.roll
    if table.is_foundry and roll:
        try:
            return lookups.for_keys(roll, keys, "foundry")
        except NotationError:  # it may have been edited by hand, as in d6!
            if not lookups.outcomes_of(roll):
                raise
    cause, readings = _other_rolls(table, keys)
    if not (chosen := table.choice(in_doubt=bool(readings)).roll) and readings:
        raise _ask(table, cause, readings)
    if roll := chosen or ("d66" if roll in (None, "2d6") and _are_d66(keys) else roll):
        return lookups.for_keys(roll, keys)
    # A title's die that reaches past the keys shows a gap. Prose may speak of any die.
    titled, above = _titled_rolls(table), roll_in(table.caption) or ""
    found = [lookups.for_keys(roll, keys) for roll in [above, *titled] if lookups.outcomes_of(roll)]
    meant = found[len(found) - len(titled) :]
    low, high = keys[0][1], keys[-1][0]
    wider = [one for one in meant if one.outcomes[0] <= low and high <= one.outcomes[-1]]
    return next(iter([one for one in found if _spans(one, keys)] or wider), None)


def _other_rolls(table: RawTable, keys: list[Interval]) -> tuple[str, list[str]]:
    """Why the header's roll may not be the whole truth, with each roll that may be meant."""
    roll, header = table.roll or "", shorten(table.key_header)
    if (die := re.fullmatch(r"1?(d\d+)", roll.lower())) and _KEEPS_A_DIE.search(table.key_header):
        cause = f'"{header}" could be one die, or the better or worse of two.'
        return cause, [die[1], f"2{die[1]}kh1", f"2{die[1]}kl1"]
    bottom, top = table.file.lookups.reach(roll)
    fills_a_die = keys[0][0] == 1 and keys[-1][0] > top and keys[-1][1] in USUAL_DICE[2:]
    if fills_a_die or 2 * sum(low > top or high < bottom for low, high in keys) > len(keys):
        cause = f'The keys go past "{header}". They could be for a bonus, or for a larger die.'
        return cause, [roll, table.file.lookups.over(keys).notation]
    return "", []


def _implied_roll(table: RawTable, keys: list[Interval]) -> Lookup:
    """Keys from 1 are those of one die. Keys from 2 may be those of two, or lack a row."""
    for doubt in table.doubts:
        raise doubt
    die, roll = table.file.lookups.over(keys), table.choice(in_doubt=True).roll
    is_usual, low, high = len(die.outcomes) in USUAL_DICE, die.outcomes[0], die.outcomes[-1]
    outer = _outer_roll(table, high)
    for lookup in (table.file.lookups.for_keys(one, keys) for one in filter(None, [roll, *outer])):
        if _spans(lookup, keys):
            return lookup
    is_one_die = keys[0][0] in (0, 1) and (is_usual or keys[-1][1] < inf)
    if table.is_foundry or (is_one_die and not outer):
        if not is_usual:
            table.note(table.line, f"No header names the roll, so it is {die.notation}.")
        return die
    sums = [f"{low}d{sides}" for sides in USUAL_DICE if low > 1 and low * sides == high]
    ends = f"{Key(keys[:1])} to {Key(keys[-1:])}"
    lack = f"for the {outer[0]} of a heading above" if outer else "at the top"
    cause = f"No header names the roll for the keys from {ends}, or a row is missing {lack}."
    raise _ask(table, cause, [*sums, die.notation])


def _spans(lookup: Lookup, keys: list[Interval]) -> bool:
    ends = zip((keys[0], keys[-1]), (lookup.outcomes[0], lookup.outcomes[-1]), strict=True)
    return all(low <= end <= high for (low, high), end in ends)


def _are_d66(keys: list[Interval]) -> bool:
    """Whether keys go from 11 to 66 and skip 17 to 20 or the like, as only a d66's do."""
    has_digits = all(re.fullmatch("[1-6]{2}", str(end)) for pair in keys for end in pair)
    skip = has_digits and sum(high - low + 1 for low, high in keys) < len(range(11, 67))
    return skip and (keys[0][0], keys[-1][1]) == (11, 66)


def _ask(table: RawTable, cause: str, rolls: list[str]) -> TableError:
    offers = {f"The roll is {roll}": Choice(roll=roll) for roll in rolls}
    return table.error(table.line, cause, offers)
