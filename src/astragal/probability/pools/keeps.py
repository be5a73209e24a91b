"""The total of a pool's kept members: chooses a method of `order_statistics`, and pays for it."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import cast

from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.grid import Grid
from astragal.probability.pools import model, order_statistics
from astragal.probability.pools.model import IdenticalDice, Kept, Score
from astragal.probability.pools.order_statistics import Packing, Table
from astragal.probability.weights import Die, Weights, as_die, mix


def kept_total(pool: Kept, score: Score) -> Die | None:
    """The odds of the sum of what the kept members score. None if no method fits."""
    hand = pool.pool if isinstance(pool.pool, model.Dealt) else None
    if not (dice := (IdenticalDice(hand.die, hand.size),) if hand else model.plain_dice(pool.pool)):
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
        return _best_one(table, math.comb if hand else pow)
    if hand:
        return None
    is_certain = not any(isinstance(scored, Weights) for scored in table.scores)
    drops_few = not skip and is_certain and len(dice) == 1 and _are_few(size - kept, kept)
    if not skip and is_certain and not drops_few and _is_uniform(table):
        return _best_of_uniform(table, kept)
    ways = math.prod([part.die.total**part.size for part in dice])
    packing = Packing(table.scores, kept, ways)
    if sums.is_sparse(packing.grid, sum([len(as_die(each)) for each in table.scores]), kept):
        return None
    if drops_few:
        packing.spend(len(table.scores) * (8 + 2 * (size - kept)), packing.bits)
        return packing.unpack(order_statistics.all_but_worst(table, kept, packing))
    if len(dice) == 1:
        _charge_slice(table, skip, kept, packing)
        return packing.unpack(order_statistics.slice_of_identical(table, skip, kept, packing))
    if skip:
        return None
    _charge_mixed(table, kept, packing)
    return packing.unpack(order_statistics.best_of_mixed(table, kept, packing))


def _table(dice: Sequence[IdenticalDice], values: list[Rational], score: Score) -> Table:
    """Neighbours that score alike become one face, since it cannot matter which is kept."""
    scores = list(map(score, values))
    columns = [[part.die.ways.get(value, 0) for value in values] for part in dice]
    starts = [0, *(at for at, (a, b) in enumerate(pairwise(scores), 1) if a != b)]
    if len(starts) < len(scores):
        scores, runs = [scores[at] for at in starts], list(pairwise([*starts, len(scores)]))
        columns = [[sum(column[start:end]) for start, end in runs] for column in columns]
    return Table(scores, columns, [part.size for part in dice])


def _are_few(dropped: int, kept: int) -> bool:
    return 30 * (dropped + 3) < kept


def _is_uniform(table: Table) -> bool:
    gaps = {a - b for a, b in pairwise(cast("list[Rational]", table.scores))}
    return len(table.columns) == len(set(table.columns[0])) == len(gaps) == 1


def _best_one(table: Table, ways: Callable[[int, int], int]) -> Die:
    bits = sum(size * sum(column).bit_length() for column, size in zip(*table[1:], strict=True))
    budget.multiplies(len(table.scores) * len(table.sizes) * 2, bits // 2, bits // 2)
    budget.stores(len(table.scores), 2 * bits)
    cases = zip(table.scores[::-1], order_statistics.best_one(table, ways), strict=True)
    return mix(case for case in cases if case[1])


def _best_of_uniform(table: Table, kept: int) -> Die:
    sides, size = len(table.scores), table.sizes[0]
    next_worst, worst = cast("list[Rational]", table.scores[-2:])
    grid = Grid(worst, next_worst - worst, sides).repeated(kept)
    budget.multiplies(sides * kept * (kept + 20) // 2, size * sides.bit_length(), kept // 2)
    budget.stores(grid.length * (2 + kept // 8), size * sides.bit_length())
    return grid.weights(order_statistics.best_of_uniform(sides, size, kept), sides**size)


def _charge_slice(table: Table, skip: int, kept: int, packing: Packing) -> None:
    (column,), (size,) = table.columns, table.sizes
    faces, bits = len(column), size * sum(column).bit_length()
    budget.multiplies(faces * 3 * (size if skip else kept), bits, 0)
    budget.multiplies(faces * (4 if skip else 1), bits // 2, bits // 2)
    budget.multiplies(faces * kept * kept, bits, bits // 2 if skip else 0)
    packing.spend(faces * kept * (kept + 4))
    packing.spend(faces * kept * (kept - 1) // 2, kept * max(column).bit_length() // 3 + size)
    packing.spend(faces * kept, bits)
    factors = [factor for factor, _ in packing.terms]
    products = kept * (kept + 1) // 2 * (faces - factors.count(1))
    packing.spend(products, max(factors).bit_length())


def _charge_mixed(table: Table, kept: int, packing: Packing) -> None:
    packing.spend(len(table.scores) * len(table.sizes) * kept)
    seen = sum(sum(map(bool, accumulate(column))) for column in table.columns)
    products = (seen - len(table.scores)) * kept * min(max(table.sizes), kept) // 3 + seen * kept
    packing.spend(2 * products, packing.bits // 4)
