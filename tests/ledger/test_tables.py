"""Recorded tables and decks, and what a player or a host might try with them."""

import json
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import product
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from astragal import DiceError, LimitError, tables
from astragal.ledger import Conflict, Forbidden, Ledger, NotFound, StorageError, verify
from astragal.ledger.people import Reader
from astragal.ledger.proofs.table_draws import Drawing, TableSet
from astragal.ledger.tables import lookup as stored_tables
from astragal.ledger.tables.loading import logged_tables
from astragal.tables.collection import collection_of

ROAD = """# Road

| 2d6 | Encounter |
|---|---|
| 2-4 | 3d1+2 goblins |
| 5-9 | Wolves |
| 10+ | Captain [[Aliases]] |

## Aliases

- Irsa
- Tolvane
"""
FIRST_LINE = 9  # of an export, after the manifest, the campaign, its key and the three decks
ON_THE_ROAD = {"5 goblins", "Wolves", "Captain Irsa", "Captain Tolvane"}
DEAL = """
import sys
from astragal import DiceError
from astragal.ledger import Ledger
campaign = Ledger().campaign("moria")
print(flush=True), input()
try:
    while True:
        print(*campaign.draw("Cards", player=sys.argv[1], deck=True).draws)
except DiceError as error:
    print(error, file=sys.stderr)
"""


def load(campaign, source=ROAD, public=False, filename="road.md", deck=False):
    campaign.load_tables(tables.loads(source, filename=filename), public=public, deck=deck)


def kinds(campaign):
    return [json.loads(line)["header"]["kind"] for line in list(campaign.export())[FIRST_LINE:-1]]


def test_each_row_has_the_chance_that_its_lookup_gives_it():
    logged = logged_tables(collection_of(tables.loads(ROAD, filename="road.md")))
    ways = Counter((a + b > 4) + (a + b > 9) + 1 for a, b in product(range(1, 7), repeat=2))
    plain = [table | {"rows": [r | {"parts": []} for r in table["rows"]]} for table in logged[0]]

    def rows(number, out):
        def pick(sides):
            assert sides == 36 - sum(ways[row] for row in out)
            return number

        return (
            Drawing(TableSet(plain, None), SimpleNamespace(place=pick), is_replay=False)
            .draw(plain[0], 1, out)[0]
            .row
        )

    assert Counter(rows(number, []) for number in range(1, 37)) == ways
    assert Counter(rows(number, [2]) for number in range(1, 13)) == {1: 6, 3: 6}


def test_a_draw_rolls_its_dice_and_follows_its_references(moria):
    load(moria, public=True)
    drawn = moria.draw("ROAD", player="Bo", count=100, label="Day 1")
    assert len(drawn.draws) == 100 and {"5 goblins", "Wolves"} < set(drawn.draws) <= ON_THE_ROAD
    assert drawn.as_json()["draws"] == [{"text": text} for text in drawn.draws]
    assert moria.recorded(1).as_json() == drawn.as_json()
    for proof in moria.export(), moria.receipt(1):
        assert "Each result was replayed" in str(verify(proof))
    assert moria.table_rows("road")[0] == ("3d1+2 goblins", Fraction(1, 6), False)


def test_foundrys_overlaps_come_up_together_and_its_gaps_never(moria):
    results = [{"text": "A", "range": [1, 2]}, {"text": "B [[/r 2d1]]", "range": [2, 2]}]
    table = {"name": "Loot", "formula": "1d4", "results": results}
    load(moria, json.dumps(table), public=True, filename="loot.json")
    assert [row.chance for row in moria.table_rows("Loot")] == [Fraction(1, 2)] * 2
    assert set(moria.draw("Loot", player="Bo", count=2, deck=True).draws) == {"A", "A; B 2"}
    assert verify(moria.export())


def test_a_hidden_table_is_to_a_player_one_that_does_not_exist(moria):
    def refusals():
        for name, player in product(["Road", "Raod", "Aliases"], ["Bo", Reader("Ann", gm=False)]):
            for options in {}, {"deck": True, "count": 9}:
                with pytest.raises(NotFound) as caught:
                    moria.draw(name, player=player, **options)
                yield str(caught.value)
            with pytest.raises(NotFound) as caught:
                moria.table_rows(name, reader=player)
            yield str(caught.value)
            with pytest.raises(Forbidden) as caught:
                moria.shuffle(name, by="Bo")
            yield str(caught.value)

    before = list(refusals()), moria.tables(reader="Bo")
    load(moria)
    assert (list(refusals()), moria.tables(reader="Bo")) == before
    assert {"Road", "Aliases"} < set(moria.tables(reader="Ann"))


