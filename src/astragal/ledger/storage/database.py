"""Connections and transactions, on SQLite or PostgreSQL."""

import contextlib
import math
import os
import sqlite3
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy
from sqlalchemy import URL, Connection, Engine, event, exc, text
from sqlalchemy.pool import ConnectionPoolEntry

from astragal.base.text import shorten
from astragal.ledger.errors import NotFound, StorageError
from astragal.ledger.storage import schema
from astragal.ledger.storage.locking import LOCK_TIMEOUT, CampaignLocks, FileLock

if TYPE_CHECKING:
    import psycopg
    from alembic.config import Config

_FILE = "ledger.db"
_MIGRATION_LOCK = 0x617374726167616C
_ALEMBIC = threading.Lock()  # it keeps the migration that is under way in globals
_URL_FORMS = "A database URL is postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH."
_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_POLL = 0.3  # seconds between looks, where there are no notifications
_GATHER, _UNPROMPTED_POLL = 0.2, 5  # the fewest and the most seconds, where there are
_PURGE_TRIES, _PURGE_PAUSE = 100, 0.01  # seconds
_ROOM_FOR_A_ROLL = 65_536  # bytes, with the pages of its indexes
_SQLITE_SETTINGS = (
    "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; "
    "PRAGMA fullfsync=ON"  # on macOS, a plain fsync leaves the data in the drive's cache
)
# Each setting lasts for the transaction alone, since a pooler gives the session to others.
# Under READ COMMITTED, a writer who waited for the lock sees all that went before.
# A commit that is lost in a crash would take back a roll that has been shown.
_BEGIN_POSTGRES = """BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '{}s';
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') <> 'remote_apply';
NOTIFY astragal"""
_IN_DOUBT = " This may have been stored all the same: look at the log before you repeat it."
_MAY_NOT_CREATE = "42501", "3F000"  # PostgreSQL's codes for no right to a schema, and no schema


def mark_erasure(connection: Connection) -> None:
    """Say that this write removes text, of which SQLite's files must then keep no copy."""
    connection.info["erases"] = True


