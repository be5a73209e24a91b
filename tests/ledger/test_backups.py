"""Backing up, restoring and deleting.

The golden backup is never made again. Its keys are throwaway ones, which signed nothing else.
"""

import io
import json
import shutil
import sqlite3
import threading
import zipfile
from contextlib import ExitStack, closing
from hashlib import sha256
from itertools import compress
from pathlib import Path

import pytest
from sqlalchemy import select

from astragal import DiceError
from astragal.ledger import NotFound, StorageError, backups, verify
from astragal.ledger.log import Log
from astragal.ledger.storage import schema
from astragal.ledger.store import Ledger
from astragal.tables.loading import collect

GOLDEN = Path(__file__).parent / "golden"


@pytest.fixture
def opened(tmp_path):
    with ExitStack() as stack:
        yield lambda folder, url=None: stack.enter_context(Ledger(tmp_path / folder, url=url))


@pytest.fixture
def source(opened, database_url):
    return played(opened("source", database_url))


@pytest.fixture(params=["to sqlite", "to postgresql"])
def target(request, opened):
    is_sqlite = "sqlite" in request.param
    return opened("new", None if is_sqlite else request.getfixturevalue("postgres").new_database())


def played(store, names=("moria", "Zoë's")):
    for name in names:
        campaign = store.create(name, gm="Ann")
        campaign.roll("d20+5", player="Bo", label="Stealth", idempotency_key="m1")
        campaign.roll("4d6", player="Ann", secret=True)
        campaign.void(1, reason="early")
        campaign.save_post("turn-1", "Psst [dice]d8[/dice]", player="Bo", to=["Cy"])
        campaign.discord.bind(f"channel of {name}")
        campaign.discord.join("41", campaign.reader("Bo").seat, campaign.invite("Bo"))
        campaign.set_sheet("stealth = d20 + 7", player="Bo")
        campaign.load_tables(collect({"omens.md": "# Omens\n- Crow\n- Comet\n"}, "omens.md"))
    return store


def backup_of(store):
    store.back_up(file := io.BytesIO())
    return file.getvalue()


def rows_of(store):
    with store.database.reading() as connection:
        return {
            name: set(map(tuple, connection.execute(select(table))))
            for name, table in schema.metadata.tables.items()
        }


def assert_restored(store, rows, decks=3):
    """Each row is back. Each log has gained a rotation and its decks' new orders, and no more."""
    now, campaigns = rows_of(store), len(rows[schema.campaigns.name])
    for table, added in (schema.entries, 1 + 2 * decks), (schema.decks, decks):
        assert now[table.name] >= rows[table.name]
        assert len(now[table.name] - rows[table.name]) == added * campaigns

    def unmoved(rows):
        kept = [column.name not in ("entry", "deck") for column in schema.tables.c]
        tables = {tuple(compress(row, kept)) for row in rows[schema.tables.name]}
        grown = (table.name for table in (schema.campaigns, schema.entries, schema.decks))
        return rows | dict.fromkeys(grown) | {schema.tables.name: tables}

    assert unmoved(now) == unmoved(rows)


def repacked(backup, **changes):
    with zipfile.ZipFile(io.BytesIO(backup)) as old, zipfile.ZipFile(io.BytesIO(), "w") as new:
        file = new.fp
        for name in old.namelist():
            if (content := changes.get(name, old.read(name))) is not None:
                new.writestr(name, content)
    return file


def test_a_backup_restores_into_either_database(source, target):
    token = (moria := source.campaign("moria")).invite("Cy")
    contents = target.restore(io.BytesIO(backup_of(source)))
    assert contents.rolls == {"moria": 3, "Zoë's": 3}
    assert_restored(target, rows_of(source))
    assert target.holder(token).player == "Cy"
    verdict = verify(
        target.campaign("moria").export(), key=moria.key, checkpoint=moria.checkpoint()
    )
    assert (verdict.problem, verdict.rolls) == (None, 3)


def test_the_golden_backup_opens_whole(target):
    shown = json.loads((GOLDEN / "backup-1/shown.json").read_text(encoding="utf-8"))
    with (GOLDEN / "backup-1/backup.zip").open("rb") as file:
        assert target.restore(file).rolls == {"moria": 4, "Zoë's": 3}
    moria = target.holder(shown["token"]).campaign
    assert [roll.as_json()["faces"] for roll in moria.log(reader="Ann")] == shown["faces"]
    assert moria.post("turn-1", reader="Cy").source == shown["post"]
    assert moria.sheet("Bo").strip() == "stealth = d20 + 7"
    assert [text for text, *_ in moria.table_rows("Omens", reader="Ann")] == ["Crow", "Comet"]
    assert target.campaign_of_channel("channel of moria").id == moria.id
    assert moria.roll("30d100", player="Bo").as_json()["faces"] != shown["lost faces"]
    rest = moria.draw("Cards", player="Bo", count=12, deck=True).draws
    assert len({*shown["cards"], *rest}) == 52
    verdict = verify(moria.export(reader="Ann"), key=shown["key"], checkpoint=shown["checkpoint"])
    assert (verdict.problem, verdict.rolls) == (None, 6)


