"""Changes to a seat: its links, its name, and the forum account that it belongs to.

Each is logged for everyone to see. The log is never rewritten, so earlier rolls keep the name that
entered their seeds.
"""

import secrets
from hashlib import sha256

from sqlalchemy import select

from astragal.base.errors import DiceError
from astragal.ledger.errors import Conflict, Forbidden
from astragal.ledger.log import Log
from astragal.ledger.people import HOST, ROLES, Reader, Role, Seat
from astragal.ledger.storage.schema import players, tokens
from astragal.ledger.storage.sessions import Stored
from astragal.ledger.text import SEAT_ID, checked_name

_ITS_SEAT = (players.c.campaign == tokens.c.campaign) & (players.c.seat == tokens.c.seat)
HOLDERS = select(*tokens.c["seat", "role", "since"], players.c.name.label("player"))
HOLDERS = HOLDERS.select_from(tokens.join(players, _ITS_SEAT))


def reader_of(holder: Stored) -> Reader:
    role = holder["role"]
    return Reader(holder["player"], role == "gm", holder["seat"], role, holder["since"])


def token_hash(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()


def invite(log: Log, player: str, role: Role | None, by: Reader, keeps_others: bool) -> str:
    """A new token, which ends the seat's others unless its own player keeps them."""
    if role not in (None, *ROLES):
        raise DiceError('A role is "player", "gm" or "service".')
    is_own = bool((known := log.people.find(player)) and known.id == by.seat)
    if not is_own:
        by.require_gm("makes a link for someone else")
    if keeps_others and not is_own:
        raise Forbidden("Only a player makes a link for another device of their own.")
    seat = log.people.enrol(player)
    had = (by.role if is_own else None) or _role_of(log, seat)
    role = had if role in (None, "player") else role
    if "service" in (role, had) and by != HOST:
        raise Forbidden('Only the host makes a service, with "astragal campaign invite --service".')
    if role == "gm":
        by.require_gm("makes another")
        log.people.save(seat._replace(gm=True))
    ended = 0 if keeps_others else _end_tokens(log, seat)
    # A game master could use the link herself, so it opens nothing private from before now.
    since = by.since if is_own or by == HOST else log.size
    token = secrets.token_hex(24)
    log.session.insert(tokens, hash=token_hash(token), seat=seat.id, role=role, since=since)
    log.append("link", {"player": seat.name, "by": by.player, "role": role, "ended": ended})
    return token


def _role_of(log: Log, seat: Seat) -> Role:
    if log.session.first(tokens, seat=seat.id, role="service"):
        return "service"
    return "gm" if seat.gm else "player"


def _end_tokens(log: Log, seat: Seat) -> int:
    log.session.delete(tokens, seat=seat.id)
    return len(log.session.all(tokens, seat=seat.id))


def revoke(log: Log, player: str, by: Reader) -> int:
    """Only the host may revoke the last game master, since nobody else could then invite."""
    seat = log.people.known(player)
    if by != HOST and all(one["seat"] == seat.id for one in log.session.all(tokens, role="gm")):
        raise Conflict("That is the last game master. Invite another one first.")
    if (ended := _end_tokens(log, seat)) or seat.gm:
        log.people.save(seat._replace(gm=False))
        log.append("revoke", {"player": seat.name, "by": by.player})
    return ended


def end_others(log: Log, by: Reader, kept: str) -> int:
    """End all of a player's own tokens but one, as after losing a device. Gives how many."""
    held = {token["hash"] for token in log.session.all(tokens, seat=by.seat)}
    if token_hash(kept) not in held:  # or two devices could end each other
        raise Forbidden("That link has been ended.")
    if others := held - {token_hash(kept)}:
        for other in others:
            log.session.delete(tokens, hash=other)
        log.append("revoke", {"player": by.player, "by": by.player, "kept": 1})
    return len(others)


def rename(log: Log, seat: Seat, name: str, by: str | None) -> None:
    people, name = log.people, checked_name(name)
    if SEAT_ID.fullmatch(name):
        raise DiceError("That is a seat's id, which cannot be a name.")
    if (taken := people.find(name)) and taken.id != seat.id:
        if people.takes_part(taken.id):
            raise Conflict(f'Someone in this campaign is already called "{taken.name}".')
        # This is not logged, since no entry names them.
        people.save(taken._replace(name=people.free_name(taken.name)))
    if name != seat.name:
        people.save(seat._replace(name=name))
        log.append("rename", {"player": seat.name, "name": name, "by": by})


def of_account(log: Log, account: str, name: str, adopt: bool) -> Seat:
    """The account's seat, which is new unless it may ``adopt`` an unclaimed one of that name."""
    people, name = log.people, checked_name(name)
    if SEAT_ID.fullmatch(name):  # or a user could sign up as another's seat
        name = f"({name})"
    if seat := people.of_account(account):
        rename(log, seat, people.free_name(name, seat), None)
        return seat
    if not (adopt and (seat := people.find(name)) and seat.account is None):
        seat = people.enrol(people.free_name(name))
    return people.save(seat._replace(account=account))
