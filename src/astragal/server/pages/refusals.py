"""Refusals as a visitor gets them: as a page, or in the same words for a page's script."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import ErrorDetails

from astragal.base.errors import DiceError, SheetText
from astragal.base.text import shorten
from astragal.server.access import SEAT_HEADER
from astragal.server.pages.rendering import page
from astragal.server.pages.view_models import without_limit_names
from astragal.server.refusals import Refusal

_HEADINGS = {
    401: "This table is private",
    403: "That is not open to you",
    404: "Nothing is here",
    429: "Not so fast",
    503: "Back in a moment",
}


async def mark_as_page(request: Request) -> None:
    request.state.is_page = True


def for_visitors(error: Exception) -> Refusal:
    """The refusal, without the names that mean something only to a programmer."""
    refusal = Refusal(error)
    if isinstance(error, RequestValidationError):
        refusal.message = _invalid_field(error.errors()[0])
    refusal.message = without_limit_names(refusal.message)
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
    """The handler of every refusal. A program that calls the API gets it unchanged."""
    accepted = request.headers.get("accept", "")
    is_browsing = "text/html" in accepted and not request.url.path.startswith("/api/")
    if not (is_browsing or hasattr(request.state, "is_page") or SEAT_HEADER in request.headers):
        return Refusal(error).response()
    refusal = for_visitors(error)
    if "application/json" in accepted or request.url.path.startswith("/api/"):
        return refusal.response()
    heading = _HEADINGS.get(refusal.status, "That did not work")
    response = page("refusal", refusal=refusal, heading=heading)
    response.status_code = refusal.status
    response.headers.update(refusal.headers)
    return response
