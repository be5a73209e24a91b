"""A backup is a zip file of a manifest, the key files and the tables.

The tables are held as a SQLite database, whichever kind they came from. The usual migrations
therefore open a backup of any age, and nothing here knows what a table is for.
"""

import contextlib
import errno
import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from sqlalchemy import Connection, LargeBinary, MetaData, Table, select

from astragal.base.errors import DiceError
from astragal.base.text import printable, shorten
from astragal.ledger import backup_checks, keys
from astragal.ledger.errors import Conflict, NotFound, StorageError
from astragal.ledger.log import Log, now
from astragal.ledger.scratch import scratch_folder, sync_folder
from astragal.ledger.storage import schema
from astragal.ledger.storage.database import Database
from astragal.ledger.storage.sessions import Session, Stored
from astragal.ledger.tables.changes import rotate

_VERSION = 2
_MANIFEST = "astragal-backup.json"
_TABLES = "tables.sqlite"  # not ledger.db, or an unpacked backup would roll with no rotation
_ROWS_AT_ONCE = 100  # one can have 400 kB
_MOST_FAULTS_NAMED = 3
_NOT_DAMAGE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_BUSY,
)
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)
_CAMPAIGNS = select(
    *(schema.campaigns.c[name] for name in ("id", "name", "rolls", "public_key", "master_check"))
).order_by(schema.campaigns.c.folded)


class Contents(NamedTuple):
    time: str
    rolls: dict[str, int]
    """By campaign."""
    damage: list[str]
    """A sentence for each fault that was found. A good backup has none."""

    @property
    def faults(self) -> str:
        return " ".join(map(printable, self.damage[:_MOST_FAULTS_NAMED]))


def write(file: IO[bytes], database: Database, home: Path) -> Contents:
    """A damaged ledger is written too, with its damage named in the manifest."""
    with scratch_folder() as folder, _scratch(folder) as copy:
        time = now()
        revision, damage = _take_snapshot(database, copy)
        keys.load(home)  # which names a key file that cannot be read
        for name in keys.FILES:
            shutil.copy(home / name, folder)
        manifest = {"version": _VERSION, "database": int(revision or 0), "time": time}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, path in _members(copy).items():
                archive.write(path, name)
            checksums = _checksums(copy)
            contents = _examined(copy, time, damage)  # this migrates the copy, so it comes last
            manifest |= {"sha256": checksums, "damage": contents.damage}
            archive.writestr(_MANIFEST, json.dumps(manifest))  # last, so a cut-off file has none
    return contents


def is_backup(file: Path) -> bool:
    with contextlib.suppress(*_BAD_ZIP), zipfile.ZipFile(file) as archive:
        return _MANIFEST in archive.namelist()
    return False


def restore(
    file: IO[bytes], database: Database, home: Path, *, accept_damage: bool = False
) -> Contents:
    """The campaigns arrive in the transaction that rotates them, so nothing rolls in between."""
    with scratch_folder() as folder, _scratch(folder) as copy:
        contents = _examined(copy, *_unpack(file, copy))
        if contents.damage and not accept_damage:
            raise DiceError(
                f"This backup is damaged, so nothing was restored. {contents.faults} "
                "Use an earlier one, or give --accept-damage to restore it as it is."
            )
        if contents.damage and not _can_be_restored(copy):
            raise DiceError(f"This backup is too damaged to be restored. {contents.faults}")
        key_files = {name: (folder / name).read_bytes() for name in keys.FILES}
        with copy.reading() as source, database.writing() as target:
            if target.execute(_CAMPAIGNS).first():
                raise Conflict(
                    f"The database {database.name} already has campaigns, and a restore overwrites "
                    "nothing. Move it away, or set ASTRAGAL_HOME or ASTRAGAL_DATABASE_URL to a "
                    "new one."
                )
            _refuse_other_keys(home, key_files)
            _fill(target, copy, source, contents.time)
            _write_keys(home, key_files)
            _refuse_other_keys(home, key_files)  # a first campaign may have been started meanwhile
    return contents


