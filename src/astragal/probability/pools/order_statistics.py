"""Sums of the best few of some dice, as generating functions: x^t stands for a total of t.

Each method splits the rolls by the face of the worst kept die. If j < kept dice beat that face,
the total is theirs plus kept - j of the face, and the others matter only by their number of ways.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from math import comb, isqrt, lcm
from operator import mul
from typing import NamedTuple, TypeAlias, cast

from flint import fmpz

from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.grid import grid_of, unpack
from astragal.probability.weights import Die, as_die

Packed: TypeAlias = int  # or an fmpz, which acts as one, where that is faster
_FMPZ_FROM_BITS = 8000


class Packing:
    """Room in one integer for the sum of ``kept`` scores, of dice that fall in ``ways`` ways."""

    def __init__(self, scores: Sequence[Rational | Die], kept: int, ways: int) -> None:
        self._scores = [as_die(score) for score in scores]
        self._faces = grid_of([value for score in self._scores for value in score.ways])
        if self._scores[0].first > self._scores[-1].first:
            self._faces = self._faces.reversed()  # the first sums to be made are then the shortest
        self.grid = self._faces.repeated(kept)
        self._scale = lcm(*(score.total for score in self._scores))
        budget.spend(20 * len(scores) + kept * self._scale.bit_length())
        self._total = ways * self._scale**kept
        self._width = self._total.bit_length() // 8 + 1
        self.bits = 8 * self._width * self.grid.length
        self.unit = cast("Packed", fmpz(1)) if self.bits > _FMPZ_FROM_BITS else 1

    def spend(self, operations: int, factor_bits: int = 0) -> None:
        """For this many shifts, sums, or products with a factor, of half the full length."""
        per_bit = 1 + min(factor_bits // 100, 2 * isqrt(factor_bits // 100), 250)
        budget.spend(operations * (4 + self.bits * per_bit // 20_000) + self.bits // 16)

    @cached_property
    def terms(self) -> list[tuple[Packed, int]]:
        """Each score's polynomial, as a factor and a shift."""
        slot, terms = 8 * self._width, []
        for score in self._scores:
            places = {self._faces.place(value): ways for value, ways in score.ways.items()}
            low = min(places)
            budget.spend(len(places) * (max(places) - low) * slot // 1000)
            factor = sum(ways << (place - low) * slot for place, ways in places.items())
            terms.append((factor * (self._scale // score.total), low * slot))
        return terms

    def unpack(self, packed: Packed) -> Die:
        """The odds whose ways are this polynomial's coefficients."""
        width = self._width
        budget.stores(self.grid.length, 8 * width)
        ways = unpack(int(packed), width, self.grid.length)
        return self.grid.weights(ways, self._total)


def times(packed: Packed, term: tuple[Packed, int]) -> Packed:
    """The product with one of `Packing.terms`."""
    factor, shift = term
    return (packed if factor == 1 else packed * factor) << shift


class Table(NamedTuple):
    """What each face scores, from the best; and of each kind of die, its weights and how many."""

    scores: list[Rational | Die]
    columns: list[list[int]]
    sizes: list[int]


def _at_most(few: int, rare: int, other: int, most_dice: int) -> list[int]:
    """For each n ≥ ``few``: the ways that at most ``few`` of n dice fall as ``rare``.

    The next die may fall any way, except as ``rare`` when exactly ``few`` already have.
    """
    ways, too_many = [(rare + other) ** few], rare ** (few + 1)
    for size in range(few, most_dice):
        ways.append((rare + other) * ways[-1] - too_many)
        too_many = too_many * other * (size + 1) // (size + 1 - few)
    return ways


def best_one(table: Table, ways: Callable[[int, int], int]) -> list[int]:
    """The ways that each face, from the worst, is the best. n dice or cards fall among faces of
    weight w in ``ways(w, n)`` ways."""
    no_better = [1] * len(table.scores)
    for column, size in zip(table.columns, table.sizes, strict=True):
        no_better = list(map(mul, no_better, map(ways, accumulate(column[::-1]), repeat(size))))
    return [more - fewer for fewer, more in pairwise([0, *no_better])]


def best_of_uniform(sides: int, size: int, kept: int) -> list[int]:
    """The ways of each total, from the worst, for dice with even faces and equal weights.

    The j dice that beat a face by 1 to h are (x(1 - x^h) / (1 - x))^j. The numerator has j + 1
    terms, and Horner's rule over j turns each division by 1 - x into a running total.
    """
    no_better = [_at_most(size - kept, worse, 1, size) for worse in range(sides)]
    ways = [0] * ((sides - 1) * kept + 1)
    numerator = [1]
    for i in range(kept):
        numerator.append(numerator[-1] * (i - kept) // (i + 1))
    chosen = comb(size, kept)
    for j in reversed(range(kept)):
        ways = list(accumulate(ways[:-1], initial=0))
        chosen, numerator = chosen * (j + 1) // (size - j), list(accumulate(numerator[:-1]))
        for face in range(sides - 1):
            h, place, factor = sides - 1 - face, face * kept, chosen * no_better[face][kept - j]
            for coefficient in numerator:
                ways[place] += coefficient * factor
                place += h
    ways[-1] += no_better[-1][kept]
    return ways


def slice_of_identical(table: Table, skip: int, kept: int, packing: Packing) -> Packed:
    """The total of the ``kept`` dice that follow the ``skip`` best, among dice of one kind.

    ``started[j]`` is the total of the j worst of skip + j given dice that all beat the face. A roll
    ends at the face if at most ``dropped`` of its other dice are worse. Then ``started`` takes in
    the face, by how many of its dice show it. Both sums are by Horner's rule in the face's term.
    """
    (column,), (size,) = table.columns, table.sizes
    dropped, better, worse = size - skip - kept, 0, sum(column)
    total, started = 0, [0 * packing.unit] * kept
    chosen, ended_earlier = [comb(size, skip + j) for j in range(kept)], 0
    for weight, term in zip(column, packing.terms, strict=True):
        worse -= weight
        ends = _at_most(dropped, worse, weight, dropped + kept)
        all_alike = ends[kept]  # the rolls in which every kept die shows the face
        if skip:  # all that end here, less those with a kept die that is better
            ended = _at_most(dropped, worse, better + weight, size)[-1]
            others = sum(chosen[j] * ends[kept - j] * better**j for j in range(1, kept))
            all_alike, ended_earlier = ended - ended_earlier - others * better**skip, ended
        finished = packing.unit * all_alike
        for j in range(1, kept):
            finished = times(finished, term) + started[j] * (chosen[j] * ends[kept - j])
        total += times(finished, term)
        if not worse:
            break
        starts = _at_most(skip, better, weight, skip + kept)
        for j in reversed(range(1, kept)):
            ways = packing.unit * starts[j]
            for i in range(1, j + 1):
                placed = comb(skip + j, skip + i) * weight ** (j - i)
                ways = times(ways, term) + started[i] * placed
            started[j] = ways
        better += weight
    return total


def best_of_mixed(table: Table, kept: int, packing: Packing) -> Packed:
    """The total of the best of dice of several kinds.

    A face is the worst kept when fewer than ``kept`` dice beat it, less when fewer reach it.
    Padded with the face up to ``kept`` dice, a roll has one total in both, so the two subtract.
    """
    left = [sum(column) for column in table.columns]
    passed = [0 * packing.unit] * len(left)
    beating, total = _passing(table.sizes, passed, left, kept), 0
    for row, term in enumerate(packing.terms):
        for kind, column in enumerate(table.columns):
            passed[kind] += times(packing.unit * column[row], term)
            left[kind] -= column[row]
        reaching, ways = _passing(table.sizes, passed, left, kept), 0
        for beat, reach in zip(beating, reaching, strict=True):
            ways = times(ways + beat - reach, term)
        beating, total = reaching, total + ways
    return total


def all_but_worst(table: Table, kept: int, packing: Packing) -> Packed:
    """`best_of_mixed` by its complement, for one kind of die of which few are dropped.

    More than ``kept`` dice reach a face, less when more beat it; the surplus is taken off at the
    face. Exactly ``kept`` are left out, since those terms cancel from each face to the next.
    """
    (column,), (size,) = table.columns, table.sizes
    dropped, left = size - kept, sum(column)
    shifts = [shift for _, shift in packing.terms]
    headroom = dropped * max(shifts)  # so that taking a face away is never a negative shift
    total, passed, beating = 0, 0 * packing.unit, [0] * dropped
    for weight, shift in zip(column, shifts, strict=True):
        passed, left = passed + (packing.unit * weight << shift), left - weight
        reaching, power = [], passed**kept
        for extra in range(1, dropped + 1):
            power *= passed
            reaching.append(power * (comb(size, kept + extra) * left ** (dropped - extra)))
            total += (reaching[-1] - beating[extra - 1]) << (headroom - extra * shift)
        beating = reaching
    return total >> headroom


def _passing(sizes: list[int], passed: list[Packed], left: list[int], kept: int) -> list[Packed]:
    """The totals when exactly j < ``kept`` dice pass: y^j in ∏ (left + y × passed)^size."""
    product = [1] + [0] * (kept - 1)
    for size, scores, others in zip(sizes, passed, left, strict=True):
        earlier, product, power = product, [0] * kept, 1
        for count in range(min(size + 1, kept) if scores else 1):
            power = power * scores if count else 1
            term = power * (comb(size, count) * others ** (size - count))
            for j in range(count, kept):
                if earlier[j - count]:
                    product[j] += earlier[j - count] * term
    return product
