"""A dice tag with its result, and that as rows, HTML and JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Literal, TypeAlias

from astragal.base.shapes import Described, Shape, ValueJson
from astragal.display.styles import Span
from astragal.forum import as_html, layout
from astragal.forum.lines import Forecast, Line, RolledLine
from astragal.forum.scanning import Kind
from astragal.language.nodes import Value
from astragal.result import Result, keeps_its_first_layout, spell_result

Status: TypeAlias = Literal[
    "unrecorded", "genuine", "altered", "quoted", "removed", "failed", "invalid"
]
_LONGEST_LEAD = 200  # characters


@dataclass(kw_only=True, slots=True, eq=False)
class Tag:
    """One tag of a post. What does not apply to it is None, or empty.

    Attributes:
        source: The tag as typed, with its stamp if it has one.
        status: Whether it was rolled, and how it stands to the record.
        kind: ``dice``, ``roll`` or ``draw``.
        title: The title after its ``=``.
        lines: The rolls of a ``[dice]``.
        value: What a ``[roll]`` came to.
        result: That roll with its dice, unless it is a recorded one that is too long to rebuild.
        draws: The texts that a ``[draw]`` gave.
        inline: The words that an inline tag puts in the prose.
        error: Why it has no result, or only part of one.
        warnings: What may not work as its writer meant.
        forecasts: In a preview, what each roll can come to.
        number: The number of its recorded roll.
        player: Who made that roll.
        revision: The revision of the post that added it.
        original: What an altered roll was.
    """

    source: str
    status: Status
    kind: Kind = "dice"
    title: str | None = None
    lines: tuple[Line, ...] = ()
    value: Value | None = None
    result: Result | None = None
    draws: tuple[str, ...] = ()
    inline: str | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()
    forecasts: tuple[Forecast, ...] = ()
    number: int | None = None
    player: str | None = None
    revision: int | None = None
    original: Tag | None = None

    @property
    def scores(self) -> tuple[int, ...] | None:
        """The first six ability scores, under ``pb``, ``mod`` or a method."""
        return next((line.scores for line in _lines(self) if line.scores), None)

    @property
    def modifier(self) -> int | None:
        """The sum of the ability modifiers of `scores`, under ``mod`` or a method."""
        return next((line.modifier for line in _lines(self) if line.scores), None)

    @property
    def html(self) -> str:
        """The tag as HTML, for a page that has the `stylesheet`."""
        return as_html.prose(typed_text(self)) + roller_html(self)


@dataclass(kw_only=True, slots=True, eq=False, repr=False)
class AnnotatedTag(Tag):
    """A tag with details that only its layout shows."""

    method: str | None = None
    reading: Sequence[Span] = ()  # of a [roll] or a [draw]
    words: str = ""  # its result as it was saved, which spares rolling it again
    record: str | None = None  # how it is recorded, in words
    link: str | None = None  # to its receipt
    voided: bool = False


def annotated(tag: Tag) -> AnnotatedTag:
    """The tag itself if it has annotations, and otherwise a copy with empty ones."""
    if isinstance(tag, AnnotatedTag):
        return tag
    return AnnotatedTag(**{field.name: getattr(tag, field.name) for field in fields(tag)})


def _lines(tag: Tag) -> Iterator[RolledLine]:
    return (line for line in tag.lines if isinstance(line, RolledLine))


def stays_as_typed(tag: Tag) -> bool:
    shown = tag.lines or tag.result or tag.forecasts or tag.number or tag.error
    return tag.status == "invalid" or not shown


def typed_text(tag: Tag) -> str:
    """What stays in the prose."""
    return tag.source if stays_as_typed(tag) else ""


def _title_row(tag: AnnotatedTag) -> layout.Row:
    """A ``[roll]`` has its result in its title, ahead of the working."""
    using = f" [using: {tag.method}]" if tag.method else ""
    star = "* " if tag.status == "altered" else ""
    what, untitled = ("Draw", "") if tag.kind == "draw" else ("Dice", "Roll")
    result = None if tag.words else tag.result
    is_a_roll = tag.kind == "roll" and not (result and keeps_its_first_layout(result))
    title = f"{'' if is_a_roll and tag.title else what} {star}{tag.title or untitled}".strip()
    row = [(f"{title}:{using}", "title")]
    spelt = spell_result(result) if is_a_roll and result else tag.words
    if 0 < len(spelt) <= _LONGEST_LEAD:
        row += (" ", ""), (spelt, "total")
    return row


def rows(tag: Tag) -> Iterator[layout.Row]:
    tag = annotated(tag)
    if tag.status != "invalid":
        yield _title_row(tag)
    yield from layout.reading_rows(tag.reading)
    for line in tag.lines:
        if not isinstance(line, RolledLine):
            yield layout.bare_row(line)
            continue
        yield layout.line_row(line)
        if line.scores and line.modifier is not None:
            yield [("total modifier: ", ""), (str(line.modifier), "total")]
    yield from map(layout.forecast_row, tag.forecasts)
    if tag.error:
        yield [(f"Not rolled: {tag.error}" if tag.status == "invalid" else tag.error, "error")]
    yield from ([(warning, "warning")] for warning in tag.warnings)
    if tag.original:
        yield [("The roll that was recorded:", "note")]
        yield from ([("  ", ""), *row] for row in rows(tag.original))
    if tag.record:
        yield [(tag.record, "record")]


def roller_html(tag: Tag) -> str:
    """What the roller adds to the prose."""
    if stays_as_typed(tag) and not tag.error:
        return ""
    tag = annotated(tag)
    kind = f"{tag.status} astragal-void" if tag.voided else tag.status
    return as_html.box(rows(tag), kind, tag.link, tag.inline)


class DrawJson(Shape):
    text: str


class TagJson(Shape):
    title: str | None
    status: Status
    error: str | None
    number: int | None
    player: str | None
    revision: int | None
    inline: str | None
    modifier: int | None
    kind: Kind
    source: str
    html: str
    value: ValueJson | None
    draws: list[DrawJson]
    warnings: list[str]
    scores: list[int] | None
    lines: list[Line]
    forecasts: list[Forecast]
    original: Annotated[TagJson | None, Described("What an altered roll was.")]
    link: Annotated[str | None, Described("The path of its receipt's page, over HTTP.")] = None


def tag_json(tag: Tag) -> dict[str, object]:
    return TagJson.of(
        tag,
        draws=[{"text": text} for text in tag.draws],
        forecasts=[
            vars(forecast) | {"chance": None if forecast.chance is None else str(forecast.chance)}
            for forecast in tag.forecasts
        ],
        original=tag.original and tag_json(tag.original),
    )