class Database:
    """Its first use brings it to the format ``revision``."""

    def __init__(self, url: str | None, home: Path, revision: str = schema.REVISION) -> None:
        self._url = _checked_url(url) if url else URL.create("sqlite", database=str(home / _FILE))
        self._home, self._revision = None if url else home, revision
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        try:
            self.engine = (_sqlite_engine if self.is_sqlite else _postgres_engine)(self._url)
        except StorageError:
            raise
        except ImportError:
            extra = "pip install 'astragal[postgres]'"
            raise StorageError(f"PostgreSQL needs an extra: {extra}") from None
        except (exc.ArgumentError, ValueError):
            raise StorageError(_URL_FORMS) from None
        # SQLite's own waiting polls, so this process's threads queue here instead.
        self._one_writer = threading.Lock()
        lock_file = f"{os.path.realpath(self.name)}-lock"  # which PostgreSQL never opens
        self._file_lock = FileLock(Path(lock_file), LOCK_TIMEOUT)
        self.campaign_locks = CampaignLocks(lock_file)
        self._migrating = threading.Lock()
        self._is_current = False
        self._last_write = -math.inf
        self._write_failed = False
        self._must_purge = False

    @property
    def reads_at_once(self) -> bool:
        """Once it is open, SQLite's readers wait for no network and no writer."""
        return self.is_sqlite and self._is_current

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.naming_failures():
            self._bring_up_to_date()
            with self.engine.connect() as connection:
                yield connection
                connection.commit()  # a rollback makes psycopg forget its prepared statements

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[tuple[Connection, str | None]]:
        """A consistent view, and its format, which is not upgraded. No writer has to wait."""
        with self.naming_failures():
            if self.is_sqlite:
                self._create_file(Path(self.name))
            with self.engine.connect() as connection:
                level = "" if self.is_sqlite else " ISOLATION LEVEL REPEATABLE READ"
                connection.exec_driver_sql(f"BEGIN{level}")
                _migrations_for(connection, self.name)  # which refuses a later format
                yield connection, _revision(connection)
        self._purge()  # of what was erased while this reader held on to it

    @contextlib.contextmanager
    def naming_failures(self) -> Iterator[None]:
        try:
            yield
        except exc.NoResultFound:  # nothing else takes away a row that must be there
            raise NotFound("This campaign has been deleted.") from None
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error) as error:
            raise self._failure(error) from error

    @contextlib.contextmanager
    def writing(self, reading: Connection | None = None) -> Iterator[Connection]:
        """On the connection that is already ``reading``, if there is one."""
        with (
            contextlib.nullcontext(reading) if reading else self.reading() as connection,
            self._turn(),
        ):
            connection.info["erases"] = False
            try:
                self._begin_writing(connection)
                yield connection
            except (exc.DBAPIError, sqlite3.Error):
                self._write_failed = True
                raise
            try:
                connection.commit()
            except exc.DBAPIError as error:
                self._write_failed = True
                advice = _IN_DOUBT if error.connection_invalidated else ""
                raise self._failure(error, advice) from error
            self._last_write, self._write_failed = time.monotonic(), False
            erases = connection.info["erases"]
        if erases or self._must_purge:
            self._purge(tries=_PURGE_TRIES if erases else 1)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Keeps SQLite's other writers out until a commit and its checkpoint are both over.

        SQLite's own lock ends before the checkpoint. Up to version 3.51.2, a write by another
        process at that moment can lose commits: see "The WAL-Reset Bug" in sqlite.org/wal.html.
        """
        if not self.is_sqlite:
            yield
            return
        with self._one_writer, self._file_lock:
            yield

    def close(self) -> None:
        """SQLite then has all of it in the one file."""
        self.campaign_locks.close()
        self.engine.dispose()
        with self._one_writer:
            self._file_lock.close()

    def _purge(self, tries: int = 1) -> None:
        """Empty SQLite's write-ahead log, which has old copies of pages.

        A reader can be in the way. No writer waits for it: the next write tries again.
        """
        self._must_purge = self.is_sqlite
        for attempt in range(tries if self.is_sqlite else 0):
            time.sleep(_PURGE_PAUSE if attempt else 0)
            with (
                contextlib.suppress(sqlite3.Error, StorageError),  # the write itself is stored
                self._turn(),
                contextlib.closing(sqlite3.connect(self.name, timeout=_PURGE_PAUSE)) as connection,
            ):
                connection.executescript(_SQLITE_SETTINGS)
                is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                self._must_purge = bool(is_blocked)
            if not self._must_purge:
                return

    def _begin_writing(self, connection: Connection) -> None:
        if not self.is_sqlite:
            connection.exec_driver_sql(_BEGIN_POSTGRES.format(LOCK_TIMEOUT))
            return
        if not connection.in_transaction():
            connection.begin()  # which tells SQLite nothing
        connection.connection.cursor().execute("BEGIN IMMEDIATE")

    def check_health(self) -> None:
        """Raise unless it can be written to. Anyone may ask, so that is tried once a second."""
        with self.reading() as connection:
            connection.execute(text("SELECT 1"))
        if self._write_failed or time.monotonic() - self._last_write > 1:
            # A disk that was too full for a roll may still take a few bytes.
            filler = os.urandom(_ROOM_FOR_A_ROLL if self._write_failed else 1)
            with self.writing() as connection:
                connection.execute(schema.probes.insert(), {"filler": filler})
                connection.execute(schema.probes.delete())

    def wakeups(self) -> Generator[None]:
        """Yields at once, and then soon after any process writes. It may yield at other times."""
        with self.reading() as connection:
            if not (self.is_sqlite or connection.info["pooled"]):
                session = connection.connection.driver_connection
                assert session
                connection.detach()  # so that it is closed afterwards, and not left listening
                try:
                    session.execute("LISTEN astragal")
                    while True:
                        yield
                        time.sleep(_GATHER)
                        list(session.notifies(timeout=_UNPROMPTED_POLL, stop_after=1))
                except self.engine.dialect.loaded_dbapi.Error as error:
                    connection.invalidate()
                    raise self._failure(error) from error
        while True:
            yield
            time.sleep(_POLL)

    @property
    def name(self) -> str:
        """With no password."""
        bare = self._url.set(drivername="postgresql", query={})
        return str(self._url.database) if self.is_sqlite else bare.render_as_string()

    def _failure(self, error: Exception, advice: str = "") -> StorageError:
        original = getattr(error, "orig", error)
        cause = shorten(str(original).strip().partition("\n")[0].rstrip("."), 200)
        if getattr(original, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
            advice = " Is the disk full?"
        return StorageError(f"The database {self.name} cannot be used: {cause}.{advice}")

    def _bring_up_to_date(self) -> None:
        if self._is_current:
            return
        if self.is_sqlite:
            self._create_file(Path(self.name))
        with self._migrating, self.engine.connect() as connection:
            if _revision(connection) != self._revision:
                connection.rollback()
                with self._turn():
                    self._upgrade(connection)
                self._purge()  # a migration may erase text
        self._is_current = True

    def _upgrade(self, connection: Connection) -> None:
        self._begin_writing(connection)
        if not self.is_sqlite:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
        is_new = _revision(connection) is None
        try:
            _migrate(connection, self.name, self._revision)
        except exc.ProgrammingError as error:
            if not (is_new and getattr(error.orig, "sqlstate", None) in _MAY_NOT_CREATE):
                raise
            connection.rollback()
            role = connection.scalar(text("SELECT quote_ident(current_user)"))
            advice = (
                " Since PostgreSQL 15, a role that does not own the database cannot make tables "
                f"until its owner runs: GRANT USAGE, CREATE ON SCHEMA public TO {role};"
            )
            raise self._failure(error, advice) from error
        connection.commit()

    def _create_file(self, file: Path) -> None:
        try:
            if self._home:
                self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not file.exists():
                file.touch(mode=0o600)  # it holds the secret rolls
        except OSError as error:
            raise StorageError(f"Cannot write to {file.parent}: {error.strerror}.") from None


def _revision(connection: Connection) -> str | None:
    if not sqlalchemy.inspect(connection).has_table(schema.VERSION_TABLE):
        return None
    query = text(f"SELECT version_num FROM {schema.VERSION_TABLE}")
    revision: str | None = connection.scalar(query)
    return revision


def _migrate(connection: Connection, name: str, revision: str) -> None:
    from alembic import command

    config = _migrations_for(connection, name)
    with _ALEMBIC:
        command.upgrade(config, revision)


def _migrations_for(connection: Connection, name: str) -> "Config":
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "astragal.ledger.storage:migrations")
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    if (found := _revision(connection)) not in (None, *known):
        raise StorageError(
            f"The database {name} is from a later version: it has format {shorten(str(found))}, "
            f"and this Astragal reads up to format {schema.REVISION}. Upgrade Astragal."
        )
    return config


def _checked_url(written: str) -> URL:
    try:
        url = sqlalchemy.make_url(written)
    except (exc.ArgumentError, ValueError):
        url = URL.create("")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise StorageError(_URL_FORMS)


def _sqlite_engine(url: URL) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found = ".".join(map(str, sqlite3.sqlite_version_info))
        raise StorageError(
            f"Campaigns need SQLite 3.35 or later, and this Python has {found}. "
            "Use a newer Python, or PostgreSQL."
        )
    options = {"timeout": LOCK_TIMEOUT, "isolation_level": None}
    engine = sqlalchemy.create_engine(
        url, connect_args=options, max_overflow=-1, hide_parameters=True, paramstyle="named"
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        deadline = time.monotonic() + LOCK_TIMEOUT
        while True:
            try:
                connection.execute("PRAGMA journal_mode=WAL")
                break
            except sqlite3.OperationalError as error:
                # When two processes make the switch at once, SQLite fails one without waiting.
                is_busy = error.sqlite_errorcode & 255 == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.executescript(_SQLITE_SETTINGS)

    return engine


def _postgres_engine(url: URL) -> Engine:
    query = {"connect_timeout": "5", "client_encoding": "utf8", **url.query}
    threshold = str(query.pop("prepare_threshold", 5))  # psycopg's own option, and its default
    if not (threshold.isdecimal() or threshold.lower() == "none"):
        raise StorageError("In a database URL, prepare_threshold is a whole number or None.")
    engine = sqlalchemy.create_engine(
        url.set(query=query),
        connect_args={"prepare_threshold": int(threshold) if threshold.isdecimal() else None},
        isolation_level="AUTOCOMMIT",  # as on SQLite, only a writer begins a transaction
        pool_pre_ping=True,
        pool_use_lifo=True,
        pool_size=10,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def detect_pooler(
        connection: "psycopg.Connection[tuple[int]]", record: ConnectionPoolEntry
    ) -> None:
        """A pooler makes up the process id that it gives, and may change our session at will."""
        [(process,)] = connection.execute("SELECT pg_backend_pid()", prepare=False)
        record.info["pooled"] = process != connection.info.backend_pid
        if record.info["pooled"]:
            connection.prepare_threshold = None

    @event.listens_for(engine, "checkin")
    def leave_pooling_to_the_pooler(_: object, record: ConnectionPoolEntry) -> None:
        """In PgBouncer's session mode, an idle connection keeps one of its few sessions."""
        if record.info.get("pooled"):
            record.close()

    return engine
