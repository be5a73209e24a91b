"""A campaign as a thread: its posts, its other rolls and its notices, and what has changed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sqlalchemy import Select, select

from astragal.base.text import counted
from astragal.ledger import records, turn_orders
from astragal.ledger.errors import NotFound
from astragal.ledger.people import Reader, seats_in
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.rolls import readings
from astragal.ledger.rolls.recorded import RecordedRoll, load_rolls
from astragal.ledger.storage.schema import entries, posts
from astragal.ledger.storage.sessions import Sessions, Stored, ours

_PAGE = 200
_MOST_SEARCHED = 2000  # rolls in one search, since each is found only by reading each body
_NOTICES = ("shuffle", "show", "discard", "open", "link", "revoke", "rename", "rotate")
_ROLES = {"gm": " as a game master", "service": ", a service that can act and read as any player"}
_ITS_POST = (posts.c.campaign == entries.c.campaign) & (posts.c.id == entries.c.post)
_WITH_POSTS = select(
    *entries.c["position", "kind", "number", "post", "turn_order"],
    entries.c.seat.label("author"),
    *posts.c["seat", "readers", "created", "keeps_prose"],
).select_from(entries.outerjoin(posts, _ITS_POST))


class Item(NamedTuple):
    """A post by its id; a roll that is in no post of the reader's by its number; or a notice."""

    position: int
    post: str | None = None
    roll: int | None = None
    notice: int | None = None
    """Its position."""
    is_shuffle: bool = False
    author: str | None = None
    """The seat whose post or roll it is."""
    turn_order: int | None = None
    """For a roll in one, the number of its first roll."""

    @property
    def stands_alone(self) -> bool:
        """A turn order is shown whole, in the place of its first roll."""
        return self.turn_order in (None, self.roll)


class Changes(NamedTuple):
    """The entries that follow one position, up to another, for any reader."""

    after: int
    reached: int
    rows: list[Stored]

    def items(self, reader: Reader) -> list[Item]:
        """What is new or changed for a reader, each at its latest position."""
        items = filter(None, (_item(row, reader) for row in self.rows))
        return sorted({item[1:]: item for item in items}.values(), key=lambda item: item.position)

    @property
    def insiders(self) -> set[str]:
        """The seats whose `items` differ from the public's."""
        private = (row for row in self.rows if row["readers"])
        return {seat for row in private for seat in (row["seat"], *seats_in(row["readers"]))}


