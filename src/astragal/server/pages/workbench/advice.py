"""The workbench's advice on each question that has a choice."""

import time
from typing import NamedTuple

from astragal.base.errors import DiceError
from astragal.reports.advice import AdviceTable, tables_of
from astragal.reports.report import Report, spell_setting
from astragal.server.jobs import Job
from astragal.server.pages.refusals import for_visitors
from astragal.sheets import Sheet

_MOST_QUESTIONS, _MOST_ROWS = 12, 300


class Advised(NamedTuple):
    question: str
    tables: list[AdviceTable]
    note: str = ""


def advice_on(reports: list[Report], sheet: Sheet | None, deadline: float) -> list[Advised]:
    """The advice that can be found before the processor's clock reaches the ``deadline``."""
    asked = dict.fromkeys(
        (r.source or r.notation.strip(), tuple(r.variables.items())) for r in reports
    )
    found: list[Advised] = []
    for notation, setting in asked:
        variables = dict(setting)
        job = Job(notation, variables=variables, sheet=sheet)
        if not job.checked.chooses:
            continue
        question = f"{notation}, {spell_setting(variables)}" if variables else notation
        if len(found) == _MOST_QUESTIONS or time.process_time() > deadline:
            return [*found, Advised(question, [], "From here on, ask for advice one at a time.")]
        try:
            tables = tables_of(job.advice())
        except DiceError as error:
            found.append(Advised(question, [], for_visitors(error).message))
        else:
            found.append(_first_rows(question, tables))
    return found


def _first_rows(question: str, tables: list[AdviceTable]) -> Advised:
    shown, room = [], _MOST_ROWS
    for table in tables:
        if room > 0:
            shown.append(table._replace(rows=table.rows[:room]))
        room -= len(table.rows)
    note = "This is only the start. Ask about one position, with its dice written in."
    return Advised(question, shown, note if shown != tables else "")
