"""The sheets of a campaign: one that all share, and one for each player, whose lines hide those.

They are not in the log. A roll carries the lines that it used, and a game master's own stay secret.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from astragal.api import plan_for
from astragal.base.errors import DiceError, LimitError, SheetPosition
from astragal.ledger import sizes
from astragal.ledger.errors import Forbidden, Stale
from astragal.ledger.people import Reader, Seat
from astragal.ledger.proofs import requests
from astragal.ledger.proofs.requests import Request
from astragal.ledger.storage.schema import sheets
from astragal.ledger.storage.sessions import Session
from astragal.ledger.text import encodable
from astragal.rolling.plain_parser import parse_plain_sum
from astragal.sheets import Sheet, check_lines, titled

SHARED = ""
_MOST_CHARACTERS = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_OWN = "your sheet"


class Sheets:
    """A ``seat`` may be `SHARED`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._texts: dict[str, str] = {}

    def text(self, seat: str) -> str:
        """Empty if it was never set."""
        if seat not in self._texts:
            row = self._session.first(sheets, seat=seat)
            self._texts[seat] = row["text"].decode(errors="replace") if row else ""
        return self._texts[seat]

    def save(self, seat: str, text: str, expected: str | None) -> None:
        """``expected`` is the text that this is an edit of."""
        old = self.text(seat)
        read = old if expected is None else expected
        if old != text and old.strip().splitlines() != read.strip().splitlines():
            raise Stale("The sheet has been changed since you read it.")
        self._session.delete(sheets, seat=seat)
        if text.strip():
            self._session.insert(sheets, seat=seat, text=text.encode())

    def of(self, seat: str) -> Sheet | None:
        """All that the seat may call."""
        shared, own = self.text(SHARED), "" if seat == SHARED else self.text(seat)
        return _combined(shared, own) if shared or own else None

    def completed(
        self, request: Request, owner: Seat, variables: Mapping[str, int] | None = None
    ) -> Request:
        """With just the lines and the variables that its notation uses. Any fault shows here."""
        sheet = None if is_plain_sum(request) else self.of(owner.id)
        limits = sizes.LIMITS if self._session.size_limit else requests.LIMITS
        plan = plan_for(request.notation, request.dialect, limits, sheet)
        request = requests.completed(request, plan, variables)
        if self._session.size_limit:
            sizes.check_roll(request)
        if not (owner.gm and request.sheet):
            return request
        checked = plan.checked.shadowed_by(variables)
        places = (checked.definitions[name].at for name in checked.called)
        uses_own = any(isinstance(at, SheetPosition) and at.where.endswith(_OWN) for at in places)
        return request._replace(hides_sheet=uses_own)


def owner_of(player: Reader | None, by: Reader) -> str | None:
    """The seat whose sheet it is, if ``by`` may use that. None for a player with no seat yet."""
    if player is None:
        return SHARED
    is_theirs = player.seat == by.seat and (player.seat or player.player == by.player)
    if not (by.gm or is_theirs):
        raise Forbidden("A player's sheet is for that player and the game masters.")
    return player.seat


def is_plain_sum(request: Request) -> bool:
    """Such a roll can call no sheet."""
    return request.dialect == "native" and _reads_as_plain_sum(request.notation)


@lru_cache(256)
def _reads_as_plain_sum(notation: str) -> bool:
    return bool(parse_plain_sum(notation))


@lru_cache(64)
def _combined(shared: str, own: str) -> Sheet:
    return titled(shared, "the shared sheet") + titled(own, _OWN)


def checked_text(text: str, shared: str) -> str:
    """As it is stored, unless a line cannot be read, or could never be rolled beside ``shared``."""
    text = re.sub(r"\r\n?", "\n", encodable(text, "A sheet").removeprefix("\ufeff"))
    if len(text) > _MOST_CHARACTERS:
        raise LimitError(f"A campaign's sheet has at most {_MOST_CHARACTERS:,} characters.")
    for number, line in enumerate(text.split("\n"), 1):
        if found := _CONTROL.search(line):
            at = SheetPosition(found.start(), line, number, "the sheet")
            raise DiceError("A sheet cannot hold control characters.", at)
    check_lines(text, shared)
    return text
