"""Sheets, completions, draws and blind rolls in Discord."""

import re

import pytest

from astragal import DiceError, Sheet
from astragal.server.discord.sheet_lines import with_roll, without_roll
from astragal.tables.loading import collect
from tests.server.fake_discord import APPLICATION, TOKEN, interaction
from tests.server.test_discord import (  # noqa: F401
    TOLD_APART,
    channel,
    chat,
    is_hidden,
    join,
    ledger,
    markup,
    moria,
)

pytestmark = pytest.mark.slow

# ruff: noqa: F811


@pytest.fixture
def ask(chat, moria, channel):
    """Sends a command in the bound channel, as Bo or as the game master."""
    join(moria, "1", "Ann", "gm")
    moria.load_tables(collect({"Dooms": "- A wyrm\n- A lich"}, "Dooms"))
    return lambda words, **values: chat.send(interaction(words, channel=channel, **values))


@pytest.fixture
def offers(chat, channel):
    """The completions of the last option, which must keep Discord's rules."""

    def offered(words, user="2", **values):
        payload = interaction(words, user=user, channel=channel, **values) | {"type": 4}
        options = payload["data"]["options"]
        options[-1].get("options", options)[-1]["focused"] = True
        reply = chat.post(payload).raise_for_status().json()
        choices = reply["data"]["choices"]
        assert reply["type"] == 8 and len(choices) <= 25
        assert all(0 < len(text) <= 100 for choice in choices for text in choice.values())
        return [choice["value"] for choice in choices]

    return offered


def test_a_saved_roll_is_completed_rolled_and_forgotten(ask, offers, moria):
    moria.set_sheet("bless = d4\ncheck(bonus) = d20 + bonus")
    for line in "dex = 9", "stealth = d20 + dex", "DEX = 3":
        assert is_hidden(ask("sheet save", roll=line))
    assert moria.sheet("Bo") == "DEX = 3\nstealth = d20 + dex"
    assert offers("roll", dice="") == ["bless", "stealth", "check(bonus)"]
    assert offers("odds", dice="stealth + B") == ["stealth + B", "stealth + bless"]
    assert offers("roll", user="1", dice="st") == ["st"]
    assert "dex (3)" in ask("roll", dice="stealth adv")["content"]
    assert "mean 13.5" in ask("odds", dice="stealth")["content"]
    assert offers("sheet forget", name="ea") == ["stealth"]
    ask("sheet forget", name="stealth")
    shown = ask("sheet show")
    assert is_hidden(shown) and "stealth" not in shown["content"] and "bless" in shown["content"]
    assert is_hidden(ask("sheet save", roll="dex = 3 +")) and moria.sheet("Bo") == "DEX = 3"


def test_completions_and_sheets_keep_within_discords_limits(ask, offers, moria):
    moria.set_sheet("\n".join(f"roll_{n} = d6 # ``` @everyone 🎲" for n in range(300)))
    assert len(offers("roll", dice="ro")) == 25
    assert offers("roll", dice="1+" * 49 + "ro") == ["1+" * 49 + "ro"]
    assert offers("roll", dice="1+" * 51) == []
    shown = ask("sheet show")["content"]
    assert markup(shown) == {"pre", "code"} and "@everyone" not in shown


def test_typing_records_nothing_and_makes_no_guest(offers, moria):
    assert offers("roll", user="7", dice="d6") == []
    assert offers("roll", user="7", game="blades", dice="res") == ["res", "resist(dice)"]
    assert list(moria.log()) == [] and [one.player for one in moria.members()] == ["Ann", "Bo"]


def test_a_hidden_table_is_offered_and_drawn_for_game_masters_alone(ask, offers):
    assert offers("draw", user="1", table="oom") == ["Dooms"]
    for user in "2", "7":
        assert offers("draw", user=user, table="oom") == offers("shuffle", table="oom") == []
        refusal = ask("draw", user=user, table="Doom")
        assert is_hidden(refusal) and "Dooms" not in refusal["content"]
    secret = ask("draw", user="1", table="Dooms", private=True)
    assert secret["flags"] == 64 and "Dooms" in secret["content"]
    assert "A secret roll" in ask("campaign show", number=1)["content"]


