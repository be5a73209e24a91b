import io
import re
import sqlite3
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, inspect, text

from astragal.ledger import Ledger, StorageError, verify
from astragal.ledger.storage import database, locking, schema
from tests.postgres import PGBOUNCER


def test_the_migrations_make_the_schema(ledger):
    with ledger.database.reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        found, option = inspect(connection), f"{connection.dialect.name}_where"
        for name, table in schema.metadata.tables.items():  # what Alembic does not compare
            key = found.get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()
            made = {one["name"]: one.get("dialect_options", {}) for one in found.get_indexes(name)}
            for index in table.indexes:
                is_partial = index.dialect_kwargs[option] is not None
                assert (option in made[index.name]) == is_partial


def test_a_later_database_is_refused_by_name(ledger, moria, tmp_path, database_url):
    with ledger.database.writing() as connection:
        connection.execute(text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '99'"))
    refusal = r"ledger\S+ is from a later version: it has format 99, .* Upgrade Astragal"
    with Ledger(tmp_path / "home", url=database_url) as older:
        for attempt in older.campaigns, lambda: older.create("shire"):
            with pytest.raises(StorageError, match=refusal):
                attempt()
    assert len(ledger.campaigns()) == 1


@pytest.mark.parametrize(
    "url",
    [
        "mysql://bo:hunter2@/dice",
        "hunter2",
        "sqlite://",
        "sqlite:///:memory:",
        "sqlite://bo:hunter2@here/dice",
        "postgresql://bo:hunter2@:port/dice",
    ],
)
def test_a_bad_url_is_explained_without_being_repeated(url, tmp_path):
    with pytest.raises(StorageError, match="A database URL is") as caught:
        Ledger(tmp_path, url=url)
    assert "hunter2" not in str(caught.value)


def test_a_missing_database_is_named_without_its_password(postgres, tmp_path):
    url = postgres.url("absent").replace("@", ":hunter2@") + "&password=hunter2"
    with Ledger(tmp_path, url=url) as ledger, pytest.raises(StorageError) as caught:
        ledger.campaigns()
    assert '"absent" does not exist' in str(caught.value) and "hunter2" not in str(caught.value)


def test_a_missing_driver_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StorageError, match=re.escape("astragal[postgres]")):
        Ledger(tmp_path, url="postgresql:///dice")


def test_a_file_in_the_way_is_left_alone(tmp_path):
    (file := tmp_path / "ledger.db").write_text("My notes. " * 50)
    for home, cause in (tmp_path, "not a database"), (file, "Cannot write to"):
        with Ledger(home) as ledger, pytest.raises(StorageError, match=cause):
            ledger.create("moria")
    assert file.read_text() == "My notes. " * 50


def test_files_are_private_and_writes_durable(tmp_path):
    for url in None, f"sqlite:///{tmp_path}/other.db":
        with Ledger(tmp_path / "home", url=url) as ledger:
            ledger.create("moria")
            files = [path for path in tmp_path.rglob("*") if path.is_file()]
            assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
            with ledger.database.reading() as connection:
                assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
                assert connection.scalar(text("PRAGMA synchronous")) == 2
                assert connection.scalar(text("PRAGMA fullfsync")) == 1


def is_on_disk(words, home):
    """By another process, since closing a file here would drop SQLite's locks on it."""
    return subprocess.run(["grep", "-rqa", words, home]).returncode == 0


def erase(ledger):
    with ledger.database.writing() as connection:
        connection.execute(schema.revisions.update().values(source=None))
        database.mark_erasure(connection)


def test_erased_prose_leaves_the_files_of_an_open_database(tmp_path):
    with Ledger(tmp_path) as ledger:
        ledger.create("moria").save_post("p", "rudeness " * 5000, player="Bo")
        assert is_on_disk("rudeness", tmp_path)
        erase(ledger)
        assert not is_on_disk("rudeness", tmp_path)


