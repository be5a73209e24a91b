"""The range and mean of each result, claiming no more than odds with cut explosions can show."""

from collections.abc import Mapping
from decimal import Decimal
from math import inf
from typing import Any, NamedTuple

from astragal.base.text import shorten
from astragal.display.histogram import is_number, label
from astragal.display.numbers import rounded
from astragal.distribution import Distribution
from astragal.language import nodes, traversal
from astragal.language.bounds import Interval, bounds
from astragal.language.checks import Checked
from astragal.language.constants import constant

_FEW_OUTCOMES = 8
_MOST_OUTCOMES = 100


class Range(NamedTuple):
    """An end that explosions may pass is None, as is a mean that they may upset."""

    words: str
    lowest: nodes.Rational | None = None
    highest: nodes.Rational | None = None
    mean: nodes.Rational | None = None
    outcomes: list[nodes.Value] | None = None

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if name != "words"}


def ranges(checked: Checked, variables: Mapping[str, int], odds: Distribution[Any]) -> list[Range]:
    is_cut = bool(odds.cut_off)
    intervals = (
        bounds(checked.root, checked.program.rounding, variables)
        if is_cut
        else [None] * len(odds.marginals)
    )
    has_mean = not (is_cut and _has_rolled_exponent(checked.program))
    return [
        _numbers(part, interval, has_mean) if all(map(is_number, part)) else _outcomes(part, is_cut)
        for part, interval in zip(odds.marginals, intervals, strict=True)
    ]


def _has_rolled_exponent(program: nodes.Program) -> bool:
    """A power can grow faster than the chance of a long explosion shrinks."""
    chains = (node for node in traversal.walk(program.body) if isinstance(node, nodes.Chain))
    links = (link for chain in chains for link in chain.links)
    return any(link.operator == "**" and constant(link.operand) is None for link in links)


def _outcomes(odds: Distribution[Any], is_cut: bool) -> Range:
    outcomes = list(odds)[:_MOST_OUTCOMES]
    labels = [shorten(label(outcome)) for outcome in outcomes[:_FEW_OUTCOMES]]
    mark = "; " if any("," in each for each in labels) else ", "
    few = mark.join(labels)
    more = f"{mark}and more" if len(outcomes) > _FEW_OUTCOMES else ""
    return Range(f"{'Almost always one' if is_cut else 'One'} of: {few}{more}.", outcomes=outcomes)


def _numbers(odds: Distribution[Any], interval: Interval | None, has_mean: bool) -> Range:
    low, high = min(odds), max(odds)
    least, most = interval or (low, high)
    if (least, most) == (low, high):
        words = f"Always {low}" if low == high else f"From {low} to {high}"
    elif low == high:
        words = f"Almost always {low}"
    elif (least, most) == (low, inf):
        words = f"{low} or more"
    elif (least, most) == (-inf, high):
        words = f"{high} or less"
    else:
        words = f"Almost always from {low} to {high}"
    if has_mean and low != high:
        mean = odds.mean
        in_full = f"{Decimal(rounded(mean)):,}".rstrip("0").rstrip(".")
        shown = f"{float(mean):.3g}" if abs(mean) < 1 else in_full
        words += f", with a mean of {shown}"
    return Range(
        f"{words}.",
        low if low == least else None,
        high if high == most else None,
        odds.mean if has_mean else None,
    )
