"""[roll] and [draw] on the record, moderators and new names, each as a cheat would try it."""

import json
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from astragal import DiceError, LimitError, tables
from astragal.ledger import Forbidden, Ledger, NotFound, verify
from astragal.ledger.posts import new_rolls, showing
from astragal.ledger.proofs import outcomes
from tests.ledger.test_damage import spoil

SNEAK = "[roll=Sneak]stealth[/roll]"


@pytest.fixture
def game(moria, tmp_path):
    moria.set_sheet("stealth = 9d100 + 3\nplot = d4 + 777", player="Bo")
    for name, rows, public in ("Villains", "Sauron\nSaruman", False), ("Pair", "Sun\nMoon", True):
        (path := tmp_path / f"{name}.txt").write_text(rows)
        moria.load_tables(tables.load(path), public=public, deck=public)
    yield moria
    for reader in None, "Ann", "Bo":
        assert verify(moria.export(reader=reader)).problem is None


def save(game, source, id="p", player="Bo", **options):
    post = game.save_post(id, source, player=player, **options)
    read = game.post(id, reader=player if post.to else None)
    assert read.as_json()["tags"] == post.as_json()["tags"]
    return post


def states(post):
    return [(tag.status, tag.number) for tag in (*post.tags, *post.removed)]


def rolls(game):
    return len(list(game.log()))


def test_every_kind_of_tag_is_recorded_in_its_place(game):
    text = f"[dice]d[/dice] `{SNEAK}` {SNEAK} [DRAW]tarot[/draw] [dice]d6[/dice]\n> {SNEAK}"
    post = save(game, text, markup="markdown", character="Irsa")
    assert [tag.status for tag in post.tags] == ["invalid", *["genuine"] * 3, "quoted"]
    assert post.tags[1].value == sum(post.tags[1].result.faces) + 3
    assert post.tags[2].draws == game.recorded(2).draws
    assert "as Irsa" in post.text
    bodies = [json.loads(line).get("body") or {} for line in game.export()]
    asked = [body["request"] for body in bodies if "request" in body]
    bare = "".join(text.replace("DRAW", "draw").split())
    assert [one["position"] for one in asked] == [2, 3, 4]
    assert {one["post_hash"] for one in asked} == {sha256(bare.encode()).hexdigest()}
    assert "9d100 + 3" in game.receipt(1)
    assert "d4 + 777" not in game.receipt(1)
    edited = save(game, post.source + " Hm.")
    assert (edited.markup, edited.character) == ("markdown", "Irsa")


def test_a_new_sheet_changes_no_roll_and_gives_no_new_one(game):
    first = save(game, SNEAK)
    game.set_sheet("stealth = 9d100 + 90", player="Bo")
    for source in first.source, SNEAK, f"Hm. {SNEAK}":
        assert save(game, source).tags[0].value == first.tags[0].value
    altered = save(game, first.source.replace("stealth", "stealth + 1")).tags[0]
    assert (altered.status, altered.value) == ("altered", first.tags[0].value + 1)
    assert rolls(game) == 1


def test_an_altered_roll_shows_no_other_line_of_the_sheet(game):
    post = save(game, save(game, SNEAK).source.replace("stealth", "plot"))
    assert states(post) == [("altered", 1)]
    assert "+ 777" not in post.text


@pytest.mark.parametrize(("kind", "other"), [("dice", "roll"), ("roll", "dice"), ("roll", "draw")])
def test_a_stamp_holds_for_one_kind_of_tag(game, kind, other):
    moved = save(game, f"[{kind}]d6[/{kind}]").source.replace(kind, other)
    assert states(save(game, f"[quote]{moved}[/quote]", "q", "Cy")) == [("altered", None)]
    assert states(save(game, moved)) == [("altered", 1)]