def _fill(target: Connection, copy: Database, source: Connection, time: str) -> None:
    own = keys.KeyFiles(Path(copy.name).parent)
    masters = {row["id"]: own.of(row).master for row in source.execute(_CAMPAIGNS).mappings()}
    _copy(schema.metadata, copy, source, target)
    for id, master in masters.items():
        with Log(session := Session(target, id).locked(), master) as log:
            rotate(log, f"restored from a backup of {time}")
        session.flush()


def _can_be_restored(copy: Database) -> bool:
    """Try it on a scratch database first, so that the damage cannot break the real one."""
    with (
        _noting_damage([], copy),
        _scratch(Path(copy.name).with_name("rehearsal")) as trial,
        copy.reading() as source,
        trial.writing() as target,
    ):
        _fill(target, copy, source, now())
        return target.execute(_CAMPAIGNS).first() is not None
    return False


def _write_keys(home: Path, key_files: dict[str, bytes]) -> None:
    """By way of a scratch folder, so that a kill leaves no stray copy."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with scratch_folder(home) as folder:
        keys.write_missing(folder, key_files)
        for name in key_files:
            with contextlib.suppress(FileExistsError):
                os.link(folder / name, home / name)
        sync_folder(home)


def _take_snapshot(database: Database, copy: Database) -> tuple[str | None, list[str]]:
    """Put the tables in the copy's file. Gives their format, and any damage that was met."""
    damage: list[str] = []
    revision: str | None = None
    with _noting_damage(damage, database, DiceError), database.snapshot() as snapshot:
        source, revision = snapshot
        if database.is_sqlite:
            damage += backup_checks.file_damage(source)
        if not damage:
            if revision is None or not source.execute(_CAMPAIGNS).first():
                raise NotFound(f"There is nothing to back up: {database.name} has no campaigns.")
            with _scratch(Path(copy.name).parent, revision) as same, same.writing() as target:
                (tables := MetaData()).reflect(target, only=lambda name, _: _is_data(name))
                _copy(tables, database, source, target)
                _erase_deleted_posts(tables.tables[schema.revisions.name], int(revision), target)
    if damage:  # some rows may be unreadable, so SQLite's pages are kept as they are
        Path(copy.name).unlink(missing_ok=True)
        with (
            database.naming_failures(),
            contextlib.closing(sqlite3.connect(database.name)) as pages,
            contextlib.closing(sqlite3.connect(copy.name)) as whole,
        ):
            pages.backup(whole)
    return revision, damage


def _erase_deleted_posts(revisions: Table, revision: int, copy: Connection) -> None:
    """Before format 4, a deleted post kept its earlier text."""
    if revision < 4:
        later = revisions.alias()
        deletion = select(later).where(later.c.source.is_(None))
        deletion = deletion.filter_by(campaign=revisions.c.campaign, post=revisions.c.post)
        was_deleted = deletion.where(later.c.revision > revisions.c.revision).exists()
        erased = {name: None for name in ("source", "refusals") if name in revisions.c}
        copy.execute(revisions.update().where(was_deleted).values(erased))


def _examined(copy: Database, time: str, known_damage: list[str]) -> Contents:
    damage, rolls = list(known_damage), {}
    with _noting_damage(damage, copy), copy.reading() as connection:
        campaigns = connection.execute(_CAMPAIGNS).mappings().all()
        rolls = {campaign["name"]: int(campaign["rolls"]) for campaign in campaigns}
        if not campaigns:
            damage.append("It has no campaigns.")
        masters = _masters(Path(copy.name).parent, campaigns, damage)
        damage += backup_checks.damage(connection, masters)
    return Contents(time, rolls, list(dict.fromkeys(damage)))


def _masters(folder: Path, campaigns: Sequence[Stored], damage: list[str]) -> dict[str, bytes]:
    """Of the campaigns whose key files are right. The others are noted in ``damage``."""
    key_files, masters = keys.KeyFiles(folder), {}
    for campaign in campaigns:
        try:
            masters[campaign["id"]] = key_files.master_of(campaign)
            key_files.of(campaign)
        except StorageError:
            name = "signing.key" if campaign["id"] in masters else "master.key"
            damage.append(f'{name} is damaged, or is not the key of "{shorten(campaign["name"])}".')
    return masters


