"""Read marks, addresses, the pinned post, turn orders, and what a post shows."""

import json
import os
import re
import subprocess
from html import unescape

import pytest

from astragal.ledger.log import Log
from astragal.tables.loading import collect
from tests.server.table import API, ok, refused, seated
from tests.servers import Server

THREAD = "/campaigns/moria"


@pytest.fixture
def table(tmp_path, database_url):
    with seated(tmp_path, database_url) as table:
        yield table


def shown(client, path=THREAD):
    return re.findall(r'data-post="(\w+)"', client.get(path).raise_for_status().text)


def test_a_read_mark_counts_what_others_sent_for_its_reader_and_never_goes_back(table):
    moria, url = table.moria, f"{API}/read-mark"
    moria.save_post("a", "[roll]d6[/roll] [roll]d6[/roll]", player="Cy")
    moria.save_post("b", "Mine.", player="Bo")
    moria.save_post("c", "Hush.", player="Cy", to=["Di"])
    moria.roll("d6", player="Di")
    moria.save_post("a", moria.post("a").source + " Edited.", player="Cy")
    first = moria.feed.position_of("a")
    assert ok(table["Bo"].get(url)) == {"position": 0, "unread": 2, "first_unread": first}
    assert "<title>(2) moria" in table["Bo"].get(THREAD).text
    for position in first, 1:
        assert ok(table["Bo"].put(url, json={"position": position}))["unread"] == 1
    assert ok(table["Bo"].put(url, json={"position": 10**30}))["unread"] == 0
    moria.roll("d6", player="Di")
    moria.rename("Bo", "Boromir")
    assert [ok(table[name].get(url))["unread"] for name in ("Bo", "Di")] == [1, 3]


def test_a_post_has_an_address_for_those_who_may_read_it(table):
    for number in range(30):
        table.moria.save_post(f"p{number}", "Words.", player="Cy", to=["Bo"] * (number == 3))
    ok(table["Bo"].put(f"{API}/read-mark", json={"position": 10**6}))
    assert shown(table["Bo"]) == [f"p{number}" for number in range(10, 30)]
    assert shown(table["Bo"], f"{THREAD}/posts/p3") == [f"p{number}" for number in range(1, 30)]
    assert [table["Di"].get(f"{THREAD}/posts/{id}").status_code for id in ("p3", "x")] == [404] * 2


def test_only_a_public_post_is_pinned_and_its_asides_stay_hidden(table):
    moria, url = table.moria, f"{API}/pin"
    moria.save_post("a", "Notice. [private=Cy]mellon[/private]", player="Ann")
    moria.save_post("b", "Hush.", player="Bo", to=["Ann"])
    moria.save_post("c", "Hush.", player="Bo", to=["Cy"])
    assert ok(table["Ann"].put(url, json={"post": "a"})) == {"post": "a"}
    for id, status in ("b", 409), ("c", 404), ("x", 404):
        refused(table["Ann"].put(url, json={"post": id}), status)
    pinned = {name: table[name].get(f"{THREAD}?before=0").text for name in ("Bo", "Cy")}
    assert "Notice." in pinned["Bo"] and "mellon" not in pinned["Bo"] and "mellon" in pinned["Cy"]
    moria.delete_post("a", player="Ann")
    assert ok(table["Bo"].get(url)) == {"post": None}


def test_earlier_text_is_for_those_who_could_see_it_then(table):
    for text in "One [private=Cy]mellon[/private]", "Two [private=Di]athelas[/private]":
        table.moria.save_post("a", text, player="Bo")
    url = f"{THREAD}/parts/posts/a/revisions/1"
    assert ["mellon" in table[name].get(url).text for name in ("Cy", "Di")] == [True, False]
    table.moria.delete_post("a", player="Bo")
    assert "One" not in table["Cy"].get(url).text


def test_a_rows_markdown_is_rendered_in_a_post(table):
    row = "- A **grim** <u>wyrm</u>"
    table.moria.load_tables(collect({"Dooms": row}, "Dooms"), public=True)
    table.moria.save_post("a", "[draw]Dooms[/draw] **as typed**", player="Bo")
    html = table["Cy"].get(THREAD).text
    assert "<strong>grim</strong>" in html and "**as typed**" in html and "<u>" not in html


