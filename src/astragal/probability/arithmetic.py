"""An operator between two independent values."""

from bisect import bisect_left
from functools import partial
from itertools import accumulate, compress, repeat
from operator import add, mul
from typing import cast

from astragal.base.errors import DiceError
from astragal.base.ordering import ascending
from astragal.language import rules
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.grid import FRACTION_STEPS, Grid, is_whole
from astragal.probability.weights import Die, Weights


def combine(sign: str, left: Die, right: Die, at: int | None = None) -> Die:
    """The odds of ``left sign right``: each pair of values counts the product of their ways."""
    if sign in rules.COMPARISONS:
        return _compare(sign, left, right)
    if sign in rules.DIVISIONS and 0 in right.ways:
        raise DiceError("This can divide by zero.", at)
    if sign in ("and", "or"):
        left, right = left.map(bool), right.map(bool)
    pairs = len(left) * len(right)
    budget.multiplies(pairs, left.bits, right.bits)
    whole = is_whole(left) and is_whole(right)
    if sign == "*" and whole and (product := _dense_product(left, right)):
        return product
    budget.spend(pairs * (1 if whole and sign != "/" else 2 * FRACTION_STEPS))
    ways: dict[Rational, int] = {}
    operate = rules.OPERATORS[sign]
    if sign == "**":  # the one operator that can fail in ways that its sides do not show
        budget.spend(pairs * 20 * FRACTION_STEPS)
        operate = partial(rules.calculate, sign, limits=budget.current().limits, at=at or 0)
    for first, ways_of_first in left.ways.items():
        before = len(ways)
        for second, ways_of_second in right.ways.items():
            value = operate(first, second)
            ways[value] = ways.get(value, 0) + ways_of_first * ways_of_second
        budget.stores(len(ways) - before, left.bits + right.bits)
    return Weights(ways, left.total * right.total)


def bounded(odds: Die, at: int | None) -> Die:
    """The same odds, unless an outcome passes `Limits.magnitude`."""
    if (
        odds.span
        and abs(odds.span.start) + abs(odds.span.stop) <= budget.current().limits.magnitude
    ):
        return odds
    for value in (min(odds.ways), max(odds.ways)) if is_whole(odds) else odds.ways:
        rules.bounded(value, budget.current().limits, at)
    return odds


def _dense_product(left: Die, right: Die) -> Die | None:
    """Each value of one side adds the whole of the other to a list, at a stride of its own."""
    few, many = sorted(cast("list[Weights[int]]", [left, right]), key=len)
    low, high = min(many.ways), max(many.ways)
    grid = Grid(0, 1, max(few.ways) * high + 1)
    is_sparse = grid.length > 4 * len(few) * len(many) or high - low > 2 * len(many)
    if is_sparse or len(few) < 10 or low < 0 or min(few.ways) <= 0:
        return None
    budget.stores(grid.length // 2, few.bits + many.bits)
    row, sums = Grid(low, 1, high - low + 1).coefficients(many), [0] * grid.length
    is_square = few == many  # then each pair of unlike values comes twice, and is taken once
    for value, ways in few.ways.items():
        first, times = (value + 1, 2 * ways) if is_square else (low, ways)
        places = slice(value * first, value * high + 1, value)
        sums[places] = map(add, sums[places], map(mul, row[first - low :], repeat(times)))
        if is_square:
            sums[value * value] += ways * ways
    return grid.weights(sums, few.total * many.total)


def _compare(sign: str, left: Die, right: Die) -> Die:
    """Only whether left is above, at or below right matters, which running totals tell."""
    budget.stores(len(left.ways) + len(right.ways), right.bits)
    if len(right.ways) == 1:
        passes = map(rules.TESTS[sign], left.ways, repeat(right.first))
        return _yes_or_no(sum(compress(left.ways.values(), passes)), left.total)
    budget.multiplies(2 * len(left), left.bits, right.bits)
    equal = sum(ways * right.ways.get(value, 0) for value, ways in left.ways.items())
    total, above = left.total * right.total, 0
    if sign not in rules.TAKES_TEXT:
        values = ascending(right.ways)
        below = [0, *accumulate(map(right.ways.__getitem__, values))]
        above = sum(ways * below[bisect_left(values, value)] for value, ways in left.ways.items())
    holds = rules.COMPARISONS[sign]
    true = holds(1, 0) * above + holds(0, 0) * equal + holds(0, 1) * (total - above - equal)
    return _yes_or_no(true, total)


def _yes_or_no(true: int, total: int) -> Die:
    return Weights(
        {0: total - true, 1: true} if 0 < true < total else {int(true > 0): total}, total, range(2)
    )
