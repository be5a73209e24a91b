"""The workbench: many questions about a sheet, or an AnyDice program, with room to write them."""

import csv
import io
import time

from fastapi import APIRouter, Response

from astragal.base.errors import DiceError
from astragal.display.charts import Chart, svg
from astragal.display.histogram import VIEW_NAMES, View
from astragal.reports import exports, means, outputs
from astragal.reports.charts import drawn_chart
from astragal.reports.report import Report, caveats, shared_view
from astragal.server import jobs
from astragal.server.access import VISIT
from astragal.server.api.routing import in_worker
from astragal.server.metering import Metered
from astragal.server.pages.rendering import page, render
from astragal.server.pages.workbench.advice import advice_on
from astragal.server.pages.workbench.examples import EXAMPLES
from astragal.server.pages.workbench.questions import MOST_STEPS, Form, worked_out
from astragal.server.refusals import Json

router = APIRouter(route_class=Metered)

_MOST_CURVES = 100
_SECONDS = 4  # for all the questions, each of which has the service's limit on work too
_ADVICE_SECONDS = 6  # from the start, for the advice that follows the odds
_DOWNLOAD_SECONDS = 5  # so that a file holds all that the page had time for


@router.get("/workbench", dependencies=[VISIT])
def workbench() -> Response:
    return page("workbench", views=VIEW_NAMES, examples=EXAMPLES)


@in_worker(router, "/parts/workbench")
def answers(form: Form) -> Response:
    deadline = time.process_time() + _ADVICE_SECONDS
    (reports, faults), html = worked_out(form, _SECONDS), ""
    if reports:
        charts, notes = _charts(form, reports)
        html = render("parts/workbench", charts=charts, show=form.show, notes=notes)
        if not form.is_anydice:
            html += render("parts/advice", advice=advice_on(reports, form.saved_rolls(), deadline))
    return Json({"html": html, "faults": faults, "is_anydice": form.is_anydice})


def _to_download(form: Form) -> list[Report]:
    reports, faults = worked_out(form, _DOWNLOAD_SECONDS)
    if not reports:
        raise DiceError(faults[0]["error"] if faults else "There are no odds to download yet.")
    return reports


@in_worker(router, "/parts/workbench.csv")
def spreadsheet(form: Form) -> Response:
    reports = _to_download(form)
    if form.show == "means":
        rows = means.csv_rows(means.curves_of(reports)[0])
    else:
        jobs.check_size(reports, "anydice" if form.is_anydice else "odds")
        rows = (outputs if form.is_anydice else exports).csv_rows(reports, _view(form, reports))
    csv.writer(written := io.StringIO()).writerows(rows)
    return Response(written.getvalue().encode(errors="replace"), media_type="text/csv")


@in_worker(router, "/parts/workbench.svg")
def picture(form: Form) -> Response:
    text = svg.document(*_charts(form, _to_download(form)))
    return Response(text.encode(errors="replace"), media_type="image/svg+xml")


def _view(form: Form, reports: list[Report]) -> View:
    return shared_view([report for report in reports if report.distribution], form.view)


def _charts(form: Form, reports: list[Report]) -> tuple[list[Chart], list[str]]:
    """The charts, and the notes that go below them."""
    notes, most = caveats(reports), MOST_STEPS if form.show == "means" else _MOST_CURVES
    notes += dict.fromkeys(warning for report in reports for warning in report.warnings)
    drawn = [report for report in reports if report.distribution]
    if len(drawn) > most:
        notes.append(f"Only the first {most} of {len(drawn):,} are shown. The CSV has them all.")
    if form.show == "means":
        curves, left_out = means.curves_of(drawn[:most])
        return means.charts(curves, 44), notes + left_out
    if (view := _view(form, reports)) != form.view:
        notes.append(
            "Some outcomes are numbers and some text, so each is shown with its own chance."
        )
    return [drawn_chart(drawn[:most], view)] if drawn else [], notes
