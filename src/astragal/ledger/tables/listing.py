"""A campaign's tables and their rows, as one reader may know them."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from astragal.ledger.errors import StorageError
from astragal.ledger.people import Reader
from astragal.ledger.proofs.decks import copies
from astragal.ledger.proofs.table_draws import named
from astragal.ledger.rolls.loading import numbered_rolls
from astragal.ledger.storage.sessions import Session
from astragal.ledger.tables import lookup
from astragal.ledger.tables.decks import Decks
from astragal.ledger.tables.lookup import LoadedTable
from astragal.ledger.tables.packaged import PACKAGED


class TableInfo(NamedTuple):
    name: str
    public: bool
    rows: int
    left: int
    """The cards of a deck that have not been dealt. For any other table, its rows."""
    packaged: bool
    deck: bool
    out: int
    """The cards that have been dealt."""


class RowInfo(NamedTuple):
    text: str
    chance: Fraction
    is_out: bool


def is_packaged(session: Session, table: LoadedTable) -> bool:
    with suppress(StorageError):  # a damaged table is still listed
        if packaged := PACKAGED.get(table.key):
            return bool(lookup.logged(session, table)[0]["rows"] == packaged["rows"])
    return False


def listed(session: Session, reader: Reader) -> list[TableInfo]:
    decks = Decks(session)
    visible = (table for table in lookup.current(session).values() if table.is_for(reader))
    return [_info(session, decks, table) for table in visible]


def _info(session: Session, decks: Decks, table: LoadedTable) -> TableInfo:
    is_deck = table.deck is not None
    left, out = 0 if is_deck else table.rows, 0
    if is_deck:
        with suppress(StorageError):
            left, out = decks.of(table).left, decks.cards_out(table)
    packaged = is_packaged(session, table)
    return TableInfo(table.name, table.public, table.rows, left, packaged, is_deck, out)


def rows(session: Session, name: str, reader: Reader) -> list[RowInfo]:
    """A card in a hand that the reader may not see counts as still in the deck."""
    table = lookup.find(session, name, reader)
    logged = named(lookup.logged(session, table), table.name)
    unseen = Counter(copies(logged))
    if table.deck is not None:
        shuffle = Decks(session).of(table)
        deals = numbered_rolls(session, set(shuffle.out.values()), reader)
        seen = Counter(drawn.row for deal in deals for drawn in deal.drawn_rows)
        unseen = Counter(copies(logged, shuffle.left_out)) - seen if shuffle.left else Counter()
    total = unseen.total() or 1
    return [
        RowInfo(
            row.get("text") or "".join(row["parts"]), Fraction(unseen[at], total), not unseen[at]
        )
        for at, row in enumerate(logged["rows"], 1)
    ]
