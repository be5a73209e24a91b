"""Files that format 1 wrote, which every later version must open, show, roll on and verify.

Never make them again: a failure here means that players' records have stopped working. The keys
beside them are throwaway ones, which signed nothing else.
"""

import contextlib
import dataclasses
import json
import shutil
import sqlite3
from hashlib import sha256
from pathlib import Path

import pytest

from astragal.base.limits import DEFAULT_LIMITS
from astragal.forum.tag_parser import METHODS
from astragal.language import dialects, nodes
from astragal.ledger import Ledger, verify
from astragal.ledger.proofs import requests
from astragal.ledger.storage import schema

GOLDEN = Path(__file__).parent / "golden" / "1"
READERS = [None, "Ann", "Bo", "Cy", "Zoë"]


def read(name):
    return (GOLDEN / name).read_text(encoding="utf-8")


def facts(shown):
    """Without the wording, which may improve."""
    if isinstance(shown, list):
        return list(map(facts, shown))
    if not isinstance(shown, dict):
        return shown
    kept = {name: facts(value) for name, value in shown.items() if name not in ("text", "html")}
    if "warnings" in kept:  # the release had no warning of "ro"
        kept["warnings"] = [said for said in kept["warnings"] if "reroll once" not in said]
    return kept | {name: bool(kept[name]) for name in ("error", "warnings") if name in kept}


