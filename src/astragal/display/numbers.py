"""Means and chances as people read them, so that each is written alike everywhere."""

import math
from decimal import ROUND_CEILING, Context
from fractions import Fraction

_RARE = 100  # a chance under one in this many is also given as odds


def rounded(number: Fraction | float, places: int = 2) -> str:
    """With halves going away from 0; or to two figures, where that says more."""
    size, scale = abs(Fraction(number)), 10**places
    if 0 < size * scale < 10 or (isinstance(number, float) and size >= 1e13):
        return f"{float(number):.2g}"
    whole, part = divmod(math.floor(size * scale + Fraction(1, 2)), scale)
    return f"{'-' if number < 0 else ''}{whole}.{part:0{places}}"


def percent(ways: int, total: int) -> str:
    """A chance as people read it. Only what is impossible is 0%, and only what is sure 100%."""
    if ways in (0, total):
        return "100%" if ways else "0%"
    hundredths = (20_000 * ways + total) // (2 * total)
    return {0: "<0.01%", 10_000: ">99.99%"}.get(hundredths, f"{hundredths / 100:.2f}%")


def rough_bound(chance: Fraction) -> str:
    """A chance to two figures, rounded up so that a bound stays one, however small it is."""
    figures = Context(prec=2, rounding=ROUND_CEILING)
    return f"{figures.divide(chance.numerator, chance.denominator):g}"


def one_in(ways: int, total: int) -> str:
    """A rare chance as "1 in 216", and any other as nothing."""
    if not 0 < _RARE * ways < total:
        return ""
    times = (2 * total + ways) // (2 * ways)
    if times < 10**12:
        return f"1 in {times:,}"
    return f"1 in {Context(prec=2).create_decimal(times):g}"
