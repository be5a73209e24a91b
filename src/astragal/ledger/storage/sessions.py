"""Reading and changing the rows of one campaign."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self, TypeAlias

from sqlalchemy import (
    Boolean,
    ClauseElement,
    ColumnElement,
    Connection,
    Dialect,
    Executable,
    MappingResult,
    Select,
    Table,
    bindparam,
    exc,
    select,
)

from astragal.base.time_slices import give_way
from astragal.ledger.storage.database import Database, mark_erasure
from astragal.ledger.storage.schema import campaigns, entries

Stored: TypeAlias = Mapping[Any, Any]
"""A row, by the names of its columns."""
AnySelect: TypeAlias = Select[*tuple[object, ...]]

_PAGE = 50  # entries; one can have 400 kB


def ours(table: Table) -> ColumnElement[bool]:
    """Keeps a query to one campaign's rows. The `Session` that runs it fills in which."""
    return table.c["id" if table is campaigns else "campaign"] == bindparam("of")


class Session:
    """Changes wait for `flush`, so that the database is free while slow dice are rolled.

    What is read meanwhile does not show them.
    """

    def __init__(self, connection: Connection, campaign_id: str, size_limit: bool = False) -> None:
        self._connection, self.campaign_id, self.size_limit = connection, campaign_id, size_limit
        self.changes: list[tuple[ClauseElement, dict[str, object]]] = []
        self.erases = False
        """Whether they remove text, of which the database's files must keep no copy."""

    def locked(self) -> Self:
        """Reads the campaign's own row. On PostgreSQL, that takes the campaign's lock."""
        self.locked_row = _only(self._found(campaigns, _LOCK, {}))
        return self

    def rows(self, query: Executable, **parameters: object) -> list[Stored]:
        return list(self.each(query, **parameters))

    def each(self, query: Executable, **parameters: object) -> MappingResult:
        """For more rows than should be in memory at once."""
        return self._connection.execute(query, {"of": self.campaign_id, **parameters}).mappings()

    def among(
        self, table: Table, column: str, values: Iterable[object], **equal: object
    ) -> list[Stored]:
        if not (values := list(values)):
            return []
        return self.rows(_select(table, tuple(equal), column), values=values, **_where(equal))

    def all(self, table: Table, **equal: object) -> list[Stored]:
        return self._found(table, _select(table, tuple(equal)), _where(equal))

    def first(self, table: Table, **equal: object) -> Stored | None:
        return next(iter(self.all(table, **equal)), None)

    def one(self, table: Table, **equal: object) -> Stored:
        return _only(self.all(table, **equal))

    def _found(self, table: Table, query: ClauseElement, where: Stored) -> list[Stored]:
        names, flags = _columns(table)
        found = _run(self._connection, query, {"of": self.campaign_id, **where})
        rows = (dict(zip(names, row, strict=True)) for row in found)
        return [row | {name: bool(row[name]) for name in flags} for row in rows]

    def insert(self, table: Table, **row: object) -> dict[str, Any]:
        """Gives the row, whose values can still be changed."""
        row["campaign"] = self.campaign_id
        self.changes.append((_insert(table, tuple(row)), row))
        return row

    def update(self, table: Table, equal: Stored, **values: object) -> None:
        statement = _update(table, tuple(equal), tuple(values))
        self.changes.append((statement, {"of": self.campaign_id, **_where(equal), **values}))

    def delete(self, table: Table, **equal: object) -> None:
        statement = _delete(table, tuple(equal))
        self.changes.append((statement, {"of": self.campaign_id, **_where(equal)}))

    def flush(self) -> None:
        """Within a transaction."""
        for statement, parameters in self.changes:
            _run(self._connection, statement, parameters)
        if self.erases:
            mark_erasure(self._connection)


