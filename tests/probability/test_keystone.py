"""Walking the roller through every possible draw gives the exact odds."""

from contextlib import contextmanager
from unittest import mock

import pytest
from hypothesis import given, reject, settings

from astragal import DiceError, Limits, NotationError, Seeded, odds, parse
from astragal.distribution import exact_odds
from astragal.language.checks import Checked
from astragal.language.printer import print_program
from astragal.probability import evaluator, pool_terms
from astragal.result import roll_plan
from astragal.rolling.plan import Plan
from tests.trees import games, programs
from tests.walking import TooManyRolls, walked_odds, walked_tree


@contextmanager
def always_by_views():
    """Small rolls are otherwise listed, which is quicker for them."""
    with (
        mock.patch.object(evaluator, "_FEW_CASES", 0),
        mock.patch.object(pool_terms, "_FEW_CASES", 0),
    ):
        yield


def assert_agree(text, most=200_000, **options):
    parse(text)  # a text that cannot be read would be refused by both sides, and check nothing
    try:
        chances, cut = walked_odds(text, most=most, **options)
    except DiceError:
        with pytest.raises(DiceError):
            odds(text, **options)
        return
    exact = odds(text, **options)
    assert dict(exact) == chances
    assert cut <= exact.cut_off <= 1


@settings(max_examples=600)
@given(programs())
def test_generated_programs(program):
    try:
        assert_agree(print_program(program), most=500, variables={"v": 2}, depth=2)
    except (TooManyRolls, NotationError):
        reject()


@settings(max_examples=700)
@given(games())
def test_generated_games(program):
    try:
        assert_agree(print_program(program), most=300, variables={"v": 2}, depth=2)
    except (TooManyRolls, NotationError):
        reject()


@settings(max_examples=500)
@given(programs(foreign=True))
def test_generated_programs_with_what_only_other_dialects_write(program):
    try:
        checked = Checked(program, Limits())
        chances, cut = walked_tree(checked, variables={"v": 2}, most=500)
    except (TooManyRolls, NotationError):
        reject()
    except DiceError:
        with pytest.raises(DiceError):
            exact_odds(checked, {"v": 2}, 2)
        return
    exact = exact_odds(checked, {"v": 2}, 2)
    assert dict(exact) == chances
    assert cut <= exact.cut_off
    if not cut:
        result = roll_plan(Plan(checked, ""), Seeded(1), {"v": 2})
        assert len(result.dice) == len(result.faces)
        assert len(str(result).splitlines()) == 1


