import random
from collections import Counter
from itertools import product

import pytest
from scipy.stats import chisquare, norm
from sqlalchemy import text

from astragal.ledger import records
from astragal.ledger.stats import _of_player


def counts(campaign, reader=None):
    players = campaign.statistics(reader)
    return {one.player: {die.sides: die.rolls for die in one.dice} for one in players}


def test_natural_dice_count_whatever_becomes_of_them(moria):
    faces = moria.roll("30d6kh1 + 100", player="Bo").result.faces
    moria.void(1)
    moria.roll("2d8 / (d1-1)", player="Bo")
    moria.roll("4dF + d1 + d1001", player="Cy")
    moria.save_post("p", "[dice]3d20+5[/dice] [dice]6x3d6pbEQ20[/dice]", player="Di")
    assert counts(moria) == {"Bo": {6: 30, 8: 2}, "Di": {20: 3}}
    bo, di = moria.statistics()
    assert bo.dice[0][2:6] == (pytest.approx(sum(faces) / 30), 3.5, faces.count(1), faces.count(6))
    assert di.luck is None and "3 dice" in di.text


def test_only_rolls_that_a_reader_sees_by_right_count(moria):
    moria.roll("1d6", player="Bo")
    moria.roll("2d6", player="Bo", secret=True)
    moria.roll("4d6", player="Bo", to=["Cy"])
    moria.reveal(2)
    seen = [counts(moria, reader)["Bo"][6] for reader in (None, "Ann", "Cy", "Bo")]
    assert seen == [1, 3, 5, 7]


def test_luck_is_the_share_of_fair_runs_below():
    stats = _of_player("Bo", {6: Counter({1: 8, 2: 10, 3: 10, 4: 10, 5: 10, 6: 12})})
    assert stats.luck == pytest.approx(norm.cdf(220, 210, (60 * 35 / 12) ** 0.5))
    assert stats.fair and "higher than 78%" in stats.text and "Nothing here" in stats.text


def test_rigged_dice_are_named():
    low = _of_player("Bo", {20: Counter(dict.fromkeys(range(1, 11), 10))})
    assert not low.fair and "how low they roll" in low.text
    swingy = _of_player("Bo", {6: Counter(dict(enumerate([125, 75] * 3, 1)))})
    assert not swingy.fair and "the faces of their d6. " in swingy.text


def test_one_face_fails_a_die_though_its_neighbours_hide_it():
    loaded = _of_player("Bo", {20: Counter([1] * 10 + [7, 9, 10, 12, 13, 14, 15, 17, 18, 20])})
    assert not loaded.fair and "1 came up 10 times in 20 on their d20. " in loaded.text
    never = _of_player("Bo", {20: Counter(dict.fromkeys({*range(1, 21)} - {10}, 12))})
    assert not never.fair and "10 came up 0 times in 228" in never.text


def test_fair_dice_seldom_raise_an_alarm():
    rng = random.Random(6)

    def fair_run():
        return {n: Counter(rng.choices(range(1, n + 1), k=20 * n)) for n in (4, 6, 20)}

    # At one in a hundred, more than 9 of 300 has a chance of 1 in 1,000.
    assert sum(not _of_player("Bo", fair_run()).fair for _ in range(300)) <= 9


def p_of(sides, faces):
    return _of_player("Bo", {sides: Counter(faces)}).dice[0].p


@pytest.mark.parametrize(("sides", "dice"), [(2, 9), (3, 7), (6, 5), (20, 3)])
def test_the_p_of_a_few_dice_is_exact(sides, dice):
    def chi2(faces):
        return sum((sides * faces.count(face) - dice) ** 2 for face in range(1, sides + 1))

    throws = list(product(range(1, sides + 1), repeat=dice))
    every = Counter(map(chi2, throws))
    for value, faces in {chi2(faces): faces for faces in throws}.items():
        as_large = sum(ways for other, ways in every.items() if other >= value)
        assert p_of(sides, faces) == pytest.approx(as_large / len(throws), rel=1e-12)


def test_the_p_of_many_dice_is_chi_squares():
    seen = [8, 19, 12, 7, 11, 15]
    assert p_of(6, dict(enumerate(seen, 1))) == pytest.approx(chisquare(seen).pvalue)
    assert p_of(20, {1: 6, 10: 3, 11: 1}) == pytest.approx(chisquare([9, 1]).pvalue)


def test_a_long_log_is_counted_rightly_without_being_read_again(ledger, moria, monkeypatch):
    public = Counter()
    for number in range(530):
        roll = moria.roll("2d6", player="Bo", secret=number % 5 == 0)
        public.update(roll.result.faces if number % 5 else ())
    read, body_of = [], records.body_of
    monkeypatch.setattr(records, "body_of", lambda *row: read.append(1) or body_of(*row))

    def rolls_read():
        read.clear()
        assert moria.statistics() == [_of_player("Bo", {6: public})]
        return len(read)

    assert rolls_read() == 530 - 512 and counts(moria, "Ann") == {"Bo": {6: 1060}}
    for loss in "UPDATE astragal_tallies SET digest = counts", "DELETE FROM astragal_tallies":
        with ledger.database.writing() as connection:
            connection.execute(text(loss))
        assert (rolls_read(), rolls_read()) == (530, 0)
