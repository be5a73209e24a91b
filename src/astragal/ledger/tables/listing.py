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
    """The cards that have."""


class RowInfo(NamedTuple):
    text: str
    chance: Fraction
    is_out: bool


def is_packaged(session: Session, table: LoadedTable) -> bool:
    with suppress(StorageError):  # a damaged table is still listed
        return (
            table.key in PACKAGED
            and lookup.logged(session, table)[0]["rows"] == PACKAGED[table.key]["rows"]
        )
    return False


def listed(session: Session, reader: Reader) -> list[TableInfo]:
    decks = Decks(session)
    return [
        TableInfo(
            name=table.name,
            public=table.public,
            rows=table.rows,
            left=left,
            packaged=is_packaged(session, table),
            deck=table.deck is not None,
            out=out,
        )
        for table in lookup.current(session).values()
        if table.is_for(reader)
        for left, out in [_left_and_out(decks, table)]
    ]


def _left_and_out(decks: Decks, table: LoadedTable) -> tuple[int, int]:
    if table.deck is None:
        return table.rows, 0
    with suppress(StorageError):
        return decks.of(table).left, decks.cards_out(table)
    return 0, 0


def rows(session: Session, name: str, reader: Reader) -> list[RowInfo]:
    """A card that is in a hand which the reader may not see is, to them, as likely as any left."""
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
