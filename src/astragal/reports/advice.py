"""Advice as JSON, and as a table for a terminal or a page."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from astragal.advice import Advice, Option, known_text
from astragal.base.shapes import Described, FractionJson, Shape, ValueJson
from astragal.display.numbers import rounded
from astragal.display.tabular import aligned
from astragal.language.choices import spelt
from astragal.language.nodes import Value
from astragal.reports.lowest_terms import fraction

_MOST_COLUMNS = 6


class Cell(NamedTuple):
    text: str
    is_best: bool = False


class AdviceTable(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[Cell]]


class OptionJson(Shape):
    name: str
    mean: FractionJson
    best: bool


class AdviceJson(Shape):
    known: Annotated[dict[str, ValueJson], Described("Each name in scope.")]
    options: list[OptionJson]


class ChoicesJson(Shape):
    choices: Annotated[list[AdviceJson], Described("One for each thing the chooser could know.")]
    exact: Annotated[bool, Described("False if endless dice were cut off.")] = True


def advice_json(found: Sequence[Advice]) -> dict[str, object]:
    choices = [
        AdviceJson.of(
            advice,
            known={name: _exact(value) for name, value in advice.known.items()},
            options=[
                OptionJson.of(option, mean=fraction(*option.mean.as_integer_ratio()))
                for option in advice.options
            ],
        )
        for advice in found
    ]
    return ChoicesJson.of(found, choices=choices, exact=all(advice.is_exact for advice in found))


def _exact(value: Value) -> object:
    if isinstance(value, tuple):
        return list(map(_exact, value))
    return value if isinstance(value, int) else str(value)


def tables_of(found: Sequence[Advice]) -> list[AdviceTable]:
    """One table if all the choices have the same few options, or else one for each choice."""
    shapes = {(*advice.known, "", *[option.name for option in advice.options]) for advice in found}
    names = [option.name for option in found[0].options]
    if len(found) == 1 or len(shapes) > 1 or len(names) > _MOST_COLUMNS:
        return list(map(_ranked, found))
    rows = [
        [*[Cell(spelt(value)) for value in advice.known.values()], *map(_mean, advice.options)]
        for advice in found
    ]
    return [AdviceTable("", [*found[0].known, *names], rows)]


def _ranked(advice: Advice) -> AdviceTable:
    best = next((option.mean for option in advice.options if option.best), 0)
    options = sorted(advice.options, key=lambda option: (not option.best, abs(option.mean - best)))
    rows = [[Cell(option.name), _mean(option)] for option in options]
    return AdviceTable(known_text(advice), ["option", "mean"], rows or [[Cell("none"), Cell("0")]])


def _mean(option: Option) -> Cell:
    return Cell(rounded(option.mean, 4), option.best)


def table_text(table: AdviceTable) -> str:
    marked = [[cell.text + (" *" if cell.is_best else "  ") for cell in row] for row in table.rows]
    rows = [[f"{heading}  " for heading in table.headings], *marked]
    lines = [line.rstrip() for line in aligned(rows, gap=" ")]
    return "\n".join([table.title, *lines] if table.title else lines)
