"""What is read off names through their views, against the roller's every draw."""

from contextlib import suppress
from fractions import Fraction
from math import comb
from unittest import mock

import pytest
from hypothesis import given, reject, settings

from astragal import DiceError, Limits, NotationError, odds
from astragal.language.printer import print_program
from astragal.probability import evaluator, terms, views
from astragal.probability.pools import plans, readings
from tests.probability import pool_questions
from tests.probability.test_keystone import always_by_views, assert_agree
from tests.trees import games, shared_pools
from tests.walking import TooManyRolls


@settings(max_examples=400)
@given(shared_pools())
def test_generated_readings_of_two_pools(program):
    try:
        with always_by_views():
            assert_agree(print_program(program), most=500, variables={"v": 2}, depth=1)
    except (TooManyRolls, NotationError):
        reject()


@pytest.mark.slow
@pytest.mark.parametrize("grammar", ["NUMBERS", "FEW_KINDS_OF_FACE", "WORDS", "EXPLOSIONS"])
def test_generated_questions(grammar):
    checked = 0
    for seed in range(150):
        text = pool_questions.question(getattr(pool_questions, grammar), seed)
        with always_by_views(), suppress(TooManyRolls, NotationError):
            assert_agree(text, most=600, depth=1)
            checked += 1
    assert checked > 100


@settings(max_examples=300)
@given(games())
def test_generated_games(program):
    try:
        with always_by_views():
            assert_agree(print_program(program), most=300, variables={"v": 2}, depth=2)
    except (TooManyRolls, NotationError):
        reject()


@pytest.mark.parametrize(
    "text",
    [
        "a=d6; b=d6; (a>=3)+(b>=3)+(a==6 or b==6)",
        "a=d6; b=d4; h=(a>2)+(a==6); (h+(b>2))d2 + (a%2)*b",
        "a=d6; b=d4; if a>3 then (a//2)d2+b else b*(a>1)",
        "a=d4; b=d4; if a>1 then 6//(a-1)+b else b+(a>0)",
        "a=d4; b=d4; (6//(a-1)>0)+b+(a>0)*b",
        "a=d6; b=d3; pool({1..(a//3)}, b)kl1 + (a>4)*b",
        "a=d4+0; pool(a, d4)kh1, pool(a, d4)kl1",
        "a=d4+0; pool(pool(a, 1), d3)kh1 * beats(pool(a, 1), d3)",
        "a=d6; b=d3; (k=3; d2*(a>k)*b) + b*(a>5)",
        "a=d6; b=d3; f(n)=if n==0 then a else f(n-1); f(b)+(a>3)*b",
        "a=d6; b=d3; (a>2)*b + d2 given b>(a>4)",
        "f(w,n)=if n==0 then w else (r=d6; f(w+(r>4)-(r==1),n-1)); f(0,3)",
        "f(w,n)=if n==0 then w else (r=d4; f(w+(r+w>3),n-(r>1)-(r<2))); f(0,3)",
        "f(w,n)=if n==0 then w else (a=d4; b=d3; f(w+(a>b)+(a+w)//4,n-1)); f(0,2)",
        "f(w,n)=if n==0 then w else (p=2d3; f(p cs3+{d2 for m in p if m>w},n-1)); f(0,2)",
        "a=d6+1; c=d4; e=d4; (a>c)+(a>e), c==e",
        "p=3d5; p cs5 + {d2 for m in p if m<=2} cs2",
        "p=3d5; q={d2 for m in p if m<=2}; p cs5 + q cs2, q cs1, max(q)",
        "p=2d5; {2x {d2 for m in p if m>2}kh1 + p cs1}",
        "p=3d4; {if m>2 then d2 else 0 for m in p}kh2 + p cs1",
        "p=3d4; {m//2 for m in p}kh2 + count(p,1)",
        "p=3d4; {d2 for m in p if m>d3} + p cs1",
        "p=3d4; {d2 for m in p if m==max(p)} + p cs1",
        "p=3d4; {d2 for m in p if m>2} + p cs(d4)",
        "p=3d4; {d2 for m in p if m>2} + p kh1 cs3",
        "p=3d4; {d2 for m in p if m>2} + p",
        "p=3d4; draw(1,p) cs2, max(p)",
        "p=2d3; q=without((p cs1)d2,1); beats(p,q), q cs2",
        "p=3d3; q=p dl1; max(p), count({q cs>=(m) for m in q}, match(p))",
        "p=3d4; t=p cs4; u=t>0; t",
        "beats(pool(draw(1,{1,4}),unique(2d2),2d2kh1,{m/2 for m in 2d2kh1},d2,2),2d3)",
        "{m+1 for m in {n//9 for n in draw(2,{1..3})}} cs1",
        "beats({5,3}, {5-m for m in pool(4d2kh2,d3)kh2}kh2)",
        "beats(2d4, {5-m for m in 6d3kh2})",
        "p={m for m in 3d3!o if m>=7}; max(p), p kh2",
        "p=2d4!>=3; p kh2, p cs1",
        "p=2d3!; p kl1, p cs3",
        "p=3d3!; p cs3 >= 2, p, max(p)",
        "p=2d4; q={d2 for m in p if m>2}; sum({m for m in q if count(p,m)==1})",
        'p=3d4; match({if m==9 then "x" else m for m in p}), max(p)',
        'a=2d{"x","y","x y",""}; b=2d{"x","z"}; max({count(a,m) for m in b})',
        "p=3d4; max(pool(p,d4)), max(pool(p,d4))",
        "p=3d4; count(without(p,d4)), count(without(p,d4))",
        "p=5d4; p kh(p cs4 >= 1), match(p)",
        "p=2d3; q=(2d4)kh(p cs3); beats(p,q), max(q)",
        "p=2d3; q=p kh1; choose(2,max(q)), min(p)",
        "p=2d3; r=p kh1; q=if d2==1 then r else 2d2; (if d2==1 then q+0 else max(q)), min(p)",
        "p=2d3; sum({count(p,s) for s in subsets({1,2})}), min(p)",
        "p=unique(2d2); count(draw(2,p)dh2), max(p)",
        "a=2d4; b=2d6; pool({m for m in a if m>1}, b)kh2 cs>=2, a cs1, b cs1",
        "a=2d4; b=2d6; count(without({m//2*2 for m in a}, b)), max(a), max(b)",
        "a=2d4; b=2d6; sum({count(b,m) for m in {n//2*2 for n in a}}), a, b",
        "p=2d4; if p cs1 then 0 else {d2//(m-1) for m in p}kh1",
        "p=pool(2d3kh1,d4,d3!); {d2 for m in p if m>2} + p cs1",
        "p=(d3)d4; {d2 for m in p if m>2} + p cs1",
        "p=draw(3,{1..5:2}); {d2 for m in p if m>3} + p cs1",
        'p=3d{"a","b","c","a b"}; {d2 for m in p if m=="c"} + count(p,"a")',
        'p=3d4; {if m>2 then "hi" else "lo" for m in p}, {d2 for m in p if m==1}',
    ],
)
def test_each_kind_of_use(text):
    with always_by_views():
        assert_agree(text, depth=2)


