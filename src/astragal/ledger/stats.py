"""Are the dice rigged? Each player's natural dice, beside what fair dice give."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

from astragal.base.text import counted
from astragal.fairness.outcomes import Outcomes
from astragal.fairness.significance import (
    LEAST_EXPECTED,
    LEVEL,
    binomial_p,
    of_either,
    pooled_chi_square,
)

_FEWEST = 20  # dice, for the sum of their faces to be near enough to normal
CAVEAT = (
    "Fair dice are called unusual for one player in a hundred. "
    "Dropped, rerolled and voided dice count too."
)


class DieStats(NamedTuple):
    sides: int
    rolls: int
    mean: float
    expected_mean: float
    lowest: int
    highest: int
    """How often the top face came up."""
    p: float


class PlayerStats(NamedTuple):
    player: str
    dice: list[DieStats]
    luck: float | None
    """The share of players who would roll lower than this with fair dice."""
    fair: bool
    text: str

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"dice": [die._asdict() for die in self.dice]}


def statistics(faces: Mapping[str, Mapping[int, Counter[int]]]) -> list[PlayerStats]:
    """``faces`` has the count of each face, by player and by the sides of the die."""
    return [_of_player(player, faces[player]) for player in sorted(faces, key=str.casefold)]


def _of_player(player: str, faces: Mapping[int, Counter[int]]) -> PlayerStats:
    dice = [_of_die(sides, faces[sides]) for sides in sorted(faces)]
    rolls = sum(die.rolls for die in dice)
    # Each die counts alike, in its own standard deviations, so that a d100 does not drown a d6.
    excess = sum(
        die.rolls * (die.mean - die.expected_mean) / math.sqrt((die.sides**2 - 1) / 12)
        for die in dice
    )
    luck = NormalDist().cdf(excess / math.sqrt(rolls)) if rolls >= _FEWEST else None
    threshold = LEVEL / (len(dice) + 1)  # shared among all the tests of one player
    odd = [words for die in dice if (words := _oddity(die, faces[die.sides], threshold))]
    if luck is not None and of_either(2 * min(luck, 1 - luck)) < threshold:
        odd.append(f"how {'high' if luck > 0.5 else 'low'} they roll")
    return PlayerStats(player, dice, luck, not odd, " ".join(_words(player, rolls, luck, odd)))


def _of_die(sides: int, counts: Counter[int]) -> DieStats:
    rolls = counts.total()
    mean = sum(face * count for face, count in counts.items()) / rolls
    return DieStats(
        sides, rolls, mean, (sides + 1) / 2, counts[1], counts[sides], _p(sides, counts)
    )


def _oddity(die: DieStats, counts: Counter[int], threshold: float) -> str | None:
    """Why this die looks unfair, if it does: for one face, or for all of them together."""
    faces = range(1, die.sides + 1)
    extremes = (extreme(faces, key=counts.__getitem__) for extreme in (max, min))
    p, face = min((binomial_p(counts[face], die.rolls, 1 / die.sides), face) for face in extremes)
    if of_either(p * die.sides) < threshold:
        return (
            f"{face} came up {counted(counts[face], 'time')} in {die.rolls:,} on their d{die.sides}"
        )
    return f"the faces of their d{die.sides}" if of_either(die.p) < threshold else None


def _p(sides: int, counts: Counter[int]) -> float:
    """Pearson's chi-square test, with neighbouring faces pooled as `fairness.judge` pools them."""
    rolls, outcomes = counts.total(), Outcomes(range(1, sides + 1))
    groups = outcomes.pooled(Fraction(LEAST_EXPECTED, rolls))
    if len(groups) == 1:  # 14 dice at most
        return _exact_p(sides, rolls, sum(count**2 for count in counts.values()))
    seen = [sum(counts[place + 1] for place in group) for group in groups]
    return pooled_chi_square(outcomes, groups, seen)[1]


def _exact_p(sides: int, rolls: int, squares: int) -> float:
    """The chance that the squares of the faces' counts sum to this or more, as chi-square rises
    with that sum. Dice that fall into k sets of equals can be given faces in perm(sides, k) ways.
    """
    splits = _splits(rolls).items()
    as_large = sum(ways * math.perm(sides, k) for (k, total), ways in splits if total >= squares)
    return float(as_large / sides**rolls)


@lru_cache(maxsize=16)
def _splits(dice: int) -> Counter[tuple[int, int]]:
    """The ways to split dice into sets, by how many sets, and the sum of their sizes squared."""
    if not dice:
        return Counter({(0, 0): 1})
    found = Counter[tuple[int, int]]()
    for size in range(1, dice + 1):  # of the first die's set
        for (sets, squares), ways in _splits(dice - size).items():
            found[sets + 1, squares + size**2] += ways * math.comb(dice - 1, size - 1)
    return found


def _words(player: str, rolls: int, luck: float | None, odd: list[str]) -> Iterator[str]:
    yield f"{player} has rolled {counted(rolls, 'die', 'dice')}."
    if luck is not None:
        way, share = ("higher", luck) if luck >= 0.5 else ("lower", 1 - luck)
        percent = "over 99%" if share > 0.99 else f"{share:.0%}"
        yield f"They run {way} than {percent} of fair runs would."
    if odd:
        yield f"Unusual for fair dice: {' and '.join(odd)}. Verify the export, and keep watching."
    else:
        yield (
            "That is too few to tell much."
            if luck is None
            else "Nothing here is unusual for fair dice."
        )