@pytest.mark.parametrize("reader", ["a backup", "another program"])
def test_erased_prose_goes_once_a_reader_lets_go_of_it(tmp_path, monkeypatch, reader):
    monkeypatch.setattr(database, "_PURGE_TRIES", 2)
    with Ledger(tmp_path) as ledger, Ledger(tmp_path) as other:
        (moria := ledger.create("moria")).save_post("p", "rudeness", player="Bo")
        with ExitStack() as stack:
            if reader == "a backup":
                stack.enter_context(other.database.snapshot())
            else:
                shell = stack.enter_context(closing(sqlite3.connect(tmp_path / "ledger.db")))
                shell.executescript("BEGIN; SELECT * FROM astragal_posts")
            erase(ledger)
            assert moria.roll("d6", player="Bo").number == 1
            assert is_on_disk("rudeness", tmp_path)
        if reader == "another program":
            moria.roll("d6", player="Bo")
        assert not is_on_disk("rudeness", tmp_path)


@pytest.mark.slow
def test_no_process_writes_until_a_commit_and_its_checkpoint_are_over(tmp_path, monkeypatch):
    """That overlap is SQLite's WAL-reset bug. A checkpoint is the last thing that a commit does."""
    other = f"""
from astragal.ledger import Ledger
from astragal.ledger.storage import database
database.LOCK_TIMEOUT = 0.05
Ledger({str(tmp_path)!r}).campaign("moria").roll("d6", player="Cy")"""
    attempts = []

    def commit_and_let_another_try(connection):
        if connection.dbapi_connection.in_transaction:
            connection.commit()
            attempts.append(subprocess.run([sys.executable, "-c", other], capture_output=True))

    with Ledger(tmp_path) as ledger:
        moria = ledger.create("moria")
        dialect = ledger.database.engine.dialect
        monkeypatch.setattr(dialect, "do_commit", commit_and_let_another_try)
        moria.roll("d6", player="Bo")
        assert b"database is locked" in attempts[0].stderr
        subprocess.run([sys.executable, "-c", other], check=True)
        assert [roll.player for roll in moria.log()] == ["Bo", "Cy"]


@pytest.mark.parametrize("revoked", ["CREATE", "ALL"])
def test_a_role_that_may_not_make_tables_is_told_what_would_let_it(postgres, tmp_path, revoked):
    owners = postgres.new_database()
    postgres.execute(f'CREATE ROLE "no-{revoked}" LOGIN')
    postgres.execute(f"REVOKE {revoked} ON SCHEMA public FROM PUBLIC", owners)
    with Ledger(tmp_path, url=owners.replace("astragal@", f"no-{revoked}@")) as ledger:
        with pytest.raises(StorageError, match="does not own the database") as caught:
            ledger.create("moria")
        postgres.execute(str(caught.value).partition("runs: ")[2], owners)
        assert ledger.create("moria").roll("d6", player="Bo").number == 1


def test_a_postgresql_made_with_no_locale_holds_any_name(postgres, tmp_path):
    url = postgres.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0")
    with Ledger(tmp_path, url=url) as ledger:
        ledger.create("Mória").roll("d6", player="Éowyn", secret=True)
        assert not ledger.campaign("MÓRIA").recorded(1, reader="éowyn").withheld


def test_no_query_of_everyday_play_goes_through_the_whole_log(tmp_path):
    def steps_to_play(post):
        steps.clear()
        saved = moria.save_post(post, "[dice]d6[/dice]", player="Bo")
        moria.save_post(post, f"Then {saved.source}", player="Bo")
        moria.post(post, revision=1)
        moria.receipt(moria.draw("Cards", player="Bo", secret=True, idempotency_key=post).number)
        return len(steps)

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1)

    steps = []
    with Ledger(tmp_path) as ledger:
        moria = ledger.create("moria")
        event.listen(ledger.database.engine, "checkout", count_steps)
        early = steps_to_play("early")
        for number in range(3):
            moria.save_post(f"long{number}", "[dice]d6[/dice]" * 100, player="Cy")
        assert steps_to_play("late") < 1.3 * early


def test_threads_may_open_new_ledgers_at_once(tmp_path):
    def start(number):
        with Ledger(tmp_path / str(number % 4)) as ledger:
            return ledger.create(f"c{number}").roll("d6", player="Bo").number

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(start, range(8))) == [1] * 8