class Sessions(NamedTuple):
    """Opens the sessions of one campaign."""

    database: Database
    campaign_id: str
    size_limit: bool = False
    """Whether a server's limits on costly rolls and posts apply. `ledger.sizes` has them."""

    def _on(self, connection: Connection) -> Session:
        return Session(connection, self.campaign_id, self.size_limit)

    @contextlib.contextmanager
    def reading(self) -> Iterator[Session]:
        give_way()  # a slow request opens many sessions, so this is where it can pause
        with self.database.reading() as connection:
            yield self._on(connection)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Session]:
        """It holds the campaign's lock, and its changes are stored at the end.

        SQLite has one lock for all campaigns, which is taken only then.
        """
        database = self.database
        with database.campaign_locks.of(self.campaign_id) as lock_file:
            if database.is_sqlite:
                with database.reading() as connection, lock_file:
                    yield (session := self._on(connection)).locked()
                    if session.changes:
                        with database.writing(connection):
                            session.flush()
            else:
                with database.writing() as connection:
                    yield (session := self._on(connection)).locked()
                    session.flush()

    def pages(
        self, query: AnySelect, column: str, start: int, backwards: bool = False, size: int = _PAGE
    ) -> Iterator[list[Stored]]:
        """A query's entries past ``start``, in order of a column.

        No connection is kept while the caller is busy with a page.
        """
        key, last = entries.c[column], bindparam("last", type_=entries.c[column].type)
        query = query.where(ours(entries), key < last if backwards else key > last)
        query = query.order_by(key.desc() if backwards else key).limit(size)
        while True:
            with self.reading() as session:
                rows = session.rows(query, last=start)
            if rows:
                yield rows
            if len(rows) < size:
                return
            start = rows[-1][column]


def _only(rows: list[Stored]) -> Stored:
    if not rows:
        raise exc.NoResultFound
    return rows[0]


# Each shape of a simple statement is compiled once, and then goes straight to the driver.
# Going through SQLAlchemy every time would be a third of the cost of a recorded roll.


def _run(connection: Connection, statement: ClauseElement, parameters: Stored) -> list[Stored]:
    dialect, driver = connection.dialect, connection.connection
    sql, failure = _sql(statement, dialect), dialect.loaded_dbapi.Error
    try:
        (cursor := driver.cursor()).execute(sql, parameters)
        return list(cursor.fetchall()) if isinstance(statement, Select) else []
    except failure as error:
        if dialect.is_disconnect(error, driver, None):
            connection.invalidate()
        raise exc.DBAPIError.instance(sql, None, error, failure) from error


@lru_cache(256)
def _sql(statement: ClauseElement, dialect: Dialect) -> str:
    return str(statement.compile(dialect=dialect))


def _where(equal: Stored) -> dict[str, object]:
    return {f"where_{name}": value for name, value in equal.items()}


def _matching(table: Table, names: tuple[str, ...]) -> list[ColumnElement[bool]]:
    return [ours(table), *(table.c[name] == bindparam(f"where_{name}") for name in names)]


@cache
def _select(table: Table, equal: tuple[str, ...], among: str | None = None) -> AnySelect:
    query = select(table).where(*_matching(table, equal))
    return query.where(table.c[among].in_(bindparam("values"))) if among else query


@cache
def _insert(table: Table, columns: tuple[str, ...]) -> ClauseElement:
    return table.insert().values({name: bindparam(name) for name in columns}).inline()


@cache
def _update(table: Table, equal: tuple[str, ...], columns: tuple[str, ...]) -> ClauseElement:
    matching = table.update().where(*_matching(table, equal))
    return matching.values({name: bindparam(name) for name in columns})


@cache
def _delete(table: Table, equal: tuple[str, ...]) -> ClauseElement:
    return table.delete().where(*_matching(table, equal))


@cache
def _columns(table: Table) -> tuple[list[str], list[str]]:
    """Their names, and those of the Booleans, which SQLite gives as numbers."""
    return table.c.keys(), [column.name for column in table.c if isinstance(column.type, Boolean)]


_LOCK = _select(campaigns, ()).with_for_update(key_share=True)
