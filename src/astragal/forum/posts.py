"""Whole posts: scanned, read, and then rolled or previewed."""

import datetime
from collections.abc import Callable
from typing import NamedTuple

from astragal.api import plan_for
from astragal.base.errors import DiceError, FacesError, NotationError
from astragal.base.limits import Limits
from astragal.base.sources import SYSTEM, Source
from astragal.base.text import shorten
from astragal.forum import asides
from astragal.forum.execute import execute
from astragal.forum.lines import Forecast, Line
from astragal.forum.model import Post
from astragal.forum.scanning import Markup, Written, checked_markup, scan
from astragal.forum.tag_parser import VERBS, ParsedTag, parse_tag, read_title
from astragal.forum.tags import AnnotatedTag, Tag
from astragal.result import READING_LENGTH, reading_spans, roll_plan
from astragal.rolling.plan import Plan
from astragal.sheets import Sheet

_NEW_ROLLER_SINCE = datetime.date(2010, 4, 29)
_NO_CAMPAIGN = "the post is in no campaign"
_NO_ROLLS = ParsedTag(())


class TagRequest(NamedTuple):
    """A tag to roll. Only a ``[dice]`` is ``parsed``: the others need a sheet or a table."""

    written: Written
    title: str | None
    parsed: ParsedTag = _NO_ROLLS


def roll_post(
    text: str,
    *,
    date: datetime.date | None = None,
    source: Source | None = None,
    markup: Markup = "bbcode",
    sheet: Sheet | None = None,
) -> Post:
    """Roll the tags of a post.

    Args:
        text: The post as typed.
        date: When it was written. Before 29 April 2010, ``[dice]`` follows the old roller's rules.
        source: Where the dice come from. By default, the system's randomness.
        markup: ``bbcode`` or ``markdown``, which says how quotes and code are written.
        sheet: The saved rolls that ``[roll]`` may use.

    Returns:
        The rolled post. A tag that cannot be rolled holds its own error.

    Raises:
        LimitError: The post is too long, or has too many tags.
        DiceError: It has an aside, or the faces of a `Scripted` source do not fit the rolls.
    """
    pieces, warnings = _read_post(text, is_legacy(date), markup, sheet)
    asides.refuse_any(pieces, _NO_CAMPAIGN)
    return _post(pieces, warnings, markup, lambda tag: rolled(tag, source or SYSTEM, sheet))


def preview_post(
    text: str,
    *,
    date: datetime.date | None = None,
    markup: Markup = "bbcode",
    sheet: Sheet | None = None,
) -> Post:
    """Check the tags of a post, and forecast each roll, without drawing a die.

    Args:
        text: The post as typed.
        date: When it was written. Before 29 April 2010, ``[dice]`` follows the old roller's rules.
        markup: ``bbcode`` or ``markdown``, which says how quotes and code are written.
        sheet: The saved rolls that ``[roll]`` may use.

    Returns:
        The post, whose tags have forecasts in place of lines.

    Raises:
        LimitError: The post is too long, or has too many tags.
        DiceError: It has an aside, which only a campaign can hide.
    """
    asides.refuse_any(scan(text, checked_markup(markup))[0], _NO_CAMPAIGN)
    return forecast_post(text, is_legacy(date), markup, sheet)


def forecast_post(text: str, legacy: bool, markup: Markup, sheet: Sheet | None) -> Post:
    from astragal.forum.preview import WORK, forecast, native_forecast

    pieces, warnings = _read_post(text, legacy, markup, sheet)
    requests = [piece for piece in pieces if isinstance(piece, TagRequest)]
    distinct = {
        (compiled.roll.times, compiled.roll.notation): compiled
        for request in requests
        for compiled in request.parsed.rolls
    }
    native = {written.body for written, *_ in requests if written.kind == "roll"}
    work = WORK // (len(distinct) + len(native) or 1)
    known = {key: forecast(compiled, work) for key, compiled in distinct.items()}
    known_native = {body: native_forecast(body, sheet, work) for body in native}

    def previewed(request: TagRequest) -> Tag:
        written, _, parsed = request
        if written.kind == "dice":
            return with_forecasts(request, *(known[r.times, r.notation] for r, *_ in parsed.rolls))
        tag = with_forecasts(request, known_native[written.body])
        tag.warnings = _plan(written, sheet).checked.warnings
        return tag

    return _post(pieces, warnings, markup, previewed)


def is_legacy(date: datetime.date | None) -> bool:
    return date is not None and date.toordinal() < _NEW_ROLLER_SINCE.toordinal()


def _read_post(
    text: str, legacy: bool, markup: Markup, sheet: Sheet | None
) -> tuple[list[str | Tag | TagRequest], list[str]]:
    """The post's prose, requests and tags that roll nothing; and its warnings."""
    pieces, warnings = scan(text, checked_markup(markup))
    read = [one if isinstance(one, str) else _unrecorded(one, legacy, sheet) for one in pieces]
    return read, warnings


