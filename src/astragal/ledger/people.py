"""Seats, and what each may see.

A seat is known by an id that is never reused, so nothing passes with a name. Wherever a player's
name is taken, their seat's id is too.
"""

import secrets
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count
from typing import Literal, NamedTuple, TypeAlias, get_args

from sqlalchemy import bindparam, exists, or_, select

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.ledger.errors import Forbidden, NotFound
from astragal.ledger.storage.schema import players, posts, sheets, tokens
from astragal.ledger.storage.sessions import Session, Stored, ours
from astragal.ledger.text import SEAT_ID, as_text, checked_name, folded_name

Role: TypeAlias = Literal["player", "gm", "service"]
ROLES = get_args(Role)
_MOST_READERS = 50

_TAKES_PART = select(players.c.seat).where(
    ours(players),
    players.c.seat == bindparam("seat"),
    or_(
        players.c.gm,
        players.c.rolls > 0,
        players.c.account.is_not(None),
        *(
            exists().where(ours(table), table.c.seat == players.c.seat)
            for table in (tokens, posts, sheets)
        ),
    ),
)


class Reader(NamedTuple):
    """Whoever is looking or acting. A newcomer has a name, but no ``seat`` yet."""

    player: str | None = None
    gm: bool = False
    seat: str | None = None
    role: Role | None = None
    """That of their token. None if a command or a program named them, with no token."""
    since: int = 0
    """Their token opens nothing private from before this position in the log."""

    def may_read(
        self, visibility: str | None, owner: str | None, readers: str | None, position: int
    ) -> bool:
        """The one rule for all that is hidden. ``position`` says when in the log it was written."""
        if visibility in (None, "public") or (self.gm and visibility in ("secret", "blind")):
            return True
        if visibility == "blind" or (visibility == "private" and position < self.since):
            return False
        return self.seat is not None and self.seat in (owner, *seats_in(readers))

    def sees(self, entry: Stored) -> bool:
        """Whether the body of an entry is for this reader."""
        return entry["revealed"] or self.may_read(
            entry["visibility"], entry["seat"], entry["readers"], entry["position"]
        )

    def sees_post(self, post: Stored) -> bool:
        visibility = "private" if post["readers"] else "public"
        return self.may_read(visibility, post["seat"], post["readers"], post["created"])

    def require_gm(self, action: str) -> "Reader":
        if not self.gm:
            raise Forbidden(f"Only a game master {action}.")
        return self


PUBLIC = Reader()
HOST = Reader(None, gm=True)


def unrestricted(seat: str) -> Reader:
    """Sees all of the rolls that a seat has made. What it sees must not be shown to anyone."""
    return Reader(gm=True, seat=seat)


def seats_in(readers: str | None) -> list[str]:
    return readers.split("\n") if readers else []


def as_readers(seats: Iterable[str]) -> str | None:
    return "\n".join(sorted(set(seats))) or None


class Seat(NamedTuple):
    id: str
    name: str
    gm: bool = False
    rolls: int = 0
    account: str | None = None

    @property
    def reader(self) -> Reader:
        return Reader(self.name, self.gm, self.id)


class Member(NamedTuple):
    player: str
    seat: str
    gm: bool
    rolls: int
    tokens: int
    service_tokens: int
    """Those of the ``tokens`` that are for a forum's service."""


class People:
    """Names ignore case, and keep the spelling that was used first. Changes are seen at once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._changed: dict[str, Seat] = {}

    def _first(self, **equal: str) -> Seat | None:
        if (row := self._session.first(players, **equal)) is None:
            return None
        stored = Seat(row["seat"], row["name"], row["gm"], row["rolls"], row["account"])
        return self._changed.get(stored.id, stored)

    def find(self, who: str) -> Seat | None:
        if SEAT_ID.fullmatch(as_text(who, "A player's name")):
            return self._changed.get(who) or self._first(seat=who)
        folded = folded_name(who)
        changed = (seat for seat in self._changed.values() if folded_name(seat.name) == folded)
        found = next(changed, None) or self._first(folded=folded)
        is_renamed = found and found.id in self._changed and folded_name(found.name) != folded
        return None if is_renamed else found

    def of_account(self, account: str) -> Seat | None:
        return self._first(account=account)

    def known(self, who: str) -> Seat:
        if (found := self.find(who)) is None:
            raise NotFound(f'Nobody in this campaign is called "{shorten(who)}".')
        return found

    def names(self, seats: Iterable[str]) -> dict[str, str]:
        rows = self._session.among(players, "seat", set(seats))
        stored = {row["seat"]: row["name"] for row in rows}
        return stored | {seat.id: seat.name for seat in self._changed.values()}

    def takes_part(self, seat: str) -> bool:
        """False for a name that has only ever been written to, which may be a typing mistake."""
        return bool(self._session.rows(_TAKES_PART, seat=seat))

    def warnings_about(self, readers: Iterable[str]) -> tuple[str, ...]:
        return tuple(
            f'Nobody called "{name}" has been invited or has played in this campaign. '
            "If that is a mistake, the player you meant cannot see this."
            for name in readers
            if not ((seat := self.find(name)) and self.takes_part(seat.id))
        )

    def members(self) -> list[Member]:
        held = Counter((token["seat"], token["role"]) for token in self._session.all(tokens))
        members = []
        for row in sorted(self._session.all(players), key=lambda row: row["name"].casefold()):
            seat = row["seat"]
            counts = sum(held[seat, role] for role in ROLES), held[seat, "service"]
            members.append(Member(row["name"], seat, row["gm"], row["rolls"], *counts))
        return members

    def free_name(self, name: str, seat: Seat | None = None) -> str:
        """The name, with a number added if it belongs to a seat other than this one."""
        numbered = (f"{name[:56].rstrip()} ({number})" for number in count(2))
        return next(one for one in chain([name], numbered) if self.find(one) in (None, seat))

    def enrol(self, who: str | Reader) -> Seat:
        """A new name takes a new seat."""
        name = who if isinstance(who, str) else who.seat or who.player or ""
        if found := self.known(name) if SEAT_ID.fullmatch(name) else self.find(name):
            return found
        seat = Seat(f"~{secrets.token_hex(8)}", checked_name(name))
        self._session.insert(players, seat=seat.id, **_columns(seat))
        self._changed[seat.id] = seat
        return seat

    def readers(self, names: Iterable[str], by: Reader) -> list[Seat]:
        """Only the host's own programs and services may write to someone who has yet to come."""
        is_many = isinstance(names, Iterable) and not isinstance(names, str)
        listed = [as_text(name, "A player's name") for name in (names if is_many else [names])]
        if len(listed) > _MOST_READERS:
            raise DiceError(f"A private message goes to at most {_MOST_READERS} players.")
        found = map(self.known if by.role in ("player", "gm") else self.enrol, listed)
        return sorted({seat.id: seat for seat in found}.values(), key=lambda seat: seat.name)

    def save(self, seat: Seat) -> Seat:
        self._session.update(players, {"seat": seat.id}, **_columns(seat))
        self._changed[seat.id] = seat
        return seat

    def count_roll(self, seat: Seat) -> int:
        """Add one to their count of rolls, and give the new count."""
        seat = self._changed.get(seat.id, seat)
        self._changed[seat.id] = seat = seat._replace(rolls=seat.rolls + 1)
        self._session.update(players, {"seat": seat.id}, rolls=seat.rolls)
        return seat.rolls


def _columns(seat: Seat) -> dict[str, object]:
    named = {"name": seat.name, "folded": folded_name(seat.name)}
    return {**named, "gm": seat.gm, "rolls": seat.rolls, "account": seat.account}
