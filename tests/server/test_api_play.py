"""Sheets, tables, decks and the game master's powers, through the API."""

import base64
import io
import re
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from astragal.language.dialects import DIALECTS
from astragal.ledger import verify
from astragal.ledger.storage.schema import tokens
from tests.server.table import API, LIVE, events, ok, refused

pytestmark = pytest.mark.slow

OMENS = {"name": "omens.md", "text": "# Omens / signs\n\n- A raven\n- A comet\n- A toad\n"}
TABLE = "Omens / signs"


def roll(client, notation, **more):
    return ok(client.post(f"{API}/rolls", json={"notation": notation, **more}))


def load(table, *files, **more):
    return table["Ann"].post(f"{API}/tables", json={"files": files or [OMENS], **more})


def draw(client, name=TABLE, headers=None, **more):
    return client.post(f"{API}/draws", json={"table": name, **more}, headers=headers)


def test_a_players_line_hides_the_shared_one(table):
    ok(table["Ann"].put(f"{API}/sheet", json={"text": "dex = 1\nstealth = d1 + dex\nspare = d4"}))
    ok(table["Bo"].put(f"{API}/players/bo/sheet", json={"text": "dex = 30"}))
    assert roll(table["Cy"], "stealth")["value"] == 2
    made = roll(table["Bo"], "stealth")
    assert made["value"] == 31 and "dex (30)" in made["text"]
    receipt = table["Cy"].get(f"{API}/rolls/{made['number']}/receipt").text
    assert verify(receipt, key=table.moria.key) and "spare" not in receipt


def test_a_service_keeps_a_sheet_for_someone_new(table):
    path, asked = f"{API}/players/Flo/sheet", {"json": {"text": "luck = d1 + 6"}}
    refused(table["forum"].put(path, **asked), 403)
    ok(table["forum"].put(path, **asked, params={"as": "Flo"}))
    assert roll(table["forum"], "luck", player="Flo")["value"] == 7


def test_a_faulty_or_stale_sheet_is_refused_and_the_old_one_stays(table):
    def put(text, etag="*"):
        return table["Bo"].put(path, json={"text": text}, headers={"If-Match": etag})

    empty = table["Bo"].get(path := f"{API}/players/Bo/sheet").headers["ETag"]
    first = put("a = d4", empty).headers["ETag"]
    ok(put("a = d4", empty))  # as after a lost answer
    refused(put("a = d6", empty), 412)
    assert "Line 2" in refused(put("a = d6\nb = d6 +", first), 422)
    assert ok(table["Bo"].get(path))["text"] == "a = d4"
    assert ok(put("a = d8", f"W/{first}"))["text"] == "a = d8"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_recorded(table, dialect):
    made = roll(table["Bo"], "2d6", dialect=dialect)
    assert made["dialect"] == dialect and made["error"] is None
    assert verify(table["Bo"].get(f"{API}/export").text)


def test_a_roll_tells_its_dice_its_character_and_why_it_is_void(table):
    asked = {"dialect": "roll20", "variables": {"str": 3}, "character": "The ogre"}
    made = roll(table["Ann"], "1d20+@{str}", **asked)
    (die,) = made["dice"]
    assert (die["sides"], die["face"] + 3, made["character"]) == (20, made["value"], "The ogre")
    voided = ok(table["Ann"].post(f"{API}/rolls/1/void", json={"reason": "Cocked"}))
    assert (made["void_reason"], voided["void_reason"]) == (None, "Cocked")


@pytest.mark.parametrize("notation", ["d1+770000", "770000/(d1-1)"])
def test_a_blind_roll_tells_its_player_nothing_until_it_is_revealed(table, notation):
    def asked(**more):
        body = {"notation": notation, "blind": True, **more}
        return table["Bo"].post(f"{API}/rolls", json=body, headers={"Idempotency-Key": "k"})

    made = ok(asked())
    assert made["withheld"] and (made["value"], made["dice"], made["error"]) == (None,) * 3
    assert ok(asked()) == made
    assert "770000" not in refused(asked(blind=False), 409)
    refused(table["Bo"].post(f"{API}/rolls/1/reveal"), 403)
    assert "770000" in ok(table["Ann"].get(f"{API}/rolls/1"))["text"]
    ok(table["Ann"].post(f"{API}/rolls/1/reveal"))
    assert "770000" in ok(table["Bo"].get(f"{API}/rolls/1"))["text"]


def test_a_draw_can_be_blind_as_a_roll_can(table):
    made = ok(draw(table["Bo"], "Cards", blind=True))
    assert (made["visibility"], made["withheld"], made["draws"]) == ("blind", True, None)
    assert " of " in ok(table["Ann"].get(f"{API}/rolls/1"))["draws"][0]["text"]


