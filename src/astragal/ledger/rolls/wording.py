"""A recorded roll in words."""

from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from astragal.base.text import counted, shorten
from astragal.display.reading import spell
from astragal.display.steps import writes_out_calls
from astragal.display.styles import Span, length, lines_of, paint
from astragal.forum import tags
from astragal.forum.lines import Line
from astragal.language.nodes import Face
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import Request, plan_of
from astragal.ledger.storage.sessions import Stored
from astragal.result import READING_LENGTH, Result, reading_spans
from astragal.rolling.plan import Plan
from astragal.sheets import lines_to_show

_MOST_FACES_LISTED = 20


class Wording(NamedTuple):
    """What there is to say of a roll, ready to be laid out in any style and length."""

    caption: str
    request: Request
    content: Result | Sequence[str]
    """The replayed roll or, if there is none, plain lines."""
    warnings: Sequence[str]

    def spans(self, style: str, max_length: int | None) -> list[Span]:
        """Its reading, in pieces."""
        sheet = self._sheet(max_length)
        if not isinstance(self.content, Result):
            return [*lines_of(self.content), *sheet]
        room = max_length and max(1, max_length - length(sheet, style))
        return [*reading_spans(self.content, style, room), *sheet]

    def reading(self, style: str = "plain", max_length: int | None = READING_LENGTH) -> str:
        return paint(self.spans(style, max_length), style)

    def indented(self, style: str = "plain", max_length: int | None = READING_LENGTH) -> str:
        """The heading, with the rest indented below it. ``max_length`` is the reading's."""
        texts = self._heading, *self.warnings
        heading, *warnings = (paint([(text, "plain")], style) for text in texts)
        return "\n  ".join([heading, *self.reading(style, max_length).split("\n"), *warnings])

    def message(self, style: str, max_length: int | None) -> str:
        """The heading, the reading and the warnings, all within ``max_length``."""
        heading, warnings = lines_of([self._heading, ""]), lines_of(["", *self.warnings])
        room = max_length and max(1, max_length - length([*heading, *warnings], style))
        spans = [*heading, *self.spans(style, room), *warnings]
        return paint(_cut_short(spans, style, max_length) if max_length else spans, style)

    @property
    def _heading(self) -> str:
        return f"{self.caption}." + (f" {self.request.label}:" if self.request.label else "")

    def _sheet(self, max_length: int | None) -> list[Span]:
        """The saved rolls that it used, in up to half the room, unless the reading spells them."""
        request, is_replayed = self.request, isinstance(self.content, Result)
        if not request.sheet or (is_replayed and _is_written_out(plan_of(request))):
            return []
        lines = lines_to_show(request.sheet) if request.algorithm >= 3 else request.sheet
        text = f"where {'; '.join(lines)}"
        text = text if max_length is None else shorten(text, max(1, max_length // 2))
        return [("\n", "break"), (text, "note")]


@lru_cache(256)
def _is_written_out(plan: Plan) -> bool:
    return writes_out_calls(plan.checked.root)


def _cut_short(spans: Sequence[Span], style: str, max_length: int) -> Sequence[Span]:
    """This comes before they are marked up, so that no mark or escape is cut in two."""

    def first(characters: int) -> list[Span]:
        kept: list[Span] = []
        for text, role in spans:
            kept.append((text[: max(0, characters)], role))
            characters -= len(text)
        return [*(span for span in kept if span[0]), ("…", "plain")]

    if length(spans, style) <= max_length:
        return spans
    return first(bisect(range(max_length), max_length, key=lambda n: length(first(n), style)) - 1)


def caption(row: Stored, header: Fields, request: Request, current_name: str) -> str:
    """Who rolled, and what has become of the roll."""
    player, visibility, nth = header["player"], header["visibility"], header["ordinal"]
    now = f" (now {current_name})" if current_name != player else ""
    phrases = {
        f"#{row['number']} by {player}{now}": True,
        f"for {request.for_player}": request.for_player,
        f"as {request.character}": request.character,
        f"their {ordinal(nth)} roll": nth,
        visibility: visibility != "public" and not (visibility == "private" and request.to),
        f"to {' and '.join(request.to)}": request.to,
        "from a hidden sheet": request.hides_sheet,
        "from a sheet": request.sheet and not request.hides_sheet,
        "revealed": row["revealed"],
        "VOID": row["voided"],
    }
    return ", ".join(phrase for phrase, applies in phrases.items() if applies)


def of_withheld(visibility: str, is_deal: bool, shown_cards: Sequence[str]) -> list[str]:
    what = f"A {visibility} {'deal' if is_deal else 'roll'}."
    return [f"{what} Shown:", *shown_cards] if shown_cards else [what]


def of_draw(request: Request, texts: Sequence[str], out: int) -> list[str]:
    source = request.notation
    if request.dialect == "deck":
        source += f" (a deck with {counted(out, 'card')} out)" if out else " (a full deck)"
    if unseen := request.draw_count - len(texts):
        texts = [*texts, f"{counted(unseen, 'card')} discarded unseen"]
    first, *others = texts
    return [f"{source}:", *texts] if others else [f"{source}: {first}"]


def of_dice(
    notation: str, lines: tuple[Line, ...], faces: Sequence[Face], words: str, error: str | None
) -> list[str]:
    """For a ``[dice]`` tag, a roll that failed, or one that cannot be replayed."""
    failure = [f"{notation} failed. {error}"] if error else []
    if lines:
        _, *rows = tags.rows(tags.Tag(source="", status="genuine", lines=lines))
        return ["".join(text for text, _ in row) for row in rows] + failure
    listed = ", ".join(map(spell, faces[:_MOST_FACES_LISTED]))
    more = ", ..." if len(faces) > _MOST_FACES_LISTED else ""
    dice = [f"Its dice showed {listed}{more}"] if faces else []
    return (failure or ([f"{notation} = {words}"] if words else [])) + dice


def of_card(card: Fields) -> str:
    rows = card["result"].get("rows")
    return str(rows[0]["text"]) if rows else f"Row {card['row']}, whose rolls led to an error"


def ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{'th' if number % 100 in (11, 12, 13) else suffix}"
