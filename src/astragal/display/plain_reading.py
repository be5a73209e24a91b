"""The fast path of readings: that of a plain sum, written from its faces with no result tree."""

from collections.abc import Sequence
from typing import Any

from astragal.display.styles import Role, Span
from astragal.language import nodes
from astragal.language.nodes import Expr
from astragal.language.printer import layout, print_expr
from astragal.rolling.plain_sums import Change, PlainSum
from astragal.rolling.plan import Replay
from astragal.rolling.pools import kept_places

_ARROW: Span = ("→", "plain")


def pieces_of(node: Expr) -> list[str | None]:
    """A plain sum's notation, with None where each term's dice go."""
    pieces: list[str | None] = []
    waiting: list[str | Expr] = [node]
    while waiting:
        if isinstance(piece := waiting.pop(), str):
            pieces.append(piece)
        elif isinstance(piece, nodes.Dice):
            pieces += print_expr(piece), None
        else:
            waiting += reversed(layout(piece, spaced=True))
    return pieces


def plain_reading(plain: PlainSum, faces: Sequence[Any]) -> list[Span]:
    spans: list[Span] = []
    terms, used = iter(plain.terms), 0
    for piece in plain.pieces or ():
        if piece is not None:
            spans.append((piece, "note" if piece.startswith(" [") else "plain"))
            continue
        sides, count, change, kept, _, _ = next(terms)
        dice, used = faces[used : used + count], used + count
        if change:
            drawn: list[Any] = []
            dice, shown = _changed(dice, sides, change, Replay(faces, used), drawn)
            used += len(drawn)
        else:
            shown = [[(str(face), _role(face, sides))] for face in dice]
        places = set(kept_places(dice, range(count)[kept])) if kept else range(len(shown))
        spans.append((" (", "plain"))
        for place, die in enumerate(shown):
            spans += die if place in places else [("".join([text for text, _ in die]), "dropped")]
            spans.append((", ", "plain"))
        spans[-1] = (")", "plain")
    return spans


def _role(face: int, sides: int) -> Role:
    """As `face_role`, without making a range for each die."""
    return "plain" if 1 < face < sides or sides == 1 else "best" if face == sides else "worst"


def _changed(
    dice: Sequence[int], sides: int, change: Change, replay: Replay, drawn: list[Any]
) -> tuple[list[int], list[list[Span]]]:
    """The value of each die after a change, and how each is shown, with any extra dice last."""
    values, shown, extras = [], [], []
    for die in dice:
        before = len(drawn)
        value, *added = change([die], replay, drawn)
        *earlier, last = die, *drawn[before:]
        spans: list[Span] = [(str(last), _role(last, sides))]
        if added:
            chain: list[list[Span]] = [[(f"{face}!", _role(face, sides))] for face in earlier]
            spans, *more = *chain, spans
            extras += more
        elif earlier:
            spans[:0] = [span for face in earlier for span in ((str(face), "dropped"), _ARROW)]
        elif value != die:
            spans.append((f"→{value}", "plain"))
        values.append(value)
        shown.append(spans)
    return values, shown + extras
