"""Blind rolls, characters, and the details in a roll's JSON."""

import json
import re

import pytest

from astragal import DiceError
from astragal.ledger import Forbidden, verify
from astragal.ledger.people import Reader


def everything_seen(campaign, reader):
    store = campaign
    found, _ = store.feed.find_rolls(store.reader(reader), bool, before=99, most=9)
    rolls = [*store.log(reader=reader), *found]
    return json.dumps(
        [
            [(roll.as_json(), str(roll)) for roll in rolls],
            [stats.as_json() for stats in store.statistics(reader)],
            [*campaign.export(reader=reader), campaign.receipt(1, reader=reader)],
        ]
    )


def test_a_blind_result_reaches_its_player_by_no_road(moria):
    asked = {"player": "Bo", "blind": True, "idempotency_key": "k"}
    answers = [moria.roll("d997 + 777000000", **asked) for _ in range(2)]
    assert [(roll.number, roll.withheld, roll.result) for roll in answers] == [(1, True, None)] * 2
    assert str(answers[0]) == "#1 by Bo, their 1st roll, blind.\n  A blind roll."
    total = str(moria.recorded(1, reader="Ann").result.total)
    assert total in everything_seen(moria, "Ann")
    assert moria.statistics("Ann")[0].dice[0].sides == 997
    for reader in "Bo", None:
        seen = everything_seen(moria, reader) + json.dumps(answers[0].as_json())
        assert total not in seen and not re.search("d997[ :]", seen)
        assert not moria.statistics(reader)
        assert verify(moria.export(reader=reader)).withheld == 1
    quote = f"[quote][dice]d997 @1-{moria.recorded(1).stamp_check}[/dice][/quote]"
    assert total not in json.dumps(moria.save_post("p", quote, player="Bo").as_json())


def test_a_blind_roll_that_fails_looks_like_one_that_does_not(moria):
    failed, sound = (moria.roll(f"1/(d1 - {n})", player="Bo", blind=True) for n in (1, 2))
    changing = {"number": 0, "ordinal": 0, "time": ""}
    assert failed.as_json() | changing == sound.as_json() | changing and failed.error is None
    assert moria.recorded(1, reader="Ann").error


def test_only_a_game_master_reveals_a_blind_roll(moria):
    moria.roll("d1", player="Bo", blind=True)
    with pytest.raises(Forbidden, match="Only a game master"):
        moria.reveal(1, by="Bo")
    assert moria.reveal(1, by="Ann").result.total == 1
    assert not moria.recorded(1, reader="Bo").withheld
    verdict = verify(moria.export())
    assert (verdict.ok, verdict.withheld) == (True, 0)


def test_a_game_master_sees_their_own_blind_roll_unless_their_token_is_a_players(moria):
    assert not moria.roll("d6", player="Ann", blind=True).withheld
    assert moria.roll("d6", player=Reader("Ann", gm=False), blind=True).withheld


@pytest.mark.parametrize(
    "options",
    [
        {"blind": True, "secret": True},
        {"blind": True, "to": ["Bo"]},
        {"character": "x" * 65},
        {"character": "a\x1bb"},
        {"character": "a\u202eb"},
        {"character": 7},
    ],
    ids=ascii,
)
def test_what_is_refused(moria, options):
    with pytest.raises(DiceError):
        moria.roll("d6", player="Bo", **options)
    assert list(moria.log()) == []


def test_a_character_is_a_caption_and_grants_nothing(moria):
    moria.set_sheet("axe = 5", player="Ann")
    assert str(moria.roll("d1", player="Ann", character=" the  ogre ")).startswith(
        "#1 by Ann, as the ogre, their 1st roll."
    )
    assert moria.roll("d1", player="Bo", character="Ann", blind=True).withheld
    with pytest.raises(DiceError, match="axe"):
        moria.roll("axe", player="Bo", character="Ann")
    assert '  character: "the ogre"' in str(verify(moria.receipt(1)))


def test_a_bot_can_see_each_die_and_why_a_roll_is_void(moria):
    shown = moria.roll("2d1kh1 [hit] + (7/2) [half]", player="Bo").as_json()
    assert sorted((die["face"], die["kept"], die["label"]) for die in shown["dice"]) == [
        (1, False, "hit"),
        (1, True, "hit"),
    ]
    assert (shown["subtotals"], shown["void_reason"]) == ({"hit": 1, "half": "7/2"}, None)
    moria.void(1, reason="out of turn")
    assert moria.recorded(1).as_json() == shown | {"voided": True, "void_reason": "out of turn"}
    assert moria.roll("1001d6", player="Bo").as_json()["dice"] is None


def test_a_post_takes_the_characters_that_a_roll_takes(moria):
    moria.roll("d6", player="Bo", character="Jekyll/Hyde")
    post = moria.save_post("one", "[roll]d6[/roll]", player="Bo", character="Jekyll/Hyde")
    assert post.character == "Jekyll/Hyde"


@pytest.mark.parametrize(
    ("dialect", "commands"),
    [("roll20", "/gr /gmroll /GMROLL"), ("foundry", "/gmr /br /broll /blindroll /sr /selfroll")],
)
def test_a_macro_that_asks_to_be_hidden_is_never_recorded_in_public(moria, dialect, commands):
    for command in commands.split():
        made = moria.roll(f" {command} 1d20", dialect=dialect, player="Bo")
        assert made.visibility == ("blind" if command.startswith("/b") else "secret")
        assert moria.recorded(made.number).withheld
    assert moria.roll("/r 1d20", dialect=dialect, player="Bo").visibility == "public"
    for hiding in {"secret": True}, {"blind": True}, {"to": ["Ann"]}:
        made = moria.roll("/gmroll 1d20", dialect=dialect, player="Bo", **hiding)
        assert moria.recorded(made.number).withheld
