"""Parts of a post that only some may read: ``[private=Bo]``, ``[note=Bo]`` and ``[secret]``."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from astragal.base.errors import DiceError
from astragal.base.text import shorten

T = TypeVar("T")

MARK = (
    r"(?P<aside>private|secret|note)(?:\s*=[^\[\]\n]*\]?|(?: [^\[\]\n]*)?\])"
    r"|/(?P<unaside>private|secret|note)\]|(?P<withheld>aside) [0-9a-f]{8}\]"
)
"""A pattern for an aside's marks, from after the opening bracket."""
_MARK = re.compile(rf"\[(?:{MARK})", re.IGNORECASE | re.ASCII)
_QUOTES = " \"'“”"
_MOST_ASIDES = 50


class AsideMark(str):
    """The start or the end of an aside, or the stand-in for one that its reader may not see."""

    @property
    def _match(self) -> re.Match[str]:
        found = _MARK.fullmatch(self)
        assert found
        return found

    @property
    def role(self) -> str:
        roles = {"aside": "start", "unaside": "end", "withheld": "withheld"}
        return roles[self._match.lastgroup or ""]

    @property
    def name(self) -> str:
        return self._match[self._match.lastgroup or 0].lower()

    @property
    def readers(self) -> str:
        """As they were typed."""
        return self[1 + len(self.name) : -1].strip().removeprefix("=").strip(_QUOTES)

    @property
    def words(self) -> str:
        """What a page shows in its place."""
        if self.role != "start":
            return "End of the aside." if self.role == "end" else "An aside for someone else."
        named = filter(None, [self.readers, "the game masters" * (self.name == "secret")])
        return f"Only for {' and '.join(named)}:"


def stand_in(digest: str) -> AsideMark:
    return AsideMark(f"[aside {digest[:8]}]")


def could_be_prose(mark: re.Match[str], markup: str | None) -> bool:
    """Such as "[note to self]" or a link. It starts an aside only if something would end one."""
    if not mark["aside"] or "=" in mark[0]:
        return False
    is_link = markup in ("markdown", "mistune") and mark.string.startswith("(", mark.end())
    return is_link or " " in mark[0] or mark["aside"].lower() == "note"


class Aside(NamedTuple):
    pieces: range
    """Its places among the post's pieces, with its two marks."""
    start: AsideMark

    @property
    def is_secret(self) -> bool:
        return self.start.name == "secret"

    @property
    def names(self) -> list[str]:
        parted = (name.strip(_QUOTES) for name in re.split("[,;]", self.start.readers))
        return list(filter(None, parted))


def asides_in(pieces: Sequence[object]) -> list[Aside]:
    """A slip refuses the whole post, since the other choice is to publish what was private."""
    found, opened = [], None
    for place, mark in enumerate(pieces):
        if not isinstance(mark, AsideMark):
            continue
        if opened and mark.role == "end" and mark.name == opened[1].name:
            found.append(Aside(range(opened[0], place + 1), opened[1]))
            opened = None
        elif opened and mark.role == "end":
            raise _unclosed(opened[1])
        elif opened:
            raise DiceError(
                f"{shorten(mark)} is inside {shorten(opened[1])}, and an aside cannot hold "
                f"another. End the first with [/{opened[1].name}]."
            )
        elif mark.role == "end":
            raise DiceError(f"{mark} has no start before it, so the text would be public.")
        elif mark.role == "start":
            _check_start(mark)
            opened = place, mark
    if opened:
        raise _unclosed(opened[1])
    if len(found) > _MOST_ASIDES:
        raise DiceError(f"A post has at most {_MOST_ASIDES} asides.")
    return found


def _check_start(mark: AsideMark) -> None:
    if not mark.endswith("]"):
        raise DiceError(f"{shorten(mark)} lacks its ].")
    if mark.name != "secret" and not mark.readers.strip(",; "):
        raise DiceError(
            f"{shorten(mark)} names nobody. Write [{mark.name}=Bo] for a player, or [secret] for "
            "the game masters."
        )


def _unclosed(start: AsideMark) -> DiceError:
    return DiceError(
        f"{shorten(start)} has no [/{start.name}] after it, so it would not be hidden."
    )


def refuse_any(pieces: Sequence[object], why: str) -> None:
    if found := asides_in(pieces):
        raise DiceError(
            f"{shorten(found[0].start)} cannot be hidden here, since {why}. Take it out, or put it "
            "in [code] to show it to everyone."
        )


def outside(pieces: Sequence[T]) -> Iterator[T]:
    """What everyone may read, with no mark of where the asides were."""
    hidden = {place for aside in asides_in(pieces) for place in aside.pieces}
    for place, piece in enumerate(pieces):
        if place not in hidden and not isinstance(piece, AsideMark):
            yield piece
