"""The cards that a player holds, and showing or discarding them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import bindparam, select

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.ledger.errors import Forbidden, NotFound
from astragal.ledger.log import Log
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.rolls import wording
from astragal.ledger.rolls.loading import numbered_rolls
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.schema import cards, tables
from astragal.ledger.storage.sessions import Session, Stored, ours
from astragal.ledger.text import as_text
from astragal.tables.catalog import folded

_IN_PLAY = (tables.c.campaign == cards.c.campaign) & (tables.c.deck == cards.c.deck)
_HELD = select(*cards.c["roll", "place"], *tables.c["name", "public"]).join(tables, _IN_PLAY)
_HELD = _HELD.where(ours(cards), cards.c.holder == bindparam("seat"), ~cards.c.discarded)


@dataclass(frozen=True)
class Card:
    """A card in a player's hand. It stays there until it is discarded, or its deck is shuffled.

    Attributes:
        id: Its roll's number and its place in that deal, as in ``12.3``.
        deck: The name of its deck, unless that and the card are both hidden from the reader.
        text: What it says. None if the reader may not see it.
        shown: Whether everyone can see it.
    """

    id: str
    deck: str | None
    text: str | None
    shown: bool


class _Held(NamedTuple):
    card: Card
    roll: RecordedRoll
    place: int

    def is_called(self, key: str) -> bool:
        return key in (self.card.id, self.card.text and folded(self.card.text))


def hand(session: Session, reader: Reader) -> list[Card]:
    return [held.card for held in _held(session, reader)]


def _held(session: Session, reader: Reader) -> Iterator[_Held]:
    rows = {(row["roll"], row["place"]): row for row in session.rows(_HELD, seat=reader.seat or "")}
    for roll in numbered_rolls(session, {number for number, _ in rows}, reader):
        shown = roll.seen_by(PUBLIC).cards
        for order, place in enumerate(roll.header.get("places", ()), 1):
            if row := rows.get((roll.number, place)):
                deck = row["name"] if row["public"] or not roll.withheld else None
                text = wording.of_card(roll.cards[place]) if place in roll.cards else None
                yield _Held(Card(f"{roll.number}.{order}", deck, text, place in shown), roll, place)


def _chosen(log: Log, wanted: Iterable[str], by: Reader) -> list[_Held]:
    """Each by its id or its text."""
    left, chosen = list(_held(log.session, by)), []
    for typed in [wanted] if isinstance(wanted, str) else wanted:
        key = folded(as_text(typed, "A card"))
        if (held := next((one for one in left if one.is_called(key)), None)) is None:
            raise NotFound(f'You hold no card "{shorten(typed)}".')
        left.remove(held)
        chosen.append(held)
    if not chosen:
        raise DiceError("Name at least one card.")
    return sorted(chosen, key=lambda held: held.roll.number)


def show(log: Log, wanted: Iterable[str], by: Reader) -> list[Card]:
    chosen = _chosen(log, wanted, by)
    if any(held.card.text is None for held in chosen):
        raise Forbidden("You cannot show a card that you may not see.")
    for roll, its_cards in groupby(chosen, key=lambda held: held.roll):
        _open(log, roll, [held.place for held in its_cards], by)
    return [replace(held.card, shown=True) for held in chosen]


def dealt_by(session: Session, roll: RecordedRoll) -> list[Stored]:
    """The rows of its cards, if it is a deal."""
    return session.all(cards, deck=roll.header["deck"], roll=roll.number) if roll.is_deal else []


def show_deal(log: Log, roll: RecordedRoll, by: Reader) -> None:
    """Show all its cards but those that were discarded."""
    kept = {card["place"] for card in dealt_by(log.session, roll) if not card["discarded"]}
    _open(log, roll, [place for place in roll.cards if place in kept], by)


def _open(log: Log, roll: RecordedRoll, places: Sequence[int], by: Reader) -> None:
    shown = roll.seen_by(PUBLIC).cards
    if opened := [roll.cards[place] for place in places if place not in shown]:
        header = {"roll": roll.number, "player": by.player, "visibility": "public"}
        log.append("show", header, {"cards": opened}, number=roll.number)


def discard(log: Log, wanted: Iterable[str], by: Reader) -> list[Card]:
    chosen = _chosen(log, wanted, by)
    for _, roll, place in chosen:
        log.session.update(cards, {"deck": roll.header["deck"], "place": place}, discarded=True)
    log.append("discard", {"player": by.player, "cards": [held.card.id for held in chosen]})
    return [held.card for held in chosen]
