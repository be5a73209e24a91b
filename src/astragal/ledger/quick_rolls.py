"""Recording a quick roll, which is a roll or a draw that is in no post."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from astragal.api import plan_for
from astragal.base.errors import DiceError
from astragal.ledger.errors import Conflict
from astragal.ledger.log import Log, Owners
from astragal.ledger.people import People, Reader, Seat, unrestricted
from astragal.ledger.proofs.requests import LIMITS, Request, Visibility, completed, sheet_of
from astragal.ledger.recording import DrawRecorder, checked_count, record_dice
from astragal.ledger.rolls.loading import load_rolls
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.sheets import SHARED, Sheets, is_plain_sum
from astragal.ledger.storage.schema import entries
from astragal.ledger.storage.sessions import Session, Sessions
from astragal.ledger.text import ascii_word, checked_character, checked_line, encodable
from astragal.tables.catalog import folded

_HIDING_COMMAND = re.compile(
    r"^[ \t]*(/(?:(?:gm?|(?P<blind>b|blind)|s|self)r(?:oll)?|w))(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)
"""A command of Roll20 or Foundry that hides a roll. The dialects' parsers skip it."""


class RollOptions(NamedTuple):
    """The arguments that `Campaign.roll` and `Campaign.draw` share."""

    player: str | Reader
    """A `Reader` brings the rights of its token."""
    label: str = ""
    character: str = ""
    for_player: str | None = None
    secret: bool = False
    blind: bool = False
    to: Iterable[str] = ()
    nonce: str = ""
    idempotency_key: str | None = None


def hiding_asked_by(notation: str) -> Visibility | None:
    """What a command such as ``/gmroll`` or ``/blindroll`` asks for."""
    found = _HIDING_COMMAND.search(notation.lstrip())
    return found and ("blind" if found["blind"] else "secret")


def without_hiding(notation: str, dialect: str) -> str:
    """The native parser knows only ``/r``. That is padded, so that errors keep their columns."""
    found = _HIDING_COMMAND.match(notation)
    if not found or dialect != "native" or found[1].lower() == "/w":
        return notation
    return "/r".rjust(found.end()) + notation[found.end() :]


class _NewRecord(ABC):
    def __init__(self, asked: RollOptions) -> None:
        self._player, self._asked = asked.player, asked
        self._key = ascii_word(asked.idempotency_key or "", "An idempotency key") or None
        self._base = Request(
            label=checked_line(asked.label, "A label", 200),
            nonce=ascii_word(asked.nonce, "A nonce"),
            character=checked_character(asked.character),
        )

    def record(self, log: Log) -> RecordedRoll:
        seat = log.people.enrol(self._player)
        by = self._player if isinstance(self._player, Reader) else seat.reader
        by = by._replace(player=seat.name, seat=seat.id)
        readers = log.people.readers(self._asked.to, by)
        other = self._asked.for_player
        for_seat = None if other is None else log.people.known(other)
        if for_seat and for_seat.id == seat.id:
            for_seat = None
        if for_seat:
            by.require_gm("rolls for another player")
        owners = Owners(seat, readers, for_seat, self._key)
        base = self._base._replace(
            player=seat.name,
            visibility=self._visibility(bool(readers)),
            to=[reader.name for reader in readers],
            for_player=for_seat.name if for_seat else "",
        )
        roll = self._made_before(log, base, owners, by) or self._make(log, base, owners, by)
        answer = _as_answer(roll, by)
        answer.reader_warnings = log.people.warnings_about(base.to)
        return answer

    def _visibility(self, has_readers: bool) -> Visibility:
        secret, blind = self._asked.secret, self._asked.blind
        if secret and has_readers:
            raise DiceError("A roll is either secret or sent to players, not both.")
        if blind and (secret or has_readers):
            raise DiceError("A blind roll is for the game masters alone: not secret, nor sent.")
        return "blind" if blind else "secret" if secret else "private" if has_readers else "public"

    def _made_before(
        self, log: Log, base: Request, owners: Owners, by: Reader
    ) -> RecordedRoll | None:
        """The roll that the idempotency key has already made."""
        if not self._key:
            return None
        rows = log.session.all(entries, seat=by.seat, idempotency_key=self._key)
        for roll in load_rolls(log.session, rows, unrestricted(owners.seat.id)):
            earlier = roll.request
            # Its people may have been renamed since, so they are compared by their seats.
            is_same = roll.row["readers"] == owners.audience
            is_same &= earlier.visibility != "private" or by.sees(roll.row)
            base = base._replace(player=earlier.player, to=earlier.to, algorithm=earlier.algorithm)
            base = base._replace(for_player=earlier.for_player, hides_sheet=earlier.hides_sheet)
            if not (roll.damaged or (is_same and self._repeats(earlier, base))):
                cause = f"That idempotency key belongs to another request, roll #{roll.number}."
                raise Conflict(cause)
            return roll
        return None

    @abstractmethod
    def _make(self, log: Log, base: Request, owners: Owners, by: Reader) -> RecordedRoll: ...

    @abstractmethod
    def _repeats(self, earlier: Request, base: Request) -> bool:
        """Whether this asks for the same, whatever has since become of the sheet or the deck."""