def test_many_named_dice_that_are_only_compared():
    names = "abcefgh"
    hits, critical = "+".join(f"({n}>=11)" for n in names), " or ".join(f"{n}==20" for n in names)
    found = odds("".join(f"{n}=d20; " for n in names) + f"{hits} + ({critical})")
    assert found[8] == Fraction(10**7 - 9**7, 20**7)


def test_a_large_pool_with_some_dice_rolled_again():
    found = odds("p = 40d6; p cs6 + {d6 for v in p if v <= 2} cs6")
    six = Fraction(1, 6) + Fraction(2, 36)
    assert dict(found) == {k: comb(40, k) * six**k * (1 - six) ** (40 - k) for k in range(41)}


@pytest.mark.parametrize(
    "text",
    [
        "a=3d3; b=2d4; beats(a,b), max(a), count(without(b,a))",
        "a=3d3; b=2d4; beats({m+1 for m in a},b), match(pool({2*m for m in a},b))",
        "p=5d4; max({m*count(p,m) for m in p}), sum({p cs(m) for m in {1..3}})",
        "p=4d4; p cs(max(p)), count({m for m in p if m==mode(p)})",
        "a=3d3; b=2d4; a cs>=(max(b)), b cs>=(min(a))",
        "h=draw(3,{0..8}); match({c%3 for c in h}), straight({c//3 for c in h})",
        "k={1..3:2}; a=draw(2,k); b=draw(2,without(k,a)); a+b, match(b), max(a)",
        "p=4d4; q={m for m in p if m<4}; q kl2 + q kh1, median(q), count(q)>1",
        "h=draw(4,{1..5,2}); median(h), nth(h,1,-1)",
    ],
)
def test_the_sweep_answers_without_listing_a_named_pool(text):
    listing = mock.patch.object(terms, "all_rolls", side_effect=AssertionError)
    with always_by_views(), listing:
        assert_agree(text)


@pytest.mark.parametrize(
    ("text", "simpler"),
    [
        (
            "b=10d6; p=pool({m for m in b if m==1 or m==6}, (b cs>=2 - b cs6)d6); p cs6, p cs1",
            "p=10d{1:10, 6:10, 3:16}; p cs6, p cs1",
        ),
        (
            "b=20d6; pool({m for m in b if m==1 or m==6}, (b cs>=2 - b cs6)d6) cs6",
            "20d{1:10, 6:10, 3:16} cs6",
        ),
        (
            "b=12d10; p=b dl(b cs1); p cs>=8, count(p)",
            "b=12d10; b cs>=8, b cs>=2",
        ),
        (
            "b=24d6; p=pool({m for m in b if m>1}, (b cs1)d6); p cs>=3, p cs6",
            "p=24d6ro1; p cs>=3, p cs6",
        ),
        (
            "b=9d9; q={m for m in b if m<3}; p=pool(without(b,q), (count(q))d9); p cs6, p cs1",
            "p=9d9ro<=2; p cs6, p cs1",
        ),
    ],
)
def test_a_pool_that_reads_another_twice_is_not_listed(text, simpler):
    assert odds(text, limits=Limits(work=2_000_000)) == odds(simpler)