def test_a_refused_tag_is_no_forgery_once_it_could_roll(game):
    refused = save(game, "[roll]bless[/roll] [dice]stealth[/dice]")
    assert "[roll]stealth[/roll]" in refused.tags[1].error
    assert save(game, refused.source, revision=0).revision == 1
    game.set_sheet("bless = d4", player="Bo")
    assert game.post("p").as_json() == refused.as_json()
    added = save(game, refused.source).tags[0]
    assert (added.status, added.revision) == ("genuine", 2)


def test_no_edit_puts_a_card_back_or_draws_it_again(game):
    first = save(game, "[draw]deck: pair[/draw]")
    assert states(save(game, "No card.")) == [("removed", 1)]
    assert save(game, "[draw]DECK:Pair[/draw]").tags[0].draws == first.tags[0].draws
    for change in "2x deck: pair", "deck: Tarot", "Villains":
        (tag,) = save(game, first.source.replace("deck: pair", change)).tags
        assert (tag.status, tag.draws, tag.original.draws) == ("altered", (), first.tags[0].draws)
    again = save(game, "[draw=Mine]deck: Pair[/draw]")
    assert states(again) == [("genuine", 2), ("removed", 1)]
    assert sorted(again.tags[0].draws + first.tags[0].draws) == ["Moon", "Sun"]


def test_a_deck_that_runs_out_undoes_no_die(game):
    text = f"{SNEAK} [draw]2x deck: Pair[/draw] [draw]deck: Pair[/draw]"
    post = save(game, text)
    assert states(post) == [("genuine", 1), ("genuine", 2), ("invalid", None)]
    assert "is empty" in post.tags[2].error
    assert save(game, text).as_json() == post.as_json()


def test_a_tag_cannot_make_a_table_a_deck(game):
    assert "not a deck" in save(game, "[draw]deck: Villains[/draw]", player="Ann").tags[0].error


def test_showing_a_post_replays_none_of_its_rolls(game, monkeypatch):
    game.set_sheet("g = s = {6x 4d6kh3}; s given s >= 80\nbad = 1 / (d1 - 1)", player="Bo")
    shown = save(game, "[roll]g[/roll] [roll]stealth = d20; stealth[/roll] [roll]bad[/roll]")
    with monkeypatch.context() as patch:
        patch.delattr(outcomes, "prepare")
        assert game.post("p").as_json() == shown.as_json()
    assert "divides by zero" in shown.text and shown.tags[1].result.total == shown.tags[1].value


def test_a_saved_reading_that_is_damaged_is_made_again(ledger, game):
    shown = save(game, SNEAK)
    spoil(ledger, "entries", "reading", b"stealth", b"stealtx")
    assert game.post("p").as_json() == shown.as_json()


def test_a_hidden_table_is_like_none_at_all(game):
    def answers(name):
        text = f"[draw]{name}[/draw] [draw]9x deck: {name}[/draw] [draw]0x {name}[/draw]"
        posts = game.preview_post(None, text, player="Bo"), save(game, text, name)
        return [post.html.replace(name, "") for post in posts]

    assert answers("Villains") == answers("Heroines")
    assert rolls(game) == 0


def test_a_game_masters_post_shows_only_what_was_drawn(game):
    text = "[draw]Villains[/draw] [draw]Vilains[/draw]"
    assert "Sa" not in game.preview_post(None, text, player="Ann").text
    drawn, misspelt = save(game, text, player="Ann").tags
    assert drawn.draws in [("Sauron",), ("Saruman",)]
    assert "Villains" not in misspelt.error


def test_a_preview_of_an_edit_records_nothing(game):
    first, before = save(game, f"{SNEAK} [roll]d4[/roll]"), game.checkpoint()
    text = f"{first.tags[0].source} [roll]plot[/roll] [draw]2x deck: Pair[/draw]"
    post = game.preview_post("p", text, player="Bo")
    assert states(post) == [("genuine", 1), *[("unrecorded", None)] * 2, ("removed", 2)]
    assert (post.tags[1].forecasts[0].lowest, post.tags[2].forecasts[0].summary) == (778, "2 cards")
    with pytest.raises(Forbidden):
        game.preview_post("p", text, player="Cy")
    assert game.checkpoint() == before


