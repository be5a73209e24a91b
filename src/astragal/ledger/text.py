"""Checks on the text that goes into a campaign."""

import re
import unicodedata
from functools import lru_cache

from astragal.base.errors import DiceError
from astragal.base.text import shorten

_LONGEST_NAME = 64
_JOINERS = re.compile("[\u200c\u200d]")  # Persian, Indic scripts and emoji need them
SEAT_ID = re.compile("~[0-9a-f]{16}")


def as_text(given: object, what: str) -> str:
    if not isinstance(given, str):
        raise DiceError(f"{what} must be text, not {shorten(repr(given))}.")
    return given


def checked_line(text: str, what: str, longest: int) -> str:
    """One line that any database, terminal and page can hold."""
    line = unicodedata.normalize("NFC", " ".join(as_text(text, what).split()))
    if len(line) > longest:
        raise DiceError(f"{what} has at most {longest:,} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in line):
        raise DiceError(f'{what} cannot hold control characters, as "{shorten(line)}" does.')
    return line


def encodable(text: str, what: str) -> str:
    try:
        as_text(text, what).encode()
    except UnicodeEncodeError as error:
        raise DiceError(f"Character {error.start + 1} is not valid Unicode.") from None
    return text


def ascii_word(text: str, what: str) -> str:
    if len(as_text(text, what)) > 200 or not all("!" <= character <= "~" for character in text):
        raise DiceError(f"{what} is up to 200 ASCII characters, with no spaces.")
    return text


def checked_name(name: str, what: str = "A player's name") -> str:
    name = checked_line(name, what, _LONGEST_NAME)
    visible = _JOINERS.sub("", name)
    if not visible.isprintable() or "/" in name or not visible.strip(". "):
        raise DiceError(f'{what} needs visible characters and no "/", unlike "{shorten(name)}".')
    return name


@lru_cache(1024)
def folded_name(name: str) -> str:
    """The form in which players' names are compared: with no case and no invisible joiners."""
    return " ".join(_JOINERS.sub("", checked_name(name)).split()).casefold()


def checked_character(name: str) -> str:
    """Empty for none."""
    name = checked_line(name, "A character's name", _LONGEST_NAME)
    if not _JOINERS.sub("", name).isprintable():
        raise DiceError(f'A character\'s name needs visible characters, unlike "{shorten(name)}".')
    return name
