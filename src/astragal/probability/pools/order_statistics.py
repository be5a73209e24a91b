"""Sums of the best few of some dice, as generating functions: x^t stands for a total of t.

Each method splits the rolls by the face of the worst kept die. If j < kept dice beat that face,
the total is theirs plus kept - j of the face, and the others matter only by their number of ways.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from math import comb, isqrt, lcm, prod
from operator import mul, sub
from typing import NamedTuple, TypeAlias, cast

from flint import fmpz

from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.grid import Grid, grid_of, unpack
from astragal.probability.pools import model
from astragal.probability.weights import Die, Weights, as_die, mix

_Packed: TypeAlias = int  # or an fmpz, which acts as one, where that is faster
_FMPZ_FROM_BITS = 8000


class _Table(NamedTuple):
    """What each face scores, from the best; and of each kind of die, its weights and how many."""

    scores: list[Rational | Die]
    columns: list[list[int]]
    sizes: list[int]


def kept_total(pool: model.Kept, score: model.Score) -> Die | None:
    """The odds of the sum of what the kept members score. None if no method fits."""
    dice = (pool.pool,) if type(pool.pool) is model.Dealt else model.plain_dice(pool.pool)
    if not dice:
        return None
    size = sum([part.size for part in dice])
    if not isinstance(ranks := pool.window.ranks(size), range):
        return None
    values = sorted({value for part in dice for value in part.die.ways}, reverse=True)
    budget.spend(100 + 6 * len(values) * len(dice))
    skip, kept = min(size - ranks.stop, ranks.start), len(ranks)  # start from the nearer end
    table = _table(dice, values if skip == size - ranks.stop else values[::-1], score)
    if len(table.scores) == 1:
        return sums.repeated(as_die(table.scores[0]), kept)
    budget.spend(sum(part.size * part.die.bits for part in dice) // 8)
    if not skip and kept == 1:
        return _best_one(table, dice[0].ways)
    if type(dice[0]) is model.Dealt:
        return None
    is_certain = not any(isinstance(scored, Weights) for scored in table.scores)
    drops_few = not skip and is_certain and len(dice) == 1 and _are_few(size - kept, kept)
    if not skip and is_certain and not drops_few and _is_uniform(table):
        return _best_of_uniform(table, kept)
    packing = _Packing(table.scores, kept, prod([part.die.total**part.size for part in dice]))
    if sums.is_sparse(packing.grid, sum([len(as_die(each)) for each in table.scores]), kept):
        return None
    if drops_few:
        return _all_but_worst(table, kept, packing)
    if len(dice) == 1:
        return _slice_of_identical(table, skip, kept, packing)
    return None if skip else _best_of_mixed(table, kept, packing)


def _table(dice: Sequence[model.Source], values: list[Rational], score: model.Score) -> _Table:
    """Neighbours that score alike become one face, since it cannot matter which is kept."""
    scores = list(map(score, values))
    columns = [[part.die.ways.get(value, 0) for value in values] for part in dice]
    starts = [0, *(at for at, (a, b) in enumerate(pairwise(scores), 1) if a != b)]
    if len(starts) < len(scores):
        scores, runs = [scores[at] for at in starts], list(pairwise([*starts, len(scores)]))
        columns = [[sum(column[start:end]) for start, end in runs] for column in columns]
    return _Table(scores, columns, [part.size for part in dice])


def _are_few(dropped: int, kept: int) -> bool:
    return 30 * (dropped + 3) < kept


def _is_uniform(table: _Table) -> bool:
    gaps = {a - b for a, b in pairwise(cast("list[Rational]", table.scores))}
    return len(table.columns) == len(set(table.columns[0])) == len(gaps) == 1


class _Packing:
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
        self.unit = cast("_Packed", fmpz(1)) if self.bits > _FMPZ_FROM_BITS else 1

    def spend(self, operations: int, factor_bits: int = 0) -> None:
        """For this many shifts, sums, or products with a factor, of half the full length."""
        per_bit = 1 + min(factor_bits // 100, 2 * isqrt(factor_bits // 100), 250)
        budget.spend(operations * (4 + self.bits * per_bit // 20_000) + self.bits // 16)

    @cached_property
    def terms(self) -> list[tuple[_Packed, int]]:
        """Each score's polynomial, as a factor and a shift."""
        slot, terms = 8 * self._width, []
        for score in self._scores:
            places = {self._faces.place(value): ways for value, ways in score.ways.items()}
            low = min(places)
            budget.spend(len(places) * (max(places) - low) * slot // 1000)
            factor = sum(ways << (place - low) * slot for place, ways in places.items())
            terms.append((factor * (self._scale // score.total), low * slot))
        return terms

    def unpack(self, packed: _Packed) -> Die:
        """The odds whose ways are this polynomial's coefficients."""
        width = self._width
        budget.stores(self.grid.length, 8 * width)
        ways = unpack(int(packed), width, self.grid.length)
        return self.grid.weights(ways, self._total)


def _times(packed: _Packed, term: tuple[_Packed, int]) -> _Packed:
    """The product with one of `_Packing.terms`."""
    factor, shift = term
    return (packed if factor == 1 else packed * factor) << shift


def _at_most(few: int, rare: int, other: int, most_dice: int) -> list[int]:
    """For each n ≥ ``few``: the ways that at most ``few`` of n dice fall as ``rare``.

    The next die may fall any way, except as ``rare`` when exactly ``few`` already have.
    """
    ways, too_many = [(rare + other) ** few], rare ** (few + 1)
    for size in range(few, most_dice):
        ways.append((rare + other) * ways[-1] - too_many)
        too_many = too_many * other * (size + 1) // (size + 1 - few)
    return ways


def _best_one(table: _Table, ways: Callable[[int, int], int]) -> Die:
    """A face is the best when none is better, less when all are worse. See `Source.ways`."""
    no_better, bits = [1] * len(table.scores), 0
    for column, size in zip(table.columns, table.sizes, strict=True):
        bits += size * sum(column).bit_length()
        budget.multiplies(len(column) * 2, bits // 2, bits // 2)
        budget.stores(len(column), 2 * size * sum(column).bit_length())
        no_better = list(map(mul, no_better, map(ways, accumulate(column[::-1]), repeat(size))))
    cases = zip(table.scores[::-1], map(sub, no_better, [0, *no_better]), strict=True)
    return mix(case for case in cases if case[1])


def _best_of_uniform(table: _Table, kept: int) -> Die:
    """For one kind of die, whose scores are evenly spaced and equally likely.

    The j dice that beat a face by 1 to h are (x(1 - x^h) / (1 - x))^j. The numerator has j + 1
    terms, and Horner's rule over j turns each division by 1 - x into a running total.
    """
    sides, size = len(table.scores), table.sizes[0]
    next_worst, worst = cast("list[Rational]", table.scores[-2:])
    grid = Grid(worst, next_worst - worst, sides).repeated(kept)
    budget.multiplies(sides * kept * (kept + 20) // 2, size * sides.bit_length(), kept // 2)
    budget.stores(grid.length * (2 + kept // 8), size * sides.bit_length())
    no_better = [_at_most(size - kept, worse, 1, size) for worse in range(sides)]
    ways, chosen = [0] * grid.length, comb(size, kept)
    numerator = [(-1) ** i * comb(kept, i) for i in range(kept + 1)]
    for j in reversed(range(kept)):
        ways = list(accumulate(ways[:-1], initial=0))
        chosen, numerator = chosen * (j + 1) // (size - j), list(accumulate(numerator[:-1]))
        for face in range(sides - 1):
            h, place, factor = sides - 1 - face, face * kept, chosen * no_better[face][kept - j]
            for coefficient in numerator:
                ways[place] += coefficient * factor
                place += h
    ways[-1] += no_better[-1][kept]
    return grid.weights(ways, sides**size)


def _slice_of_identical(table: _Table, skip: int, kept: int, packing: _Packing) -> Die:
    """The total of the ``kept`` dice that follow the ``skip`` best, among dice of one kind.

    ``started[j]`` is the total of the j worst of skip + j given dice that all beat the face. A roll
    ends at the face if at most ``dropped`` of its other dice are worse. Then ``started`` takes in
    the face, by how many of its dice show it. Both sums are by Horner's rule in the face's term.
    """
    (column,), (size,) = table.columns, table.sizes
    faces, bits = len(column), size * sum(column).bit_length()
    budget.multiplies(faces * 3 * (size if skip else kept), bits, 0)
    budget.multiplies(faces * (4 if skip else 1), bits // 2, bits // 2)
    budget.multiplies(faces * kept * kept, bits, bits // 2 if skip else 0)
    packing.spend(faces * kept * (kept + 4))
    packing.spend(faces * kept * (kept - 1) // 2, kept * max(column).bit_length() // 3 + size)
    packing.spend(faces * kept, bits)
    factors = [factor for factor, _ in packing.terms]
    packing.spend(kept * (kept + 1) // 2 * (faces - factors.count(1)), max(factors).bit_length())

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
            finished = _times(finished, term) + started[j] * (chosen[j] * ends[kept - j])
        total += _times(finished, term)
        if not worse:
            break
        starts = _at_most(skip, better, weight, skip + kept)
        for j in reversed(range(1, kept)):
            ways = packing.unit * starts[j]
            for i in range(1, j + 1):
                placed = comb(skip + j, skip + i) * weight ** (j - i)
                ways = _times(ways, term) + started[i] * placed
            started[j] = ways
        better += weight
    return packing.unpack(total)


def _best_of_mixed(table: _Table, kept: int, packing: _Packing) -> Die:
    """The total of the best of dice of several kinds.

    A face is the worst kept when fewer than ``kept`` dice beat it, less when fewer reach it.
    Padded with the face up to ``kept`` dice, a roll has one total in both, so the two subtract.
    """
    packing.spend(len(table.scores) * len(table.sizes) * kept)
    seen = sum(sum(map(bool, accumulate(column))) for column in table.columns)
    products = (seen - len(table.scores)) * kept * min(max(table.sizes), kept) // 3 + seen * kept
    packing.spend(2 * products, packing.bits // 4)

    left = [sum(column) for column in table.columns]
    passed = [0 * packing.unit] * len(left)
    beating, total = _passing(table.sizes, passed, left, kept), 0
    for row, term in enumerate(packing.terms):
        for kind, column in enumerate(table.columns):
            passed[kind] += _times(packing.unit * column[row], term)
            left[kind] -= column[row]
        reaching, ways = _passing(table.sizes, passed, left, kept), 0
        for beat, reach in zip(beating, reaching, strict=True):
            ways = _times(ways + beat - reach, term)
        beating, total = reaching, total + ways
    return packing.unpack(total)


def _all_but_worst(table: _Table, kept: int, packing: _Packing) -> Die:
    """`_best_of_mixed` by its complement, for one kind of die of which few are dropped.

    More than ``kept`` dice reach a face, less when more beat it; the surplus is taken off at the
    face. Exactly ``kept`` are left out, since those terms cancel from each face to the next.
    """
    (column,), (size,) = table.columns, table.sizes
    dropped, left = size - kept, sum(column)
    packing.spend(len(column) * (8 + 2 * dropped), packing.bits)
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
    return packing.unpack(total >> headroom)


def _passing(sizes: list[int], passed: list[_Packed], left: list[int], kept: int) -> list[_Packed]:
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