def test_a_hidden_table_shows_only_what_is_drawn_in_public(moria):
    load(moria, "# Vault\n\n- A key of [[Metals]]\n\n# Metals\n\n- iron\n\n# Plots\n\n- Treason\n")
    moria.roll("d6", player="Bo")
    assert moria.draw("Vault", player="Ann").draws == ("A key of iron",)
    moria.draw("Plots", player="Ann", secret=True)
    assert moria.shuffle("Plots") == 0
    for reader in None, "Bo", "Ann":
        files = ["".join(moria.export(reader=reader))]
        files += [moria.receipt(number, reader=reader) for number in (2, 3)]
        seen = json.dumps([files, [roll.as_json() for roll in moria.log(reader=reader)]])
        assert [word in seen for word in ("Metals", "Plots", "Treason")] == [reader == "Ann"] * 3
        assert all(map(verify, files))
        assert ("From hidden tables: 1 roll" in str(verify(files[1]))) == (reader != "Ann")
    moria.reveal(3)
    assert "Treason" in moria.receipt(3) and "Metals" not in moria.receipt(3)
    moria.revoke("Ann")
    assert "Metals" not in "".join(moria.export(reader="Ann"))


def test_a_hidden_table_cannot_be_guessed_from_its_hash(ledger):
    hashes = set()
    for name in "moria", "shire":
        load(campaign := ledger.create(name))
        hashes.add(json.loads(list(campaign.export())[FIRST_LINE])["header"]["body_hash"])
    assert len(hashes) == 2


@pytest.mark.parametrize("row", ["[[7777/(d1-1)]] secret", "roll 2000 times on [[Inner]] secret"])
def test_a_failed_draw_quotes_no_row(moria, row):
    load(moria, f"# Outer\n\n- {row}\n\n# Inner\n\n- secret\n")
    shown = moria.draw("Outer", player="Ann").as_json()
    assert shown["error"] and "7777" not in shown["text"] and "secret" not in json.dumps(shown)
    card = moria.draw("Outer", player="Ann", deck=True)
    assert card.draws == ("Row 1, whose rolls led to an error",)
    assert verify(moria.export()) and "Failed" in str(verify(moria.export(reader="Ann")))


def test_swapping_a_table_changes_no_earlier_draw(moria):
    load(moria, "# Road\n\n- Wolves\n")
    first = moria.draw("Road", player="Ann", idempotency_key="k").as_json()
    load(moria, "# ROAD\n\n- Dragons\n", public=True)
    assert moria.recorded(1).as_json() == first
    assert moria.draw("road", player="Ann", idempotency_key="k").as_json() == first
    assert str(moria.draw("Road", player="Bo")).endswith("Road: Dragons")
    receipt = moria.receipt(1, reader="Ann")
    assert verify(receipt) and "Dragons" not in receipt
    moria.remove_table("Road")
    assert "Road" not in moria.tables() and verify(moria.export(reader="Ann"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (ROAD.replace("5-9", "4-9"), "road.md, line 6: .* overlap"),
        (ROAD.replace("Wolves", "w" * 2001), "road.md, line 6: A row has at most 2,000"),
        (ROAD.replace("Wolves", "a\x1bb"), "road.md, line 6: A row cannot hold control"),
        (ROAD.replace("Wolves", "5000d6 rats"), "road.md, line 6: 5000d6 is too large"),
        (ROAD.replace("Road", "R" * 101), r"road.md, line \d: A table's name has at most 100"),
        ("# Road\n\n" + "- x\n" * 10_001, "line 10003: .* 10,000 rows"),
        ("# Road\n\n" + f"- {'x ' * 900}\n" * 600, "1 MB"),
        ("".join(f"# T{n}\n\n- x\n\n" for n in range(501)), "at most 500 tables"),
    ],
    ids=range(8),
)
def test_a_faulty_load_is_refused_whole_and_the_old_tables_stay(moria, source, cause):
    load(moria)
    before = moria.checkpoint(), moria.table_rows("Road", reader="Ann")
    with pytest.raises(DiceError, match=cause):
        load(moria, source)
    assert (moria.checkpoint(), moria.table_rows("Road", reader="Ann")) == before


