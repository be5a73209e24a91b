"""Definitions that call themselves, ``given`` and decks, against closed forms."""

from fractions import Fraction
from math import comb

import pytest

from astragal import DiceError, LimitError, Limits, odds

NEGLIGIBLE = Fraction(1, 10**12)


def test_craps_is_exact_through_its_cycles():
    craps = odds(
        "point(n) = (r = 2d6; if r == n then 1 else if r == 7 then 0 else point(n));"
        "r = 2d6; if r == 7 or r == 11 then 1 else if r <= 3 or r == 12 then 0 else point(r)"
    )
    assert (craps[1], craps.cut_off) == (Fraction(244, 495), 0)


@pytest.mark.parametrize(("stake", "goal"), [(1, 2), (3, 10), (40, 60)])
def test_the_gamblers_ruin(stake, goal):
    text = "bet(n) = if n == 0 or n == goal then n else bet(n + d{-1, -1, -1, 1, 1}); bet(stake)"
    found, ratio = odds(text, variables={"stake": stake, "goal": goal}), Fraction(3, 2)
    assert (found[goal], found.cut_off) == ((1 - ratio**stake) / (1 - ratio**goal), 0)


def test_definitions_that_call_each_other():
    duel = odds("a() = if d6 == 6 then 1 else b(); b() = if d6 == 6 then 2 else a(); a")
    assert dict(duel) == {1: Fraction(6, 11), 2: Fraction(5, 11)}


def test_a_long_finite_loop_is_exact_however_unlikely_its_end():
    found = odds("f(n) = if n == 400 or d2 == 1 then n else f(n + 1); f(0)")
    assert (found[400], found.cut_off) == (Fraction(1, 2**400), 0)


def test_nested_calls_that_end_are_exact_and_solved_once_each():
    assert dict(odds("fib(n) = if n < 2 then n else fib(n - 1) + fib(n - 2); fib(80)")) == {
        23416728348467685: 1
    }
    assert odds("f(n) = if n == 0 then 0 else d2 + f(n - 1); f(150)") == odds("150d2")
    assert dict(odds("f(n) = if n == 0 then 0 else 1 + f(n - 1); f(1500)")) == {1500: 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "f(n) = if d6 == 6 then n else f(n + 1); f(1)",
        "f() = if d6 == 6 then 1 else 1 + f(); f",
        "f(n) = if d6 == 6 then 1 else 1 + f(n + 1); f(0)",
        "f() = (rest = if d6 == 6 then 0 else f(); rest + 1); f",
        "f(n) = if d6 == 6 then n else g(n + 1); g(n) = f(n); f(1)",
        "f() = (r = d6; if r == 6 then 1 else r + f() - r + 1); f",
        "f() = if d6 == 6 then 1 else max(0, 1 + f()); f",
        "f() = 1 + repeat(f(), d6 < 6); f",
        "f() = 1 + {f() for r in d6 if r < 6}; f",
        "f() = if d6 == 6 then {1:1} else pool(f(), 1); count(f)",
    ],
)
def test_tries_until_a_six_are_geometric(text):
    found = odds(text)
    assert 0 < found.cut_off < NEGLIGIBLE
    assert sum(found.values()) == 1
    for tries in range(1, 100):
        assert abs(found[tries] - Fraction(5, 6) ** (tries - 1) / 6) <= found.cut_off


def test_a_definition_that_calls_itself_twice_follows_the_catalan_numbers():
    found, splits = odds("f() = if d6 == 1 then f() + f() else 1; f"), Fraction(1, 6)
    assert found.cut_off < NEGLIGIBLE
    for n in range(12):
        exact = comb(2 * n, n) // (n + 1) * splits**n * (1 - splits) ** (n + 1)
        assert abs(found[n + 1] - exact) <= found.cut_off


def test_a_walk_with_no_far_end_is_followed_until_the_rest_is_negligible():
    found = odds("f(n, seen) = if n == 0 then seen else f(n + d{-1:3, 1}, seen or n == 3); f(1, 0)")
    assert abs(found[1] - Fraction(1 - 3, 1 - 3**3)) <= found.cut_off < NEGLIGIBLE


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("f(n) = if n == 0 then 0 else (d6! >= 7) + f(n - 1); f(40)", Fraction(40, 6)),
        ("repeat(d6! >= 7, 300)", 50),
        ("r = d6!; r given r > 72", 72 + Fraction(21, 5)),
    ],
)
def test_the_cut_off_of_explosions_counts_every_time_that_they_are_rolled(text, mean):
    found = odds(text)
    assert 0 < found.cut_off < NEGLIGIBLE
    assert abs(found.mean - mean) < 1e-9