def narrowed(now, then):
    """Without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in then}
    if isinstance(now, list) and isinstance(then, list):
        return [narrowed(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_begins_with(export, earlier):
    """An upgrade adds entries, and changes not a byte of those that were there."""
    lines, old = "".join(export).splitlines(), earlier.splitlines()[1:-1]
    assert lines[1 : len(old) + 1] == old
    assert verify(lines, checkpoint=earlier)


@pytest.fixture
def shown():
    return json.loads(read("shown.json"))


@pytest.fixture
def campaign(tmp_path, monkeypatch):
    """From a copy, which opening brings through every later migration."""
    monkeypatch.delenv("ASTRAGAL_DATABASE_URL", raising=False)
    with Ledger(shutil.copytree(GOLDEN, tmp_path / "home")) as ledger:
        yield ledger.campaign("moria")


def rows(folder, query, mode="mode=ro"):
    with contextlib.closing(sqlite3.connect(f"{folder.as_uri()}/ledger.db?{mode}", uri=True)) as db:
        return db.execute(query).fetchall()


def test_the_export_and_the_receipt_verify(shown):
    verdict = verify(read("export.jsonl"), key=shown["key"], checkpoint=read("checkpoint.txt"))
    assert (verdict.problem, verdict.rolls, verdict.withheld) == (None, len(shown["rolls"]), 1)
    verdict = verify(read("receipt.jsonl"), key=shown["key"], checkpoint=read("export.jsonl"))
    assert (verdict.problem, verdict.rolls, verdict.withheld) == (None, 1, 0)


def test_the_database_is_brought_from_format_1_to_the_latest(campaign, shown, tmp_path):
    version = "SELECT version_num FROM astragal_version"
    assert rows(GOLDEN, version, "immutable=1") == [("1",)]
    assert rows(tmp_path / "home", version) == [(schema.REVISION,)]
    for table in schema.metadata.tables.values():
        columns = rows(tmp_path / "home", f"SELECT name FROM pragma_table_info('{table.name}')")
        assert {name for (name,) in columns} == set(table.columns.keys())
    tokens = rows(
        tmp_path / "home",
        "SELECT hash, name, role FROM astragal_tokens NATURAL JOIN astragal_players",
    )
    assert tokens == [(sha256(shown["token"].encode()).digest(), "Bo", "player")]
    assert campaign.revoke("Bo") == 1


def test_it_gains_the_later_tables(campaign, shown, tmp_path):
    with Ledger(tmp_path / "home") as ledger:
        store = (holder := ledger.holder(shown["token"])).campaign
        store.discord.bind("1")
        assert ledger.campaign_of_channel("1").name == "Moria"
        store.discord.join("2", holder.seat, holder.token)
        assert [store.discord.reader(user) for user in "23"] == [holder.reader, None]
        assert "Bo" in [stats.player for stats in store.statistics()]
        ledger.database.check_health()


def test_it_shows_the_same_rolls_and_posts(campaign, shown):
    rolls = [roll.as_json() for roll in campaign.log(reader="Bo")]
    assert narrowed(facts(rolls), shown["rolls"]) == shown["rolls"]
    for post in shown["posts"]:
        assert narrowed(facts(campaign.post(post["id"], reader="Bo").as_json()), post) == post


@pytest.mark.parametrize("reader", READERS)
def test_it_keeps_the_same_secrets(campaign, shown, reader):
    withheld = [roll.number for roll in campaign.log(reader=reader) if roll.withheld]
    assert withheld == shown["withheld"][reader or ""]


def test_it_gives_the_same_proofs(campaign):
    assert_begins_with(campaign.export(reader="Bo"), read("export.jsonl"))
    receipts = campaign.receipt(16), read("receipt.jsonl")
    now, then = ([json.loads(line) for line in one.splitlines()[1:-1]] for one in receipts)
    assert [entry | {"path": []} for entry in now] == [entry | {"path": []} for entry in then]
    assert verify(receipts[0])


def test_it_rolls_on_and_still_verifies(campaign, shown):
    asked = {name: shown["rolls"][0][name] for name in ("notation", "variables", "label", "nonce")}
    assert campaign.roll(**asked, player="bo", idempotency_key="first").number == 1

    old = campaign.post("old")
    edited = campaign.save_post("old", f"{old.source} [dice]2D6[/dice]", player="Zoë")
    kept, added = edited.tags
    assert (kept.status, kept.number) == ("genuine", old.tags[0].number)
    assert (added.number, added.lines[0].total) == (len(shown["rolls"]) + 1, 1)  # the old roller's

    number = campaign.roll("d20", player="Bo").number
    assert verify(campaign.receipt(number), key=shown["key"])
    verdict = verify(campaign.export(reader="Ann"), checkpoint=read("export.jsonl"))
    assert (verdict.problem, verdict.rolls) == (None, len(shown["rolls"]) + 2)


def within(part):
    yield part
    if dataclasses.is_dataclass(part):
        part = tuple(
            getattr(part, field.name) for field in dataclasses.fields(part) if field.compare
        )
    for inner in part if isinstance(part, tuple) else ():
        yield from within(inner)


def test_every_kind_of_node_is_pinned(shown):
    """A new kind needs a golden roll too, in a new file."""
    later = json.loads((GOLDEN.with_name("2") / "shown.json").read_text(encoding="utf-8"))
    rolls = [
        roll for roll in shown["rolls"] + later["rolls"] if roll["dialect"] in dialects.DIALECTS
    ]
    asked = [(roll["notation"], roll["dialect"]) for roll in rolls if not roll.get("sheet")]
    texts = (pair for pair in asked if not pair[1].startswith("rpgcrossing"))
    checked = [dialects.read(*pair, DEFAULT_LIMITS) for pair in texts]
    parts = list(within(tuple((text.program, text.root) for text in checked)))
    recordable = set(nodes.Node.__subclasses__()) - {nodes.Choice}
    assert recordable <= set(map(type, parts))
    styles = {part.style for part in parts if isinstance(part, nodes.Explode)}
    assert styles == set(nodes.Explosion.__args__)


def test_tags_keep_the_limits_and_methods_that_they_were_recorded_under():
    """Unlike a plain roll, a tag is replayed under the defaults."""
    assert DEFAULT_LIMITS == requests.LIMITS
    budgets = {"EQ": "66 72 78 84 90", "PF": "10 15 20 25", "3E": "15 22 28 32", "4E": "22"}
    rolls = {name: [f"3d6pb{name}{n}" for n in text.split()] for name, text in budgets.items()}
    rolls["r"] = ["3d6", "4d6kh3", "5d6kh3", "3d6rl1", "3d6rl2", "d10+8"]
    for system, notations in rolls.items():
        for number, notation in enumerate(notations, 1):
            assert METHODS[f"{system}stat{number}"] == f"6x{notation}mod"
