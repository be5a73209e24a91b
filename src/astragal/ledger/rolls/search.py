"""Which rolls a search asks for. It tells nothing of a roll that its reader may not see."""

import re
from typing import NamedTuple

from astragal.ledger import records
from astragal.ledger.people import Reader, seats_in
from astragal.ledger.proofs.requests import Request
from astragal.ledger.storage.sessions import Stored


class RollSearch(NamedTuple):
    """All that is not empty must match. A text may be any part of a name, in any case."""

    reader: Reader
    seat: str = ""
    """Who rolled, or was rolled for."""
    label: str = ""
    saved_roll: str = ""
    table: str = ""
    character: str = ""

    def matches(self, row: Stored) -> bool:
        wanted = self.label, self.saved_roll, self.table, self.character
        is_theirs = self.seat in ("", row["seat"])
        if is_theirs and not any(wanted):
            return True
        if not (is_theirs or self.seat in seats_in(row["readers"])) or not self.reader.sees(row):
            return False
        header = records.header_of(row)
        if not (body := records.body_of(row, header)):
            return False
        asked = Request.of(header, body)
        if not (is_theirs or (asked.for_player and not asked.to)):
            return False
        table = asked.notation if asked.is_draw else ""
        found = asked.label, _saved_rolls(asked), table, asked.character
        pairs = zip(wanted, found, strict=True)
        return all(part.casefold() in text.casefold() for part, text in pairs)


def _saved_rolls(asked: Request) -> str:
    """The names of the lines that it used. Of a hidden sheet, only the notation is known."""
    if asked.hides_sheet:
        return asked.notation
    return "\n".join(re.split("[(=]", line)[0] for line in asked.sheet)
