"""Templates into pages."""

from collections.abc import Iterator
from zlib import crc32

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from astragal.base.text import counted
from astragal.display.charts.svg import plot
from astragal.display.numbers import percent
from astragal.ledger.rolls.wording import ordinal
from astragal.ledger.turn_orders import rank
from astragal.server import links
from astragal.server.access import cookie_name
from astragal.server.pages import view_models
from astragal.tables.readers import SUFFIXES

_HUES = 6
_MOST_ROWS = 1000  # that are shown of a table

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