@pytest.mark.parametrize(
    "text",
    [
        "f() = f(); f",
        "f() = 1 + f(); f",
        "f(n) = f(n + d6); f(0)",
        "f(n) = if n == 1 then 0 else if n == 2 then f(3) else f(2); f(d3)",
    ],
)
def test_a_loop_that_may_never_end_is_an_error(text):
    with pytest.raises(DiceError, match="for ever"):
        odds(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "f(n) = if n < 0 then 0 else f(n + d6); f(0)",
        "f(n) = if n == 0 then 0 else f(n + d{-1, 1, 1}); f(1)",
        "f() = if d3 == 1 then 1 else f() + f(); f",
    ],
)
def test_a_recursion_that_runs_away_is_refused(text):
    with pytest.raises(LimitError, match="can stop calling itself"):
        odds(text, limits=Limits(work=3_000_000))


def test_an_inner_given_is_scaled_for_each_outer_roll():
    found = odds("n = d2; n, (r = d4; r given r > n)")
    sixth, quarter = Fraction(1, 6), Fraction(1, 4)
    assert dict(found) == {
        **{(1, r): sixth for r in (2, 3, 4)},
        **{(2, r): quarter for r in (3, 4)},
    }


def test_an_inner_given_may_rename_a_pool_that_is_only_counted():
    found = odds("n = d2; p = 2d2; (q = p; n given count(q, 1) + n > 0) + count(p, 2)")
    assert found == odds("d2 + 2d{0, 1}")


def test_a_given_may_read_its_names_through_a_loop_that_was_called_before():
    text = "t = d2; f() = if d3 == 1 then t else f(); earlier = f(); earlier given f() == 2"
    assert dict(odds(text)) == {2: 1}


def test_a_given_that_some_outer_roll_cannot_pass_is_an_error():
    with pytest.raises(DiceError, match="never pass"):
        odds("n = d4; (r = d4; r given r > n)")


@pytest.mark.parametrize(("lands", "cards", "hand"), [(24, 60, 7), (4, 52, 13), (1, 5, 5)])
def test_a_hand_is_hypergeometric(lands, cards, hand):
    found = odds(f"draw({hand}, {{1:{lands}, 0:{cards - lands}}})")
    ways = {k: comb(lands, k) * comb(cards - lands, hand - k) for k in range(hand + 1)}
    assert dict(found) == {k: Fraction(n, comb(cards, hand)) for k, n in ways.items() if n}


def test_poker_hands():
    pairs = odds("{n * (n-1) / 2 for n in sets(draw(5, {1..13:4}))}")
    assert (pairs[6] * comb(52, 5), pairs[4] * comb(52, 5)) == (624, 3744)


def test_deep_calls_start_no_thread(monkeypatch):
    monkeypatch.setattr("threading.Thread.start", None)
    found = odds("f(n) = if n == 0 then 0 else max(d2, f(n - 1)); f(1900)")
    assert found[1] == Fraction(1, 2**1900)
    assert odds("f(n) = if n == 0 then 1 else 1 * f(n - 1); f(1900)")[1] == 1
    found = odds("f(n) = if d6 <= 2 then n else 1 + f(n + 1); f(0)")
    assert abs(found[4] - Fraction(4, 27)) <= found.cut_off < NEGLIGIBLE


def test_a_long_way_to_the_only_end_is_not_taken_for_an_endless_one():
    found = odds("f(n) = if n >= 7000 then n - 7000 else f(n + d2); f(0)")
    assert (found[0], found.cut_off) == ((2 + Fraction(1, 2**7000)) / 3, 0)


def test_a_solved_call_is_not_reused_with_another_count():
    text = "f(k, n) = if k <= 0 then n else f(k - d2, n + 1); g(k) = max(f(k, 0), d1); g(2) * g(4)"
    looping = f"{text.rpartition(';')[0]}; h(k) = if k > 4 then 1 else g(k) * h(k + 2); h(2)"
    assert odds(looping) == odds(text)


def test_a_counter_is_no_part_of_the_state():
    text = "go(s, n) = if s == 30 then n else go((s + 2d6) % 40, n + 1); go(0, 0)"
    counted = odds(text, limits=Limits(work=12_000_000))
    assert abs(counted[3] - odds("6d6")[30]) <= counted.cut_off < NEGLIGIBLE


@pytest.mark.parametrize(("step", "mean"), [("+ 1", 1), ("- 1", -1), ("+ d6", 3.5), ("- d4", -2.5)])
def test_totals_without_end_take_little_work_whichever_way_they_go(step, mean):
    text = f"f(h, n) = if h <= 0 then n else f(min(3, h + d3 - 2), n {step}); f(2, 7)"
    found = odds(text, limits=Limits(work=3_000_000))
    assert float(found.mean) == pytest.approx(7 + 15 * mean)  # by Wald's equation: 15 moves


def test_a_long_game_that_is_solved_is_not_taken_for_endless():
    assert odds("f(n) = if n == 0 then 0 else (r = d100; choose(r, f(n-1))); f(300)").cut_off == 0