def test_a_game_masters_name_with_a_players_token_has_no_powers(table):
    ok(load(table))
    with table.ledger.database.writing() as connection:  # as an earlier release could make it
        connection.execute(tokens.update().filter_by(role="gm").values(role="player"))
    as_player = {"Authorization": f"Bearer {table.tokens['Ann']}"}
    body = {"notation": "d6", "blind": True}
    assert ok(table[None].post(f"{API}/rolls", json=body, headers=as_player))["withheld"]
    refused(draw(table[None], headers=as_player), 404)


def test_a_hidden_table_answers_as_one_that_does_not_exist(table):
    def answers():
        found = [table["Bo"].get(f"{API}/tables{rest}") for rest in ("", f"/{TABLE}", "/Omens")]
        found += [draw(table["Bo"], count=n, deck=True) for n in (1, 4, 10**6)]
        found += [table["Bo"].post(f"{API}/shuffles", json={"table": TABLE})]
        found += [table["Bo"].delete(f"{API}/tables/{TABLE}")]
        post = {"source": f"[draw]{TABLE}[/draw]"}
        tags = ok(table["Bo"].put(f"{API}/posts/{len(before)}", json=post))["tags"]
        return [(answer.status_code, answer.text) for answer in found], tags

    before = ()
    before = answers()
    assert ok(load(table))["names"] == [TABLE]
    assert answers() == before
    rows = ok(table["Ann"].get(f"{API}/tables/{TABLE}"))["rows"]
    assert rows[0] == {"text": "A raven", "probability": "1/3", "out": False}


def test_a_deck_gives_each_card_once_until_it_is_shuffled(table):
    ok(load(table, public=True, deck=True))
    start = table.ledger.campaign("moria").size - 1
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda name: draw(table[name]), ["Ann", "Bo", "Cy", "Di"]))
    assert sorted(answer.status_code for answer in drawn) == [200, 200, 200, 409]
    cards = {answer.json()["draws"][0]["text"] for answer in drawn if answer.is_success}
    assert cards == {"A raven", "A comet", "A toad"}
    assert ok(table["Ann"].post(f"{API}/shuffles", json={"table": TABLE})) == {"returned": 3}
    once = [ok(draw(table["Bo"], headers={"Idempotency-Key": "k"}, deck=True)) for _ in range(2)]
    assert once[0] == once[1]
    stream = table["Cy"].get(f"{API}/events", params={"after": start}).iter_lines()
    assert [kind for _, kind, _ in events(stream)] == ["roll"] * 3 + ["shuffle", "roll"]
    assert verify(table["Cy"].get(f"{API}/export").text, key=table.moria.key)


def hand(client):
    return [(card["id"], card["shown"]) for card in ok(client.get(f"{API}/hand"))["cards"]]


def test_cards_are_dealt_to_a_hand_and_then_shown_discarded_or_shuffled_back(table):
    ann, bo, cy = table["Ann"], table["Bo"], table["Cy"]
    dealt = ok(draw(ann, "Cards", count=2, for_player="Bo", secret=True))["draws"]
    ok(draw(ann, "Cards", to=["Cy"]))
    assert [card["text"] for card in ok(bo.get(f"{API}/hand"))["cards"]] == [
        card["text"] for card in dealt
    ]
    assert (hand(ann), hand(cy)) == ([], [("2.1", False)])
    ok(bo.post(f"{API}/hand/show", json={"cards": ["1.2"]}))
    assert hand(bo) == [("1.1", False), ("1.2", True)]
    assert ok(cy.get(f"{API}/rolls/1"))["draws"] == dealt[1:]
    ok(bo.post(f"{API}/hand/discard", json={"cards": ["1.1"]}))
    assert hand(bo) == [("1.2", True)]
    refused(ann.post(f"{API}/shuffles/open", json={"table": "Cards"}), 409)
    assert ok(ann.post(f"{API}/shuffles", json={"table": "Cards"})) == {"returned": 3}
    assert hand(bo) == hand(cy) == []
    ok(ann.post(f"{API}/shuffles/open", json={"table": "Cards"}))
    export = cy.get(f"{API}/export").text
    assert verify(export, key=table.moria.key) and re.search(r'kind\\?":\\?"open', export)


def test_a_table_is_switched_and_hiding_it_says_what_stays(table):
    def change(**asked):
        return table["Ann"].patch(f"{API}/tables/{TABLE}", json=asked)

    ok(load(table))
    assert ok(change(public=True, deck=True)) == {"warnings": []}
    ok(draw(table["Bo"]))
    rows = ok(table["Bo"].get(f"{API}/tables/{TABLE}"))["rows"]
    assert sorted(row["probability"] for row in rows) == ["0", "1/2", "1/2"]
    assert "1 card out" in refused(change(deck=False), 409)
    table.moria.shuffle(TABLE)
    assert "stay in every player's export" in ok(change(public=False))["warnings"][0]
    refused(draw(table["Bo"]), 404)


