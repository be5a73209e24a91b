"""Sums of independent values, as products of polynomials.

If the coefficient of x^v is the ways to roll v, multiplying adds values and multiplies their ways.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import cast

from flint import fmpz_poly

from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.arithmetic import combine
from astragal.probability.grid import Grid, common_step, grid_of, is_whole, unpack
from astragal.probability.weights import Die, Weights, certain, mix

_SHORT = 20_000  # bits, below which Python's integers take less time than FLINT takes to start


def _polynomial(coefficients: list[int], length: int, total: int) -> fmpz_poly:
    """For a result of this length and total. A short one is an integer, which acts the same."""
    if length * (width := total.bit_length() // 8 + 1) * 8 > _SHORT:
        return fmpz_poly(coefficients)
    return cast("fmpz_poly", sum([n << 8 * width * place for place, n in enumerate(coefficients)]))


def _weights(polynomial: fmpz_poly | int, grid: Grid, total: int) -> Die:
    budget.stores(2 * grid.length, total.bit_length())
    if isinstance(polynomial, int):
        return grid.weights(unpack(polynomial, total.bit_length() // 8 + 1, grid.length), total)
    return grid.weights(list(map(int, polynomial.coeffs())), total)


def add(terms: Sequence[Die]) -> Die:
    """The sum of independent terms. Those with wide gaps are added pair by pair."""
    constant = sum([term.first for term in terms if len(term.ways) == 1])
    terms = [term for term in terms if len(term.ways) > 1]
    if not terms:
        return certain(constant)
    if len(terms) == 1:
        return shifted(terms[0], constant)
    sizes = [len(term.ways) for term in terms]
    budget.spend(3 * sum(sizes))
    combinations = math.prod(sizes)
    grids = [grid_of(term.ways) for term in terms]
    if len(steps := {grid.step for grid in grids}) > 1:
        step = common_step(steps)
        grids = [grid_of(term.ways, step) for term in terms]
    length = sum([grid.length - 1 for grid in grids]) + 1
    if length > 2 * combinations:
        return shifted(reduce(lambda a, b: combine("+", a, b), terms), constant)
    total = math.prod([term.total for term in terms])
    budget.convolves(length + length * len(terms).bit_length() // 4, total.bit_length())
    start = constant + sum([grid.start for grid in grids])
    factors = [_polynomial(own, length, total) for own in map(Grid.coefficients, grids, terms)]
    while len(factors) > 1:  # in pairs, so that the two sides of a product are alike in size
        unpaired = [factors.pop()] if len(factors) % 2 else []
        factors = [a * b for a, b in zip(factors[::2], factors[1::2], strict=True)] + unpaired
    return _weights(factors[0], Grid(start, grids[0].step, length), total)


def shifted(odds: Die, constant: Rational) -> Die:
    """The sum with a constant."""
    if not constant:
        return odds
    if type(constant) is not int or not is_whole(odds):
        return combine("+", certain(constant), odds)
    budget.spend(3 * len(odds.ways))
    span = odds.span
    span = span and range(span.start + constant, span.stop + constant, span.step)
    return Weights({value + constant: n for value, n in odds.ways.items()}, odds.total, span)


def repeated(die: Die, count: int) -> Die:
    """The sum of ``count`` rolls."""
    if count == 1:
        return die
    if count == 0 or (sides := len(die.ways)) == 1:
        return certain(die.first * count)
    budget.spend(3 * sides)
    die, faces = die.reduced(), grid_of(die.ways)
    grid, bits = faces.repeated(count), count * (die.total - 1).bit_length()
    if faces.length == die.total == sides:
        budget.spend(grid.length * (6 + bits // 150))
        return grid.weights(_uniform_ways(sides, count), die.total**count)
    if is_sparse(grid, sides, count):
        return reduce(lambda so_far, _: combine("+", die, so_far), range(count - 1), die)
    budget.convolves(grid.length, bits)
    total = die.total**count
    return _weights(_polynomial(faces.coefficients(die), grid.length, total) ** count, grid, total)


def is_sparse(grid: Grid, faces: int, count: int) -> bool:
    """Whether the dice can make so few of the grid's sums that it is better to list them."""
    fewer, more = sorted((count, faces - 1))
    return fewer < 100 and grid.length > 100 + math.comb(fewer + more, fewer) * count * 2


def repeated_at_random(die: Die, counts: Mapping[int, int]) -> Die:
    """The sum of a rolled number of rolls: the counts' polynomial, evaluated at the die's."""
    most = max(counts)
    if len(counts) == 1:
        return repeated(die, most)
    faces = grid_of([0, *die.ways])
    if faces.start < 0 or faces.length > 20 * len(die) or 20 * len(counts) < most:
        return mix(((repeated(die, count), ways) for count, ways in counts.items()))
    grid, shares = faces.repeated(most), sum(counts.values())
    budget.convolves(3 * grid.length, most * die.bits + shares.bit_length())
    outer = [counts.get(count, 0) * die.total ** (most - count) for count in range(most + 1)]
    total = shares * die.total**most
    inner = _polynomial(faces.coefficients(die), grid.length, total)
    if isinstance(inner, int):
        return _weights(
            reduce(lambda higher, ways: higher * inner + ways, outer[::-1]), grid, total
        )
    return _weights(fmpz_poly(outer)(inner), grid, total)


def dealt(deck: Die, count: int) -> Die:
    """The sum of ``count`` cards, by Newton's identities: k e_k = Σ ± e_(k-i) deck(x^i).

    Here e_k is the polynomial of a hand of k cards.
    """
    faces, total = grid_of(deck.ways), math.comb(deck.total, count)
    grid, bits = faces.repeated(count), count * deck.bits
    budget.convolves(grid.length * count * (count + 1) // 4, bits)
    cards = fmpz_poly(faces.coefficients(deck))
    powers = [cards.inflate(i) for i in range(1, count + 1)]
    hands = [fmpz_poly([1])]
    for size in range(1, count + 1):
        terms = [(-1) ** i * powers[i] * hands[~i] for i in range(size)]
        hands.append(sum(terms, fmpz_poly()) // size)
    return _weights(hands[-1], grid, total)


def _uniform_ways(sides: int, count: int) -> list[int]:
    """The coefficients of P = ((1 - x^s) / (1 - x))^n, for n dice of s sides. They are symmetric.

    Comparing terms in (1 - x)(1 - x^s) P' = n (1 - s x^(s-1) + (s - 1) x^s) P gives the recurrence.
    """
    length = count * (sides - 1) + 1
    ways = [0] * sides + [1]  # the zeros stand for totals below the lowest
    near, far, latest = 1 - sides - count * sides, count * sides - count + sides, 1
    half = (length - 1) // 2
    for k in range(half):
        latest = ((k + count) * latest + (k + near) * ways[k + 1] + (far - k) * ways[k]) // (k + 1)
        ways.append(latest)
    del ways[:sides]
    return ways + ways[: length // 2][::-1]
