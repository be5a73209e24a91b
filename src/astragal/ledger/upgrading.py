"""Bringing a campaign to the current algorithm. A new, empty one is set up in the same way.

A migration cannot do this, since it needs the host's keys. It is done when the campaign is first
opened, so its dice key and its decks' orders are logged before any request.
"""

import json
from contextlib import suppress

from astragal.ledger import records
from astragal.ledger.errors import StorageError
from astragal.ledger.log import Log
from astragal.ledger.proofs.decks import MOST_CARDS, copies
from astragal.ledger.proofs.table_draws import LoggedTable
from astragal.ledger.storage import schema
from astragal.ledger.tables import lookup
from astragal.ledger.tables.changes import put, put_packaged
from astragal.ledger.tables.loading import split_off
from astragal.ledger.tables.lookup import LoadedTable
from astragal.ledger.tables.packaged import PACKAGED
from astragal.tables.catalog import folded


def upgrade(log: Log) -> None:
    log.log_first_key()
    current, out = lookup.current(log.session), _rows_out(log)
    for table in current.values():
        with suppress(StorageError):  # a damaged table says so when it is drawn from
            _log_separately(log, table, current, out)
    for key in PACKAGED:
        if key not in current:
            put_packaged(log, key)
    log.session.update(schema.campaigns, {}, is_upgraded=True)


def _rows_out(log: Log) -> dict[str, list[int]]:
    """The rows that are out, for each table that is packaged or has been used as a deck."""
    shuffles = map(records.header_of, log.session.all(schema.entries, kind="shuffle"))
    decks = {*PACKAGED, *(folded(header.get("table", "")) for header in shuffles)}
    out = {row["folded"]: json.loads(row["out"]) for row in log.session.all(schema.tables)}
    return {key: rows for key, rows in out.items() if rows or key in decks}


def _log_separately(
    log: Log, table: LoadedTable, current: dict[str, LoadedTable], out: dict[str, list[int]]
) -> None:
    """Give a table its own entry. Under algorithm 2, those loaded together shared one."""

    def is_linked(target: LoggedTable) -> bool:
        latest = current.get(folded(target["name"] or ""))
        return bool(latest and latest.key not in out and (latest.public or not table.public))

    together = lookup.logged(log.session, table)
    place = [one["name"] for one in together].index(table.name)
    first, *inner = split_off(together, place, is_linked)
    is_deck = table.key in out and table.rows <= MOST_CARDS
    if is_deck and sum(copies(first).values()) > MOST_CARDS:  # it had one card of each row
        first = first | {"rows": [row | {"weight": 1} for row in first["rows"]]}
    put(log, [first, *inner], public=table.public, deck=is_deck, left_out=out.get(table.key, ()))
