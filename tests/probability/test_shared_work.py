"""The steps of a sweep share their work, and get the odds that each would get alone."""

import pytest

from astragal import LimitError, Limits, odds
from astragal.api import read
from astragal.distribution import exact_odds
from astragal.probability.exact import Solver

DUEL = (
    "blow() = if d20 >= ac then d4 else 0; duel(a, b) = (c = b - blow; if c <= 0 then {won} else "
    "(e = a - blow; if e <= 0 then 0 else duel(e, c))); duel(hp, hp)"
)


@pytest.mark.parametrize(
    "text",
    [
        DUEL.format(won=1),
        DUEL.format(won="a"),
        DUEL.format(won='"won"'),
        DUEL.format(won="a > hp / 2"),
        "f(n) = if n <= 0 then ac else 1 + f(n - d3); f(hp) + hp",
        "f(n) = if n <= 0 then 0 else 1 + f(n - (d20 >= ac)); f(hp)",
        "f(n) = if n <= 0 then n else f(n - d4!); f(hp - 2) + ac",
        "f(n) = if n <= 0 then 0 else (r = d6; choose(r, f(n - 1))); f(hp) * ac",
        "r = d(ac); choose(r, k for k in {1..(hp)})",
        "top = 2 * hp; f(n) = if n >= top then n - top else f(n + d{1..(ac)}); f(0)",
        "f(n) = if n == 0 then ac else 2 * f(n - 1); f(d(hp))",
    ],
)
def test_a_step_has_the_odds_that_it_has_alone(text):
    checked, solver = read(text, "native", None), Solver()
    for hp in 1, 4, 2, 6:
        for ac in 5, 11:
            variables = {"hp": hp, "ac": ac}
            found, alone = (
                exact_odds(checked, variables, None, solver),
                odds(text, variables=variables),
            )
            assert (dict(found), found.cut_off) == (dict(alone), alone.cut_off)


def test_a_step_pays_only_for_its_new_states():
    text, limits, solver = DUEL.format(won=1), Limits(work=1_000_000), Solver()
    checked, spent = read(text, "native", limits), []
    for hp in range(10, 21):
        before = solver._spent
        exact_odds(checked, {"hp": hp, "ac": 11}, None, solver)
        spent.append(solver._spent - before)
    assert spent[-1] > 0
    with pytest.raises(LimitError):
        odds(text, variables={"hp": 20, "ac": 11}, limits=Limits(work=3 * spent[-1]))