def _as_answer(roll: RecordedRoll, by: Reader) -> RecordedRoll:
    """A bot shows this to all who may see the roll, so it keeps a game master's sheet back."""
    is_for_masters = roll.row["visibility"] in ("secret", "blind")
    answer = roll.seen_by(by._replace(gm=by.gm and is_for_masters))
    if not answer.withheld:
        answer.outcome = roll.outcome
    return answer


class NewRoll(_NewRecord):
    def __init__(
        self,
        notation: str,
        dialect: str,
        variables: Mapping[str, int] | None,
        asked: RollOptions,
    ) -> None:
        super().__init__(asked)
        self._hiding = hiding_asked_by(encodable(notation, "Notation"))
        self._base = self._base._replace(
            notation=without_hiding(notation, dialect), dialect=dialect
        )
        self._variables = variables
        self._read: dict[tuple[str, bool], Request] = {}

    def check(self, sessions: Sessions) -> None:
        """Before the lock is taken, since notation can be slow to read."""
        if self._asked.for_player or is_plain_sum(self._base):
            return
        who = self._player
        name = who if isinstance(who, str) else who.seat or who.player or ""
        with sessions.reading() as session:
            owner = People(session).find(name) or Seat(SHARED, name)
            try:
                self._completed(session, owner)
            except DiceError:
                if not self._key:  # or it may be a retry, from before the sheet was changed
                    raise

    def _completed(self, session: Session, owner: Seat) -> Request:
        """With the owner's sheet as it was when this was first asked."""
        if (key := (owner.id, owner.gm)) not in self._read:
            self._read[key] = Sheets(session).completed(self._base, owner, self._variables)
        return self._read[key]

    def _visibility(self, has_readers: bool) -> Visibility:
        chosen = super()._visibility(has_readers)
        return (chosen == "public" and self._hiding) or chosen

    def _make(self, log: Log, base: Request, owners: Owners, by: Reader) -> RecordedRoll:
        read = self._completed(log.session, owners.for_seat or owners.seat)
        request = base._replace(
            variables=read.variables, sheet=read.sheet, hides_sheet=read.hides_sheet
        )
        return record_dice(log, request, owners)

    def _repeats(self, earlier: Request, base: Request) -> bool:
        try:
            plan = plan_for(base.notation, base.dialect, LIMITS, sheet_of(earlier.sheet), "stored")
            again = completed(base, plan, self._variables)
            return again == earlier._replace(sheet=[*earlier.sheet])
        except DiceError:
            return False


class NewDraw(_NewRecord):
    """Draws that are saved together share their ``draws``, which know the cards that have gone."""

    def __init__(
        self, table: str, count: int, asked: RollOptions, draws: DrawRecorder | None = None
    ) -> None:
        super().__init__(asked)
        self._table, self._count = encodable(table, "A table's name"), checked_count(count)
        self._draws = draws

    def _make(self, log: Log, base: Request, owners: Owners, by: Reader) -> RecordedRoll:
        draws = self._draws or DrawRecorder(log.session)
        return draws.make(log, draws.request(base, self._table, by, self._count), owners)

    def _repeats(self, earlier: Request, base: Request) -> bool:
        again = base.drawing(folded(self._table), self._count, earlier.dialect == "deck")
        return again == earlier._replace(notation=folded(earlier.notation), entry=0, out=())
