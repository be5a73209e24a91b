"""The home page: roll and odds, open to all."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from astragal.api import read
from astragal.base.errors import DiceError, LimitError
from astragal.display.charts import Chart
from astragal.display.histogram import VIEW_NAMES, View
from astragal.explaining.explanation import explain
from astragal.language.dialects import DIALECTS, is_a_whole_macro
from astragal.ledger.errors import StorageError
from astragal.ledger.store import Holder
from astragal.reports.charts import drawn_chart
from astragal.reports.contests import contests
from astragal.reports.report import Report, caveats, panels, short_names
from astragal.server import jobs
from astragal.server.access import COOKIE_PREFIX, VISIT
from astragal.server.api.routing import in_worker
from astragal.server.jobs import Job
from astragal.server.metering import Metered
from astragal.server.pages.refusals import for_visitors
from astragal.server.pages.rendering import page, render
from astragal.server.refusals import Json
from astragal.server.service import Service, Shared
from astragal.sheets import game, games, saved_rolls

router = APIRouter(route_class=Metered)

_MOST_COMPARED = 5
_MOST_PANELS = 6
_MOST_CAMPAIGNS = 30
_MOST_SHEET_CHARACTERS = 3000  # it must fit in an address
_SECONDS_FOR_ESTIMATES = 2


class Form(BaseModel):
    """What is typed on the page, which is also the query of its address."""

    dice: list[str] = Field(["4d6kh3"], max_length=_MOST_COMPARED)
    dialect: str = "native"
    variables: str = Field("", max_length=2000)
    game: str = ""
    sheet: str = Field("", max_length=_MOST_SHEET_CHARACTERS)
    view: View = "chance"
    estimate: bool = False
    """Whether to estimate the odds that are too much work to find exactly."""

    def typed(self) -> dict[int, str]:
        return {row: notation for row, notation in enumerate(self.dice) if notation.strip()}

    def jobs(self) -> dict[int, Job]:
        """By their rows."""
        values, sheet = jobs.typed_variables(self.variables), jobs.sheet_of(self.game, self.sheet)
        return {row: Job(text, self.dialect, values, sheet) for row, text in self.typed().items()}


class Answered(Form):
    answers: list[str] = Field([], max_length=_MOST_COMPARED)
    """The answers to each row's queries, written as variables are typed."""


class Pasted(BaseModel):
    notation: str
    dialect: str


@router.get("/", dependencies=[VISIT])
def home(form: Annotated[Form, Query()], request: Request, service: Shared) -> Response:
    return page(
        "home",
        form=form,
        rows=_MOST_COMPARED,
        dialects=DIALECTS,
        games=games(),
        views=VIEW_NAMES,
        memberships=_memberships(request, service),
    )


def _memberships(request: Request, service: Service) -> list[Holder]:
    tokens = [token for name, token in request.cookies.items() if name.startswith(COOKIE_PREFIX)]
    with suppress(StorageError):  # rolling and odds need no database
        holders = (service.ledger.holder(token) for token in tokens[:_MOST_CAMPAIGNS])
        return sorted(filter(None, holders), key=lambda holder: holder.campaign.name.casefold())
    return []


class _TooMuchWork(DiceError):
    """The dice can be rolled, but their exact odds are past the limits."""


@in_worker(router, "/parts/odds")
def odds(form: Form) -> Response:
    reports, captions, warnings, faults = dict[int, Report](), {}, {}, {}
    for row, job in form.jobs().items():
        try:
            warnings[row] = job.plan.checked.warnings
            report = _exact_or_estimate(job, form)
            exact = None if report.rolls else report.distribution
            notation, dialect, variables, sheet = job
            captions[row] = str(explain(notation, dialect, variables, jobs.LIMITS, exact, sheet))
            reports[row] = report
        except DiceError as error:
            faults[row] = _fault(error)
    html = _compared(reports, form.view) if reports else ""
    return Json({"html": html, "captions": captions, "warnings": warnings, "faults": faults})


def _exact_or_estimate(job: Job, form: Form) -> Report:
    with suppress(LimitError):
        return job.odds()
    if form.estimate:
        return job.estimate(_SECONDS_FOR_ESTIMATES / len(form.typed()))
    job.roll()  # one roll may itself be past a limit
    raise _TooMuchWork("The exact odds are too much work for this site.")


def _compared(reports: dict[int, Report], view: View) -> str:
    every = list(reports.values())
    rows = {part: row for row, report in reports.items() for part in report.parts}
    groups, notes = panels(every, view), _caveats(every)
    if len(groups) > _MOST_PANELS:
        notes.append(f"Only the first {_MOST_PANELS} results are drawn.")
    if len(groups) > 1:
        notes.append("Each chart is of one result alone.")
    try:
        pairs = contests(every)
    except LimitError:
        pairs = []
        notes.append("It is too much work to tell which roll wins.")
    charts = [_chart(parts, shown, rows) for parts, shown in groups[:_MOST_PANELS]]
    names = dict(zip(every, short_names(every, 30), strict=True))
    return render("parts/odds", charts=charts, contests=pairs, rows=rows, names=names, notes=notes)


def _chart(parts: list[Report], view: View, rows: dict[Report, int]) -> Chart:
    """Each series has the colour of its row."""
    chart = drawn_chart(parts, view)
    series = [
        replace(own, colour=rows[part], name=own.name + (" (estimate)" if part.rolls else ""))
        for own, part in zip(chart.series, parts, strict=True)
    ]
    return replace(chart, series=series)


def _caveats(reports: list[Report]) -> list[str]:
    """Each estimate has an error of its own."""
    exact = [report for report in reports if not report.rolls]
    estimated = [report for report in reports if report.rolls]
    notes = [f"{report.title(40)}: {' '.join(caveats([report]))}" for report in estimated]
    if any(report.is_numeric for report in estimated):
        notes.append("An estimate's Min and Max are only the extremes that came up.")
    return notes + caveats(exact) if exact else notes


@router.post("/parts/roll", dependencies=[VISIT])
def roll(form: Answered) -> Response:
    results, faults = {}, {}
    for row, job in form.jobs().items():
        try:
            answers = jobs.typed_variables("".join(form.answers[row : row + 1]))
            results[row] = job._replace(variables={**job.variables, **answers}).roll()
        except DiceError as error:
            faults[row] = _fault(error)
    return Json({"html": render("parts/rolled", results=results), "faults": faults})


@router.get("/parts/game", dependencies=[VISIT])
def game_rolls(name: str) -> Response:
    sheet = game(name)
    return Json({"html": render("parts/game", rolls=saved_rolls(sheet), sheet=sheet)})


@router.post("/parts/macro", dependencies=[VISIT])
def macro(pasted: Pasted) -> Response:
    """A pasted macro's dialect and queries. Any fault in it is left for the roll to report."""
    dialect, queries = pasted.dialect, []
    if dialect == "native" and is_a_whole_macro(pasted.notation, jobs.LIMITS):
        dialect = "roll20"
    with suppress(DiceError):
        program = read(pasted.notation, dialect, jobs.LIMITS).program
        queries = [query._asdict() for query in program.queries]
    return Json({"dialect": dialect, "queries": queries})


def _fault(error: DiceError) -> dict[str, object]:
    refusal = for_visitors(error)
    message = refusal.message
    if error.dialects:
        message += (
            f" If it is from another roller, choose the dialect {' or '.join(error.dialects)}."
        )
    return {"error": message, "can_estimate": isinstance(error, _TooMuchWork), **refusal.details}
