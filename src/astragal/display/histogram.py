"""Gathering outcomes into few enough bars to show, for terminals, pictures and pages alike."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from heapq import nlargest
from itertools import accumulate, chain, compress, count, filterfalse, repeat, takewhile
from operator import sub, truediv
from typing import Any, Literal, TypeAlias

from astragal.base.ordering import ascending
from astragal.base.text import printable
from astragal.language.nodes import Rational

Weights: TypeAlias = Mapping[Any, int]
View: TypeAlias = Literal["chance", "at_least", "at_most"]
VIEW_NAMES: dict[View, str] = {"chance": "Chance", "at_least": "At least", "at_most": "At most"}

_NUMBERS = {int, Fraction}
MOST_UNGROUPED = 101  # a d100 keeps a bar for each face, even where that means scrolling
_RARE = 20_000  # a tail rarer than one in this many rounds to 0.00%


@dataclass(frozen=True)
class Bin:
    label: str
    outcomes: Sequence[object]
    span: tuple[Rational, Rational] | None = None
    """The lowest and highest number that the bin stands for; None if it does not hold numbers."""
    is_tail: bool = False
    """A tail gathers all the rare numbers at one end, so it is wider than the other bins."""


def headings(bars: Sequence[Bin], view: View) -> list[str]:
    """The name of each row. One that adds up the chances of several texts lists them all."""
    if view == "chance":
        return [bar.label for bar in bars]
    if all(bar.span for bar in bars):
        return [str(bar.span[view == "at_most"]) for bar in bars if bar.span]
    labels = [bar.label for bar in bars]
    ends = range(len(labels))
    return [_either(labels[: at + 1] if view == "at_least" else labels[at:]) for at in ends]


def _either(labels: Sequence[str]) -> str:
    return " or ".join(labels) if len(labels) <= 3 else f"{labels[0]} to {labels[-1]}"


def bins(
    series: Sequence[Weights], most: int, *, ungrouped: int = 0, view: View = "chance"
) -> list[Bin]:
    """One set of bins for all these distributions, with every outcome in exactly one bin.

    Numbers get at most ``most`` bins (at least 5), and so do other outcomes. Up to ``ungrouped``
    outcomes that are not rare keep a bin each, even if that makes more.
    """
    outcomes = series[0] if len(series) == 1 else _merged(series)
    numbers = ascending(_numbers_in(outcomes, outcomes))
    others = list(filterfalse(is_number, outcomes)) if len(numbers) < len(outcomes) else []
    most = max(most, 5)
    # A running total needs them all.
    room = max(most, ungrouped) if view == "chance" else len(others)
    return _of_numbers(numbers, series, most, ungrouped) + _of_others(others, series, room)


def _merged(series: Sequence[Weights]) -> dict[object, None]:
    """The outcomes of them all. Texts keep the order that they have in each."""
    outcomes = dict.fromkeys(chain.from_iterable(series))
    if len(outcomes) > MOST_UNGROUPED or are_numbers(outcomes):
        return outcomes
    merged: list[object] = []
    for weights in series:
        place = len(merged)
        for outcome in reversed(list(weights)):
            if outcome not in merged:
                merged.insert(place, outcome)
            place = merged.index(outcome)
    return dict.fromkeys(merged)


def heights(bars: Sequence[Bin], weights: Weights, view: View = "chance") -> list[int]:
    """The weight in each bin, or with all higher or lower ones. Texts run from high to low."""
    own = [sum(map(weights.get, bar.outcomes, repeat(0))) for bar in bars]
    if view == "chance":
        return own
    if (view == "at_least") == all(bar.span for bar in bars):
        return list(accumulate(reversed(own)))[::-1]
    return list(accumulate(own))


def is_number(outcome: object) -> bool:
    return type(outcome) in _NUMBERS


def are_numbers(outcomes: Iterable[object]) -> bool:
    return set(map(type, outcomes)) <= _NUMBERS


def _numbers_in(outcomes: Iterable[object], paired: Iterable[Any]) -> Iterator[Any]:
    """The items of ``paired`` that stand in the places of the outcomes that are numbers."""
    return compress(paired, map(_NUMBERS.__contains__, map(type, outcomes)))


def label(outcome: object) -> str:
    return printable(", ".join(map(str, outcome)) if type(outcome) is tuple else str(outcome))


def _of_others(outcomes: list[object], series: Sequence[Weights], most: int) -> list[Bin]:
    if len(outcomes) <= most:
        return [Bin(label(outcome), [outcome]) for outcome in outcomes]
    totals = [(weights, sum(weights.values())) for weights in series]
    columns = [map(truediv, map(ways.get, outcomes, repeat(0)), repeat(n)) for ways, n in totals]
    chances = list(map(max, repeat(0), *columns))
    places = nlargest(most - 1, range(len(chances)), chances.__getitem__)
    likeliest = [outcomes[at] for at in places]
    shown = set(likeliest)
    rest = [outcome for outcome in outcomes if outcome not in shown]
    return [*_of_others(likeliest, series, most), Bin(f"({len(rest):,} others)", rest)]


def _of_numbers(
    numbers: list[Rational], series: Sequence[Weights], most: int, ungrouped: int
) -> list[Bin]:
    if len(numbers) <= most:
        return list(map(_single, numbers))
    rare = [(ways, sum(_numbers_in(ways, ways.values())) // _RARE) for ways in series]
    start = min(_rare_run(numbers, *own) for own in rare)
    stop = len(numbers) - min(_rare_run(reversed(numbers), *own) for own in rare)
    if stop - start <= max(most - 2, ungrouped):
        middle = list(map(_single, numbers[start:stop]))
    else:
        start, middle = _even(numbers, numbers[start], numbers[stop - 1], most - 2)
        stop = start + sum(len(bar.outcomes) for bar in middle)
    return [*_tail(numbers[:start], "<=", -1), *middle, *_tail(numbers[stop:], ">=", 0)]


def _single(number: Rational) -> Bin:
    return Bin(str(number), [number], (number, number))


def _tail(numbers: list[Rational], sign: str, edge: int) -> list[Bin]:
    if len(numbers) < 2:
        return list(map(_single, numbers))
    return [Bin(f"{sign} {numbers[edge]}", numbers, (numbers[0], numbers[-1]), is_tail=True)]


def _rare_run(numbers: Iterable[Rational], weights: Weights, rare: int) -> int:
    """How many of these numbers, from the first, are rare even when taken together."""
    running = accumulate(map(weights.get, numbers, repeat(0)))
    return sum(1 for _ in takewhile(rare.__ge__, running))


def _even(
    numbers: list[Rational], low: Rational, high: Rational, most: int
) -> tuple[int, list[Bin]]:
    """Bins of one round width that cover low to high, and how many numbers lie below them."""
    first, last = numbers[0], numbers[-1]
    whole = set(map(type, numbers)) == {int}
    # Of 2*d1000, bins 5 wide would hold two and three outcomes by turns, and draw a false comb.
    gap = reduce(math.gcd, map(sub, numbers, repeat(first))) if whole else 0
    unit = gap or Fraction(10) ** math.floor(math.log10((high - low) / most))
    for width in _round_multiples(unit):
        origin = low // width * width
        if whole:  # d100 reads best as 1..5, 6..10
            origin = first if low - first < width else origin + first % gap
        if (needed := (high - origin) // width + 1) <= most:
            break
    edges = [origin + width * place for place in range(needed + 1)]
    cuts = [bisect_left(numbers, edge) for edge in edges]
    bars = []
    for edge, start, stop in zip(edges, cuts, cuts[1:], strict=False):
        top = min(edge + width - gap, last)
        if not whole:
            inside = numbers[start:stop]
            span = (inside[0], inside[-1]) if inside else (edge, edge)
            bars.append(Bin(f"{_decimal(edge)}..<{_decimal(edge + width)}", inside, span))
        else:
            name = f"{edge}..{top}" if top > edge else str(edge)
            bars.append(Bin(name, numbers[start:stop], (edge, top)))
    return cuts[0], bars


def _round_multiples(unit: Rational) -> Iterator[Rational]:
    return (unit * digit * 10**power for power in count() for digit in (1, 2, 5))


def _decimal(number: Rational) -> str:
    return f"{float(number):.15g}"
