"""Users' text: evened out to be read, and made safe to show."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from unicodedata import category, east_asian_width

_JOINERS = "\u200c\u200d"  # invisible, but emoji and several scripts need them
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = {ord(mark): "\\" + mark for mark in "\\`*_~|[]<>#&"} | {
    # A zero-width space stops chat programs from making a mention or a link.
    ord("@"): "@\u200b",
    ord(":"): ":\u200b",
}
# One character for one, so that a position in the folded text is a position in the typed text.
# NFKC would go too far: it reads 2d6² as 2d62.
_FOLD = (
    {code + 0xFEE0: chr(code).lower() for code in range(0x21, 0x7F)}  # full-width forms
    | {code: chr(code).lower() for code in range(ord("A"), ord("Z") + 1)}
    | dict.fromkeys(map(ord, "−–"), "-")
    | dict.fromkeys(map(ord, "“”„‟"), '"')
    | {ord("÷"): "/", ord("К"): "к", ord("Д"): "д"}
)


def fold(text: str) -> str:
    """In lower case, with characters that look like those of notation made into them."""
    return text.lower() if text.isascii() else text.translate(_FOLD)


def printable(text: str) -> str:
    """The text on one line, with each character that could steer a terminal replaced."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def printable_prose(text: str) -> str:
    """As `printable`, but it keeps line breaks, tabs and invisible marks such as soft hyphens."""
    return _STEERING.sub(lambda found: printable(found[0]), re.sub(r"\r\n?", "\n", text))


def _printable_character(character: str) -> str:
    if character.isspace():
        return " "
    steers = category(character) in ("Cc", "Cf", "Cs") and character not in _JOINERS
    return "\ufffd" if steers else character


def escape_markdown(text: str) -> str:
    return text.translate(_MARKDOWN)


def spreadsheet_text(text: str) -> str:
    """Quoted wherever a formula would start. In much of the world, a semicolon starts a cell."""
    return re.sub(r'(?:^|(?<=;))(?=[\s"]*[-+=@＝＋－＠])', "'", printable(text))


def columns(text: str) -> int:
    """How many terminal columns the text takes."""
    return sum(
        2 if east_asian_width(character) in "WF" else 1
        for character in text
        if category(character) not in ("Mn", "Cf")
    )


def shorten(text: str, length: int = 40) -> str:
    """Users' text as an error message quotes it."""
    return printable(text if len(text) <= length else text[: length - 1] + "…")


def shorten_apart(texts: Sequence[str], width: int) -> list[str]:
    """Labels of at most this many columns, no two of which are the same.

    Where the cuts would be alike, they skip to where the texts differ. Failing that, they are
    numbered.
    """
    alike: dict[str, set[str]] = {}
    for text in texts:
        alike.setdefault(_within(text, width), set()).add(text)
    cuts = {}
    for cut, group in alike.items():
        letters = enumerate(zip_longest(*group))
        differ = next((at for at, column in letters if len(set(column)) > 1), 0)
        for text in group:
            head, tail = text[: width // 3], text[max(differ - width // 4, 0) :]
            cuts[text] = _within(f"{head}…{tail}", width) if differ > len(head) else cut
    labels, uses = dict[str, None](), Counter[str]()
    for text in texts:
        label = cuts[text]
        while label in labels:
            uses[cuts[text]] += 1
            number = f" ({uses[cuts[text]] + 1})"
            label = _within(cuts[text], width - len(number)) + number
        labels[label] = None
    return list(labels)


def _within(text: str, width: int) -> str:
    length = width
    while columns(cut := shorten(text, length)) > width and length > 1:
        length -= 1
    return cut


def counted(number: int, singular: str, plural: str = "") -> str:
    """A number with its noun: ``1 die``, ``2,000 dice``."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listed(items: Iterable[str], last: str = "and") -> str:
    """``a, b and c``."""
    *others, final = list(items) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final
