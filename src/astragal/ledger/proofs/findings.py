"""What a file that verifies has proved, and what it has not, in plain words."""

import json
from collections.abc import Iterator

from astragal.base.text import counted, shorten
from astragal.ledger.proofs import checkpoints
from astragal.ledger.proofs.auditing import Audit, Roll

_REMARKS = {
    "withheld": "Withheld: {}, whose dice cannot be checked here.",
    "hidden table": "From hidden tables: {}, whose dice are checked here, but not the rows.",
    "hidden card": "From hidden decks: {}, whose place is checked here, but not the text.",
    "card of a withheld deal": (
        "Shown from withheld deals: {}, which the shuffle had at that place. The dice that "
        "picked the place, and any in the text, cannot be checked here."
    ),
    "hidden sheet": "From hidden sheets: {}, whose dice are checked here, but not the result.",
    "failed": "Failed, and counted all the same: {}.",
    "fault": "The host says that its program broke down on {}. That can hide a result: ask why.",
    "void": "Voided by a game master: {}.",
}
_RESULT = ("value", "faces", "places", "rows", "lines", "error")
_UNPROVED = ("withheld", "fault", "hidden table", "hidden sheet")


def findings(
    audit: Audit, entries: int, pinned_key: str | None, earlier: checkpoints.Checkpoint | None
) -> Iterator[str]:
    counts, campaign = audit.counts, f'the campaign "{shorten(audit.name, 64)}"'
    if audit.is_export:
        size = f"{counted(counts['roll'], 'roll')} in {counted(entries, 'entry', 'entries')}"
        yield f"Verified: {size} of {campaign}."
    else:
        yield f"Verified: the receipt of roll #{audit.last_roll.header['number']} of {campaign}."
        yield from _particulars(audit.last_roll)
    if counts["roll"] > sum(counts[kind] for kind in _UNPROVED):
        yield "Each result was replayed from the only dice that the host's commitment allows."
    if audit.is_export:
        yield "No roll is missing, and no card was dealt twice."
    else:
        yield "It takes the campaign's export to prove that no roll is missing or was made twice."
    for kind, remark in _REMARKS.items():
        if counts[kind]:
            yield remark.format(counted(counts[kind], "card" if "card" in kind else "roll"))
    if audit.sheet_hiders:
        names = ", ".join(map(json.dumps, sorted(audit.sheet_hiders)))
        yield f"Rolled from a hidden sheet, as only a game master may: {names}."
    if counts["shuffle"]:
        yield f"A deck was shuffled {counted(counts['shuffle'], 'time')}."
    if counts["open"]:
        yield f"Opened, and found to be as committed: {counted(counts['open'], 'shuffle')}."
    if counts["rename"]:
        yield f"A player was given a new name {counted(counts['rename'], 'time')}."
    if audit.upgraded_after is not None:
        rolls = counted(audit.upgraded_after, "roll")
        yield f"The host upgraded after {rolls}, and chose its dice key then."
    if counts["rotate"]:
        made = counted(counts["rotate"], "rotation")
        yield f"The host has made {made} of its secrets. That can steer the next rolls: ask why."
    yield f"Signed by the key {checkpoints.fingerprint(audit.public_key)}"
    if pinned_key:
        yield "That is the key you named."
    elif not earlier:
        yield "Anyone can sign a log: compare that key with your invitation, or use --key."
    if earlier:
        yield f"The log extends your checkpoint of {earlier.size:,} entries."
    else:
        yield "No earlier checkpoint was compared, so a rewritten history would not show."
        yield "Give --checkpoint your invitation, or keep this file to give it next time."


def _particulars(roll: Roll) -> Iterator[str]:
    """In full, and in ASCII, since a host could add an invisible character to get other dice."""
    header, body, cards = roll
    asked = body.get("request") or {name: header[name] for name in ("player", "visibility")}
    optional = {name: body.get(name) for name in ("character", "for_player", "sheet", "out")}
    results = {card["place"]: card["result"] for card in cards}.values()
    optional["cards"] = [row["text"] for result in results for row in result.get("rows", ())]
    result = {name: value for name, value in body.get("result", {}).items() if name in _RESULT}
    for name, value in (asked | optional | result).items():
        if value or name in ("nonce", "value"):
            yield f"  {name}: {json.dumps(value)}"
