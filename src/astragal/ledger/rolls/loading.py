"""Loading recorded rolls, with their players' names and the entries that belong to them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select

from astragal.base.arguments import whole_number
from astragal.base.text import shorten
from astragal.ledger.errors import NotFound
from astragal.ledger.people import People, Reader, seats_in
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.schema import entries
from astragal.ledger.storage.sessions import Session, Stored

ROLLS = select(entries).where(entries.c.kind == "roll")
_BEYOND = 2**62  # any roll's number, yet within what a database can hold


def storable(number: int) -> int:
    return max(0, min(whole_number(number, "A roll's number"), _BEYOND))


def one_roll(session: Session, number: int, reader: Reader) -> RecordedRoll:
    if not (rows := session.all(entries, kind="roll", number=storable(number))):
        raise NotFound(f"This campaign has no roll #{shorten(str(number))}.")
    return load_rolls(session, rows, reader)[0]


def numbered_rolls(session: Session, numbers: Iterable[int], reader: Reader) -> list[RecordedRoll]:
    rows = session.among(entries, "number", numbers, kind="roll")
    return load_rolls(session, sorted(rows, key=lambda row: row["number"]), reader)


def load_rolls(session: Session, rows: Sequence[Stored], reader: Reader) -> list[RecordedRoll]:
    """It takes the same few queries, however many rows there are."""
    seats = (seat for row in rows for seat in (row["seat"], *seats_in(row["readers"])))
    names = People(session).names(seats)
    rolls = {
        row["number"]: RecordedRoll(row, reader, names, (), session.size_limit) for row in rows
    }
    deals = {number: roll.header["deck"] for number, roll in rolls.items() if roll.is_deal}
    with_sheets = [number for number, roll in rolls.items() if "sheet_entry" in roll.header]
    for kind, numbers in ("sheet", with_sheets), ("cards", deals), ("show", deals):
        for part in session.among(entries, "number", numbers, kind=kind):
            rolls[part["number"]].parts.append(part)
    for shuffle in session.among(entries, "position", {*deals.values()}):
        for number in (number for number, deck in deals.items() if deck == shuffle["position"]):
            rolls[number].parts.append(shuffle)
    return list(rolls.values())
