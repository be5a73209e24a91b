"""A data folder, a backup and proofs of release 0.2.0, which are never made again.

The keys beside them are throwaway ones, which signed nothing else.
"""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from astragal import tables
from astragal.ledger import Conflict, Ledger, verify
from astragal.tables.collection import collection_of
from tests.ledger.test_golden import GOLDEN, assert_begins_with, facts, narrowed
from tests.ledger.test_migrating import copy_to_postgresql

FOLDER = GOLDEN.with_name("database-3")
SHOWN = json.loads((FOLDER / "shown.json").read_text(encoding="utf-8"))
EXPORT = (FOLDER / "export.jsonl").read_text(encoding="utf-8")
KILLED = """
import os, sys
from sqlalchemy import Engine, event
from astragal.ledger import Ledger
from astragal.ledger.storage import sessions

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if sys.argv[1] in statement:
        os._exit(9)

def run_and_die(connection, statement, parameters, run=sessions._run):
    rows = run(connection, statement, parameters)
    die(connection, None, str(statement))
    return rows

sessions._run = run_and_die
Ledger().campaigns()
"""


@pytest.fixture
def home(tmp_path, database_url):
    shutil.copytree(FOLDER, tmp_path / "home")
    if database_url:
        copy_to_postgresql(tmp_path / "home", database_url, "3")
    return tmp_path / "home"


@pytest.fixture(params=["folder", "backup"])
def store(request, tmp_path, database_url):
    is_restored = request.param == "backup"
    folder = tmp_path / "new" if is_restored else request.getfixturevalue("home")
    with Ledger(folder, url=database_url) as opened:
        if is_restored:
            with (FOLDER / "backup.zip").open("rb") as file:
                opened.restore(file)
        yield opened


def assert_shows_the_same(campaign):
    assert_begins_with(campaign.export(reader="Ann"), EXPORT)
    rolls = [roll.as_json() for roll in campaign.log(reader="Bo")]
    assert facts(narrowed(rolls, SHOWN["rolls"])) == facts(SHOWN["rolls"])
    for reader, withheld in SHOWN["withheld"].items():
        log = campaign.log(reader=reader or None)
        assert [roll.number for roll in log if roll.withheld] == withheld
    for post in SHOWN["posts"]:
        now = campaign.post(post["id"], reader="Bo").as_json()
        assert facts(narrowed(now, post)) == facts(post)


def test_its_export_and_receipt_verify():
    for name in "export", "receipt":
        assert verify((FOLDER / f"{name}.jsonl").read_bytes(), key=SHOWN["key"]).problem is None


def test_it_shows_the_same_and_its_tokens_work(store):
    assert_shows_the_same(moria := store.campaign("moria"))
    assert "vampire" in moria.post("habit").html  # everyone has read it, so it is no aside
    holders = {name: store.holder(token) for name, token in SHOWN["tokens"].items()}
    assert {name: (one.player, one.role) for name, one in holders.items()} == {
        "Ann": ("Ann", "gm"),
        "Bo": ("Bo", "player"),
        "Bo again": ("Bo", "player"),
        "Cy": ("Zoë", "player"),
        "Forum": ("Forum", "service"),
    }
    assert moria.post("whisper", reader=holders["Cy"].reader).to == ("Zoë",)
    assert [moria.discord.reader(user) for user in ("20", "30")] == [holders["Bo"].reader, None]
    assert "crit = 1d20cs20+5" in moria.sheet("Bo")


def test_play_goes_on_and_cards_that_were_out_stay_out(store):
    moria = store.campaign("moria")
    retry = {"label": "Sneak", "nonce": "n1", "idempotency_key": "first"}
    assert moria.roll("stealth + bless", player="Bo", **retry).number == 1
    assert moria.roll("stealth + bless", player="Bo").header["algorithm"] == 3
    out = {card for number in (11, 12) for card in moria.recorded(number).draws}
    deal = moria.draw("Cards", player="Bo", count=45)
    for shown in deal, moria.recorded(deal.number):
        assert shown.wording.reading().startswith("Cards (a deck with 7 cards out)")
    rest = deal.draws
    assert len(out) == 7 and len(out.union(rest)) == 52
    [named] = moria.recorded(15).draws
    assert named not in moria.draw("Who is the traitor", player="Ann", count=2).draws
    assert moria.shuffle("Cards") == 52
    moria.open_shuffle("Cards")
    moria.load_tables(collection_of(tables.loads("# Omens\n\n- A comet\n")))
    weather = moria.draw("Weather", player="Ann", count=100).draws
    assert {row for row in weather if "Hail" in row} <= {"Hail, and A comet"}
    assert store.campaign("Empty").draw("Tarot", player="Bo").number == 1
    for reader in None, "Ann":
        verdict = verify(moria.export(reader=reader), key=SHOWN["key"], checkpoint=EXPORT)
        assert verdict.problem is None


def test_what_was_recorded_too_openly_is_kept_back(store):
    moria = store.campaign("moria")
    for number in 8, moria.draw("Weather", player="Ann").number:
        receipt = moria.receipt(number, reader="Ann")
        assert verify(receipt) and "traitor" not in receipt
    with pytest.raises(Conflict, match="could be guessed"):
        moria.reveal(moria.post("whisper", reader="Bo").tags[0].number, by="Bo")
    assert "unsaid" not in moria.post("regret", revision=1).text
    assert "First words" in moria.post("edited", revision=1).text


def test_a_backup_made_before_the_upgrade_has_no_deleted_post(home, database_url):
    with Ledger(home, url=database_url) as store:
        store.back_up(file := io.BytesIO())
    saved = zipfile.ZipFile(file).read("tables.sqlite")
    assert b"First words" in saved and b"unsaid" not in saved


def test_the_dice_key_is_logged_once_before_any_request(home, database_url):
    for _ in "ab":
        with Ledger(home, url=database_url) as store:
            entries = [json.loads(line) for line in list(store.campaigns()[1].export())[1:-1]]
    kinds = [entry["header"]["kind"] for entry in entries if entry["header"]["algorithm"] == 3]
    assert kinds[0] == "key" and set(kinds[1:]) == {"tables", "deck"}


@pytest.mark.slow
def test_an_upgrade_that_is_killed_part_way_loses_nothing(home, ledger_env, database_url):
    for statement in [
        "UPDATE astragal_posts SET seat",
        "CREATE TABLE astragal_cards",
        "INSERT INTO astragal_decks",
    ]:
        killed = subprocess.run([sys.executable, "-c", KILLED, statement], env=ledger_env)
        assert killed.returncode == 9
    with Ledger(home, url=database_url) as store:
        assert_shows_the_same(store.campaign("moria"))
        assert store.campaign("moria").shuffle("Cards") == 7