def test_markdown_quotes_of_several_lines(game):
    first = save(game, "[roll]d20\n  + 3 >= 9[/roll]\n\n[draw]Pair[/draw]", markup="markdown")
    quote = first.source
    for id in "qr":
        quote = "> " + quote.replace("\n", "\n> ")
        post = save(game, quote, id, "Cy", markup="markdown")
        assert states(post) == [("quoted", 1), ("quoted", 2)]
    assert save(game, quote.replace("+ 3", "+ 4"), "r", "Cy").tags[0].status == "altered"
    save(game, first.source.replace("+ 3", "+ 4"))
    assert "Altered by Bo" in game.post("r").tags[0].warnings[0]


@pytest.mark.parametrize("hidden", ["`{}`", "> {}", "    {}", "\\{}"])
def test_markdown_hides_no_roll(game, hidden):
    first = save(game, SNEAK)
    assert states(save(game, hidden.format(first.source), markup="markdown"))[-1] == ("removed", 1)


def test_a_quote_of_a_private_roll_tells_nothing(game):
    message = save(game, SNEAK, to=["Ann"])
    (tag,) = save(game, f"[quote]{message.source}[/quote]", "q").tags
    assert (tag.status, tag.value, tag.result) == ("quoted", None, None)


def test_a_moderators_edit_is_named_and_rolls_nothing(game):
    first = save(game, f"Rude. {SNEAK} [draw]Villains[/draw] [roll]d4[/roll]")
    text = first.source.replace("Rude.", "[roll]plot[/roll]")
    assert "from 778" not in game.preview_post("p", text, player="Bo", moderator="Ann").text
    edited = save(game, text, moderator="ann")
    assert [tag.number for tag in edited.tags] == [None, 1, None, 2]
    assert (edited.player, edited.by, rolls(game)) == ("Bo", "Ann", 2)
    assert "Last edited by Ann." in edited.html
    assert json.loads(list(game.export())[-2])["header"]["by"] == "Ann"
    assert save(game, edited.source, moderator="Bo").by is None


def test_a_moderator_neither_starts_a_post_nor_opens_a_private_one(game):
    save(game, "Psst.", to=["Cy"])
    for id in "p", "new":
        for attempt in game.save_post, game.preview_post:
            with pytest.raises(NotFound):
                attempt(id, "Hm.", player="Bo", moderator="Ann")
        with pytest.raises(NotFound):
            game.delete_post(id, player="Ann", moderator=True)


@pytest.mark.parametrize("who", [{"player": "Ann"}, {"player": "Mod", "moderator": True}])
def test_a_removed_post_keeps_its_rolls_and_stays_removed(game, who):
    save(game, f"Rude. {SNEAK}")
    with pytest.raises(Forbidden):
        game.delete_post("p", player="Mod")
    removed = game.delete_post("p", **who)
    assert (removed.deleted, removed.by, states(removed)) == (True, who["player"], [("removed", 1)])
    assert json.loads(list(game.export())[-2])["header"]["by"] == who["player"]
    game.delete_post("p", player="Bo")
    game.erase_post("p")
    with pytest.raises(Forbidden, match="removed this post"):
        save(game, "Rude.")


def test_erasing_leaves_nothing_of_a_refused_tag(tmp_path):
    with Ledger(tmp_path) as ledger:
        campaign = ledger.create("moria")
        campaign.save_post("p", "[roll]slander[/roll]", player="Bo")
        campaign.erase_post("p")
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as database:
        assert database.execute("SELECT max(refusals) FROM astragal_revisions").fetchone() == (
            None,
        )


