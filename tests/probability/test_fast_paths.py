"""Each shortcut, against the general method that it stands in for."""

import pkgutil
import re
from dataclasses import replace
from math import comb
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astragal import DiceError, Limits, odds
from astragal.language.dialects import native
from astragal.language.functions import FUNCTIONS
from astragal.language.printer import print_program
from astragal.language.traversal import walk
from tests.trees import games

SHORTCUTS = [
    ("pools.totals.kept_total", "7d6kh3"),
    ("pools.totals.kept_total", "pool(3d4,3d6,d10)kl4"),
    ("pools.totals.kept_total", "9d{1,1,2,5}km3"),
    ("pools.totals.kept_total", "max(draw(4, {1..9:2, 3}))"),
    ("pools.totals.kept_total", "draw(3, {1..9:2, 3})kl1 cs<=2"),
    (
        "pools.plans._Plan._by_counts",
        "h=draw(4,{0..19}); max(sets({c%5 for c in h})), match({c//5 for c in h})",
    ),
    ("pools.order_statistics._are_few", "160d3dl2"),
    ("pools.order_statistics._are_few", "130d{-1,0,0,3}dh1"),
    ("pools.model._in_order", "6d4!dl2"),
    ("pools.model._in_order", "pool(3d4, 2d{4,5,9}, 12)km4"),
    ("arithmetic._dense_product", "3d6 * 3d6"),
    ("arithmetic._dense_product", "2d6 * (2d{0,1,2,4,9,12,13})"),
    ("pools.readings._by_set_sizes", "p=7d9; match(p), mode(p), sets(p) cs2"),
    ("pools.readings._by_set_sizes", "p=draw(6, {2:3, 3:3, 5:3, 8:3, 9:3}); mode(p), max(sets(p))"),
    ("pools.readings._by_set_sizes", "mode(19d3)"),
    ("pools.readings._totals", "p=9d6!; p cs>=5, p cs1 - p cs2"),
    ("pools.readings._at_one_end", "p=5d6!; p kh3, p cs6"),
    ("pools.readings._at_one_end", "p=4d4!; p, max(p), p cs1"),
    ("pools.readings._at_one_end", "p=6d4!p; p kh2, p cs>=2"),
    ("pools.readings._at_one_end", "p=5d4!1; p kl2, p"),
    ("pools.readings._at_one_end", "p=5d2!; p kh3, count(p)"),
    ("pools.readings._at_one_end", "p=5d4!o; nth(p, 2), match(p kh3), p cs3"),
    ("pools.readings._at_one_end", "p=5d4!; p kh2, max(p)"),
    ("pools.readings._can_filter_in_sweep", "p={v for v in 7d8 if v != 6}; p kh2, match(p)"),
    ("pools.sweep._digit", "p=8d6; p kh3 - p kl2, p dh1 cs>=3, match(p)"),
    ("pools.sweep._digit", "h=draw(5,{-3..5:2}); sum(unique(h)), h kh2"),
    ("pools.sweep._digit", "p=3d70; max(p), min(p), match(p)"),
    ("pools.plans._come_in_turns", "a=5d6; b=4d8; beats(a,b), match(pool(a,b))"),
    ("terms.Scope.certain_parts", "a=d20; b=d20; c=d20; (a>9)+(b>9)+(c>9), a==20 or b==20 or c==1"),
    ("loops.bodies._counter", "f(hp,n)=if hp<=0 then n*n else f(hp-d6,n+d2); f(20,3)"),
    ("loops.bodies._counter", "f(s,n)=if s==0 or s==6 then n else (x=d{-1,1}; f(s+x,n+x)); f(2,0)"),
    ("loops.bodies.around_a_call", "f(hp)=d4-1+(if hp<=0 then d2 else 2+f(hp-d6)); f(20)"),
]


@pytest.mark.parametrize(("shortcut", "text"), SHORTCUTS)
def test_a_shortcut_runs_and_changes_nothing(shortcut, text):
    """Each of these gives something false where it does not apply."""
    name = f"astragal.probability.{shortcut}"
    real, results = pkgutil.resolve_name(name), []

    def spy(*arguments):
        results.append(real(*arguments))
        return results[-1]

    with mock.patch(name, spy):
        quickly = odds(text, depth=2)
    assert any(results)
    with mock.patch(name, return_value=0):
        assert odds(text, depth=2) == quickly


@pytest.mark.parametrize("function", ["match", "straight"])
def test_a_formula_runs_and_agrees_with_its_reader(function, monkeypatch):
    entry = FUNCTIONS[function]
    spy = mock.Mock(wraps=entry.reader.formula)
    found = []
    for formula in spy, None:
        changed = replace(entry, reader=entry.reader._replace(formula=formula))
        monkeypatch.setitem(FUNCTIONS, function, changed)
        found.append(odds(f"{function}(9d7)"))
    assert spy.called and found[0] == found[1]


def test_the_total_of_a_few_cards_from_a_long_run():
    found = odds("draw(3, {1..3000})")
    for total in 6, 7, 100, 3000:  # the partitions of a number into three different parts
        assert found[total] * comb(3000, 3) == round((total - 3) ** 2 / 12)


def test_a_number_too_large_is_an_error_only_in_a_branch_that_is_taken():
    limits = Limits(magnitude=100)
    assert max(odds("a = d20; if a <= 10 then a * a else a", limits=limits)) == 100
    with pytest.raises(DiceError, match="larger than 100"):
        odds("a = d20; if a <= 11 then a * a else a", limits=limits)


def parsed(text):
    try:
        program = native.parse(text, Limits())
    except DiceError as error:
        return error.message, error.position
    places = [(node.at, node.bracketed) for node in walk(program.body)]
    return program, places, print_program(program)


@pytest.mark.slow
def test_common_operands_are_parsed_as_any_other(monkeypatch):
    @settings(max_examples=300)
    @given(games(), st.integers(0, 200), st.sampled_from(["", " ", "d", "x", "=", "7", "("]))
    def compare(program, place, slip):
        text = print_program(program)
        text = text[:place] + slip + text[place:]
        quickly = parsed(text)
        with monkeypatch.context() as patch:
            patch.setattr(native.grammar, "_TERM", re.compile("(?!)"))
            patch.setattr(native.braces, "_CARDS", re.compile("(?!)"))
            patch.setattr(native.blocks, "_MAY_BIND", re.compile(""))
            assert parsed(text) == quickly

    compare()
