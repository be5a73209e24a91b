"""Finding a campaign's tables.

The rows are in the log, so none can be swapped after a draw. Each table has an entry of its own,
so that a receipt holds no other. The database's ``tables`` only say which entry is the latest.
"""

import json
from typing import NamedTuple

from sqlalchemy import bindparam, select

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.language.offers import nearest
from astragal.ledger import records
from astragal.ledger.errors import Forbidden, NotFound, StorageError
from astragal.ledger.people import Reader
from astragal.ledger.proofs import merkle
from astragal.ledger.proofs.table_draws import LoggedTables, TableSet
from astragal.ledger.storage.schema import entries, tables
from astragal.ledger.storage.sessions import Session, Stored, ours
from astragal.ledger.text import encodable
from astragal.tables.catalog import folded, quoted

_MOST_CACHED = 32
_ITS_ENTRY = (entries.c.campaign == tables.c.campaign) & (entries.c.position == tables.c.entry)
_ALL = select(tables, entries.c.hashes).join(entries, _ITS_ENTRY).where(ours(tables))
_FIND = _ALL.where(tables.c.folded == bindparam("called"))
_parsed: dict[bytes, LoggedTables] = {}
"""The tables of an entry, by its leaf hash."""


class BrokenLink(DiceError):
    """A row draws from a table that is missing, or is a deck."""

    is_public = False
    """Whether that row's table is public, so that anyone may be told the names."""


class LoadedTable(NamedTuple):
    """The latest table of a name."""

    name: str
    key: str
    public: bool
    rows: int
    entry: int
    leaf: bytes
    links: list[str]
    deck: int | None
    """The position of its latest shuffle, if it is a deck."""

    def is_for(self, reader: Reader) -> bool:
        return self.public or reader.gm


def _loaded(row: Stored) -> LoadedTable:
    return LoadedTable(
        name=row["name"],
        key=row["folded"],
        public=row["public"],
        rows=row["size"],
        entry=row["entry"],
        leaf=row["hashes"][: merkle.SIZE],
        links=json.loads(row["links"]),
        deck=row["deck"],
    )


def current(session: Session) -> dict[str, LoadedTable]:
    found = sorted(map(_loaded, session.rows(_ALL)), key=lambda table: table.key)
    return {table.key: table for table in found}


def find(session: Session, name: str, reader: Reader) -> LoadedTable:
    """A hidden table gives the error of one that does not exist."""
    key = folded(encodable(name, "A table's name")).replace("\0", "")
    for table in map(_loaded, session.rows(_FIND, called=key)):
        if table.is_for(reader):
            return table
    names = {one.key: one.name for one in current(session).values() if one.is_for(reader)}
    near = nearest(key[:100], names)
    offer = f'Did you mean "{names[near]}"?' if near else f"There are {quoted(names.values())}."
    raise NotFound(f'There is no table "{shorten(name)}" for you to draw from. {offer}')


def logged(session: Session, table: LoadedTable) -> LoggedTables:
    if (found := _parsed.get(table.leaf)) is None:
        if len(_parsed) >= _MOST_CACHED:
            _parsed.clear()
        found = _parsed[table.leaf] = logged_at(session, table.entry, table.name)
    return found


def logged_at(session: Session, position: int, name: str) -> LoggedTables:
    if not (body := records.body_of(session.one(entries, position=position))):
        raise StorageError(records.damage(f'The table "{name}"'))
    found: LoggedTables = body["tables"]
    return found


def reachable(session: Session, table: LoadedTable, reader: Reader) -> dict[str, LoadedTable]:
    """All that its rows may draw from. A fault is refused now, whichever row would come up."""
    latest, found = current(session) if table.links else {}, dict[str, LoadedTable]()
    waiting = [table]
    for source in waiting:  # which grows
        for key in source.links:
            if key not in found:
                found[key] = _linked(source, key, latest.get(key), reader)
                waiting.append(found[key])
    return found


def table_set(
    session: Session, table: LoadedTable, others: dict[str, LoadedTable], used: list[int]
) -> TableSet:
    """The entry of each of the ``others`` that a draw reaches is added to ``used``."""

    def linked(key: str) -> LoggedTables:
        used.append(others[key].entry)
        return logged(session, others[key])

    return TableSet(logged(session, table), linked)


def _linked(source: LoadedTable, key: str, target: LoadedTable | None, by: Reader) -> LoadedTable:
    link = f'"{source.name}" draws from "{shorten(key)}"'
    if not (by.gm or (target and target.public)):
        raise Forbidden(f"{link}, which is not public. Ask a game master.")
    if target is None:
        error = BrokenLink(f"{link}, which is not in the campaign. Load that table too.")
    elif target.deck is not None:
        error = BrokenLink(f"{link}, which is a deck. A row cannot deal cards: draw them apart.")
    else:
        return target
    error.is_public = source.public
    raise error
