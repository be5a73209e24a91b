"""Loading, changing and removing a campaign's tables."""

import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy.exc import NoResultFound

from astragal.base.errors import DiceError
from astragal.base.text import counted
from astragal.ledger.errors import Conflict, StorageError
from astragal.ledger.log import Log
from astragal.ledger.people import Reader
from astragal.ledger.proofs.table_draws import LoggedTables
from astragal.ledger.storage import schema
from astragal.ledger.tables import decks, lookup
from astragal.ledger.tables.listing import is_packaged
from astragal.ledger.tables.loading import links_of
from astragal.ledger.tables.lookup import LoadedTable
from astragal.ledger.tables.packaged import PACKAGED
from astragal.tables.catalog import folded, quoted


class Loaded(NamedTuple):
    names: list[str]
    warnings: list[str]


class WouldReplace(Conflict):
    """Loading would replace tables, and that was not allowed."""


def put(
    log: Log,
    logged: LoggedTables,
    *,
    public: bool,
    deck: bool,
    by: str | None = None,
    left_out: Sequence[int] = (),
) -> None:
    """Log a table as the latest of its name. ``logged`` has it, then its unnamed inner tables."""
    name = logged[0]["name"]
    table = {**logged[0], "key": (key := folded(name))}
    header = {"player": by, "visibility": "public" if public else "secret"}
    body = {"tables": [table, *logged[1:]], "salt": secrets.token_hex(16)}  # against guessing
    entry = log.append("tables", header, body)["position"]
    log.session.delete(schema.tables, folded=key)
    shuffle = decks.commit(log, key, entry, table, left_out) if deck else None
    about = {"name": name, "entry": entry, "public": public, "size": len(table["rows"])}
    links = json.dumps(sorted(links_of(logged)))
    log.session.insert(schema.tables, **about, folded=key, out="[]", links=links, deck=shuffle)


def put_packaged(log: Log, key: str) -> None:
    put(log, [PACKAGED[key]], public=True, deck=True)


def rotate(log: Log, reason: str) -> None:
    """A new dice key, and a new order for each deck that is not in play.

    A deck with cards out must keep its order, and so deals no hidden card until it is shuffled.
    """
    log.rotate(reason)
    shuffles = decks.Decks(log.session)
    for table in lookup.current(log.session).values():
        with suppress(StorageError, NoResultFound):  # a damaged deck deals nothing
            if table.deck is not None and not shuffles.cards_out(table):
                put(log, lookup.logged(log.session, table), public=table.public, deck=True)


class TableChanges:
    """A deck with cards out must stay as it is."""

    def __init__(self, log: Log, by: Reader) -> None:
        self._log, self._session, self._by = log, log.session, by
        self._decks = decks.Decks(log.session)

    def load(self, new: Sequence[LoggedTables], public: bool, deck: bool, replace: bool) -> Loaded:
        """A deck stays one when it is loaded again."""
        current = lookup.current(self._session)
        drawn_from = {key for one in new for key in links_of(one)}
        replaced, hidden = [], []
        for logged in new:
            old = current.get(key := folded(logged[0]["name"]))
            is_deck = (deck and key not in drawn_from) or bool(old and old.deck is not None)
            if old:
                logged = [{**logged[0], "name": old.name}, *logged[1:]]
                if not self._has_rows(old, logged):
                    replaced.append(old.name)
                elif (old.public, old.deck is not None) == (public, is_deck):
                    continue
                self._check_none_out(old, "change")
                hidden += [old.name] * (old.public and not public)
            put(self._log, logged, public=public, deck=is_deck, by=self._by.player)
        names = [logged[0]["name"] for logged in new]
        if deck and drawn_from.issuperset(map(folded, names)):
            raise DiceError("Each of these tables is drawn from by another, so none can be a deck.")
        if replaced and not replace:
            raise WouldReplace(f"This would replace the rows of {quoted(replaced)}.")
        missing = [
            f'A row draws from "{key}", so its table cannot be drawn from until that is loaded too.'
            for key in sorted(drawn_from.difference(current, map(folded, names)))
        ]
        return Loaded(names, _still_exported(hidden) + missing)

    def _has_rows(self, old: LoadedTable, new: LoggedTables) -> bool:
        with suppress(StorageError):  # a damaged table can be loaded again
            logged = lookup.logged(self._session, old)
            return [one["rows"] for one in logged] == [one["rows"] for one in new]
        return False

    def change(self, name: str, public: bool | None, deck: bool | None) -> list[str]:
        """None leaves that as it is."""
        old = self._find(name)
        public = old.public if public is None else bool(public)
        deck = old.deck is not None if deck is None else bool(deck)
        if (public, deck) != (old.public, old.deck is not None):
            self._check_none_out(old, "change")
            logged = lookup.logged(self._session, old)
            put(self._log, logged, public=public, deck=deck, by=self._by.player)
        return _still_exported([old.name] * (old.public and not public))

    def remove(self, name: str) -> None:
        self._check_none_out(table := self._find(name), "remove")
        if is_packaged(self._session, table):
            raise Conflict(f'"{table.name}" comes with Astragal, and cannot be removed.')
        if table.key in PACKAGED:
            put_packaged(self._log, table.key)
        else:
            self._session.delete(schema.tables, folded=table.key)

    def shuffle(self, name: str) -> int:
        return self._decks.shuffle(self._log, self._find(name), self._by)

    def open_shuffle(self, name: str) -> None:
        self._decks.open_last(self._log, self._find(name), self._by)

    def _find(self, name: str) -> LoadedTable:
        return lookup.find(self._session, name, self._by)

    def _check_none_out(self, table: LoadedTable, verb: str) -> None:
        if out := self._decks.cards_out(table):
            cards = f"{counted(out, 'card')} out"
            raise Conflict(f'"{table.name}" has {cards}. Shuffle it before you {verb} it.')


def _still_exported(names: list[str]) -> list[str]:
    return [
        f'"{name}" is now hidden, but the rows that it had while it was public stay in every '
        "player's export."
        for name in names
    ]
