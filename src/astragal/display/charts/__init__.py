"""What a chart shows. `terminal`, `svg` and `picture` each draw it, and know nothing of dice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from astragal.base.text import shorten_apart
from astragal.display.histogram import VIEW_NAMES, Bin, View, Weights, headings, heights
from astragal.display.numbers import one_in, percent
from astragal.language.nodes import Rational

_MOST_BAR_SERIES, _MOST_BAR_GROUPS = 3, 8  # more bars than these are too thin to compare


class Point(NamedTuple):
    value: float
    text: str
    rarity: str = ""
    """A rare chance as "1 in N"."""
    error: float = 0
    """How far an estimate may be out."""


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point | None]
    """One for each label of the chart. None leaves a gap."""
    colour: int = 0
    is_chance: bool = True
    figures: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    title: str
    measure: str
    """What the points are, such as "At least"."""
    labels: Sequence[str]
    series: Sequence[Series]
    places: Mapping[int, float] = field(default_factory=dict)
    """Where labels lie on a number line, by their index. With none, the chart has a row for each.
    A label that has no place is left to tables."""
    axis: str = ""
    """What the number line stands for."""
    as_lines: bool = False

    def panels(self) -> list["Chart"]:
        """Chances and other numbers cannot share a scale, so they are drawn apart."""
        chances = [series for series in self.series if series.is_chance]
        others = [series for series in self.series if not series.is_chance]
        if not (chances and others):
            return [self]
        return [
            replace(self, measure="Chance", series=chances),
            replace(self, measure="Mean", series=others),
        ]


def number_line(places: Mapping[int, Rational]) -> dict[int, float]:
    """These places as floats, or none if floats cannot tell them apart."""
    low, high = min(places.values(), default=0), max(places.values(), default=0)
    size = max(-low, high)
    if size > 1e300 or high - low <= size / 10**9:
        return {}
    return {at: float(place) for at, place in places.items()}


def chance_point(ways: int, total: int, doubt: float = 0, error: float = 0) -> Point:
    """``doubt`` bounds how far the chance is out, and ``error`` is that of an estimate."""
    is_known = not error and ways / total >= 1000 * doubt
    return Point(ways / total, percent(ways, total), one_in(ways, total) if is_known else "", error)


def chance_points(
    bars: Sequence[Bin], weights: Weights, view: View, doubt: float = 0
) -> list[Point | None]:
    """A point for each bar. An impossible one has no text, or is None if it lies at either end."""
    total, sizes = sum(weights.values()), heights(bars, weights, view)
    possible = [at for at, ways in enumerate(sizes) if ways]
    inside, nothing = range(possible[0], possible[-1] + 1), Point(0, "")
    return [
        chance_point(ways, total, doubt) if ways else nothing if at in inside else None
        for at, ways in enumerate(sizes)
    ]


def chance_chart(
    title: str, bars: Sequence[Bin], series: Sequence[Series], view: View, length: int
) -> Chart:
    labels = row_labels(bars, view, length)
    places = places_of(bars, view)
    ranges = [bars[at].label for at in places if len(bars[at].outcomes) > 1 and view == "chance"]
    axis = f"Outcome, in ranges such as {ranges[0]}" if ranges else "Outcome"
    is_crowded = len(series) > _MOST_BAR_SERIES or (
        len(series) > 1 and len(bars) > _MOST_BAR_GROUPS
    )
    return Chart(title, VIEW_NAMES[view], labels, series, places, axis, is_crowded)


def row_labels(bars: Sequence[Bin], view: View, length: int) -> list[str]:
    """Text is cut to ``length``. A number never is, since it would read as another."""
    whole = headings(bars, view)
    cut = shorten_apart(whole, length if view == "chance" else 2 * length)
    return [whole[at] if bar.span else cut[at] for at, bar in enumerate(bars)]


def places_of(bars: Sequence[Bin], view: View) -> dict[int, float]:
    """Tails are left off the number line, since they are wider than the other bins."""
    places: dict[int, Rational] = {}
    for at, bar in enumerate(bars):
        if bar.span is None:
            return {}
        if not bar.is_tail:
            low, high = bar.span
            places[at] = {"chance": Fraction(low + high, 2), "at_least": low, "at_most": high}[view]
    return number_line(places)