def test_no_dice_come_again_however_often_it_is_restored(source, opened):
    backup, seen = backup_of(source), set()
    for store in source, opened("second"), opened("third"):
        if store is not source:
            store.restore(io.BytesIO(backup))
        for campaign in store.campaigns():
            seen.add(tuple(campaign.roll("30d100", player="Bo", nonce="same").as_json()["faces"]))
            assert verify(campaign.export()).ok
    assert len(seen) == 6


def test_it_is_one_moment_and_holds_up_no_roll(source, opened, monkeypatch):
    before, pages = rows_of(source), backups._pages

    def with_a_roll_before_each_table(*arguments):
        source.campaign("moria").roll("d6", player="Late")
        return pages(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(backups, "_pages", with_a_roll_before_each_table)
        backup = backup_of(source)
    assert source.campaign("moria").rolls == 3 + len(schema.metadata.tables)
    (target := opened("new")).restore(io.BytesIO(backup))
    assert_restored(target, before)


def test_it_works_through_a_pooler(pooled_url, opened):
    source = opened("source")
    for _ in range(2 * backups._ROWS_AT_ONCE):
        (source.campaigns() or [source.create("moria")])[0].roll("d6", player="Bo")
    (pooled := opened("pooled", pooled_url)).restore(io.BytesIO(backup_of(source)))
    (target := opened("new")).restore(io.BytesIO(backup_of(pooled)))
    assert_restored(target, rows_of(pooled))


@pytest.mark.parametrize("folder", ["1", "2"])
def test_an_earlier_database_is_backed_up_as_it_is(folder, tmp_path, opened, target):
    def revision():
        with closing(sqlite3.connect(home / "ledger.db")) as database:
            return database.execute(f"SELECT * FROM {schema.VERSION_TABLE}").fetchall()

    home = shutil.copytree(GOLDEN / folder, tmp_path / "old")
    before = revision()
    target.restore(io.BytesIO(backup_of(old := opened("old"))))
    assert revision() == before
    assert_restored(target, rows_of(old), decks=0)


def test_text_that_a_tool_left_in_place_of_bytes_is_kept(opened, target):
    source = played(opened("source"))
    with closing(sqlite3.connect(source.home / "ledger.db")) as database, database:
        database.execute("UPDATE astragal_entries SET header = CAST(header AS TEXT)")
    target.restore(io.BytesIO(backup_of(source)))
    assert_restored(target, rows_of(source))


@pytest.mark.slow
def test_every_cut_and_changed_byte_is_refused_or_harmless(opened, tmp_path):
    source = played(opened("source"))
    backup, rows = backup_of(source), rows_of(source)
    places = [*range(0, len(backup), 211), *range(len(backup) - 280, len(backup), 3)]
    refused = 0
    for at in places:
        with pytest.raises(DiceError, match="cut off or damaged"):
            opened("cut").restore(io.BytesIO(backup[:at]))
        changed = bytearray(backup)
        changed[at] ^= 0x55
        try:
            (target := opened(str(at))).restore(io.BytesIO(changed))
        except DiceError as error:
            refused += "cut off or damaged" in str(error) and not target.home.exists()
        else:  # such as a member's date
            assert_restored(target, rows)
            assert (target.home / "master.key").read_text() == (
                source.home / "master.key"
            ).read_text()
            places = [place for place in places if place != at]
    assert refused == len(places) > 50
    assert not (tmp_path / "cut").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("member", "content", "cause"),
    [
        ("astragal-backup.json", None, "not a whole backup"),
        ("astragal-backup.json", "[]", "not a whole backup"),
        ("astragal-backup.json", '{"version": 3}', "later version"),
        ("astragal-backup.json", '{"version": 1, "database": 999, "time": ""}', "later version"),
        ("tables.sqlite", None, "not a whole backup"),
        ("tables.sqlite", "", "has changed since it was saved. It has no campaigns"),
        ("tables.sqlite", "x" * 5000, "not a database"),
        ("master.key", "00" * 32, "master.key is damaged"),
        ("signing.key", "", "signing.key is damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_backup_with_a_wrong_member_is_refused(opened, member, content, cause):
    backup = repacked(backup_of(played(opened("source"))), **{member: content})
    with pytest.raises(DiceError, match=cause):
        (target := opened("new")).restore(backup)
    assert not target.home.exists()


def test_a_failure_at_the_last_rotation_leaves_nothing(opened, target, monkeypatch):
    backup, rotate, calls = backup_of(played(opened("source"))), Log.rotate, []

    def failing_the_second_time(log, reason):
        if calls:
            raise StorageError("The disk is full.")
        calls.append(rotate(log, reason))

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(Log, "rotate", failing_the_second_time)
        target.restore(io.BytesIO(backup))
    assert not any(rows_of(target).values())
    assert not list(target.home.glob("*.key"))
    assert target.restore(io.BytesIO(backup)).rolls["moria"] == 3


def test_a_restore_overwrites_neither_campaigns_nor_keys(opened, target):
    backup = io.BytesIO(backup_of(played(opened("source"))))
    other = target.create("other")
    rows, key = rows_of(target), (target.home / "master.key").read_text()
    with pytest.raises(DiceError, match="already has campaigns"):
        target.restore(backup)
    assert rows_of(target) == rows
    target.delete(other)
    with pytest.raises(DiceError, match="is not the backup's key"):
        target.restore(backup)
    assert (target.campaigns(), (target.home / "master.key").read_text()) == ([], key)


def test_a_lost_database_is_restored_beside_its_keys(source, opened, tmp_path):
    backup = backup_of(source)
    target = opened("source", f"sqlite:///{tmp_path}/new.db")
    target.restore(io.BytesIO(backup))
    assert_restored(target, rows_of(source))


def test_there_is_no_good_backup_of_nothing_or_with_the_wrong_keys(opened, database_url):
    store = opened("source", database_url)
    with pytest.raises(NotFound, match="nothing to back up"):
        backup_of(store)
    store.create("moria")
    (store.home / "master.key").write_text("00" * 32)
    assert store.back_up(io.BytesIO()).damage == [
        'master.key is damaged, or is not the key of "moria".'
    ]


def test_the_manifest_is_as_the_manual_says(opened):
    with zipfile.ZipFile(io.BytesIO(backup_of(played(opened("source"))))) as archive:
        manifest = json.loads(archive.read("astragal-backup.json"))
        assert archive.namelist()[:3] == ["master.key", "signing.key", "tables.sqlite"]
        sums = {name: sha256(archive.read(name)).hexdigest() for name in archive.namelist()[:3]}
    assert (manifest["version"], manifest["database"]) == (2, int(schema.REVISION))
    assert (manifest["sha256"], manifest["damage"]) == (sums, [])


def test_every_table_says_whose_its_rows_are():
    """Deleting a campaign would leave behind the rows of any other."""
    unowned = {table for table in schema.metadata.tables.values() if "campaign" not in table.c}
    assert unowned == {schema.campaigns, schema.probes}


def test_deleting_takes_one_campaign_and_all_of_it(opened, database_url):
    store = played(opened("source", database_url), ["shire"])
    before = rows_of(store)
    store.delete(played(store, ["moria"]).campaign("moria"))
    assert rows_of(store) == before


def test_a_later_campaign_of_the_same_name_shares_nothing(opened, database_url):
    def first_roll(campaign):
        return campaign.roll("30d100", player="Bo", nonce="same").as_json()["faces"]

    store = opened("source", database_url)
    faces, token = first_roll(old := store.create("moria")), old.invite("Bo")
    checkpoint = old.checkpoint()
    store.delete(old)
    assert first_roll(new := store.create("Moria")) != faces
    assert store.holder(token) is None
    assert new.prover.receipt_code(1) != old.prover.receipt_code(1)
    assert not verify(new.export(), checkpoint=checkpoint).ok
    for act in lambda: first_roll(old), old.checkpoint, lambda: old.invite("Cy"):
        with pytest.raises(NotFound, match="deleted"):
            act()
    store.delete(old)
    assert store.campaign("moria").rolls == 1


def test_deleting_while_others_roll(source):
    campaign, rolling, endings = source.campaign("moria"), threading.Event(), []

    def roll_on():
        try:
            for _ in range(2000):
                campaign.roll("d6", player="Bo")
                rolling.set()
        except NotFound as error:
            endings.append(str(error))

    for thread in (threads := [threading.Thread(target=roll_on) for _ in range(3)]):
        thread.start()
    assert rolling.wait(30)
    source.delete(campaign)
    for thread in threads:
        thread.join()
    assert endings == ["This campaign has been deleted."] * 3
    assert not [row for rows in rows_of(source).values() for row in rows if campaign.id in row]
