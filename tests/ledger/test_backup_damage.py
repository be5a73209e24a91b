"""A backup is good, or it says that it is not."""

import io
import json
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import text

from astragal import DiceError
from astragal.ledger import verify
from astragal.ledger.scratch import scratch_folder
from astragal.ledger.store import Ledger
from tests.ledger.test_backups import backup_of, played, repacked, rows_of
from tests.ledger.test_damage import spoil

pytestmark = pytest.mark.slow

ROLL = "WHERE kind = 'roll' AND number = 2"


@pytest.fixture
def source(tmp_path, database_url):
    with Ledger(tmp_path / "source", url=database_url) as store:
        yield played(store, ["moria"])


def restored(backup, home):
    with Ledger(home) as store:
        store.restore(backup)
        return store


def assert_both_say(store, fault, tmp_path):
    """And a restore finds it for itself, in a backup of a version that did not look."""
    file = io.BytesIO()
    assert fault in store.back_up(file).faults
    unchecked = {"astragal-backup.json": json.dumps({"version": 1, "time": ""})}
    for backup in file, repacked(file.getvalue(), **unchecked):
        with pytest.raises(DiceError, match=f"is damaged, so nothing was restored.*{fault}"):
            restored(backup, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("table", "column", "old", "fault"),
    [
        ("entries", "body", b"Stealth", "roll #1 is not"),
        ("entries", "body", b"Comet", "of the log is not"),
        ("entries", "header", b"early", "of the log is not"),
        ("revisions", "source", b"Psst", 'the post "turn-1" is not'),
    ],
)
def test_a_changed_byte_is_found(source, tmp_path, table, column, old, fault):
    spoil(source, table, column, old, b"X" + old[1:])
    assert_both_say(source, fault, tmp_path)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (f"DELETE FROM astragal_entries {ROLL}", "of the log is missing"),
        ("DELETE FROM astragal_entries WHERE kind = 'tables'", "the log"),
        (f"UPDATE astragal_entries SET body = NULL {ROLL}", "roll #2 is not"),
        (f"UPDATE astragal_entries SET visibility = 'public' {ROLL}", "roll #2 is not"),
        (f"UPDATE astragal_entries SET number = 7 {ROLL}", "roll #2 is not"),
        (f"UPDATE astragal_entries SET revealed = true {ROLL}", "whether it is revealed"),
        ("UPDATE astragal_entries SET voided = false", "whether it is voided"),
        ("UPDATE astragal_entries SET hashes = substr(hashes, 1, 32)", "entry 1 of the log is not"),
        ("UPDATE astragal_campaigns SET peaks = last_leaf || peaks", "does not end where"),
        ("UPDATE astragal_players SET rolls = rolls + 1", "counts of rolls"),
        ("DELETE FROM astragal_revisions", 'the post "turn-1" is not'),
    ],
    ids=lambda value: value[:60],
)
def test_a_changed_row_is_found(source, tmp_path, change, fault):
    if source.database.is_sqlite:
        change = change.replace("last_leaf || peaks", "zeroblob(length(peaks))")
    with source.database.writing() as connection:
        connection.execute(text(change))
    assert_both_say(source, fault, tmp_path)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("UPDATE astragal_tables SET size = 'x'", "of the wrong type"),
        ("UPDATE astragal_tokens SET role = CAST(x'ff' AS TEXT)", "cannot be read"),
        ("UPDATE astragal_sheets SET campaign = 'x'", "belongs to no campaign"),
    ],
)
def test_what_only_sqlite_would_hold_is_found_and_saved(tmp_path, change, fault):
    with closing(played(Ledger(tmp_path / "source"), ["moria"])) as source:
        with closing(sqlite3.connect(source.home / "ledger.db")) as database, database:
            database.execute(change)
        assert_both_say(source, fault, tmp_path)


def test_a_change_to_a_table_with_no_hashes_is_found_by_the_checksum(source, tmp_path):
    tables = zipfile.ZipFile(io.BytesIO(backup := backup_of(source))).read("tables.sqlite")
    changed = repacked(backup, **{"tables.sqlite": tables.replace(b"d20 + 7", b"d20 + 9")})
    with pytest.raises(DiceError, match=r"tables\.sqlite has changed since it was saved"):
        restored(changed, tmp_path / "new")


def test_a_ledger_with_any_page_spoilt_is_saved_and_is_never_called_good_wrongly(tmp_path):
    with closing(played(Ledger(home := tmp_path / "source"), ["moria"])) as source:
        rows = rows_of(source)
    whole, rng, found = (home / "ledger.db").read_bytes(), random.Random(1), 0
    for page in rng.sample(range(1, len(whole) // 4096), 8):
        spoilt = whole[: page * 4096] + rng.randbytes(4096) + whole[(page + 1) * 4096 :]
        (home / "ledger.db").write_bytes(spoilt)
        with Ledger(home) as store:
            damage = store.back_up(file := io.BytesIO()).damage
            found += bool(damage)
            if damage:
                assert spoilt[4096:] == zipfile.ZipFile(file).read("tables.sqlite")[4096:]
            else:
                assert rows_of(store) == rows and verify(store.campaign("moria").export())
    assert found >= 5


def test_a_ledger_that_cannot_be_opened_is_saved(tmp_path):
    played(Ledger(tmp_path), ["moria"]).close()
    spoilt = (file := tmp_path / "ledger.db").read_bytes().replace(b"CREATE", b"CR\xffATE", 1)
    file.write_bytes(spoilt)
    with Ledger(tmp_path) as store:
        assert "cannot be read" in store.back_up(backup := io.BytesIO()).faults
    assert zipfile.ZipFile(backup).read("tables.sqlite")[100:] == spoilt[100:]


def test_a_backup_that_cannot_be_read_is_refused_even_if_damage_is_accepted(source, tmp_path):
    backup = repacked(backup_of(source), **{"tables.sqlite": "x" * 5000})
    with Ledger(tmp_path / "new") as new, pytest.raises(DiceError, match="too dam"):
        new.restore(backup, accept_damage=True)
    assert not new.home.exists()


def test_a_run_leaves_alone_the_files_of_one_that_is_under_way(tmp_path):
    with scratch_folder(tmp_path) as first:
        (first / "backup").write_text("half")
        with scratch_folder(tmp_path):
            assert (first / "backup").exists()
    assert not list(tmp_path.iterdir())
