"""What the thread says of an entry that is neither a roll nor a post."""

from astragal.base.text import counted
from astragal.ledger import records
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.rolls import wording
from astragal.ledger.storage.sessions import Stored

KINDS = ("shuffle", "show", "discard", "open", "link", "revoke", "rename", "rotate")
_ROLES = {"gm": " as a game master", "service": ", a service that can act and read as any player"}


def words_for(row: Stored) -> str:
    """It holds only what everyone may know."""
    if not (header := records.header_of(row)):
        return records.damage("This entry")
    player, by = header.get("player") or "The host", header.get("by") or "The host"
    deck = header.get("table") or "a hidden deck"
    match row["kind"]:
        case "shuffle":
            return f"{player} shuffled {deck}."
        case "show":
            cards = ", ".join(map(wording.of_card, records.body_of(row).get("cards", ())))
            return f"{player} showed {cards}, from roll #{header['roll']}."
        case "discard":
            return f"{player} discarded {counted(len(header['cards']), 'card')}."
        case "open":
            return f"{player} opened the last shuffle of {deck}. Exports now hold its whole order."
        case "link":
            return _link(header, by)
        case "revoke" if header.get("kept"):
            return f"{player} ended their other links."
        case "revoke":
            return f"{by} ended the links of {player}."
        case "rename":
            return f"{by} renamed {player} to {header['name']}."
    reason = f": {header['reason']}" if header.get("reason") else "."
    return f"The host changed the key that makes the dice{reason}"


def _link(header: Fields, by: str) -> str:
    player, ended = header["player"], header["ended"]
    if by == player:
        return f"{player} made a link " + (
            "and ended their others." if ended else "for another device."
        )
    role = _ROLES.get(header["role"], "")
    if ended:
        return f"{by} made a new link for {player}{role}. The earlier ones no longer work."
    return f"{by} invited {player}{role}."
