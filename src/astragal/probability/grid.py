"""Evenly spaced outcomes, whose ways can be held as the coefficients of a polynomial."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from itertools import chain, compress, repeat
from operator import sub
from struct import iter_unpack
from typing import NamedTuple

from astragal.language.nodes import Rational
from astragal.language.rules import simplest
from astragal.probability import budget
from astragal.probability.weights import Weights

FRACTION_STEPS = 25  # what arithmetic on one Fraction costs
_INT = frozenset([int])


class Grid(NamedTuple):
    """``length`` values, ``step`` apart. The coefficient of x^k is the ways of the k-th."""

    start: Rational
    step: Rational
    length: int

    def place(self, value: Rational) -> int:
        return (value - self.start) // self.step

    def repeated(self, count: int) -> Grid:
        """Where the sums of this many values lie."""
        return Grid(self.start * count, self.step, (self.length - 1) * count + 1)

    def reversed(self) -> Grid:
        return Grid(self.start + (self.length - 1) * self.step, -self.step, self.length)

    def coefficients(self, weights: Weights[Rational]) -> list[int]:
        start, step, coefficients = self.start, self.step, [0] * self.length
        for value, ways in weights.ways.items():
            coefficients[(value - start) // step] = ways
        return coefficients

    def weights(self, coefficients: Sequence[int], total: int) -> Weights[Rational]:
        start, step = self.start, self.step
        values: Iterable[Rational]
        span = None
        if isinstance(start, int) and isinstance(step, int):
            values = span = range(start, start + step * self.length, step)
        else:
            budget.spend(3 * FRACTION_STEPS * self.length)
            values = (simplest(start + place * step) for place in range(self.length))
        possible = compress(values, coefficients)
        return Weights(dict(zip(possible, filter(None, coefficients), strict=True)), total, span)


def unpack(packed: int, width: int, length: int) -> list[int]:
    """The coefficients of a polynomial that is held as one integer, with so many bytes to each.

    This is Kronecker substitution. While no coefficient outgrows its bytes, the integers add and
    multiply as the polynomials would.
    """
    slots = iter_unpack(f"{width}s", packed.to_bytes(width * length))
    return list(map(int.from_bytes, chain.from_iterable(slots)))[::-1]


def all_whole(values: Iterable[object]) -> bool:
    """Whether each is an int."""
    return _INT.issuperset(map(type, values))


def is_whole(odds: Weights[object]) -> bool:
    return bool(odds.span) or all_whole(odds.ways)


def common_step(gaps: Collection[Rational]) -> Rational:
    """The largest number that each is a whole multiple of; 1 if they are all 0."""
    numerator = math.gcd(*[gap.numerator for gap in gaps]) or 1
    denominator = math.lcm(*{gap.denominator for gap in gaps})
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def grid_of(values: Collection[Rational], step: Rational | None = None) -> Grid:
    """The shortest grid that holds these values."""
    low = min(values)
    if not step and all_whole(values):
        step = 1 if low + 1 in values else math.gcd(*map(sub, values, repeat(low))) or 1
    step = step or common_step([value - low for value in values])
    return Grid(low, step, (max(values) - low) // step + 1)