def test_a_late_refusal_goes_to_its_asker_alone(ask, chat, moria, channel):
    with moria._appending():
        reply = chat.post(interaction("draw", user="1", channel=channel, table="Doom"))
    assert reply.json() == {"type": 5, "data": {}}
    edit, follow_up = (chat.api.calls.get(timeout=30) for _ in range(2))
    assert edit.line.startswith("PATCH ") and edit.body["content"] == TOLD_APART
    assert follow_up.line == f"POST /api/v10/webhooks/{APPLICATION}/{TOKEN}"
    assert is_hidden(follow_up.body) and "Dooms" in follow_up.body["content"]


def test_a_deck_runs_out_and_a_game_master_shuffles_it(ask, chat, moria, channel):
    moria.load_tables(collect({"Cards": "- @everyone\n- [a](https://b.test)"}, ""), public=True)
    payload = interaction("draw", channel=channel, table="cards", count=2)
    content = chat.send(payload)["content"]
    assert chat.send(payload)["content"] == content
    assert "@everyone" not in content and "](https://b.test)" not in content.replace("\\]", "")
    assert "is empty" in ask("draw", table="cards")["content"]
    assert "Only a game master" in ask("shuffle", table="cards")["content"]
    assert ask("shuffle", user="1", table="Cards")["content"] == "Shuffled 2 cards back into Cards."


@pytest.mark.parametrize("user", ["1", "2"])
def test_the_channel_sees_a_blind_roll_only_once_it_is_revealed(ask, chat, channel, user):
    payload = interaction("roll", user=user, channel=channel, dice="d1+770000", blind=True)
    for message in chat.send(payload), chat.send(payload), ask("campaign show", number=1):
        assert "A blind roll" in message["content"] and not re.search(
            r"\b77000", message["content"]
        )
        assert is_hidden(message)  # or the channel could see what was typed
    assert "Only a game master" in ask("campaign reveal", number=1)["content"]
    seen = ask("campaign show", user="1", number=1)
    assert seen["flags"] == 64 and "770001" in seen["content"]
    revealed = ask("campaign reveal", user="1", number=1)
    assert "flags" not in revealed and "770001" in revealed["content"]


def test_a_hidden_deck_is_dealt_and_shuffled_out_of_the_channels_sight(ask, moria):
    blind = ask("draw", user="1", table="Dooms", deck=True, blind=True, for_="Bo")
    assert is_hidden(blind) and "A blind deal" in blind["content"]
    assert ask("hand see")["content"] == "You hold 1 card.\n`1.1` A card that you may not see"
    assert "may not see" in ask("hand show", cards="1.1")["content"]
    assert is_hidden(ask("shuffle", user="1", table="dooms"))


def test_a_hand_is_dealt_seen_shown_and_discarded(ask, offers, moria):
    rows = "- Ace\n- King, of *all*\n- Queen\n- Page"
    moria.load_tables(collect({"Court": rows}, "Court"), public=True, deck=True)
    assert is_hidden(ask("draw", user="1", table="Court", count=4, private=True, for_="bo"))
    ids = {card.text: card.id for card in moria.hand("Bo")}
    king = next(id for text, id in ids.items() if text.startswith("King"))
    seen = ask("hand see")
    assert is_hidden(seen) and f"`{ids['Ace']}` Ace · Court" in seen["content"]
    assert ask("hand see", user="1")["content"] == "You hold 0 cards."
    assert set(offers("hand show", cards="")) == {"Ace", king, "Queen", "Page", "all"}
    assert offers("hand discard", cards="Page,ge") == offers("hand show", user="7", cards="") == []
    assert offers("hand discard", cards="Page,q") == ["Page, Queen"]
    shown = ask("hand show", cards="ace")
    assert not is_hidden(shown) and shown["content"] == f"Bo shows 1 card.\n`{ids['Ace']}` Ace"
    refusal = ask("hand show", cards="Queen, Jack")
    assert is_hidden(refusal) and 'no card "Jack"' in refusal["content"]
    gone = ask("hand discard", cards=f"Queen, {king}")
    assert is_hidden(gone) and gone["content"].startswith("You discarded 2 cards, and hold 2.")
    assert moria.recorded(1).draws == ("Ace",)
    assert "and hold 0" in ask("hand discard", cards="All")["content"]


