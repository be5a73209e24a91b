"""The parts of a recorded roll's reading that no replay gives."""

import json
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from astragal.base.text import counted, shorten
from astragal.display.reading import spell
from astragal.display.steps import writes_out_calls
from astragal.display.styles import Span, length
from astragal.forum import tags
from astragal.forum.lines import Line
from astragal.language.nodes import Face
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import Request, Visibility, plan_of
from astragal.ledger.storage.sessions import Stored
from astragal.rolling.plan import Plan
from astragal.sheets import lines_to_show

_MOST_FACES_TOLD = 20
_DIGEST = 32


class Reading(NamedTuple):
    """What a post shows of a ``[roll]``. It is saved, so that showing a post replays nothing."""

    spans: Sequence[Span]
    error: str | None
    warnings: tuple[str, ...]
    has_result: bool
    words: str = ""
    """Its result, as people read it."""

    def saved_for(self, row: Stored) -> bytes:
        data = json.dumps(self).encode()
        return _digest(row, data) + data

    @classmethod
    def saved_in(cls, row: Stored) -> "Reading | None":
        """None if it has none, or that is damaged."""
        saved: bytes = row["reading"] or b""
        if saved[:_DIGEST] != _digest(row, saved[_DIGEST:]):
            return None
        spans, error, warnings, *rest = json.loads(saved[_DIGEST:])
        return cls([(text, role) for text, role in spans], error, tuple(warnings), *rest)


def _digest(row: Stored, data: bytes) -> bytes:
    return sha256(row["header"] + data).digest()


def of_request(request: Request, visibility: Visibility, nth: int) -> list[str]:
    """The phrases of its caption. ``nth`` is 0 if it is not known."""
    phrases = {
        f"for {request.for_player}": request.for_player,
        f"as {request.character}": request.character,
        f"their {ordinal(nth)} roll": nth,
        visibility: visibility != "public" and not (visibility == "private" and request.to),
        f"to {' and '.join(request.to)}": request.to,
        "from a hidden sheet": request.hides_sheet,
        "from a sheet": request.sheet and not request.hides_sheet,
    }
    return [phrase for phrase, applies in phrases.items() if applies]


def of_sheet(request: Request, is_replayed: bool, max_length: int | None) -> list[Span]:
    """Saved rolls whose arithmetic the reading leaves out follow it, in up to half the room."""
    if not request.sheet or (is_replayed and _is_written_out(plan_of(request))):
        return []
    lines = lines_to_show(request.sheet) if request.algorithm >= 3 else request.sheet
    told = f"where {'; '.join(lines)}"
    told = told if max_length is None else shorten(told, max(1, max_length // 2))
    return [("\n", "break"), (told, "note")]


@lru_cache(256)
def _is_written_out(plan: Plan) -> bool:
    return writes_out_calls(plan.checked.root)


def of_lines(lines: tuple[Line, ...]) -> list[str]:
    _, *rows = tags.rows(tags.Tag(source="", status="genuine", lines=lines))
    return ["".join(text for text, _ in row) for row in rows]


def of_card(card: Fields) -> str:
    rows = card["result"].get("rows")
    return str(rows[0]["text"]) if rows else f"Row {card['row']}, whose rolls led to an error"


def of_faces(faces: Sequence[Face]) -> str:
    more = ", ..." if len(faces) > _MOST_FACES_TOLD else ""
    return f"Its dice showed {', '.join(map(spell, faces[:_MOST_FACES_TOLD]))}{more}"


def of_draw(request: Request, texts: Sequence[str], out: int) -> list[str]:
    source = request.notation
    if request.dialect == "deck":
        source += f" (a deck with {counted(out, 'card')} out)" if out else " (a full deck)"
    if unseen := request.draw_count - len(texts):
        texts = [*texts, f"{counted(unseen, 'card')} discarded unseen"]
    first, *others = texts
    return [f"{source}:", *texts] if others else [f"{source}: {first}"]


def fitted(spans: Sequence[Span], style: str, max_length: int) -> Sequence[Span]:
    """Cut short before they are marked up, so that no mark or escape is cut in two."""

    def first(characters: int) -> list[Span]:
        kept: list[Span] = []
        for text, role in spans:
            kept.append((text[: max(0, characters)], role))
            characters -= len(text)
        return [*(span for span in kept if span[0]), ("…", "plain")]

    if length(spans, style) <= max_length:
        return spans
    return first(bisect(range(max_length), max_length, key=lambda n: length(first(n), style)) - 1)


def ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{'th' if number % 100 in (11, 12, 13) else suffix}"
