"""The decks that every campaign has."""

from astragal.ledger.proofs.table_draws import LoggedTable

_PIPS = ["Ace", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"]
_TRUMPS = [
    *("The Fool", "The Magician", "The High Priestess", "The Empress", "The Emperor"),
    *("The Hierophant", "The Lovers", "The Chariot", "Strength", "The Hermit", "Wheel of Fortune"),
    *("Justice", "The Hanged Man", "Death", "Temperance", "The Devil", "The Tower", "The Star"),
    *("The Moon", "The Sun", "Judgement", "The World"),
]


def _suited(courts: str, suits: str) -> list[str]:
    return [f"{rank} of {suit}" for suit in suits.split() for rank in _PIPS + courts.split()]


_STANDARD = _suited("Jack Queen King", "Clubs Diamonds Hearts Spades")
_CARDS = {
    "Cards": _STANDARD,
    "Cards with jokers": [*_STANDARD, "Black Joker", "Red Joker"],
    "Tarot": _TRUMPS + _suited("Page Knight Queen King", "Wands Cups Swords Pentacles"),
}
PACKAGED: dict[str, LoggedTable] = {
    name.casefold(): {"name": name, "rows": [{"weight": 1, "parts": [card]} for card in cards]}
    for name, cards in _CARDS.items()
}

_ACES_HIGH = [
    *(_STANDARD[suit * 13 + rank % 13] for rank in range(1, 14) for suit in range(4)),
    *_CARDS["Cards with jokers"][52:],
]


def aces_high(card: str) -> int | None:
    """A playing card's place from the lowest: by rank, then clubs, diamonds, hearts and spades."""
    return _ACES_HIGH.index(card) if card in _ACES_HIGH else None
