"""Revealing a roll, and voiding it. Each is a new entry, since no entry is ever changed."""

from astragal.ledger.errors import Conflict, Forbidden
from astragal.ledger.log import Log
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.rolls.loading import one_roll
from astragal.ledger.storage.schema import entries
from astragal.ledger.tables import hands
from astragal.ledger.text import checked_line


def reveal(log: Log, number: int, by: Reader) -> None:
    roll = one_roll(log.session, number, by)
    if roll.visibility == "blind":
        by.require_gm("reveals a blind roll")
    holders = [card["holder"] for card in hands.dealt_by(log.session, roll)]
    if roll.withheld or not (by.gm or by.seat in (roll.seat, *holders)):
        raise Forbidden("Only its player, or a game master who can see it, reveals a roll.")
    if PUBLIC.sees(roll.row):
        return
    if roll.request.post_hash:
        raise Conflict(
            "An earlier version recorded this roll with a hash from which its message could be "
            "guessed, so it cannot be revealed. Its readers can tell the others what it came to."
        )
    log.append("reveal", {"roll": roll.number, "player": by.player}, number=roll.number)
    log.session.update(entries, {"position": roll.position}, revealed=True)
    hands.show_deal(log, roll, by)


def void(log: Log, number: int, by: Reader, reason: str) -> None:
    reason = checked_line(reason, "A reason", 200)
    if not (roll := one_roll(log.session, number, by)).voided:
        header = {"roll": roll.number, "player": by.player, "reason": reason}
        log.append("void", header, number=roll.number)
        log.session.update(entries, {"position": roll.position}, voided=True, void_reason=reason)