# One or more for each method, since generated programs reach some of them only rarely.
@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        *("5d4", "3d{1,1,4}+2d{2,8}", "3d{1,1000,1000000}", "d{0,1000}+d{0,1,5000}", "d6/4+d4/6"),
        *("(d3)d4", "(d3-1)dF", "(d3)d(d3)", "(d3)d3!", "(d3)d4kh2", "(d20-8)*(d{0..14}*2-9)"),
        *("5d4kh3", "5d4kl2", "6d4km2", "5d4km1", "5d4dh1dl2", "4d{1,1,2,5}kh2", "4d4kh3cs>=3"),
        *("4d{1,1000,1000000}kh2", "4d4min2kh2", "4d4kh2max3", "{3x d4/2}kh2*2", "4dFkh3"),
        *("pool(2d3,2d4,d6)kh3", "pool(2d3,2d4,d6)kl2", "pool(2d3,2d4,d6)km3", "max(2d3,d6,2)"),
        *("pool(3d3kh2,2d4)kh2", "pool(3d3km1,3d4kl2)kl2", "pool(2d3,2d4)kh3cs>=3f1"),
        *("3d3!kh2", "3d3!pkl2", "3d3!>=2km2", "3d3kh2!", "3d3kh2!kh2", "2d3!!", "3d3!!kh2"),
        *("4d3!kl2", "3d3!pkh2", "3d3!2kh(d3-1)", "pool(2d3!,2d2!1)kh2", "min(3d3!p)", "2d2!1!kh1"),
        *("3d4km2ro1", "3d4kh2rr<=2kl1", "2d3!!!", "2d3!o1kh1", "2d3!ro1", "2d3min3!", "2d3!min2"),
        *("match(5d4)", "match(4d{1,1,2,3})", "match(pool(2d3,3d4))", "match(5d4kh3)"),
        *("straight(5d5)", "straight(3d8)", "straight(4d{1,2,4,5,6})", "straight({4x d5/2})"),
        *("p=4d4; p cs>=3, p cs1, p", "p=2d3!; p cs3, p", "p=4d4; p kh2 - p kl1, match(p)"),
        *("p=4d4; straight(p kh3), match(p min2)", "p=3d4; p kh(p cs>=3)", "p=2d4; pool(p,p)kh3"),
        *(
            "p=3d4; q=p kh2; q+max(p)+min(q)",
            "p=3d4; h=p cs>=3; g=p cs1; h*g+h",
            "p=3d4; p cs(d4)+p",
        ),
        *("a=d4; b=a+d3; c=b*2; c+b", "a=d4; b=a+d3; b*b+a", "a=d3; b=d4; a-b+a+d2+b*b"),
        *(
            "a=d3; {3x a+d2}kh2",
            "a=d3; (a)d(a+1)kh(a-1)",
            "p=2d3; if max(p)>3 then p kh(0-v) else p",
        ),
        *("p=5d4; mode(p), match(p), sets(p) cs2, count(unique(p))", "s=sets(5d4); sum(s)+max(s)"),
        *("p=4d4; s=sets(p); sum(s)+match(p)", "p=5d4; nth(p,2)-nth(p kl3,-1), sum(p), count(p,2)"),
        *(
            "nth(5d4,1,3,3,-1)",
            "nth(5d4,2,3)kl1",
            "nth(4d4,1,4)kl1",
            "nth(3d3!,d3)",
            "mode(4d4min2)",
        ),
        *("beats(3d4,pool(2d3,d6)kh2)", "beats((d3)d3,2d3!)", "match(without(4d3,2d4))"),
        *("draw(3,{1..4:2})", "draw(3,{1..4:2})kh2", "min(draw(2,{1..3:2,5}))", "draw(2,3d3)"),
        *("h=draw(4,{1..5:2}); match(h), straight(h), h cs>=4", "pool(draw(2,{1..4}),2d4)km2"),
        *("{v*d2 for v in draw(2,{1..3:2}) if v>d2}", "beats(draw(2,{1..4}),draw(3,{1..3:2}))"),
        *('p=3d{"","s","s f"}; count(p,"s")-count(p,"f"), count(p,"")', "p=3d4; p cs4-p cs1+p, p"),
        *(
            "unique(4d4)",
            "count(unique(pool(2d3,2d4)))",
            "without(4d3,(d2)d4) cs>=(v)",
            "without(3d3,2)",
        ),
        *("p=4d4; {m*m for m in p kh3 min2 if m!=3}, count({m for m in p if m>v}), max(p)",),
        *(
            "p=3d3; {m for m in {n+1 for n in p} if m>2} + p",
            "p=pool(d3,4)kh1; {6/(m-1) for m in p}+p",
        ),
        *("p=3d3; q={m%2 for m in p}; q cs1 + q kh1 + p", "p=3d3; {m for m in p if m==max(p)}"),
        *("p=3d4; p cs4 + {d3 for v in p if v<=2} cs3", "p=3d3; {d2 for v in p if v>d2} kh1 + p"),
        *("q=without(4d3,2d4); q cs3, max(q), match(q)", "q=without(3d4,2d3); min(q)+q kh2"),
        *("q=unique(4d4); q kh2, nth(q,2), straight(q)", "q=unique(3d4); q kl1, nth(q,-1), q"),
        *("without(4d3kh3,pool(d2,d4)kl1)kh2", "pool(unique(3d3),d2)kl2", "without(0d3,d2)"),
        *("{v*v for v in without(3d3,d4)}", "q=without(3d3,d4); {6/(4-v) for v in q}+q"),
        *("beats(unique(3d3),without(3d3,d3))", "max(if d2==1 then unique(3d3) else 2d4)"),
        *("count(unique(without(4d3,d3)))", "draw(1,unique(3d3))", "nth(unique(4d4),1,3)"),
        *('without(3d{"a","b"},d{"a","c"})', 'count(without(3d3,2d{"a","b"}))'),
        *("p=6d3; mode(p), sets(p) cs2", "h=draw(4,{1..4:3}); mode(h), match(h), max(sets(h))"),
        *("match(draw(4,{1:3,2:2,3,4:4}))", "draw(2,{1..21})", "draw(3,{-3..27,5:2}) cs>=9"),
        *("p=5d4; p kl2, p km1, p cs1", "p=pool(3d4kh2,2d3); p dh1, max(p)", "p=5dF; p kh2, p"),
        *("t=d4; p=4d4; p cs>=(t), p cs1", "t=d3; u=t+d2; p=4d4; p kh(t) + p cs(u) + u"),
        *("a=d4; b=d3; if a>b then max(a,2)//b else -a%3, not a==b or b>2", "a=d3; a/2+a*a"),
        *("a=d3; if a>1 then 6//(a-1) else a", "a=d3; a+6//(a-1)", "a=d3; a+(b=1//(a-1); a)"),
        *('a=d{1,"x"}; if a=="x" then 0 else a+a', "a=d3/2; a*a+a", "p=3d4; s=d2; p cs4*s+s*p"),
        *(
            "{v for v in draw(2,{1..3:2}) if v>1}",
            "p={v*2 for v in draw(2,{1..4}) if v>1}; p kh1,p",
        ),
        *("beats(2d3,4d3)", "beats(3d3kl2,3d4km1)", "beats(0d3,d3)", "beats(3d3kh1,3d3kl2)"),
        *("a=d4; b=d3; {a,b,2}kh2*a+b", "p=3d4; max(p)*({p cs1,2}kl1)", "a=d3; nth({a,2},a-1)*a"),
        *("p=draw(d2,d3); (b=p; 1)", "p=2d2!; (b=p; 1)"),
        *(
            "p=3d3; q=if d2==1 then p else p kh1; max(q)+q+p",
            "a=1/(d2-1); 3",
            "a=1/(d2-1); b=a; 3",
            "6/(d3-2)",
        ),
    ],
)
def test_each_method(text):
    with always_by_views():
        assert_agree(text, variables={"v": 2}, depth=2)
    assert_agree(text, variables={"v": 2}, depth=2)