def test_a_load_can_refuse_to_replace_and_a_name_is_not_a_path(table):
    names = "Level 1.5", "Level 1.2", "St. Agnes"
    for name in names:
        loaded = load(table, {"name": name, "text": "- A\n- B"}, replace=False)
        assert ok(loaded)["names"] == [name]
    other_rows = {"name": "level 1.5", "text": "- C\n- D"}
    answer = load(table, other_rows, replace=False)
    assert (answer.status_code, answer.json()["would_replace"]) == (409, True)
    assert ok(draw(table["Ann"], "Level 1.5"))["value"] in "AB"
    ok(load(table, other_rows))
    assert ok(draw(table["Ann"], "Level 1.5"))["value"] in "CD"


def test_a_workbook_loads_and_a_faulty_file_changes_nothing(table):
    book = openpyxl.Workbook()
    book.active.title = "Loot"
    for row in ["d2", "Loot"], [1, "Gold"], [2, "Gems"]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    data = base64.b64encode(saved.getvalue()).decode()
    (name,) = ok(load(table, {"name": "loot.xlsx", "data": data}))["names"]
    faulty = {"name": "loot.md", "text": f"# {name}\n\n| d4 | x |\n|-|-|\n| 1-3 | a |\n| 3-4 | b |"}
    assert "6" in refused(load(table, faulty), 422)
    assert ok(draw(table["Ann"], name))["value"] in ("Gold", "Gems")
    assert name not in str(ok(table["Ann"].delete(f"{API}/tables/{name}")))


def test_a_markdown_post_can_be_spliced_from_its_pieces(table):
    def put(id, source, player):
        body = {"source": source, "markup": "markdown", "player": player}
        return ok(table["forum"].put(f"{API}/posts/{id}", json=body))

    post = put("a", "I strike. [roll]1d8+2d6+4[/roll] `[roll]d4[/roll]`", "Bo")
    assert post["pieces"] == [{"text": "I strike. "}, {"tag": 0}, {"text": " `[roll]d4[/roll]`"}]
    assert post["tags"][0]["html"] in post["html"]
    assert table[None].get(post["tags"][0]["link"]).status_code == 200
    quote = put("b", f"> {post['source']}\n\nOuch.", "Cy")
    assert [tag["status"] for tag in quote["tags"]] == ["quoted"]
    assert ".astragal-roll" in table[None].get("/static/dice.css").text


def test_only_a_service_names_a_moderator(table):
    source = ok(table["Bo"].put(path := f"{API}/posts/a", json={"source": "[roll]d6[/roll] Ugh"}))
    edit = {"source": source["source"].replace("Ugh", ""), "moderator": "Mo"}
    for name in "Ann", "Bo", "Cy":
        refused(table[name].put(path, json=edit), 403)
        refused(table[name].delete(path, params={"moderator": "Mo"}), 403)
    edited = ok(table["forum"].put(path, json=edit))
    assert (edited["player"], edited["by"], edited["tags"][0]["status"]) == ("Bo", "Mo", "genuine")
    removed = ok(table["forum"].delete(path, params={"moderator": "Max"}))
    assert (removed["deleted"], removed["by"], len(removed["removed"])) == (True, "Max", 1)


def test_a_renamed_player_keeps_their_token_their_sheet_and_their_secrets(table):
    ok(table["Bo"].put(f"{API}/players/Bo/sheet", json={"text": "luck = d1"}))
    roll(table["Bo"], "luck", secret=True)
    refused(table["forum"].post(f"{API}/players/Bo/rename", json={"name": "cy"}), 409)
    ok(table["forum"].post(f"{API}/players/Bo/rename", json={"name": "Bob"}))
    again = roll(table["Bo"], "luck")
    assert (again["player"], again["ordinal"]) == ("Bob", 2)
    assert not ok(table["Bo"].get(f"{API}/rolls/1"))["withheld"]
    assert verify(table["Bo"].get(f"{API}/export").text)


def test_a_preview_knows_the_authors_sheet_and_rolls_nothing(table):
    table.moria.set_sheet("luck = d4 + 10", player="Bo")
    draft = {"source": "[roll]luck[/roll]", "player": "Bo"}
    (tag,) = ok(table["forum"].post(f"{API}/posts/a/preview", json=draft))["tags"]
    assert (tag["forecasts"][0]["lowest"], tag["forecasts"][0]["highest"]) == (11, 14)
    assert list(table.moria.log()) == []


def test_an_open_stream_follows_its_player_to_a_new_name(table):
    with table["Bo"].stream("GET", f"{API}/events", headers=LIVE) as stream:
        next(lines := stream.iter_lines())
        table.moria.rename("Bo", "Bob")
        for id, to in ("for-the-new-bo", "Bo"), ("for-bob", "Bob"):
            table.moria.save_post(id, "Hush", player="Cy", to=[to])
        assert next(data for _, kind, data in events(lines) if kind == "post") == {"id": "for-bob"}


def test_an_invitation_tells_whether_it_opens_a_known_seat(table):
    for player, known, is_warned in ("bo", True, True), ("Bo", True, False), ("Flo", False, False):
        answer = ok(table["Ann"].post(f"{API}/invitations", json={"player": player}))
        assert answer["known"] == known
        assert ("the seat of Bo," in " ".join(answer["warnings"])) == is_warned