def test_no_page_names_a_limit_as_a_program_would(table):
    refused_tag, failing = "[roll]99999d6[/roll]", "(d2 + 10000)d6"
    table.moria.save_post("a", f"{refused_tag} [roll]{failing}[/roll]", player="Bo")
    assert "Limits." in table.moria.roll(failing, player="Bo").error
    pages = [table["Bo"].get(THREAD + path) for path in ("", "/records")]
    pages.append(
        table["Bo"].post(f"{THREAD}/parts/posts/new/preview", json={"source": refused_tag})
    )
    for page in pages:
        assert "limit" in page.text and "Limits" not in page.text


def order(table, key=None, /, **asked):
    headers = {"Idempotency-Key": key} if key else {}
    return table["Ann"].post(f"{API}/turn-orders", json=asked, headers=headers)


def test_a_turn_order_is_made_once_or_not_at_all(table):
    table.moria.set_sheet("init = d20 + dex")
    for player, dex in ("Bo", 100), ("Cy", 300), ("Ann", 200):
        table.moria.set_sheet(f"dex = {dex}", player=player)
    asked = {"players": ["Bo", "Cy", "bo"], "characters": ["Ogre"], "notation": "init"}
    assert "For Di" in refused(order(table, **asked | {"players": ["Bo", "Di"]}), 422)
    for slip in {"table": "Cards"}, {"notation": "/gmroll d20"}, {"characters": ["x"] * 20}:
        refused(order(table, **asked | slip), 422)
    assert not list(table.moria.log())
    first, again = (ok(order(table, "k", **asked))["rolls"] for _ in range(2))
    assert [roll["for_player"] or roll["character"] for roll in first] == ["Cy", "Ogre", "Bo"]
    assert first == again and first[1]["sheet"] is None  # which is the game master's own
    for other in {"characters": ["Ogre", "Imp"]}, {"characters": []}, {"players": ["Cy", "Bo"]}:
        refused(order(table, "k", **asked | other), 409)
    assert len(list(table.moria.log())) == 3
    assert ok(table["Di"].get(f"{API}/read-mark"))["unread"] == 1


def test_a_turn_order_is_refused_before_any_dice_are_drawn(table, monkeypatch):
    table.moria.set_sheet("init = d20", player="Bo")
    table.moria.draw("Cards", player="Bo", count=51)
    monkeypatch.delattr(Log, "prove")
    refused(order(table, players=["Bo", "Cy"], notation="init"), 422)
    refused(order(table, players=["Bo", "Cy"], table="Cards"), 409)


def test_cards_are_dealt_once_each_and_go_by_rank_and_suit(table):
    ranks = "Joker Ace King Queen Jack Ten Nine Eight Seven Six Five Four Three Two"
    suits = "Red Black Spades Hearts Diamonds Clubs"

    def place(card):
        rank, suit = card.split(" of ") if " of " in card else reversed(card.split())
        return ranks.split().index(rank), suits.split().index(suit)

    dealt = []
    for _ in range(3):
        asked = {"players": ["Bo"], "characters": [f"Orc {n}" for n in range(17)]}
        rolls = ok(order(table, table="Cards with jokers", **asked))["rolls"]
        cards = [roll["draws"][0]["text"] for roll in rolls]
        assert cards == sorted(cards, key=place)
        dealt += cards
    assert len(set(dealt)) == 54 and len(table.moria.hand("Bo")) == 3
    refused(order(table, table="Cards with jokers", players=["Bo"]), 409)


def test_paging_on_meets_every_post_once(table):
    for number in range(130):
        table.moria.save_post(f"p{number}", "Words.", player="Cy")
    path, met = THREAD, {}
    while path:
        met |= dict.fromkeys(shown(table["Bo"], path))
        newer = re.search(r'href="([^"]+)" data-action="newer"', table["Bo"].get(path).text)
        path = newer and unescape(newer[1])
    assert list(met) == [f"p{number}" for number in range(130)]


def test_the_hosts_link_is_for_the_port_that_is_served(tmp_path, scripts):
    env = {name: one for name, one in os.environ.items() if not name.startswith("ASTRAGAL_")}
    with Server(tmp_path) as server, server.client() as client:
        command = [scripts / "astragal", "host", "--json"]
        said = subprocess.check_output(command, env=env | {"ASTRAGAL_HOME": str(tmp_path)})
        site, _, token = json.loads(said)["url"].partition("/host#token=")
        assert site == server.url
        ok(client.post("/host/parts/sign-in", json={"token": token}, headers={"Origin": site}))