def test_retries_that_race_roll_once(moria):
    def retry(number):
        post = moria.save_post(f"p{number // 8}", "[dice]d20[/dice]", player="Bo")
        return post.source, moria.roll("d20", player="Cy", idempotency_key=post.id).number

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(retry, range(32)))) == 4
    assert verify(moria.export()).rolls == 8


def test_a_stuck_writer_holds_up_only_its_campaign_and_not_for_ever(
    database_url, tmp_path, monkeypatch
):
    for module in database, locking:
        monkeypatch.setattr(module, "LOCK_TIMEOUT", 0.1)
    with Ledger(tmp_path, url=database_url) as ledger, Ledger(tmp_path, url=database_url) as other:
        moria, shire = ledger.create("moria"), ledger.create("shire")
        with moria._appending():
            assert shire.roll("d6", player="Bo").number == 1
            assert verify(moria.export())
            with pytest.raises(StorageError, match="held it for too long"):
                moria.roll("d6", player="Bo")
            with pytest.raises(StorageError, match=r"lock timeout|is locked"):
                other.campaign("moria").roll("d6", player="Bo")
        assert moria.roll("d6", player="Bo").number == 1


def test_an_old_sqlite_is_named_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"SQLite 3\.35 or later, and this Python has 3\.34\.1"):
        Ledger(tmp_path)


def test_a_crash_loses_no_roll_where_commits_are_set_not_to_wait(postgres, tmp_path):
    url = postgres.new_database()
    with Ledger(tmp_path, url=url) as ledger:
        ledger.create("moria")
    postgres.execute("CHECKPOINT")
    with Ledger(tmp_path, url=f"{url}&options=-csynchronous_commit=off") as ledger:
        moria = ledger.campaign("moria")
        for _ in range(5):
            moria.roll("d6", player="Bo")
        postgres.stop()
        postgres.start()
    with Ledger(tmp_path, url=url) as ledger:
        assert ledger.campaign("moria").roll("d6", player="Bo").number == 6


def test_behind_pgbouncer_every_roll_is_made_and_no_setting_leaks(postgres, pooled_url, tmp_path):
    with Ledger(tmp_path, url=pooled_url) as ledger, ThreadPoolExecutor(6) as threads:
        moria = ledger.create("moria")
        numbers = threads.map(lambda _: moria.roll("d6", player="Bo").number, range(90))
        assert sorted(numbers) == list(range(1, 91))
        assert verify(moria.export())
    left = "SELECT current_setting('lock_timeout'), count(*) FROM pg_prepared_statements"
    assert [postgres.execute(left, pooled_url) for _ in range(3)] == [[("0", 0)]] * 3


@pytest.mark.skipif(not PGBOUNCER.exists(), reason="needs Debian's pgbouncer package")
def test_idle_servers_keep_none_of_pgbouncers_sessions(postgres, tmp_path):
    def read_together(ledger, together):
        with ledger.database.reading():
            together.wait(30)

    with ExitStack() as stack, ThreadPoolExecutor(2) as threads:
        url = stack.enter_context(postgres.pooled(postgres.new_database(), 4, "session"))
        *servers, command = (stack.enter_context(Ledger(tmp_path, url=url)) for _ in range(3))
        servers[0].create("moria")
        for server in servers:
            list(threads.map(read_together, [server] * 2, [threading.Barrier(2)] * 2))
        assert command.campaign("moria").roll("d6", player="Bo").number == 1
        assert command.back_up(io.BytesIO()).rolls == {"moria": 1}


def test_a_url_may_turn_prepared_statements_off(postgres, tmp_path):
    url = postgres.new_database() + "&prepare_threshold="
    for threshold, prepares in ("None", False), ("2", True):
        with Ledger(tmp_path, url=url + threshold) as ledger:
            campaign = ledger.create(threshold)
            assert [campaign.roll("d1", player="Bo").number for _ in range(8)][-1] == 8
            with ledger.database.reading() as connection:
                prepared = connection.scalar(text("SELECT count(*) FROM pg_prepared_statements"))
            assert bool(prepared) == prepares
    with pytest.raises(StorageError, match="prepare_threshold is a whole number or None"):
        Ledger(tmp_path, url=url + "never")
