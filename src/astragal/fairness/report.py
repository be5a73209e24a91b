"""Judging counts against exact odds."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import accumulate, compress, repeat
from operator import index, mul, sub
from typing import NamedTuple, TypeVar, cast

from astragal.base.errors import DiceError, LimitError
from astragal.display.histogram import are_numbers
from astragal.distribution import Distribution, in_order
from astragal.fairness import significance, wording
from astragal.fairness.outcomes import Outcomes, quoted, single
from astragal.fairness.significance import LEAST_EXPECTED, LEVEL, LEVEL_OF_EACH, of_either
from astragal.language.nodes import Value

_MOST_ROLLS = 10**12
FEW_OUTCOMES = 100
"""Up to this many, as on a d100, outcomes are looked at one by one."""

T = TypeVar("T", bound=Value)


@dataclass(frozen=True, kw_only=True)
class Report:
    """What some rolls say of the dice. ``str`` gives the verdict in plain words.

    Attributes:
        rolls: How many there were.
        counts: Each outcome's count, in order. With more than 100 outcomes, only those that came
            up.
        expected_mean: The mean of the odds, or None unless every outcome is a number.
        mean: The mean of the rolls, or None likewise.
        chi2: Pearson's chi-square statistic.
        df: Its degrees of freedom.
        p: The chance that fair dice reach that statistic.
        simulated: Whether p is a Monte Carlo one, the rolls being too few for the chi-square curve.
        verdict_p: The chance that fair dice stray this far, by chi-square or by the count of any
            one outcome.
    """

    rolls: int
    counts: Mapping[Value, int] = field(repr=False)
    expected_mean: Fraction | None = field(repr=False)
    mean: Fraction | None = field(repr=False)
    chi2: float
    df: int
    p: float
    simulated: bool
    verdict_p: float
    _remarks: tuple[str, ...] = field(repr=False)

    @property
    def fair(self) -> bool:
        """Whether the rolls pass the test: `verdict_p` is at least 0.01."""
        return self.verdict_p >= LEVEL

    def __str__(self) -> str:
        return "\n".join(self._remarks)


def judge(counts: Mapping[T, int], odds: Distribution[T]) -> Report:
    """Test how often each outcome came up against its odds.

    Args:
        counts: The count of each outcome, such as ``Counter(rolls)``.
        odds: The odds of fair dice, such as ``astragal.odds("d6")``.

    Returns:
        The verdict and its figures.

    Raises:
        DiceError: An outcome is impossible, a count is not a whole number from 0, or there are no
            rolls.
        LimitError: There are more than 10^12 rolls.
        TypeError: An argument is of the wrong type.
    """
    if not isinstance(counts, Mapping):
        raise TypeError("counts maps each outcome to its count. For rolls, pass Counter(rolls).")
    if not isinstance(odds, Distribution):
        raise TypeError("odds is a Distribution, such as astragal.odds('d6').")
    outcomes, checked = Outcomes(cast("Distribution[Value]", odds)), dict[Value, int]()
    for given, count in counts.items():
        value = index(given) if hasattr(given, "__index__") else given  # NumPy's integers
        if not hasattr(count, "__index__") or count < 0:
            raise DiceError(f"The count of {quoted(value)} must be a whole number, 0 or more.")
        if count:
            outcomes.check(value)
            checked[value] = index(count)
    return report_on(checked, outcomes)


def check_rolls(rolls: int) -> None:
    if rolls < 1:
        raise DiceError("There are no rolls to judge: it takes at least 1.")
    if rolls > _MOST_ROLLS:
        raise LimitError("That is more than 10^12 rolls, which is the limit.")


def report_on(counts: Mapping[Value, int], outcomes: Outcomes) -> Report:
    """`judge`, for counts whose outcomes are known to be possible."""
    counts = in_order(dict(counts if all(counts.values()) else +Counter(counts)))
    check_rolls(rolls := sum(counts.values()))
    seen = by_place(counts, outcomes)
    may_be_unlisted = counts if outcomes.cut_off else {}
    unlisted = {value: n for value, n in may_be_unlisted.items() if not outcomes.lists(value)}
    groups = outcomes.pooled(Fraction(LEAST_EXPECTED, rolls))
    simulated = len(groups) == 1 < len(outcomes)
    df = len(outcomes if simulated else groups) - 1
    if len(outcomes) == 1:
        chi2, p, verdict_p = 0.0, 1.0, 1.0
        remarks = [wording.nothing_to_test(outcomes)]
    else:
        if simulated:
            chi2, p = significance.simulated_chi_square(outcomes, seen)
        else:
            chi2, p = significance.pooled_chi_square(outcomes, groups, by_run(seen, groups))
        # Rolls beyond the cut-off inflate their neighbour's count, so it is never called out.
        inflated = set(map(outcomes.place, unlisted))
        places = (place for place in _candidates(outcomes, seen, groups) if place not in inflated)
        cells = ((single(place), seen[place]) for place in places)
        ranked = _ranked(cells, len(outcomes), outcomes, rolls)
        standout_p = ranked[0].p if ranked else 1.0
        verdict_p = of_either(min(p, standout_p))
        found = _named(ranked, outcomes, seen, groups) if verdict_p < LEVEL else []
        found = [(run, n) for run, n in found if len(run) > 1 or run.start not in inflated]
        remarks = [
            wording.verdict(verdict_p, simulated and p <= standout_p),
            wording.standouts(found, outcomes, rolls, verdict_p),
            _missable_bias(outcomes, groups, rolls),
            wording.FALSE_ALARMS,
        ]
    if unlisted:
        remarks.append(wording.cut_off(unlisted))

    numeric = outcomes.mean is not None and are_numbers(counts)
    blanks = dict.fromkeys(outcomes.values, 0) if len(outcomes) <= FEW_OUTCOMES else {}
    return Report(
        rolls=rolls,
        counts=in_order(blanks | counts) if unlisted else blanks | counts,
        expected_mean=outcomes.mean,
        mean=Fraction(sum(map(mul, counts, counts.values())), rolls) if numeric else None,
        chi2=chi2,
        df=df,
        p=p,
        simulated=simulated,
        verdict_p=verdict_p,
        _remarks=tuple(remarks),
    )


def by_place(counts: Mapping[Value, int], outcomes: Outcomes) -> Counter[int]:
    seen: Counter[int] = Counter()
    pairs = zip(outcomes.places(counts), counts.values(), strict=True)
    if outcomes.cut_off:  # then several results may share a place
        for place, count in pairs:
            seen[place] += count
    else:
        seen.update(dict(pairs))
    return seen


def by_run(seen: Mapping[int, int], runs: Sequence[range]) -> list[int]:
    """The count of each of these runs, which between them hold every place that was seen."""
    places = sorted(seen)
    counts = seen.values() if places == list(seen) else map(seen.__getitem__, places)
    below = [0, *accumulate(counts)]
    edges = [below[bisect_left(places, run.stop)] for run in runs]
    return list(map(sub, edges, [0, *edges]))


class _Standout(NamedTuple):
    p: float
    """Multiplied by the number that were looked at, since among many, some are always far out."""
    run: range
    rolled: int


def _ranked(
    cells: Iterable[tuple[range, int]], among: int, outcomes: Outcomes, rolls: int
) -> list[_Standout]:
    """Those runs whose p is under 1, with the least likely count first."""
    binomial_p = cache(significance.binomial_p)
    found = (
        _Standout(among * binomial_p(n, rolls, outcomes.chance(run)), run, n) for run, n in cells
    )
    return sorted(
        (one for one in found if one.p < 1),
        key=lambda one: (one.p, -abs(one.rolled - rolls * outcomes.chance(one.run))),
    )


def _candidates(outcomes: Outcomes, seen: Counter[int], groups: list[range]) -> Iterable[int]:
    """The places whose counts may stand out."""
    if len(outcomes) <= FEW_OUTCOMES:
        return range(len(outcomes))
    places = {group.start for group in groups if len(group) == 1}
    if not isinstance(outcomes.odds, range):
        return sorted(places.union(seen))
    # Its faces are equally likely, so a count alone tells.
    cells = zip(repeat(single(0)), set(seen.values()))
    odd_counts = {one.rolled for one in _ranked(cells, len(outcomes), outcomes, seen.total())}
    return sorted(places.union(compress(seen, map(odd_counts.__contains__, seen.values()))))


def _named(
    ranked: list[_Standout], outcomes: Outcomes, seen: Counter[int], groups: list[range]
) -> list[tuple[range, int]]:
    """What made the dice fail: single outcomes, or failing that, groups."""
    is_pooled = len(groups) not in (1, len(outcomes))
    if is_pooled and not (ranked and ranked[0].p < LEVEL_OF_EACH):
        cells = zip(groups, by_run(seen, groups), strict=True)
        ranked = _ranked(cells, len(groups), outcomes, seen.total())
    return [(one.run, one.rolled) for one in ranked if one.p < LEVEL_OF_EACH]


def _missable_bias(outcomes: Outcomes, groups: list[range], rolls: int) -> str:
    run = single(outcomes.likeliest(at_most=Fraction(1, 2)))  # one with room to become likelier
    caught = None
    if len(groups) > 1:
        level = LEVEL_OF_EACH / len(outcomes)
        caught = significance.detectable_chance(outcomes.chance(run), rolls, level)
    return wording.missable_bias(outcomes, run, caught, rolls)
