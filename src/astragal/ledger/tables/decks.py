"""Shuffling a deck, dealing from it, and opening a finished shuffle. `proofs.decks` says why."""

import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, exists, select

from astragal.base.errors import LimitError
from astragal.base.text import counted
from astragal.ledger import records
from astragal.ledger.errors import Conflict, StorageError
from astragal.ledger.log import Log, Owners
from astragal.ledger.people import Reader, unrestricted
from astragal.ledger.proofs import decks, outcomes
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import Request
from astragal.ledger.proofs.table_draws import LoggedTable, TableSet
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage import schema
from astragal.ledger.storage.schema import cards, entries
from astragal.ledger.storage.sessions import Session, Stored, ours
from astragal.ledger.tables import lookup
from astragal.ledger.tables.lookup import LoadedTable

_WAS_DEALT = exists().where(ours(cards), cards.c.deck == schema.decks.c.position)
_LAST_FINISHED = (
    select(schema.decks)
    .where(ours(schema.decks), schema.decks.c.folded == bindparam("key"), _WAS_DEALT)
    .where(schema.decks.c.position != bindparam("current"))
    .order_by(schema.decks.c.position.desc())
    .limit(1)
)


class Shuffle(NamedTuple):
    position: int
    entry: int
    size: int
    left_out: list[int]
    """The rows that were out when its campaign was upgraded."""
    salt: bytes
    out: dict[int, int]
    """For each place that has been dealt, its roll."""
    row: Stored

    @property
    def left(self) -> int:
        return self.size - len(self.out)


def commit(log: Log, key: str, entry: int, table: LoggedTable, left_out: Sequence[int] = ()) -> int:
    """Log a new order, and give its position. That must precede any request for a card."""
    if (size := sum(decks.copies(table, left_out).values())) > decks.MOST_CARDS:
        raise LimitError(
            f'A deck has at most {decks.MOST_CARDS:,} cards, and "{table["name"]}" would have '
            f"{size:,}, since a row has as many copies as its weight."
        )
    salt = secrets.token_bytes(32)
    header: Fields = {"entry": entry, "size": size}
    header |= {"root": _order(log, salt, table, left_out).root.hex()}
    position: int = log.append("deck", header | ({"out": left_out} if left_out else {}))["position"]
    log.session.insert(schema.decks, position=position, folded=key, salt=salt, opened=False)
    return position


def _order(log: Log, salt: bytes, table: LoggedTable, left_out: Sequence[int]) -> decks.Order:
    return decks.order(log.master, log.session.campaign_id, salt, decks.cards(table, left_out))