def test_only_a_game_master_changes_the_tables(moria):
    collection = collection_of(tables.loads(ROAD))
    with pytest.raises(Forbidden):
        moria.load_tables(collection, by="Bo")
    moria.load_tables(collection, by="Ann", public=True)
    with pytest.raises(Forbidden):
        moria.remove_table("Road", by="Bo")


@pytest.mark.parametrize(
    ("name", "size", "card"),
    [
        ("Cards", 52, "Queen of Hearts"),
        ("Cards with jokers", 54, "Red Joker"),
        ("Tarot", 78, "Knight of Cups"),
    ],
)
def test_a_packaged_deck_deals_each_card_once_until_a_shuffle(moria, name, size, card):
    hand = moria.draw(name, player="Bo", deck=True, count=size - 2).draws
    with pytest.raises(DiceError, match="has only 2 cards left"):
        moria.draw(name, player="Cy", deck=True, count=3)
    hand += moria.draw(name, player="Cy", deck=True, count=2).draws
    assert len(set(hand)) == size and card in hand
    with pytest.raises(DiceError, match="is empty"):
        moria.draw(name, player="Cy", deck=True)
    assert moria.shuffle(name, by="Ann") == size
    assert "(a full deck)" in str(moria.draw(name, player="Bo", deck=True))
    assert kinds(moria) == ["roll", "cards"] * 2 + ["shuffle", "deck", "roll", "cards"]
    assert verify(moria.export()) and verify(moria.receipt(2))


@pytest.mark.parametrize(
    "options",
    [
        {"secret": True, "blind": True},
        {"for_player": "Ann"},
        {"count": 0},
        {"count": 101},
        {"count": 1.5},
    ],
    ids=str,
)
def test_a_refused_draw_leaves_no_trace(moria, options):
    with pytest.raises(DiceError):
        moria.draw("Cards", player="Bo", **options)
    assert kinds(moria) == []


def test_a_table_can_be_too_long_for_a_deck(moria):
    load(moria, "# Long\n\n" + "- x\n" * 1001)
    with pytest.raises(LimitError, match="1,000 cards"):
        moria.draw("Long", player="Ann", deck=True)


def test_loading_again_is_no_way_to_shuffle(moria):
    load(moria, deck=True)
    hand, before = moria.draw("Road", player="Ann", count=2).draws, moria.checkpoint()
    load(moria)
    assert moria.checkpoint() == before
    for source, public in (ROAD, True), (ROAD.replace("Wolves", "Wargs"), False):
        with pytest.raises(DiceError, match='"Road" has 2 cards out'):
            load(moria, source, public)
    for change in moria.remove_table, lambda name: moria.change_table(name, deck=False):
        with pytest.raises(DiceError, match="has 2 cards out"):
            change("Road")
    hand += moria.draw("Road", player="Ann", count=34).draws
    assert Counter(card.split()[0] for card in hand) == {"5": 6, "Wolves": 24, "Captain": 6}
    assert verify(moria.export()) and verify(moria.export(reader="Ann"))


def test_a_link_draws_from_the_campaigns_latest_table_of_that_name(moria):
    loot = collection_of(tables.loads("# Loot\n\n- A [[Gems]]\n"))
    [warning] = moria.load_tables(loot, public=True).warnings
    assert "gems" in warning
    with pytest.raises(DiceError, match="not in the campaign"):
        moria.draw("Loot", player="Ann")
    for gem in "ruby", "pearl":
        load(moria, f"# GEMS\n\n- {gem}\n", public=True)
        assert moria.draw("Loot", player="Bo").draws == (f"A {gem}",)
    assert [gem in moria.receipt(1) for gem in ("ruby", "pearl")] == [True, False]
    [warning] = moria.change_table("gems", public=False)
    assert "stay in every player's export" in warning
    with pytest.raises(Forbidden, match="not public"):
        moria.draw("Loot", player="Bo")
    assert moria.draw("Loot", player="Ann").draws == ("A pearl",)
    moria.change_table("gems", deck=True)
    with pytest.raises(DiceError, match="which is a deck"):
        moria.draw("Loot", player="Ann")
    for reader in None, "Ann":
        assert verify(moria.export(reader=reader)).rolls == 3
        assert all(verify(moria.receipt(number, reader=reader)) for number in (1, 2, 3))