def test_a_large_hand_fits_in_a_message(ask, moria):
    rows = "\n".join(f"- {n} {'@everyone *' * 100}" for n in range(200))
    moria.load_tables(collect({"Big": rows}, "Big"), public=True, deck=True)
    for _ in range(2):
        ask("draw", table="Big", count=100, private=True)
    for words, values in ("hand see", {}), ("hand show", {"cards": "all"}):
        content = ask(words, **values)["content"]
        assert "more cards." in content and "@everyone" not in content


def test_a_game_master_rolls_for_an_absent_player(ask, offers, moria):
    moria.set_sheet("stealth = d1 + 76", player="Bo")
    assert offers("roll", user="1", dice="d6", for_="") == ["Bo"]
    assert offers("roll", dice="d6", for_="") == []
    assert offers("roll", user="1", for_="Bo", dice="st") == ["st", "stealth"]
    content = ask("roll", user="1", dice="stealth", for_="Bo")["content"]
    assert "by Ann, for Bo" in content and "**77**" in content
    assert "Only a game master" in ask("roll", dice="d6", for_="Ann")["content"]
    assert 'called "Ed"' in ask("roll", user="1", dice="d6", for_="Ed")["content"]
    assert len(list(moria.log())) == 1


def test_a_game_masters_own_sheet_stays_out_of_the_channel(ask, chat, moria, channel):
    def public(message):
        assert not is_hidden(message)
        return message["content"].partition("[Receipt]")[0]

    moria.set_sheet("ac = 0\nhit(total) = total >= ac\nbless = d4")
    moria.set_sheet("ac = 7654", player="Ann")
    payload = interaction("roll", user="1", channel=channel, dice="d20 >= ac")
    assert "7654" not in public(chat.send(payload)) + public(chat.send(payload))
    assert "7654" in ask("roll", user="1", dice="d20 >= ac", private=True)["content"]
    assert "7654" not in public(ask("campaign reveal", user="1", number=2))
    thread = {"channel": f"9{channel}", "within": (12, channel)}
    assert "7654" not in public(
        chat.send(interaction("roll", user="1", dice="d20 >= ac", **thread))
    )
    for dice in "ac", "hit(d10000)":
        assert is_hidden(ask("odds", user="1", dice=dice))
    assert "mean 2.5" in public(ask("odds", user="1", dice="bless"))


def test_a_character_and_variables(ask, chat):
    asked = {"dice": "1d1+@{target|ac}+?{Half cover}", "dialect": "roll20"}
    asked |= {"variables": "target|ac=10 ?{Half cover}=2"}
    assert "**13**" in chat.say("roll", **asked)
    content = ask("roll", user="1", character="the *ogre*", **asked)["content"]
    assert "**13**" in content and "Ann, as the \\*ogre\\*" in content


def test_what_needs_a_campaign_is_refused_without_one(chat):
    for words, values in ("roll", {"dice": "d6", "blind": True}), ("draw", {"table": "Tarot"}):
        assert "/campaign bind" in chat.say(words, **values)


def test_editing_a_line_leaves_the_others_as_they_were():
    text = "  # Irsa\n  a = d4\n  b = if a > 1\n    # then\n    then 1 else 0\n  c = 3 # three"
    assert without_roll(text, "B") == "  # Irsa\n  a = d4\n  c = 3 # three"
    assert with_roll(text, "b = 2") == "  # Irsa\n  a = d4\n  b = 2\n  c = 3 # three"
    assert repr(Sheet(with_roll(text, "e = 1"))) == "<Sheet of a, b, c, e>"


def test_a_games_roll_is_no_line_of_the_sheet_that_uses_it():
    text = "\n".join(["use dnd5e", *(f"own_{n} = {n}" for n in range(100))])
    assert with_roll(text, "check = d20") == f"{text}\ncheck = d20"
    with pytest.raises(DiceError, match="no roll called"):
        without_roll(text, "check")
