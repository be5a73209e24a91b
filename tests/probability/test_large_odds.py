"""The methods that large jobs take, against brute force."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, gcd

import pytest

from astragal import LimitError, Limits, odds
from astragal.base.ordering import ascending
from astragal.language.rules import OPERATORS
from astragal.probability import sums
from astragal.probability.arithmetic import combine
from astragal.probability.budget import Budget
from astragal.probability.weights import Weights
from astragal.reports.lowest_terms import lowest_terms


@pytest.fixture(autouse=True)
def budget():
    with Budget(Limits()):
        yield


def pair_by_pair(sign, left, right):
    ways = Counter()
    for (a, m), (b, n) in product(left.items(), right.items()):
        ways[OPERATORS[sign](a, b)] += m * n
    return ways


def weighted(values):
    return {value: place % 5 + 1 for place, value in enumerate(values)}


@pytest.mark.parametrize("sign", ["+", "-", "*", "/", "//", "%"])
def test_arithmetic_on_fractions(sign):
    left = weighted(Fraction(top, bottom) for top in range(-4, 5) for bottom in (1, 2, 3))
    right = {value: ways + 1 for value, ways in left.items() if value}
    found = combine(sign, Weights(left), Weights(right))
    assert found.ways == pair_by_pair(sign, left, right)


@pytest.mark.parametrize("left", [range(-9, 12), range(3, 60, 3), range(-20, 1)])
@pytest.mark.parametrize("right", [range(-9, 12), range(3, 60, 3), range(-20, 1)])
def test_products_and_squares(left, right):
    left, right = weighted(left), weighted(right)
    found = combine("*", Weights(left), Weights(right))
    assert found.ways == pair_by_pair("*", left, right)


def test_a_sum_of_fractions_that_fit_no_grid():
    left, right = weighted(Fraction(1, n) for n in range(1, 300)), weighted(range(3))
    found = sums.add([Weights(left), Weights(right)])
    assert found.ways == pair_by_pair("+", left, right)


@pytest.mark.parametrize(("high", "low"), [(1, 1), (1, 3), (2, 2), (3, 1), (2, 3)])
def test_ranks_in_the_middle(high, low):
    faces = 1, 2, 2, 5, 6
    ways = Counter(sum(sorted(roll)[low:-high]) for roll in product(faces, repeat=6))
    expected = {total: Fraction(count, 5**6) for total, count in ways.items()}
    assert dict(odds(f"6d{{1,2,2,5,6}}dh{high}dl{low}")) == expected


def test_the_median_of_very_many_dice():
    ways, term = 0, 1
    for above in range(5000):  # the 5,000th highest is 3 or less when fewer dice than that beat 3
        ways, term = ways + term, term * (10_000 - above) // (above + 1)
    assert term == comb(10_000, 5000)
    assert odds("10000d6km1").at_most(3) == Fraction(ways, 2**10_000)


@pytest.mark.parametrize("total", [36, 6**400, 2**700 * 3**5 * 1009**3, 1009**90])
def test_lowest_terms(total):
    reduced = lowest_terms(total)
    shared = [2**power * 3 ** (power // 2) for power in (1, 29, 30, 31, 32, 62, 390)]
    for ways in [0, 1, 35, 1009**2, total - 1, total, *shared]:
        common = gcd(ways, total)
        assert reduced(ways) == (str(ways // common), str(total // common))


def test_fractions_too_close_for_floats_are_sorted():
    values = [1 + Fraction(n * 7 % 150, 10**30) for n in range(150)]
    assert ascending(values) == sorted(values)
    assert ascending([*values, 10**400]) == sorted([*values, 10**400])


def test_statistics_of_many_outcomes():
    found = odds("3d50")
    running = Fraction(0)
    for value, chance in found.items():
        assert found.at_least(value) == 1 - running
        running += chance
        assert (found.at_most(value), found.quantile(running)) == (running, value)


def test_an_end_beside_a_total_of_many_exploding_dice():
    best, sixes = odds("p = 100d6!; p kh3, p cs6", depth=3).marginals
    assert (best, sixes) == (odds("100d6!kh3", depth=3), odds("100d6!cs6", depth=3))


def test_an_end_beside_a_total_where_several_faces_explode():
    best, ones = odds("p = 5d6!>=5; p kh3, p cs1", depth=4).marginals
    assert (best, ones) == (odds("5d6!>=5kh3", depth=4), odds("5d6!>=5cs1", depth=4))


@pytest.mark.parametrize("text", ["(d3)d(d4+1)", "(d3)d(2d2)kh(d2)", "(d2)d(d3+1)!"])
def test_a_rolled_number_of_dice_with_rolled_sides(text):
    assert odds(text, depth=2) == odds(f"pool({text})", depth=2)


@pytest.mark.slow
def test_names_within_names_are_refused_at_their_estimate():
    text = "a = d999; b = d999; c = d999; e = d999; a*b + c*e + a*c + b*e"
    with pytest.raises(LimitError):
        odds(text, limits=Limits(work=10**9))  # to spend that would take minutes


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("d6 + match(pool(500d100, 500d99))", "match"),
        ("f(p) = if count(p) == 0 then 0 else max(p) * f(p dh2); 2 + f(20d20)", "f(20d20)"),
        ("go(a, b) = if a <= 0 or b <= 0 then a else go(a - d20, b - d20); go(900, 900)", "go("),
    ],
)
def test_a_refusal_points_at_what_costs_too_much_and_blames_no_loop_that_ends(text, part):
    with pytest.raises(LimitError) as refused:
        odds(text, limits=Limits(work=2_000_000))
    assert text[refused.value.position :].startswith(part)
    assert "calling itself" not in refused.value.message