class Decks:
    """A method that takes a ``log`` runs under the campaign's lock, so no card is dealt twice."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._shuffles: dict[int, Shuffle] = {}

    def of(self, table: LoadedTable) -> Shuffle:
        assert table.deck is not None
        return self._at(table.deck, table.name)

    def _at(self, position: int, name: str) -> Shuffle:
        if position not in self._shuffles:
            row = self._session.one(entries, position=position)
            if not (header := records.header_of(row)):
                raise StorageError(records.damage(f'The shuffle of "{name}"'))
            self._shuffles[position] = Shuffle(
                position=position,
                entry=header["entry"],
                size=header["size"],
                left_out=header.get("out", []),
                salt=self._session.one(schema.decks, position=position)["salt"],
                out={one["place"]: one["roll"] for one in self._session.all(cards, deck=position)},
                row=row,
            )
        return self._shuffles[position]

    def cards_out(self, table: LoadedTable) -> int:
        if table.deck is None:
            return 0
        shuffle = self.of(table)
        return len(shuffle.out) + len(shuffle.left_out)

    def check_deal(self, table: LoadedTable, count: int, *, is_hidden: bool) -> None:
        """Places are public, so whoever has seen a deck's order could read a hidden deal."""
        shuffle = self.of(table)
        rotations = self._session.all(entries, kind="rotate") if is_hidden else ()
        if any(rotation["position"] > shuffle.position for rotation in rotations):
            raise Conflict(
                f'The deck "{table.name}" was in play when the host restored the campaign or '
                "changed its key, so its order may be known. It deals only in public until a "
                "game master shuffles it."
            )
        if count > (left := shuffle.left):
            state = f"has only {counted(left, 'card')} left" if left else "is empty"
            advice = " A game master can shuffle it." if self.cards_out(table) else ""
            raise Conflict(f'The deck "{table.name}" {state}.{advice}')

    def deal(
        self,
        log: Log,
        request: Request,
        owners: Owners,
        table: LoadedTable,
        tables_using: Callable[[list[int]], TableSet],
    ) -> RecordedRoll:
        shuffle = self.of(table)
        order = _order(log, shuffle.salt, lookup.logged(self._session, table)[0], shuffle.left_out)
        request = request._replace(out=sorted(shuffle.out))
        proof, seed = log.prove(request)
        dealing = decks.dealing(shuffle.size, request.out, request.draw_count)
        outcome = outcomes.perform(dealing, seed)
        opened = [_with_text(order.opening(place), seed, tables_using) for place in outcome.places]
        in_header = {"deck": shuffle.position, "places": outcome.places}
        row = log.append_roll(request, owners, proof, outcome, in_header)
        header = {"roll": log.rolls, "visibility": request.visibility}
        for_whom = {name: row[name] for name in ("number", "seat", "readers")}
        part = log.append("cards", header, {"cards": opened}, **for_whom)
        dealt = {"deck": shuffle.position, "roll": log.rolls, "holder": _holder(owners)}
        for place in outcome.places:
            shuffle.out[place] = log.rolls
            log.session.insert(cards, **dealt, place=place, discarded=False)
        return RecordedRoll(row, unrestricted(owners.seat.id), owners.names, [shuffle.row, part])

    def shuffle(self, log: Log, table: LoadedTable, by: Reader) -> int:
        """Gives how many cards went back. With none out, there is nothing to log."""
        if table.deck is None:
            return 0
        shuffle, logged = self.of(table), lookup.logged(self._session, table)[0]
        if returned := sum(decks.copies(logged).values()) - shuffle.left:
            name = table.name if table.public else None
            log.append("shuffle", {"table": name, "player": by.player})
            position = commit(log, table.key, table.entry, logged)
            log.session.update(schema.tables, {"folded": table.key}, deck=position)
        return returned

    def open_last(self, log: Log, table: LoadedTable, by: Reader) -> None:
        """Publish the whole order of the latest shuffle that is finished."""
        if not (last := self._session.rows(_LAST_FINISHED, key=table.key, current=table.deck or 0)):
            raise Conflict(f'"{table.name}" has no finished shuffle to open. Shuffle it first.')
        if last[0]["opened"]:
            return
        shuffle = self._at(last[0]["position"], table.name)
        logged = lookup.logged_at(self._session, shuffle.entry, table.name)[0]
        header = {"deck": shuffle.position, "table": table.name if table.public else None}
        header |= {"player": by.player, "visibility": "public"}
        order = _order(log, shuffle.salt, logged, shuffle.left_out)
        log.append("open", header, {"cards": order.cards})
        log.session.update(schema.decks, {"position": shuffle.position}, opened=True)


def _holder(owners: Owners) -> str:
    """A game master deals to the player whom she draws for, or sends the cards to alone."""
    only_reader = owners.readers[0] if owners.seat.gm and len(owners.readers) == 1 else None
    return (owners.for_seat or only_reader or owners.seat).id


def _with_text(card: Fields, seed: bytes, tables_using: Callable[[list[int]], TableSet]) -> Fields:
    links: list[int] = []
    own_seed = decks.card_seed(seed, card)
    wording = decks.wording(tables_using(links), card["row"], is_replay=False)
    outcome = outcomes.perform(wording, own_seed)
    card |= {"seed": own_seed.hex(), "links": links}
    return card | {"draws": outcome.draws, "result": outcome.recorded()}
