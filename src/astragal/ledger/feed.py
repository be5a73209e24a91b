"""A campaign as a thread: its posts, its other rolls and its notices, and what has changed."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from sqlalchemy import select

from astragal.ledger import notices, turn_orders
from astragal.ledger.errors import NotFound
from astragal.ledger.people import Reader, seats_in
from astragal.ledger.rolls.loading import ROLLS, load_rolls
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.schema import entries, posts
from astragal.ledger.storage.sessions import AnySelect, Sessions, Stored, ours

_PAGE = 200
_MOST_SEARCHED = 2000  # rolls in one search, since each is found only by reading each body
_ITS_POST = (posts.c.campaign == entries.c.campaign) & (posts.c.id == entries.c.post)
_WITH_POSTS = select(
    *entries.c["position", "kind", "number", "post", "turn_order"],
    entries.c.seat.label("author"),
    *posts.c["seat", "readers", "created", "keeps_prose"],
).select_from(entries.outerjoin(posts, _ITS_POST))


class Item(NamedTuple):
    """One thing in the thread: a post, a roll that is in no post the reader sees, or a notice."""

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
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def _rows(self, query: AnySelect) -> list[Stored]:
        with self._sessions.reading() as session:
            return session.rows(query.where(ours(entries)))

    def thread(self, reader: Reader, before: int) -> Iterator[Item]:
        """The items before a position, newest first."""
        return self._items(reader, before, backwards=True)

    def following(self, reader: Reader, after: int) -> Iterator[Item]:
        """The items after a position, oldest first."""
        return self._items(reader, after, backwards=False)

    def _items(self, reader: Reader, start: int, backwards: bool) -> Iterator[Item]:
        """A post stands where it was first saved."""
        pages = self._sessions.pages(_WITH_POSTS, "position", start, backwards, _PAGE)
        for row in chain.from_iterable(pages):
            if (item := _item(row, reader)) and (not item.post or item.position == row["created"]):
                yield item

    def changes(self, after: int, most: int = _PAGE) -> Changes:
        """Up to ``most`` entries. A reveal, a void or a showing of cards changes its roll."""
        query = _WITH_POSTS.where(entries.c.position > after).order_by(entries.c.position)
        rows: list[Stored] = []
        for row in self._rows(query.limit(most)):
            if row["kind"] not in ("reveal", "void"):
                rows.append(row)
            if row["kind"] in ("reveal", "void", "show"):
                its_roll = (entries.c.kind == "roll") & (entries.c.number == row["number"])
                [roll] = self._rows(_WITH_POSTS.where(its_roll))
                rows.append({**roll, "position": row["position"]})
        return Changes(after, rows[-1]["position"] if rows else after, rows)

    def find_rolls(
        self, reader: Reader, is_wanted: Callable[[Stored], bool], *, before: int, most: int
    ) -> tuple[list[RecordedRoll], int | None]:
        """The newest rolls before a number, and where to search on from, or None at the end."""
        found, searched = list[Stored](), 0
        for rows in self._sessions.pages(ROLLS, "number", before, backwards=True, size=_PAGE):
            for row in filter(is_wanted, rows):
                if len(found) == most:
                    return self.rolls(found, reader), row["number"] + 1
                found.append(row)
            if (searched := searched + len(rows)) >= _MOST_SEARCHED:
                return self.rolls(found, reader), rows[-1]["number"]
        return self.rolls(found, reader), None

    def turn_order(self, first: int, reader: Reader) -> list[RecordedRoll]:
        """Its rolls, in the order of their turns."""
        near = entries.c.number.between(first, first + turn_orders.MOST_TURNS)
        query = ROLLS.where(near, entries.c.turn_order == first)
        return turn_orders.in_order(self.rolls(self._rows(query), reader))

    def rolls(self, rows: list[Stored], reader: Reader) -> list[RecordedRoll]:
        with self._sessions.reading() as session:
            return load_rolls(session, rows, reader)

    def notice(self, position: int) -> str:
        query = select(entries).where(entries.c.kind.in_(notices.KINDS))
        for row in self._rows(query.where(entries.c.position == position)):
            return notices.words_for(row)
        raise NotFound("There is no such notice.")

    def position_of(self, post_id: str) -> int:
        return int(self._post(post_id)["created"])

    def readers_of(self, post_id: str) -> list[str]:
        """Their seats. Empty if it is public."""
        return seats_in(self._post(post_id)["readers"])

    def _post(self, post_id: str) -> Stored:
        with self._sessions.reading() as session:
            return session.one(posts, id=post_id)


def _item(row: Stored, reader: Reader) -> Item | None:
    position, kind = row["position"], row["kind"]
    if row["keeps_prose"] and reader.sees_post(row):
        return Item(position, post=row["post"], author=row["seat"])
    if kind in notices.KINDS:
        return Item(position, notice=position, is_shuffle=kind == "shuffle")
    if kind == "roll":
        return Item(
            position, roll=row["number"], author=row["author"], turn_order=row["turn_order"]
        )
    return None