def _unrecorded(written: Written, legacy: bool, sheet: Sheet | None) -> Tag | TagRequest:
    """Read a tag outside any campaign, where no stamp or table can be looked up."""
    if written.quoted:
        return quoted(written)
    request = read_tag(written, legacy)
    if isinstance(request, Tag):
        return refused(written, request.title, offering_roll(written, request, sheet))
    if written.stamp:
        return without_result(request, "No record of this stamp is at hand, so it has no result.")
    if written.kind == "draw":
        return refused(written, request.title, "[draw] needs a campaign, which holds the tables.")
    if written.kind == "roll":
        try:
            _plan(written, sheet)
        except DiceError as error:
            return refused(written, request.title, one_line(error))
    return request


def read_tag(written: Written, legacy: bool) -> TagRequest | Tag:
    title, kind = None, written.kind
    try:
        if written.text.count("]") == 1:
            example = f"[{kind}=Attack]d20[/{kind}]" if kind != "draw" else "[draw]Loot[/draw]"
            raise NotationError(f"The opening tag lacks its ], as in {example}.")
        title = read_title(written.head, kind, legacy and kind == "dice")
        if kind == "dice":
            return TagRequest(written, title, parse_tag(written.body, legacy))
        return TagRequest(written, title)
    except DiceError as error:
        return refused(written, title, one_line(error))


def _plan(written: Written, sheet: Sheet | None, limits: Limits | None = None) -> Plan:
    """For a ``[roll]``. A name that is not on the sheet is refused here."""
    (plan := plan_for(written.body, "native", limits, sheet)).values_of(None)
    return plan


def offering_roll(written: Written, invalid: Tag, sheet: Sheet | None) -> str:
    """The tag's error and, if it is a ``[dice]`` whose text ``[roll]`` reads, that spelling."""
    error = invalid.error or ""
    if written.kind != "dice":
        return error
    try:
        read_title(written.head, "roll", legacy=False)
        _plan(written, sheet)
    except DiceError:
        return error
    spelling = shorten(written._replace(kind="roll").unstamped, 200)
    return f"{error.removesuffix('.')}. Another tag reads it: {spelling}"


def quoted(written: Written) -> Tag:
    return Tag(source=written.text, kind=written.kind, status="quoted")


def refused(written: Written, title: str | None, why: str) -> Tag:
    return Tag(source=written.text, kind=written.kind, status="invalid", title=title, error=why)


def without_result(request: TagRequest, why: str) -> AnnotatedTag:
    written, title, _ = request
    error = f"{shorten(written.body, 200)}: {why}"
    return AnnotatedTag(
        source=written.text, kind=written.kind, status="altered", title=title, error=error
    )


def rolled(
    request: TagRequest, source: Source, sheet: Sheet | None = None, limits: Limits | None = None
) -> AnnotatedTag:
    """A ``[dice]`` or a ``[roll]``. Only the latter takes a sheet and limits."""
    if request.written.kind == "dice":
        return with_lines(request, *execute(request.parsed, source))
    try:
        result = roll_plan(_plan(request.written, sheet, limits), source)
        reading = reading_spans(result, "terminal", READING_LENGTH)
    except FacesError:
        raise
    except DiceError as error:
        return with_lines(request, (), error)
    tag = _unrolled(request)
    tag.result, tag.value = result, result.value
    tag.reading, tag.warnings = reading, result.warnings
    return tag


def with_lines(
    request: TagRequest, lines: tuple[Line, ...], error: DiceError | None
) -> AnnotatedTag:
    tag, inline = _unrolled(request), request.parsed.inline
    tag.lines = lines
    if error:
        tag.status, tag.error = "failed", f"The roll failed. {one_line(error)}"
    elif inline:
        first = tag.lines[0]
        tag.inline = VERBS[inline][not first.success] if inline in VERBS else f"({first.total})"
    return tag


def with_forecasts(request: TagRequest, *forecasts: Forecast) -> AnnotatedTag:
    (tag := _unrolled(request)).forecasts = forecasts
    return tag


def _unrolled(request: TagRequest) -> AnnotatedTag:
    written, title, parsed = request
    return AnnotatedTag(
        source=written.text,
        kind=written.kind,
        status="unrecorded",
        title=title,
        warnings=parsed.warnings,
        method=parsed.method,
    )


def _post(
    pieces: list[str | Tag | TagRequest],
    warnings: list[str],
    markup: Markup,
    answer: Callable[[TagRequest], Tag],
) -> Post:
    answered = tuple(answer(piece) if isinstance(piece, TagRequest) else piece for piece in pieces)
    return Post(pieces=answered, warnings=tuple(warnings), markup=markup)


def one_line(error: DiceError) -> str:
    place = f'In "{shorten(error.text)}": ' if error.text else ""
    offers = [f"{shorten(text, 200)} {why}".strip() for text, why in error.suggestions.items()]
    return place + error.message + (f" Try: {' or '.join(offers)}" if offers else "")