def test_a_new_name_takes_everything_and_the_old_one_nothing(game):
    mine, message = save(game, SNEAK), save(game, "[roll]d6[/roll]", "m", "Cy", to=["Bo", "Bob"])
    game.roll("d20", player="Bo", secret=True)
    receipt, checkpoint = game.receipt(1), game.checkpoint()
    game.rename("bo", "Zed")

    assert verify(receipt)
    assert verify(game.export(), checkpoint=checkpoint)
    edited = save(game, f"{mine.source} [roll]plot[/roll]", player="Zed")
    assert (edited.player, edited.tags[0].value) == ("Zed", mine.tags[0].value)
    assert "#1 by Bo (now Zed)" in edited.text
    assert "#4 by Zed, their 3rd roll" in edited.text
    assert game.post("m", reader="Zed").to == ("Bob", "Zed")
    save(game, f"{message.source} [roll]d8[/roll]", "m", "Cy", to=["Zed", "Bob"])
    assert not any(roll.withheld for roll in game.log(reader="Zed"))

    assert "their 1st roll" in str(game.roll("d20", player="Bo"))
    assert [roll.number for roll in game.log(reader="Bo") if roll.withheld] == [2, 3, 5]
    assert save(game, "[roll]plot[/roll]", "n").tags[0].status == "invalid"
    with pytest.raises(NotFound):
        game.post("m", reader="Bo")
    with pytest.raises(Forbidden):
        save(game, "Mine now.")


def test_a_name_that_is_taken_is_refused(game):
    game.invite("Cy")
    for name in "ann", "a/b", game.reader("Ann").seat:
        with pytest.raises(DiceError):
            game.rename("Cy", name)
    with pytest.raises(NotFound):
        game.rename("Nobody", "Di")
    game.rename("Cy", "CY")
    assert game.roll("d4", player="cy").player == "CY"


@pytest.fixture
def service(tmp_path):
    with Ledger(tmp_path, size_limit=True) as ledger:
        yield ledger, ledger.create("moria", gm="Ann")


def test_tokens_and_statistics_follow_a_new_name(service):
    ledger, campaign = service
    token = campaign.invite("Bo")
    for _ in range(256):  # so that the counts are saved
        campaign.roll("d6", player="Bo", secret=True)
    with pytest.raises(Forbidden):
        campaign.rename("Ann", "Bo's", by="Bo")
    campaign.rename("Bo", "Zed", by="Ann")
    campaign.invite("Bo")
    assert ledger.holder(token).player == "Zed"
    assert [stats.player for stats in campaign.statistics("Zed")] == ["Zed"]
    assert campaign.statistics("Bo") == []


def test_the_service_bounds_what_one_post_can_cost(service, monkeypatch):
    _, campaign = service
    first = campaign.save_post("p", "[roll]9d100[/roll] [roll]d4[/roll]", player="Bo")
    with pytest.raises(LimitError, match="100"):
        campaign.save_post("p", "[roll]d6[/roll]" * 99, player="Bo")
    for module in new_rolls, showing:
        monkeypatch.setattr(module, "_MOST_SECONDS", -1)
    text = first.source.replace("]d4", "]d8") + "[roll]d6[/roll] [draw]Tarot[/draw] [dice]d6[/dice]"
    late = campaign.save_post("p", text, player="Bo")
    assert states(late) == [
        ("genuine", 1),
        ("altered", 2),
        *[("invalid", None)] * 2,
        ("genuine", 3),
    ]
    kept, altered, *_ = late.tags
    assert str(kept.result) == str(first.tags[0].result) and str(kept.result) in late.text
    assert (altered.value, altered.original.value) == (None, first.tags[1].value)


def test_a_post_of_the_first_release_shows_as_it_did_until_it_is_edited(tmp_path):
    golden = Path(__file__).parent / "golden" / "posts"
    then = json.loads((golden / "shown.json").read_text())
    with Ledger(shutil.copytree(golden, tmp_path / "home")) as ledger:
        campaign = ledger.campaign("moria")
        for post in campaign.post("p"), campaign.save_post("p", then["source"], player="Bo"):
            assert (post.html, post.text, post.revision) == (then["html"], then["text"], 1)
        edited = campaign.save_post("p", then["source"] + " Hm.", player="Bo")
        assert [tag.number for tag in edited.tags] == [2, None, 1, 3]
        assert verify(campaign.export())
