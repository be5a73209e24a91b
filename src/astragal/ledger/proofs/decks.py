"""Cards that are dealt once, and may stay hidden. This may not change.

A shuffle commits to a secret order, with a salted hash for each place. A deal picks public places
with an ordinary recorded die, so the host gains nothing by stacking the order. The card at a place
is opened to its readers by giving them that place's row, salt and path.
"""

from collections.abc import Sequence
from functools import lru_cache

from astragal.ledger.proofs import merkle
from astragal.ledger.proofs.draws import RecordingSource
from astragal.ledger.proofs.encoding import Fields, keyed_hash
from astragal.ledger.proofs.outcomes import Attempt, Outcome
from astragal.ledger.proofs.table_draws import Drawing, LoggedTable, TableSet

MOST_CARDS = 1000  # since each deal lists the places that are out


def copies(table: LoggedTable, left_out: Sequence[int] = ()) -> dict[int, int]:
    """How many cards the deck has of each row."""
    rows = enumerate(table["rows"], 1)
    return {number: row["weight"] for number, row in rows if number not in left_out}


def cards(table: LoggedTable, left_out: Sequence[int]) -> tuple[int, ...]:
    """The row of each card, before they are shuffled."""
    return tuple(row for row, count in copies(table, left_out).items() for _ in range(count))


def leaf(card: Fields) -> bytes:
    return merkle.leaf_hash(f"{card['salt']}:{card['row']}".encode())


class Order:
    """The host's secret: a ``{"row", "salt"}`` for each place."""

    def __init__(self, secret: bytes, rows: Sequence[int]) -> None:
        def hashed(purpose: str, number: int) -> str:
            return keyed_hash(secret, purpose, number).hex()

        shuffled = sorted(range(len(rows)), key=lambda card: hashed("order", card))
        self.cards: list[Fields] = [
            {"row": rows[card], "salt": hashed("salt", place)[:32]}
            for place, card in enumerate(shuffled)
        ]
        tree = merkle.Tree()
        self._hashes = [tree.append(leaf(card)) for card in self.cards]
        self.root = tree.root

    def opening(self, place: int) -> Fields:
        """Places count from 1."""
        nodes = merkle.path_nodes(place - 1, len(self.cards))
        path = merkle.path_from(nodes, lambda node: self._hashes[node[0]][node[1]])
        return {"place": place, **self.cards[place - 1], "path": [node.hex() for node in path]}


@lru_cache(32)
def order(master: bytes, campaign_id: str, salt: bytes, rows: tuple[int, ...]) -> Order:
    return Order(keyed_hash(master, "astragal/3 deck", campaign_id, salt.hex()), rows)


def dealing(size: int, out: Sequence[int], count: int) -> Attempt:
    def deal(source: RecordingSource) -> Outcome:
        left = sorted(set(range(1, size + 1)).difference(out))
        places = [left.pop(source.place(len(left)) - 1) for _ in range(count)]
        return Outcome(source.draws(), places=places)

    return deal


def card_seed(seed: bytes, card: Fields) -> bytes:
    """For the dice in a card's text. Listed among the deal's own, they would give it away."""
    return keyed_hash(seed, "astragal/3 card", card["place"], card["salt"])


def wording(table_set: TableSet, row: int, *, is_replay: bool) -> Attempt:
    """Works out the text of a card."""

    def word(source: RecordingSource) -> Outcome:
        drawn = Drawing(table_set, source, is_replay=is_replay).row(table_set.tables[0], row)
        return Outcome(source.draws(), rows=[drawn])

    return word
