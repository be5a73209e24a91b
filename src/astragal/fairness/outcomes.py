"""The outcomes that rolls are judged against, in order, and their pooling into groups."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from operator import sub

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.display.histogram import are_numbers
from astragal.display.reading import spell
from astragal.distribution import Distribution, in_order
from astragal.language.nodes import Value
from astragal.probability.cut_offs import NEGLIGIBLE


class Outcomes:
    """Exact odds, by place in their order. A run of neighbours is a ``range`` of places.

    A plain die is given as the range of its faces, so that one of any size costs nothing.
    """

    def __init__(self, odds: Distribution[Value] | range) -> None:
        self.odds = odds
        self.values: Sequence[Value]
        self.below: Sequence[int]
        """The weight that lies before each place, and last, the whole weight."""
        if isinstance(odds, range):
            self.values, self.below = odds, range(len(odds) + 1)
            self.cut_off = Fraction(0)
        else:
            self.values, self.below = list(odds), [0, *accumulate(odds.weights.values())]
            self.cut_off = odds.cut_off
        self.total = self.below[-1]

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> Fraction | None:
        if isinstance(self.odds, range):
            return Fraction(self.odds[0] + self.odds[-1], 2)
        return self.odds.mean if are_numbers(self.values) else None

    @cached_property
    def texts(self) -> set[str]:
        """Every text that a result, or a part of one, can be."""
        if isinstance(self.odds, range):
            return set()
        return {value for part in self.odds.marginals for value in part if isinstance(value, str)}

    def weight(self, run: range) -> int:
        return self.below[run.stop] - self.below[run.start]

    def chance(self, run: range) -> float:
        return self.weight(run) / self.total

    def likeliest(self, at_most: Fraction = Fraction(1)) -> int:
        """The place of the likeliest outcome whose chance is no more than this."""
        if isinstance(self.odds, range):
            return 0
        most = int(at_most * self.total)
        weights = list(self.odds.weights.values())
        return weights.index(max(weight for weight in weights if weight <= most))

    def name(self, run: range) -> str:
        first, last = (quoted(self.values[place]) for place in (run[0], run[-1]))
        return first if len(run) == 1 else f"{first} to {last}"

    def lists(self, value: Value) -> bool:
        # A range finds an int at once, but looks for anything else face by face.
        return (isinstance(value, int) or not isinstance(self.odds, range)) and value in self.odds

    def check(self, value: Value) -> None:
        """Refuse a result that cannot be rolled."""
        if self.lists(value) or (self.cut_off and self._could_be_cut_off(value)):
            return
        cause = f"{quoted(value)} cannot be rolled"
        if self.cut_off:
            cause += f", or only with a chance under {float(self.cut_off):.1g}"
        elif len(self) <= 12 and not isinstance(self.odds, range):
            cause += f": the outcomes are {', '.join(map(quoted, self.values))}"
        else:
            gaps = "" if isinstance(self.odds, range) else "among "
            cause += f": the outcomes are {gaps}{self.name(range(len(self)))}"
        raise DiceError(f"{cause}.")

    def _could_be_cut_off(self, value: Value) -> bool:
        assert isinstance(self.odds, Distribution)
        parts = value if isinstance(value, tuple) else (value,)
        if len(parts) != len(self.odds.marginals):
            return False
        pairs = list(zip(self.odds.marginals, parts, strict=True))
        far_out = [_in_open_tail(odds, part) for odds, part in pairs]
        listed = [part in odds for odds, part in pairs]
        return any(far_out) and all(map(max, far_out, listed))

    def place(self, value: Value) -> int:
        """Where a result is counted. One that the odds cut off goes with a neighbour."""
        if isinstance(self.odds, range):
            return self.values.index(value)
        if (place := self._places.get(value)) is not None:
            return place
        return min(list(in_order(self._places | {value: 0})).index(value), len(self) - 1)

    def places(self, values: Collection[Value]) -> Iterable[int]:
        """`place`, for many results."""
        if isinstance(self.odds, range):
            return map(sub, values, repeat(self.odds.start))
        return map(self.place, values)

    @cached_property
    def _places(self) -> dict[Value, int]:
        return {value: place for place, value in enumerate(self.values)}

    def pooled(self, least: Fraction) -> list[range]:
        """Runs that each have at least this chance, made from the tails inward.

        The end with the rarer outcome goes first, so that the two meet at the peak. What is left
        there joins the lighter of its neighbours.
        """
        below, needed = self.below, -(-least.numerator * self.total // least.denominator)
        starts, stops = [0], [len(self)]
        if isinstance(self.odds, range) and (pairs := len(self) // (2 * needed)):
            # The ends of a plain die take turns, with runs of one length.
            starts = list(range(0, pairs * needed + 1, needed))
            stops = [len(self) - start for start in starts]
        while below[high := stops[-1]] - below[low := starts[-1]] >= needed:
            lower = below[low + 1] - below[low], below[low]
            upper = below[high] - below[high - 1], self.total - below[high]
            if lower <= upper:
                starts.append(bisect_left(below, below[low] + needed, low, high))
            else:
                stops.append(bisect_right(below, below[high] - needed, low, high) - 1)
        edges = starts + stops[::-1]
        inner = [place for place in (len(starts) - 1, len(starts)) if 0 < place < len(edges) - 1]
        if inner:  # join the leftover to a neighbour, by deleting the edge between them
            del edges[min(inner, key=lambda at: below[edges[at + 1]] - below[edges[at - 1]])]
        return [range(start, stop) for start, stop in pairwise(edges)]


def _in_open_tail(odds: Distribution[Value], value: Value) -> bool:
    """Whether a number lies where only a cut-off explosion or loop reaches, at an open end."""
    if not isinstance(value, int | Fraction) or not are_numbers(odds):
        return False
    if value.denominator != 1 and all(isinstance(outcome, int) for outcome in odds):
        return False
    ends = [(odds[min(odds)], odds.at_most(value)), (odds[max(odds)], odds.at_least(value))]
    # Both ends of 30d6! are rarer than the cut-off, but explosions extend only the rarer one.
    rarest = min(ends)[0] if odds.cut_off < NEGLIGIBLE else 1
    return any(last <= rarest and max(last, beyond) <= odds.cut_off for last, beyond in ends)


def single(place: int) -> range:
    return range(place, place + 1)


def quoted(value: Value) -> str:
    """A result within a sentence."""
    if isinstance(value, tuple):
        return f"({shorten(spell(value))})"
    return f'"{shorten(value)}"' if isinstance(value, str) else shorten(str(value), 110)
