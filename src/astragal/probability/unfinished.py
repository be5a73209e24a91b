"""The chance that a recursion was not followed to its end, carried through what is done with it."""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction

from astragal.probability import budget
from astragal.probability.weights import Weights, mix

UNFINISHED: Hashable = object()
"""The outcome of a call that was cut off."""
_MOST_BITS, _KEPT_BITS = 2000, 160


def finished(odds: Weights[Hashable]) -> Weights[Hashable]:
    """The odds given that no call was cut off, which may be empty."""
    return odds.where(lambda outcome: outcome is not UNFINISHED)


def if_all_finish(
    parts: list[Hashable], combine: Callable[[list[Hashable]], Hashable], times: Sequence[int] = ()
) -> Hashable:
    """Combine independent parts, each rolled some times. If any is unfinished, so is the whole."""
    chance: Fraction | int = 1
    for place, part in enumerate(parts):
        if type(part) is Weights and UNFINISHED in part.ways:
            parts[place] = done = finished(part)
            power = times[place] if times else 1
            budget.multiplies(len(part), part.bits * power, part.bits * power)
            chance *= Fraction(done.total, part.total) ** power
        if part is UNFINISHED or not chance:
            return UNFINISHED
    if chance == 1:
        return combine(parts)
    passes, tries = chance.as_integer_ratio()
    return mix([(combine(parts), passes), (UNFINISHED, tries - passes)])


def rounded_down(odds: Weights[Hashable]) -> Weights[Hashable]:
    """Odds that are inexact anyway, with shorter numbers. What is lost counts as unfinished.

    Without this, a definition that calls itself twice would square its denominator at each level.
    """
    if odds.bits <= _MOST_BITS:
        return odds
    budget.multiplies(len(odds), odds.bits, _KEPT_BITS)
    shares = {key: (n << _KEPT_BITS) // odds.total for key, n in finished(odds).ways.items()}
    shares[UNFINISHED] = (1 << _KEPT_BITS) - sum(shares.values())
    return Weights({key: share for key, share in shares.items() if share})