def test_a_receipt_holds_only_the_tables_that_its_draw_used(moria):
    load(moria, "# Weather\n\n- Rain of [[Metals]]\n\n# Metals\n\n- iron\n\n# Traitor\n\n- Bo\n")
    moria.draw("Weather", player="Ann")
    receipt = moria.receipt(1, reader="Ann")
    assert "Metals" in receipt and "Traitor" not in receipt
    assert "Each result was replayed" in str(verify(receipt))


def test_names_that_look_like_paths_stay_apart_and_replacing_can_be_refused(moria):
    for name in "Level 1.2", "Level 1.5", "St. Agnes":
        load(moria, "Rats\nBats\n", public=True, filename=name)
    assert {"Level 1.2", "Level 1.5", "St. Agnes"} < set(moria.tables())
    before = moria.checkpoint()
    with pytest.raises(Conflict, match=r'replace the rows of "Level 1\.2"'):
        moria.load_tables(tables.loads("Cats\nDogs\n", filename="level 1.2"), replace=False)
    assert moria.checkpoint() == before


def test_a_packaged_deck_comes_back_when_its_namesake_is_removed(moria):
    load(moria, "# Tarot\n\n- The Cat\n", public=True)
    assert moria.draw("Tarot", player="Bo").draws == ("The Cat",)
    moria.shuffle("Tarot")
    moria.remove_table("Tarot")
    assert len(set(moria.draw("Tarot", player="Bo", count=78).draws)) == 78
    assert verify(moria.export())


@pytest.mark.slow
def test_no_card_is_dealt_twice_by_several_servers(moria, ledger_env, database_url, scripts):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    dealers = [
        subprocess.Popen([sys.executable, "-c", DEAL, name], env=ledger_env, text=True, **pipes)
        for name in ("Bo", "Cy", "Di")
    ]
    for dealer in dealers:
        dealer.stdout.readline()
    for dealer in dealers:
        print(file=dealer.stdin, flush=True)
    answers = [dealer.communicate(timeout=120) for dealer in dealers]
    cards = [card for out, _ in answers for card in out.splitlines()]
    assert len(cards) == len(set(cards)) == 52
    assert all('The deck "Cards" is empty' in error for _, error in answers)
    assert kinds(moria).count("roll") == 52 and verify(moria.export())
    with Ledger(ledger_env["ASTRAGAL_HOME"], url=database_url) as restarted:
        assert restarted.campaign("moria").shuffle("Cards") == 52


def test_a_damaged_table_is_not_drawn_from_and_can_be_loaded_again(ledger, moria):
    load(moria)
    with ledger.database.writing() as connection:
        connection.execute(text("UPDATE astragal_entries SET body = NULL WHERE kind = 'tables'"))
    stored_tables._parsed.clear()
    with pytest.raises(StorageError, match='The table "Road" is damaged'):
        moria.draw("Road", player="Ann")
    assert "Road" in moria.tables(reader="Ann")
    load(moria)
    assert moria.draw("Road", player="Ann").draws[0] in ON_THE_ROAD


@pytest.mark.parametrize("public", [False, True])
def test_a_refused_tag_tells_nothing_of_a_hidden_tables_rows(moria, public):
    plot = tables.loads("# Plot\n\n- [[Mayor]]\n\n# Mayor\n\n- Yes\n")
    moria.load_tables(plot, public=public)
    for spoil in lambda name: moria.change_table(name, deck=True), moria.remove_table:
        spoil("Mayor")
        shown = moria.save_post("p", "[draw]Plot[/draw]", player="Ann", nonce="n").text
        assert "Not rolled" in shown and ("mayor" in shown) == public
        moria.delete_post("p", player="Ann")
        with pytest.raises(DiceError, match="mayor"):
            moria.draw("Plot", player="Ann")
