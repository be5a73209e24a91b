from collections import Counter
from fractions import Fraction
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astragal.display.histogram import bins, headings, heights
from astragal.display.numbers import percent, rough_bound

outcomes = st.one_of(
    st.integers(-50, 50),
    st.integers(-(10**30), 10**30),
    st.fractions(-5, 5, max_denominator=50),
    st.text(max_size=2),
)
weights = st.dictionaries(outcomes, st.sampled_from([1, 3, 10**9]), min_size=1, max_size=60)


def flat(values):
    return dict.fromkeys(values, 1)


def labels(*series, most, ungrouped=0):
    return [bar.label for bar in bins(series, most, ungrouped=ungrouped)]


@given(st.lists(weights, min_size=1, max_size=3), st.integers(5, 30))
def test_every_outcome_is_in_one_bin_that_spans_it(series, most):
    bars = bins(series, most)
    assert Counter(one for bar in bars for one in bar.outcomes) == flat(set().union(*series))
    spans = [bar.span for bar in bars if bar.span]
    assert len(spans) <= most and len(bars) - len(spans) <= most
    assert spans == sorted(spans)
    for bar in bars:
        assert not bar.span or all(bar.span[0] <= one <= bar.span[1] for one in bar.outcomes)


def test_bins_have_a_round_width():
    assert labels(flat(range(1, 101)), most=7) == ["1..20", "21..40", "41..60", "61..80", "81..100"]
    assert labels(flat(Fraction(n, 7) for n in range(7)), most=5) == ["0..<0.5", "0.5..<1"]


def test_even_odds_give_even_bars_when_outcomes_skip():
    thirds = flat(range(3, 3001, 3))
    assert set(heights(bins([thirds], 30), thirds)) == {50}


def test_rare_tails_are_gathered_so_that_the_middle_shows():
    coins = {heads: comb(1000, heads) for heads in range(1001)}
    first, *middle, last = labels(coins, most=20)
    assert (first, last) == ("<= 429", ">= 570")
    assert middle == [f"{low}..{low + 9}" for low in range(430, 570, 10)]


def test_outcomes_can_keep_a_bin_each():
    assert labels(flat(range(100)), most=10, ungrouped=100) == list(map(str, range(100)))


def test_running_views_are_true_of_their_headings():
    odds = {value: value % 7 + 1 for value in range(500)}
    bars = bins([odds], 12)
    for view, counts in [("at_least", int.__ge__), ("at_most", int.__le__)]:
        assert heights(bars, odds, view) == [
            sum(ways for value, ways in odds.items() if counts(value, int(heading)))
            for heading in headings(bars, view)
        ]


def test_too_much_text_keeps_the_likeliest():
    odds = dict(zip("abcdefg", range(1, 8), strict=True))
    assert labels(odds, most=5) == ["g", "f", "e", "d", "(3 others)"]


@pytest.mark.parametrize(
    ("ways", "total", "shown"),
    [
        (0, 5, "0%"),
        (5, 5, "100%"),
        (2, 3, "66.67%"),
        (1, 32, "3.13%"),
        (1, 10**400, "<0.01%"),
        (10**400 - 1, 10**400, ">99.99%"),
    ],
    ids=range(6),
)
def test_percent(ways, total, shown):
    assert percent(ways, total) == shown


def test_a_bound_is_rounded_up_however_small():
    assert rough_bound(Fraction(101, 1000)) == "0.11"
    assert rough_bound(Fraction(1, 3 * 10**5000)) == "3.4e-5001"
