"""The outputs of an AnyDice program as reports, and as JSON and CSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

from astragal.anydice import Output
from astragal.base.shapes import Described, WarningsJson
from astragal.base.text import spreadsheet_text
from astragal.display.histogram import View
from astragal.reports.exports import (
    DistributionJson,
    chance_cells,
    distribution_json,
    object_pieces,
    viewed_outcomes,
)
from astragal.reports.report import Report

NO_OUTPUT = 'This program has no output. Add one, such as "output 2d6".'
_STATEMENT = re.compile(r"(?:output\b)?\s*(.*?)(?:\boutput\b|\\|$)", re.MULTILINE)
_NAME = re.compile(r'\bnamed\s*"([^"]+)"')


def reports_of(outputs: Iterable[Output], program: str) -> list[Report]:
    """An output's name stands where a roll's notation would."""
    return [
        Report(
            out.name,
            None,
            out.variables,
            out.odds,
            tolerance=out.tolerance,
            warnings=out.warnings,
            source=_statement(program[out.position : out.position + 500]),
        )
        for out in outputs
    ]


def _statement(text: str) -> str:
    """The name of the output that this starts with, as it is written, or else its first line."""
    line = found[1].strip() if (found := _STATEMENT.match(text)) else ""
    if name := _NAME.search(line):
        return name[1]
    while line.count("}") > line.count("{"):  # the end of its loop
        line = line.rpartition("}")[0].rstrip()
    return line


class OutputJson(DistributionJson):
    name: str
    tolerance: Annotated[float, Described("How far a chance may be out: 0 if they are exact.")]
    warnings: WarningsJson = ()


def json_pieces(report: Report, view: View = "chance") -> Iterator[str]:
    """Joined, these are one JSON object on one line."""
    name, warnings = report.notation, report.warnings
    return object_pieces(distribution_json(OutputJson, report, view, name=name, warnings=warnings))


def csv_rows(reports: Sequence[Report], view: View = "chance") -> Iterator[list[object]]:
    """A header, and a row for each outcome. The empty die has one row, with no value."""
    chance = "probability" if view == "chance" else view
    yield ["output", "name", "value", chance, "numerator", "denominator", "tolerance"]
    for number, report in enumerate(reports, 1):
        name = spreadsheet_text(report.notation)
        if not report.distribution:
            yield [number, name, None, None, None, None, report.tolerance]
        exact_cells = chance_cells(report)
        for value, _, ways in viewed_outcomes(report, view):
            cells = [ways / report.total, None, None] if report.tolerance else exact_cells(ways)
            yield [number, name, value, *cells, report.tolerance]
