"""Places in the thread: how far each seat has read, and the pinned post. Neither is logged."""

from itertools import islice
from typing import NamedTuple

from astragal.ledger.errors import Conflict, Forbidden
from astragal.ledger.feed import Feed, Item
from astragal.ledger.people import Reader
from astragal.ledger.posts.stored import StoredPost
from astragal.ledger.storage.schema import pins, read_marks
from astragal.ledger.storage.sessions import Session, Sessions

_MOST_COUNTED = 1000


class ReadMark(NamedTuple):
    position: int
    unread: int
    """Up to `_MOST_COUNTED`."""
    first_unread: int | None
    """Its position."""


def _is_news(item: Item, reader: Reader) -> bool:
    """Only other players' posts and rolls count as unread."""
    return item.stands_alone and item.author not in (None, reader.seat)


class Bookmarks:
    def __init__(self, sessions: Sessions, feed: Feed) -> None:
        self._sessions, self._feed = sessions, feed

    def read_mark(self, reader: Reader) -> ReadMark:
        with self._sessions.reading() as session:
            position = _position(session, reader)
        news = (item for item in self._feed.following(reader, position) if _is_news(item, reader))
        unread = list(islice(news, _MOST_COUNTED))
        return ReadMark(position, len(unread), unread[0].position if unread else None)

    def mark_read(self, reader: Reader, position: int) -> None:
        """A mark never goes back, so a forgotten tab or device cannot undo another's reading."""
        if reader.seat is None:
            raise Forbidden("Only someone with a seat has a read mark.")
        with self._sessions.writing() as session:
            position = min(position, session.locked_row["size"] - 1)
            if position > _position(session, reader):
                session.delete(read_marks, seat=reader.seat)
                session.insert(read_marks, seat=reader.seat, position=position)

    def pinned(self) -> str | None:
        """The id of the pinned post, unless that has been deleted."""
        with self._sessions.reading() as session:
            posts = [StoredPost(session, pin["post"]) for pin in session.all(pins)]
        return next((post.id for post in posts if post.source is not None), None)

    def pin(self, post_id: str | None, by: Reader) -> None:
        """It takes the place of any other. With None, no post is pinned."""
        by.require_gm("pins a post")
        with self._sessions.writing() as session:
            session.delete(pins)
            if post_id is not None:
                (post := StoredPost(session, post_id)).require(by)
                if post.row["readers"] or post.source is None:
                    raise Conflict("Only a post whose text everyone can read can be pinned.")
                session.insert(pins, post=post_id)


def _position(session: Session, reader: Reader) -> int:
    mark = session.first(read_marks, seat=reader.seat)
    return int(mark["position"]) if mark else 0
