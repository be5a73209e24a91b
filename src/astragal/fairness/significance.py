"""The two tests, of all the counts together and of one outcome's, and one verdict from both."""

import math
import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from random import Random

from flint import arb, ctx

from astragal.fairness.outcomes import Outcomes, single

LEVEL = 0.01
"""Dice are called unfair when the verdict's p is below this."""
LEVEL_OF_EACH = 1 - math.sqrt(1 - LEVEL)
"""So either test fails them alone, when its own p is below this."""
LEAST_EXPECTED = 5
"""In each group of outcomes, for the chi-square curve to hold."""
SIMULATIONS = 19_999
_POWER = 0.8
"""A bias counts as detectable when it is caught this often."""
_MOST_SUMMED = 2500  # variance; past it, the curve is within a few per cent of the sum
_TINY = sys.float_info.min


def of_either(p: float) -> float:
    """The chance that either test gives a p this low, by Šidák's correction."""
    return p * (2 - p) if p < 1 else 1.0


def chi_square_p(chi2: float, df: int) -> float:
    """The chance that a chi-square variable is at least this."""
    precision = 64
    while True:
        with ctx.workprec(precision):
            chance = arb(chi2 / 2).gamma_upper(arb(df / 2), regularized=1)
            if chance.rel_accuracy_bits() >= 53 or chance < sys.float_info.min:
                return max(0.0, min(float(chance), 1.0))
        precision *= 2


def pooled_chi_square(
    outcomes: Outcomes, groups: Sequence[range], counts: Sequence[int]
) -> tuple[float, float]:
    """Pearson's statistic for the counts of these groups of outcomes, and its p."""
    rolls = sum(counts)
    expected = [rolls * outcomes.weight(group) / outcomes.total for group in groups]
    chi2 = math.fsum((n - share) ** 2 / share for n, share in zip(counts, expected, strict=True))
    return chi2, chi_square_p(chi2, len(groups) - 1)


def simulated_chi_square(outcomes: Outcomes, seen: Mapping[int, int]) -> tuple[float, float]:
    """Chi-square over single outcomes, and the share of fair trials in which it is as large."""
    from numpy.random import default_rng

    rolls, total, below = sum(seen.values()), outcomes.total, outcomes.below

    def statistic(counts: Mapping[int, int]) -> int:
        """Rises with chi-square. In fixed point, where ties are ties and nothing overflows."""
        return sum(
            count * count * ((total << 128) // (below[place + 1] - below[place]))
            for place, count in counts.items()
        )

    # There may be many rolls, if nearly all give one outcome, so only the others are drawn.
    usual = outcomes.likeliest()
    skipped = outcomes.weight(single(usual))
    unusual = default_rng(0).binomial(rolls, (total - skipped) / total, SIMULATIONS)
    draw = Random(0).randrange
    observed = statistic(seen)
    threshold = observed - rolls * rolls  # the most that rounding can have taken from a tie
    as_large = 0
    for number in unusual.tolist():
        points = (draw(total - skipped) for _ in range(number))
        counts = Counter(
            bisect_right(below, point + skipped * (point >= below[usual])) - 1 for point in points
        )
        counts[usual] = rolls - number
        as_large += statistic(counts) >= threshold
    chi2 = max(Fraction(observed, rolls << 128) - rolls, Fraction(0))
    return float(min(chi2, Fraction(sys.float_info.max))), (as_large + 1) / (SIMULATIONS + 1)


def binomial_tail(count: int, rolls: int, chance: float) -> float:
    """The chance that an outcome comes up this often, or more."""
    if not 0 < count <= rolls:
        return float(count <= 0)
    chance, other = max(chance, _TINY), max(1 - chance, _TINY)
    if count <= rolls * chance:
        return 1 - binomial_tail(rolls - count + 1, rolls, other)
    if rolls * chance * other > _MOST_SUMMED:
        return _curve(count - 0.5, rolls, chance)
    ways = math.lgamma(rolls + 1) - math.lgamma(count + 1) - math.lgamma(rolls - count + 1)
    total = term = math.exp(ways + count * math.log(chance) + (rolls - count) * math.log(other))
    while term > total * 1e-12:
        term *= (rolls - count) / (count + 1) * chance / other
        total, count = total + term, count + 1
    return min(total, 1.0)


def _curve(count: float, rolls: int, chance: float) -> float:
    """By the root of the likelihood ratio, which holds further out than the normal curve does."""
    expected = rolls * chance
    excess = count - expected
    ratio = count * math.log1p(excess / expected)
    ratio += (rolls - count) * math.log1p(-excess / (rolls - expected))
    return math.erfc(math.copysign(math.sqrt(max(ratio, 0)), excess)) / 2


def binomial_p(count: int, rolls: int, chance: float) -> float:
    """The p of a count: its tail, doubled unless no count on the other side is as unlikely."""
    if count < rolls * chance:
        count, chance = rolls - count, 1 - chance
    tail = binomial_tail(count, rolls, chance)
    return min(1.0, tail if (1 - chance) ** rolls > tail * (1 + 1e-9) else 2 * tail)


@lru_cache(maxsize=256)
def detectable_chance(chance: float, rolls: int, level: float) -> float | None:
    """How likely an outcome must become for its `binomial_p` to be usually under the level."""
    counts = range(math.ceil(rolls * chance), rolls + 1)
    place = bisect_left(counts, True, key=lambda count: binomial_p(count, rolls, chance) < level)
    if place == len(counts):
        return None
    low, high = chance, 1.0
    while high - low > 1e-6 * (high - chance) and low < (middle := (low + high) / 2) < high:
        is_caught = binomial_tail(counts[place], rolls, middle) >= _POWER
        low, high = (low, middle) if is_caught else (middle, high)
    return high