@pytest.mark.parametrize(
    "text",
    [
        "p=4d4; q=pool(p,(p cs4)d2); q cs>=2, q cs1",
        "p=4d4; p dh(p cs1) cs>=(p cs>=3), max(p)",
        "p=pool(2d3,2d{4,5}); p kh(count(p,5)), p cs1",
        "p=4d4; p cs(sum({if m>2 then 1/2 else -1 for m in p})+3), p cs3",
        'p=4d{"a","b","a a",""}; count(pool(p,(count(p,"b"))d{"a","c"}),"a"), match(p)',
    ],
)
def test_dice_are_split_by_a_count_that_is_assumed(text):
    splits = []

    def narrowed(names, *assumed):
        splits.append((found := readings.narrowed(names, *assumed)) is not names)
        return found

    with always_by_views(), mock.patch.object(views, "narrowed", narrowed):
        assert_agree(text)
    assert any(splits)


@pytest.mark.parametrize(
    ("text", "place", "alone"),
    [
        ("p=6d6!; p cs>=5, p cs1, count(p)", 1, "6d6! cs1"),
        ("p=12d6; median(pool(p,(p cs6)d3)), count(p,1)", 1, "12d6 cs1"),
        ("p=8d6; q=8d6kh3; beats(p,{7-m for m in q}), max(q)", 1, "max(8d6)"),
        ("p=30d20kh3; beats(p,30d20kh3), max(p)", 1, "max(30d20)"),
    ],
)
def test_what_would_be_slow_to_list_takes_little_work(text, place, alone):
    found = odds(text, depth=9, limits=Limits(work=2_000_000))
    assert found.marginals[place] == odds(alone, depth=9)


@pytest.mark.parametrize(
    "made",
    [
        "without({1..4}, {m*count(p,m) for m in p})",
        "without({1..4}, {5-m for m in p}kh2)",
        "{abs(m-2) for m in p}kl2",
    ],
)
def test_a_pool_that_must_be_listed_is_not_listed_with_another(made):
    question = f"r={made}; beats(q,r), max(p)"
    with always_by_views(), mock.patch.object(evaluator, "Views", wraps=views.Views) as tried:
        assert_agree(f"p=3d4; q=2d4; {question}")
    assert any(call.args[-1] for call in tried.call_args_list)
    found = odds(f"p=5d10; q=12d10; {question}", limits=Limits(work=5_000_000))
    assert found.marginals[1] == odds("max(5d10)")


def test_dice_in_a_loop_are_remembered_by_what_they_read():
    won = "beats((min(a,3))d6, (min(b,2))d6)"
    with mock.patch.object(plans, "sweep", wraps=plans.sweep) as sweep:
        odds(f"war(a,b) = if a<=0 or b<=0 then b<=0 else war(a-1, b-{won}); war(40,40)")
    assert 0 < sweep.call_count <= 6


@pytest.mark.parametrize("count", [-1, 20_000])
def test_a_bad_count_fails_in_a_name_that_is_never_read(count):
    with pytest.raises(DiceError, match="dice"):
        odds("x = (n)d6; if d2 == 3 then x else 2", variables={"n": count})


def test_a_pool_is_listed_if_an_argument_would_tell_nearly_all_of_it():
    text = "p = 7d6; q = p dl1; max(p), count({q cs>=(v) for v in q}, match(p))"
    assert odds(text, limits=Limits(work=2_000_000)).marginals[0] == odds("max(7d6)")


def test_a_pool_of_many_pools():
    def pool(part, times):
        return f"pool({','.join([part] * times)})"

    assert odds(f"{pool('2d20kh1', 20)}kh3") == odds("{20x 2d20kh1}kh3")
    assert odds(f"max({pool('3d2kh2', 20)})") == odds("max(60d2)")
    for asked in "pool({})kh2", "pool({})kl3", "pool({})dl1", "match(pool({}))":
        assert_agree(asked.format(f"{pool('draw(2,{1,2,2})', 3)}, unique(2d2), 2d2kl1"))
    assert odds(f"max({'without(' * 20}6d6{',d6)' * 20})") == odds("max(without(6d6, 20d6))")


def test_the_median_of_many_dice():
    at_most_7 = sum(comb(21, k) * 7**k * 13 ** (21 - k) for k in range(11, 22))
    assert odds("median(21d20)", limits=Limits(work=20_000)).at_most(7) == Fraction(
        at_most_7, 20**21
    )


def test_poker_from_52_cards():
    found = odds(
        "h = draw(5, {0..51}); r = {c % 13 for c in h}; s = {c // 13 for c in h};"
        "match(r), straight(r) == 5, match(s) == 5"
    )
    hands = {outcome: chance * comb(52, 5) for outcome, chance in found.items()}
    assert (hands[4, 0, 0], hands[1, 1, 1], hands[1, 0, 1]) == (624, 36, 5112)