@contextlib.contextmanager
def _noting_damage(damage: list[str], database: Database, *others: type) -> Iterator[None]:
    """Note any error from a SQLite file as damage, except the disk's own and the ``others``."""
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        code = getattr(cause, "sqlite_errorcode", 0) & 255
        if not database.is_sqlite or isinstance(cause, (OSError, *others)) or code in _NOT_DAMAGE:
            raise
        reason = shorten(str(cause).partition("\n")[0].rstrip("."), 100)
        damage.append(f"Its tables cannot be read: {reason}.")


def _unpack(file: IO[bytes], copy: Database) -> tuple[str, list[str]]:
    """Gives its time, and the damage that its manifest names or its checksums show."""
    try:
        with zipfile.ZipFile(file) as archive:
            match json.loads(archive.read(_MANIFEST)):
                case {"version": int(version)} if version > _VERSION:
                    raise _from_a_later_version()
                case {"database": int(revision)} if revision > int(schema.REVISION):
                    raise _from_a_later_version()
                case {"version": 1, "time": str(time)}:
                    _extract(archive, copy)
                    return time, []
                case {"version": 2, "time": str(time), "sha256": {**written}, "damage": [*damage]}:
                    _extract(archive, copy)
                    for name, checksum in _checksums(copy).items():
                        if checksum != written[name]:
                            damage.append(f"{name} has changed since it was saved.")
                    return time, list(map(str, damage))
    except DiceError:
        raise
    except _BAD_ZIP as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # the disk's
            cause = f"Cannot unpack the backup in {tempfile.gettempdir()}: {error.strerror}."
            raise StorageError(cause) from None
    raise DiceError(
        'This is not a whole backup: it is cut off or damaged, or "astragal backup" did not '
        "write it. Nothing was restored."
    )


def _members(copy: Database) -> dict[str, Path]:
    """Where each file of the archive lies when it is unpacked."""
    tables = Path(copy.name)
    return {name: tables.with_name(name) for name in keys.FILES} | {_TABLES: tables}


def _extract(archive: zipfile.ZipFile, copy: Database) -> None:
    for name, path in _members(copy).items():
        with archive.open(name) as packed, path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)


def _checksums(copy: Database) -> dict[str, str]:
    checksums = {}
    for name, path in _members(copy).items():
        with path.open("rb") as file:
            checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums


def _from_a_later_version() -> DiceError:
    return DiceError("This backup is from a later version. Upgrade Astragal to restore it.")


def _refuse_other_keys(home: Path, key_files: dict[str, bytes]) -> None:
    for name, content in key_files.items():
        if (home / name).exists() and (home / name).read_bytes() != content:
            raise Conflict(
                f"{home / name} is not the backup's key, and a restore overwrites nothing. "
                "Move it away, or set ASTRAGAL_HOME to a new folder."
            )


def _scratch(folder: Path, revision: str = schema.REVISION) -> contextlib.closing[Database]:
    return contextlib.closing(Database(None, folder, revision))


def _is_data(table: str) -> bool:
    return table != schema.VERSION_TABLE


def _copy(tables: MetaData, database: Database, source: Connection, target: Connection) -> None:
    for table in tables.sorted_tables:
        with contextlib.closing(_pages(database, source, table)) as pages:
            for rows in pages:
                target.execute(table.insert(), rows)


def _pages(database: Database, source: Connection, table: Table) -> Generator[Sequence[Stored]]:
    # SQLite lets a tool save text where bytes belong.
    columns = (c.cast(LargeBinary) if isinstance(c.type, LargeBinary) else c for c in table.c)
    query = select(*columns).execution_options(yield_per=_ROWS_AT_ONCE)
    with database.naming_failures(), source.execute(query) as result:
        yield from result.mappings().partitions()
