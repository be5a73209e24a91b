"""Rolling a request's dice or drawing its rows, and putting that on the record."""

import secrets
from functools import partial

from astragal.base.arguments import whole_number
from astragal.base.errors import DiceError, LimitError
from astragal.ledger.log import Log, Owners
from astragal.ledger.people import Reader, unrestricted
from astragal.ledger.proofs import outcomes
from astragal.ledger.proofs.requests import Request
from astragal.ledger.proofs.table_draws import MOST_DRAWS
from astragal.ledger.rolls import saved_readings
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.sessions import Session
from astragal.ledger.tables import lookup
from astragal.ledger.tables.decks import Decks
from astragal.ledger.tables.lookup import LoadedTable
from astragal.result import spell_result


def record_dice(log: Log, request: Request, owners: Owners) -> RecordedRoll:
    """Roll and log. Gives the roll as an `unrestricted` reader sees it."""
    proof, seed = log.prove(request)
    outcome, is_brief = outcomes.roll_anew(request, seed)
    parts, in_header, words = [], {}, ""
    if request.hides_sheet:
        lines = {"sheet": request.sheet, "salt": secrets.token_hex(16)}
        parts = [log.append("sheet", {"visibility": "secret"}, lines, number=log.rolls + 1)]
        in_header = {"sheet_entry": parts[0]["position"]}
        # Without the lines, its readers could not tell a test's "yes" from a 1.
        words = spell_result(outcome.result) if outcome.result else ""
    row = log.append_roll(request, owners, proof, outcome, in_header, words=words)
    roll = RecordedRoll(row, unrestricted(owners.seat.id), owners.names, parts)
    # Later readers do not replay a long loop, so its player gets the same plain faces as they will.
    roll.outcome = outcome if is_brief or outcome.error else None
    if request.post and not request.is_dice_tag:
        row["reading"] = saved_readings.to_save(roll)
    return roll


def checked_count(count: int) -> int:
    if not 1 <= (count := whole_number(count, "The number of draws")) <= MOST_DRAWS:
        raise LimitError(f"A recorded draw takes from 1 to {MOST_DRAWS} rows.")
    return count


def not_a_deck(table: LoadedTable) -> DiceError:
    return DiceError(f'"{table.name}" is not a deck. A game master can make it one.')


class DrawRecorder:
    """Checks and then makes draws, which from a deck are deals. Keep it only under one lock."""

    def __init__(self, session: Session) -> None:
        self._session, self._decks = session, Decks(session)
        self._allowed: dict[int, tuple[LoadedTable, dict[str, LoadedTable]]] = {}

    def request(
        self, base: Request, name: str, by: Reader, count: int, *, must_deal: bool = False
    ) -> Request:
        """The request for a draw, or the reason that it is refused. Nothing is written."""
        count, table = checked_count(count), lookup.find(self._session, name, by)
        if table.deck is not None:
            self._decks.check_deal(table, count, is_hidden=base.visibility != "public")
        elif must_deal:
            raise not_a_deck(table)
        if table.entry not in self._allowed:
            self._allowed[table.entry] = table, lookup.reachable(self._session, table, by)
        return base.drawing(table.name, count, table.deck is not None)._replace(entry=table.entry)

    def make(self, log: Log, request: Request, owners: Owners) -> RecordedRoll:
        """Make the draw that `request` has just allowed."""
        table, reachable = self._allowed[request.entry]
        tables_using = partial(lookup.table_set, self._session, table, reachable)
        if table.deck is not None:
            return self._decks.deal(log, request, owners, table, tables_using)
        links: list[int] = []
        attempt = outcomes.prepare(request, table_set=tables_using(links))
        proof, seed = log.prove(request)
        row = log.append_roll(request, owners, proof, outcomes.perform(attempt, seed), links=links)
        return RecordedRoll(row, unrestricted(owners.seat.id), owners.names)
