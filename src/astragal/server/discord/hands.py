"""``/hand``: seeing, showing and discarding cards."""

from collections.abc import Sequence

from astragal.base.errors import DiceError
from astragal.base.text import counted
from astragal.ledger import Card
from astragal.server.discord import messages
from astragal.server.discord.seating import Seating
from astragal.tables.catalog import folded

_ALL, _LONGEST_OFFERED = "all", 40


def see(seated: Seating) -> str:
    held = seated.campaign.hand(seated.player)
    return messages.cards(f"You hold {counted(len(held), 'card')}.", held)


def show(seated: Seating, typed: str) -> str:
    campaign, me = seated.campaign, seated.player
    shown = campaign.show_cards(_named(typed, campaign.hand(me)), player=me)
    return messages.shown_cards(me.player or "", shown)


def discard(seated: Seating, typed: str) -> str:
    campaign, me = seated.campaign, seated.player
    gone = campaign.discard(_named(typed, campaign.hand(me)), player=me)
    heading = f"You discarded {counted(len(gone), 'card')}, and hold {len(campaign.hand(me)):,}."
    return messages.cards(heading, gone)


def _named(typed: str, held: Sequence[Card]) -> list[str]:
    if not held:
        raise DiceError("You hold no cards.")
    if any(folded(typed) == folded(card.text) for card in held if card.text):
        return [typed]  # even if it has a comma
    if folded(typed) == _ALL:
        return [card.id for card in held]
    return [name for name in map(str.strip, typed.split(",")) if name]


def completions(typed: str, held: Sequence[Card]) -> list[str]:
    """What was typed up to its last comma, with one more card."""
    *chosen, last = map(str.strip, typed.split(","))
    left = list(map(_name, held))
    for name in filter(left.__contains__, chosen):
        left.remove(name)
    if held and not chosen:
        left.append(_ALL)
    return [", ".join([*chosen, name]) for name in left if last.casefold() in name.casefold()]


def _name(card: Card) -> str:
    text = card.text or ""
    return text if 0 < len(text) <= _LONGEST_OFFERED and "," not in text else card.id
