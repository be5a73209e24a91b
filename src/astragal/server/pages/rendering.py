"""Templates into pages, and refusals too."""

from collections.abc import Iterator
from zlib import crc32

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic_core import ErrorDetails

from astragal.base.errors import DiceError, SheetText
from astragal.base.text import counted, shorten
from astragal.display.charts.svg import plot
from astragal.display.histogram import percent
from astragal.ledger.rolls.wording import ordinal
from astragal.ledger.turn_orders import rank
from astragal.server import links, refusals
from astragal.server.access import SEAT_HEADER, cookie_name
from astragal.server.pages import view_models
from astragal.tables.readers import SUFFIXES

_HUES = 6
_MOST_ROWS = 1000  # that are shown of a table
_HEADINGS = {
    401: "This table is private",
    403: "That is not open to you",
    404: "Nothing is here",
    429: "Not so fast",
    503: "Back in a moment",
}

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
for _function in cookie_name, counted, ordinal, percent, plot, view_models.marked_up:
    _templates.globals[_function.__name__] = _function
_templates.globals |= {"links": links, "view_models": view_models}
_templates.globals |= {"MOST_ROWS": _MOST_ROWS, "SUFFIXES": SUFFIXES}
_templates.filters["rank"] = rank
_templates.filters["hue"] = lambda player: crc32(player.encode()) % _HUES


def render(template: str, **context: object) -> str:
    return _templates.get_template(f"{template}.html").render(context)


def in_pieces(template: str, **context: object) -> Iterator[str]:
    return _templates.get_template(f"{template}.html").generate(context)


def page(template: str, **context: object) -> Response:
    return HTMLResponse(render(template, **context).encode(errors="replace"))


async def mark_as_page(request: Request) -> None:
    request.state.is_page = True


def for_visitors(error: Exception) -> refusals.Refusal:
    """The refusal, without the names that mean something only to a programmer."""
    refusal = refusals.Refusal(error)
    if isinstance(error, RequestValidationError):
        refusal.message = _invalid_field(error.errors()[0])
    refusal.message = view_models.without_limit_names(refusal.message)
    return refusal


def place_in_sheet(sheet: str, error: DiceError) -> int | None:
    """Where an error lies in the whole text, if it is in one of this sheet's lines."""
    if not isinstance(error.text, SheetText):
        return None
    lines, row = sheet.split("\n"), error.text.line - 1
    before = error.text[: error.position].rpartition("\n")[2]
    if row >= len(lines) or not lines[row].removeprefix("\ufeff").startswith(before):
        return None
    return sum(len(line) + 1 for line in lines[:row]) + len(before)


def _invalid_field(fault: ErrorDetails) -> str:
    source, *names = fault["loc"]
    field = f'"{shorten(str(names[0]))}"' if names else "what was sent"
    most = fault.get("ctx", {}).get("max_length")
    if fault["type"] == "too_long":
        cause = f"This page takes {field} at most {most:,} times."
    elif fault["type"] == "string_too_long":
        cause = f"This page takes at most {most:,} characters of {field}."
    else:
        cause = f"This page cannot make sense of {field}."
    return cause if source == "body" else f"{cause} Check the address."


async def refuse(request: Request, error: Exception) -> Response:
    """A person gets a page, and a page's script gets the same words as JSON."""
    accepted = request.headers.get("accept", "")
    strayed = "text/html" in accepted and not request.url.path.startswith("/api/")
    if not (strayed or hasattr(request.state, "is_page") or SEAT_HEADER in request.headers):
        return refusals.Refusal(error).response()
    refusal = for_visitors(error)
    if "application/json" in accepted or request.url.path.startswith("/api/"):
        return refusal.response()
    heading = _HEADINGS.get(refusal.status, "That did not work")
    response = page("refusal", refusal=refusal, heading=heading)
    response.status_code = refusal.status
    response.headers.update(refusal.headers)
    return response