class Feed:
    def __init__(self, sessions: Sessions, size_limit: bool) -> None:
        self._sessions, self._size_limit = sessions, size_limit

    def _rows(self, query: Select[*tuple[object, ...]], most: int | None = None) -> list[Stored]:
        with self._sessions.reading() as session:
            return session.rows(query.where(ours(entries)).limit(most or _PAGE))

    def thread(self, reader: Reader, before: int) -> Iterator[Item]:
        """From the newest ``before`` a position. A post stands where it was first saved."""
        query = _WITH_POSTS.order_by(entries.c.position.desc())
        while rows := self._rows(query.where(entries.c.position < before)):
            yield from _standing(rows, reader)
            before = rows[-1]["position"]

    def following(self, reader: Reader, after: int) -> Iterator[Item]:
        """As `thread`, but from the oldest ``after`` a position."""
        query = _WITH_POSTS.order_by(entries.c.position)
        while rows := self._rows(query.where(entries.c.position > after)):
            yield from _standing(rows, reader)
            after = rows[-1]["position"]

    def changes(self, after: int, most: int = _PAGE) -> Changes:
        """Up to ``most`` of them. A reveal or a void stands for its roll, as shown cards do too."""
        query = _WITH_POSTS.where(entries.c.position > after).order_by(entries.c.position)
        rows: list[Stored] = []
        for row in self._rows(query, most):
            if row["kind"] not in ("reveal", "void"):
                rows.append(row)
            if row["kind"] in ("reveal", "void", "show"):
                that = _WITH_POSTS.where(
                    entries.c.kind == "roll", entries.c.number == row["number"]
                )
                rows.append({**self._rows(that)[0], "position": row["position"]})
        return Changes(after, rows[-1]["position"] if rows else after, rows)

    def find_rolls(
        self, reader: Reader, is_wanted: Callable[[Stored], bool], *, before: int, most: int
    ) -> tuple[list[RecordedRoll], int | None]:
        """The newest rolls ``before`` a number, and the next ``before`` unless that is all."""
        query = select(entries).where(entries.c.kind == "roll").order_by(entries.c.number.desc())
        found, searched = list[Stored](), 0
        while rows := self._rows(query.where(entries.c.number < before)):
            for row in filter(is_wanted, rows):
                if len(found) == most:
                    return self.rolls(found, reader), row["number"] + 1
                found.append(row)
            before, searched = rows[-1]["number"], searched + len(rows)
            if searched >= _MOST_SEARCHED:
                return self.rolls(found, reader), before
        return self.rolls(found, reader), None

    def turn_order(self, first: int, reader: Reader) -> list[RecordedRoll]:
        """Its rolls, in the order of their turns."""
        near = entries.c.number.between(first, first + turn_orders.MOST_TURNS)
        query = select(entries).where(entries.c.kind == "roll", near, entries.c.turn_order == first)
        return turn_orders.in_order(self.rolls(self._rows(query), reader))

    def rolls(self, rows: list[Stored], reader: Reader) -> list[RecordedRoll]:
        with self._sessions.reading() as session:
            return load_rolls(session, rows, reader, self._size_limit)

    def notice(self, position: int) -> str:
        query = select(entries).where(entries.c.kind.in_(_NOTICES))
        for row in self._rows(query.where(entries.c.position == position)):
            return _notice(row)
        raise NotFound("There is no such notice.")

    def position_of(self, post_id: str) -> int:
        return int(self._post(post_id)["created"])

    def readers_of(self, post_id: str) -> list[str]:
        """Their seats. Empty if it is public."""
        return seats_in(self._post(post_id)["readers"])

    def _post(self, post_id: str) -> Stored:
        with self._sessions.reading() as session:
            return session.one(posts, id=post_id)


def _standing(rows: list[Stored], reader: Reader) -> Iterator[Item]:
    for row in rows:
        if (item := _item(row, reader)) and (not item.post or row["position"] == row["created"]):
            yield item


def _item(row: Stored, reader: Reader) -> Item | None:
    position, kind = row["position"], row["kind"]
    if row["keeps_prose"] and reader.sees_post(row):
        return Item(position, post=row["post"], author=row["seat"])
    if kind in _NOTICES:
        return Item(position, notice=position, is_shuffle=kind == "shuffle")
    if kind == "roll":
        return Item(
            position, roll=row["number"], author=row["author"], turn_order=row["turn_order"]
        )
    return None


def _notice(row: Stored) -> str:
    """Of an entry that is neither a roll nor a post. It holds only what everyone may know."""
    if not (header := records.header_of(row)):
        return records.damage("This entry")
    player, by = header.get("player") or "The host", header.get("by") or "The host"
    deck = header.get("table") or "a hidden deck"
    match row["kind"]:
        case "shuffle":
            return f"{player} shuffled {deck}."
        case "show":
            cards = ", ".join(map(readings.of_card, records.body_of(row).get("cards", ())))
            return f"{player} showed {cards}, from roll #{header['roll']}."
        case "discard":
            return f"{player} discarded {counted(len(header['cards']), 'card')}."
        case "open":
            return f"{player} opened the last shuffle of {deck}. Exports now hold its whole order."
        case "link":
            return _link(header, by)
        case "revoke" if header.get("kept"):
            return f"{player} ended their other links."
        case "revoke":
            return f"{by} ended the links of {player}."
        case "rename":
            return f"{by} renamed {player} to {header['name']}."
    reason = f": {header['reason']}" if header.get("reason") else "."
    return f"The host changed the key that makes the dice{reason}"


def _link(header: Fields, by: str) -> str:
    player, ended = header["player"], header["ended"]
    if by == player:
        return f"{player} made a link " + (
            "and ended their others." if ended else "for another device."
        )
    role = _ROLES.get(header["role"], "")
    if ended:
        return f"{by} made a new link for {player}{role}. The earlier ones no longer work."
    return f"{by} invited {player}{role}."
