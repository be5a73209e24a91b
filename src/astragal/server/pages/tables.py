"""Random tables, pasted or uploaded. Nothing is stored: each request brings its files."""

from collections.abc import Iterator
from itertools import islice

from fastapi import APIRouter, Response
from pydantic import Field

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.server.api.routing import in_worker
from astragal.server.api.tables import TableFiles
from astragal.server.pages.refusals import for_visitors
from astragal.server.pages.rendering import page, render
from astragal.server.pages.view_models import marked_up
from astragal.server.refusals import Json
from astragal.tables import Draw, Table
from astragal.tables.collection import TableCollection
from astragal.tables.files import TableError
from astragal.tables.loading import example_text

router = APIRouter()

_MOST_DRAWS = 50
_MOST_ROLLS_SHOWN = 20


class TableRequest(TableFiles):
    name: str = ""
    lookup: str = ""
    count: int = Field(0, ge=0, le=_MOST_DRAWS)
    unique: bool = False


@router.get("/tables")
def form() -> Response:
    return page("tables", example=example_text(), most_draws=_MOST_DRAWS)


@in_worker(router, "/parts/table")
def table(asked: TableRequest) -> Response:
    """A fault comes with the names of the other tables, so that the visitor can pick one."""
    collection = asked.read()
    answer: dict[str, object] = {"names": collection.sound_names}
    try:
        return Json(answer | _drawn(collection, asked))
    except DiceError as error:
        fault = error.as_json() if isinstance(error, TableError) else {}
        return Json(answer | {"fault": fault | {"error": for_visitors(error).message}})


def _drawn(collection: TableCollection, asked: TableRequest) -> dict[str, object]:
    is_known = asked.name in collection.sound_names  # the text may be new
    roll = asked.lookup.strip()
    checked = collection.named(asked.name, roll) if is_known else collection.first(roll)
    names = (name for name, raw in collection.by_name.values() if raw is checked.raw)
    table = Table(checked).with_lookup(roll) if roll else Table(checked)
    draws = [
        (draw.lookup and draw.lookup.total, marked_up(draw.text), _rolls_shown(draw))
        for draw in table.draws(asked.count, unique=asked.unique)
    ]
    odds = render("parts/table", table=table, faults=[one.as_json() for one in collection.faults()])
    return {"name": next(names, ""), "odds": odds, "draws": render("parts/draws", draws=draws)}


def _rolls_shown(draw: Draw) -> list[str]:
    rolls = list(islice(_rolls(draw), _MOST_ROLLS_SHOWN + 1))
    return [*rolls[:-1], "…"] if len(rolls) > _MOST_ROLLS_SHOWN else rolls


def _rolls(draw: Draw) -> Iterator[str]:
    lookup = draw.lookup.render(max_length=200) if draw.lookup else "one of the rows left"
    yield f"{shorten(draw.table)}: {lookup}"
    for step in draw.steps:
        yield from _rolls(step) if isinstance(step, Draw) else [step.render(max_length=200)]
