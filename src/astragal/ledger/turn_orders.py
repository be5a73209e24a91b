"""One roll or one card for each of several players, made together and shown in order.

Each is an ordinary public roll, made for its player. The database, not the log, groups them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from astragal.base.errors import DiceError, LimitError
from astragal.ledger import quick_rolls
from astragal.ledger.errors import Conflict
from astragal.ledger.log import Log
from astragal.ledger.people import Reader, Seat
from astragal.ledger.proofs.requests import Request
from astragal.ledger.recording import DrawRecorder
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.sheets import Sheets
from astragal.ledger.storage.schema import entries
from astragal.ledger.tables.packaged import aces_high
from astragal.ledger.text import checked_character

MOST_TURNS = 20


class _Turn(NamedTuple):
    seat: Seat | None
    """None for one of the game master's characters."""
    character: str = ""


class TurnOrder(NamedTuple):
    """It has a ``notation``, which is rolled with each one's sheet, or else a ``table``."""

    players: Sequence[str] = ()
    characters: Sequence[str] = ()
    """The game master's own, such as "The ogre"."""
    notation: str = ""
    table: str = ""
    label: str = ""
    nonce: str = ""
    idempotency_key: str | None = None

    def record(self, log: Log, by: Reader) -> int:
        """Gives the number of its first roll. If any is refused, none is made."""
        by.require_gm("rolls a turn order")
        if bool(self.notation) == bool(self.table):
            raise DiceError("A turn order takes either a roll or a deck.")
        if quick_rolls.hiding_asked_by(self.notation):
            raise DiceError("A turn order is public, so its roll cannot be a hidden one.")
        if not 1 <= len(self.players) + len(self.characters) <= MOST_TURNS:
            raise LimitError(f"A turn order is for 1 to {MOST_TURNS} players and characters.")
        turns, draws = list(self._turns(log)), DrawRecorder(log.session)
        recordings = [self._recording(turn, place, by, draws) for place, turn in enumerate(turns)]
        if self._is_repeat(log, by, len(turns)):
            return min(recording.record(log).number for recording in recordings)
        self._check(log, by, turns, draws)
        numbers = [recording.record(log).number for recording in recordings]
        for number in numbers:
            log.session.update(entries, {"kind": "roll", "number": number}, turn_order=numbers[0])
        return numbers[0]

    def _turns(self, log: Log) -> Iterator[_Turn]:
        yield from (_Turn(seat) for seat in dict.fromkeys(map(log.people.known, self.players)))
        yield from (_Turn(None, checked_character(name)) for name in self.characters)

    def _key(self, place: int) -> str | None:
        return self.idempotency_key and f"{self.idempotency_key}/{place}"

    def _recording(
        self, turn: _Turn, place: int, by: Reader, draws: DrawRecorder
    ) -> quick_rolls.NewRoll | quick_rolls.NewDraw:
        asked = quick_rolls.RollOptions(
            by,
            label=self.label,
            character=turn.character,
            for_player=turn.seat.id if turn.seat else None,
            nonce=self.nonce,
            idempotency_key=self._key(place),
        )
        if self.table:
            return quick_rolls.NewDraw(self.table, 1, asked, draws)
        return quick_rolls.NewRoll(self.notation, "native", None, asked)

    def _is_repeat(self, log: Log, by: Reader, turns: int) -> bool:
        keys = [self._key(place) for place in range(turns + 1)]
        rows = log.session.among(entries, "idempotency_key", keys, seat=by.seat)
        found = {row["idempotency_key"] for row in rows}
        if found and found != set(keys[:-1]):
            raise Conflict("That idempotency key belongs to another turn order.")
        return bool(found)

    def _check(self, log: Log, by: Reader, turns: Sequence[_Turn], draws: DrawRecorder) -> None:
        """A refusal after the first dice were drawn would be a free reroll."""
        if self.table:
            draws.request(Request(), self.table, by, len(turns))
            return
        sheets, own = Sheets(log.session), log.people.enrol(by)
        asked = Request(notation=self.notation, dialect="native")
        for seat, character in turns:
            try:
                sheets.completed(asked, seat or own)
            except DiceError as error:
                error.message = f"For {seat.name if seat else character}: {error.message}"
                raise


def rank(roll: RecordedRoll) -> int | None:
    """The higher goes first. None for a roll that is void, or has no number to go by."""
    if roll.voided:
        return None
    if drawn := roll.drawn_rows:
        playing = aces_high(drawn[0].text)
        return -drawn[0].row if playing is None else playing
    first = roll.value[0] if isinstance(roll.value, tuple) and roll.value else roll.value
    return first if isinstance(first, int) else None


def in_order(rolls: Sequence[RecordedRoll]) -> list[RecordedRoll]:
    """Ties stay in the order in which they were rolled."""
    return sorted(rolls, key=lambda roll: (rank(roll) is None, -(rank(roll) or 0), roll.number))
