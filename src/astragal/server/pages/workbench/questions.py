"""What is written on the workbench, and the odds of as much of it as can be worked out."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import product
from typing import Literal, NotRequired, TypedDict

from pydantic import BaseModel, Field

from astragal.api import read
from astragal.base.errors import DiceError, NotationError
from astragal.base.text import counted, shorten
from astragal.base.typed_numbers import STEP, swept_values
from astragal.display.histogram import View
from astragal.probability.exact import Solver
from astragal.reports import outputs
from astragal.reports.report import Report, spell_setting
from astragal.server import jobs
from astragal.server.jobs import Job
from astragal.server.pages.refusals import for_visitors, place_in_sheet
from astragal.sheets import Sheet, titled

MOST_STEPS = 500
_TITLE = "the questions"
_ANYDICE = re.compile(
    r'^[ \t]*(output\b(?![ \t]*[=(,;:]|[ \t]*$)|output[ \t]+\(|function[ \t]*:|set[ \t]+"'
    r"|loop[ \t]+[A-Z_]+[ \t]+over\b|[A-Z_]+[ \t]*:[^#\n]*\boutput\b|\\|https?://"
    r"|if\b[^{\n]*\{[ \t]*output[ \t]+[\w\[])",
    re.MULTILINE,
)
# A statement goes on after a line like "p = 3d6;", and on any that is indented or cannot start one.
_STATEMENT = re.compile(
    r"^[ \t]*((?:\w+[ \t]*=.*;[ \t]*(?:#.*)?\n[ \t]*)*[^\s#].*"
    r"(?:\n(?:[ \t]+[^\s#]|[)}]|then\b|else\b).*)*)",
    re.MULTILINE,
)
_DEFINITION = re.compile(r"use\s+[\w-]|(\w+)\s*(\([^=]*\))?\s*=(?!=)", re.IGNORECASE)
_NOT_CODE = re.compile(r'"[^"]*"|\[[^\]]*\]|#.*')
_SETTING = re.compile(rf"[\s,;]*(\w+)\s*=((?:[-+−\d.,\s]|{STEP.pattern})*\d)(?!\w)[\s,;]*")


class Form(BaseModel):
    """What is typed and chosen on the page."""

    text: str = Field(max_length=jobs.PROGRAM_LIMITS.characters)
    sheet: str = Field("", max_length=jobs.PROGRAM_LIMITS.characters)
    sweep: str = Field("", max_length=500)
    view: View = "chance"
    show: Literal["curves", "table", "means"] = "curves"

    @property
    def is_anydice(self) -> bool:
        """Whether some line starts as only a line of AnyDice can."""
        return bool(_ANYDICE.search(self.text))

    def sweeps(self) -> dict[str, list[int]]:
        """The values of each variable."""
        sweeps: dict[str, list[int]] = {}
        rest = self.sweep.strip()
        while found := _SETTING.match(rest):
            if (name := found[1].casefold()) in sweeps:
                raise DiceError(f'The variable "{shorten(name)}" is given twice.')
            sweeps[name] = swept_values(found[2], f'"{shorten(name)}"', MOST_STEPS)
            rest = rest[found.end() :]
        if rest:
            raise DiceError(f'Variables are written as in "ac=10..20 n=2", not "{shorten(rest)}".')
        return sweeps

    def saved_rolls(self) -> Sheet | None:
        """Those of the sheet, and the definitions among the questions."""
        return _Statements(self).sheet


class Fault(TypedDict):
    """A fault in one ``field`` of the page. Its places count code points."""

    field: str
    error: str
    at: int | None
    span: NotRequired[tuple[int, int]]
    """What each of the suggestions would replace."""
    suggestions: NotRequired[dict[str, str]]


@dataclass
class _Question:
    written: re.Match[str]
    settings: Iterator[dict[str, int]]
    reports: list[Report] = field(default_factory=list)
    failures: list[tuple[DiceError, dict[str, int]]] = field(default_factory=list)


def worked_out(form: Form, seconds: float) -> tuple[list[Report], list[Fault]]:
    """The odds that were found in about this much processor time, and what kept back the rest."""
    if form.is_anydice:
        try:
            found = jobs.anydice_reports(form.text)
        except DiceError as error:
            return [], [_fault("text", error, error.position)]
        return found, [] if found else [_fault("text", DiceError(outputs.NO_OUTPUT), None)]
    try:
        sweeps = form.sweeps()
    except DiceError as error:
        return [], [_fault("sweep", error, None)]
    statements = _Statements(form)
    questions = [
        _Question(written, statements.settings(written[1], sweeps))
        for written in statements.questions
    ]
    unfinished = _answer_in_turn(questions, statements.sheet, time.process_time() + seconds)
    faults = list(statements.faults)
    for question in questions:
        for failure, variables in question.failures[:1]:
            if isinstance(failure, NotationError) and statements.lacks_definitions:
                continue  # a definition that has a fault may be the cause
            fault = _fault_in_definition(form, failure) or _fault_in(
                question.written, failure, variables, len(question.failures) - 1
            )
            if fault not in faults:  # many questions may call one faulty roll
                faults.append(fault)
    for question, variables in unfinished:
        stop = DiceError("From here on, this is too much to work out at once.")
        faults.append(_fault_in(question.written, stop, variables))
    return [report for question in questions for report in question.reports], faults


def _answer_in_turn(
    questions: list[_Question], sheet: Sheet | None, deadline: float
) -> list[tuple[_Question, dict[str, int]]]:
    """The next step is that of the question that has had least time, so none holds up the rest.

    It gives each question that was stopped, with the step that it had come to.
    """
    waiting, unfinished, steps = [(0.0, place) for place in range(len(questions))], [], 0
    solver = Solver()
    while waiting:
        seconds, place = heappop(waiting)
        question, start, variables = questions[place], time.process_time(), dict[str, int]()
        try:
            variables = next(question.settings)
            if steps >= MOST_STEPS or start > deadline:
                unfinished.append((question, variables))
                continue
            steps += 1
            job = Job(question.written[1], variables=variables, sheet=sheet)
            question.reports += job.odds(solver=solver).parts
        except StopIteration:
            continue
        except DiceError as error:
            question.failures.append((error, variables))
            if isinstance(error, NotationError):  # which every step would meet
                continue
        heappush(waiting, (seconds + time.process_time() - start, place))
    return sorted(unfinished, key=lambda pair: pair[0].written.start())


class _Statements:
    """The questions of a text, and the sheet that its definitions join."""

    def __init__(self, form: Form) -> None:
        self.faults: list[Fault] = []
        self.sheet, self.lacks_definitions = None, False
        self._bare_names: list[str] = []
        try:
            self.sheet = jobs.sheet_of("", form.sheet)
        except DiceError as error:
            self.faults.append(_fault("sheet", error, place_in_sheet(form.sheet, error)))
            self.lacks_definitions = True
        questions, faulty, lines = [], set[str](), dict[str, re.Match[str]]()
        for written in _STATEMENT.finditer(form.text):
            head = _DEFINITION.match(written[1])
            if not head or _has_result(written[1]):
                questions.append(written)
                continue
            name = (head[1] or written[1]).casefold()
            try:
                titled(_in_place([*filter(None, [lines.get(name)]), written]), _TITLE)
            except DiceError as error:
                self.faults.append(_fault("text", error, place_in_sheet(form.text, error)))
                faulty.add(name)
                continue
            lines[name] = written
            self._bare_names += [name] if head[1] and not head[2] else []
        if lines:
            own = titled(_in_place(sorted(lines.values(), key=re.Match.start)), _TITLE)
            self.sheet = self.sheet + own if self.sheet else own
        self.lacks_definitions |= bool(faulty)
        self.questions = [each for each in questions if faulty.isdisjoint(_words(each[1]))]

    def settings(self, notation: str, sweeps: dict[str, list[int]]) -> Iterator[dict[str, int]]:
        """Each setting of the variables that a question uses."""
        checked = Job(notation, variables=dict.fromkeys(sweeps, 0), sheet=self.sheet).checked
        for name in sorted(checked.called.intersection(self._bare_names)):
            is_used_twice = _words(notation).count(name) > 1
            if is_used_twice and read(name, "native", jobs.LIMITS, self.sheet).root.facts.draws:
                raise DiceError(
                    f"Is {name} one roll here, or a new one at each use? For one, end its line "
                    f'with ";" just above this. For a new one, define it as {name}() = ...'
                )
        used = {name: values for name, values in sweeps.items() if name in checked.variables}
        for values in product(*used.values()):
            yield dict(zip(used, values, strict=True))


def _has_result(statement: str) -> bool:
    """Whether something follows a semicolon that is outside all brackets, as in ``p = d6; p``."""
    depth, code = 0, _NOT_CODE.sub("", statement).rstrip("; \t\n")
    for mark in re.findall(r"[(){};]", code):
        if mark == ";" and depth == 0:
            return True
        depth += (mark in "({") - (mark in ")}")
    return False


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", _NOT_CODE.sub("", text).casefold())


def _in_place(statements: list[re.Match[str]]) -> str:
    """A text of only these, each on the line where it was written."""
    text = ""
    for written in statements:
        text += "\n" * (_line_of(written.string, written.start()) - 1 - text.count("\n"))
        text += written[0]
    return text


def _line_of(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def _fault(name: str, error: DiceError, at: int | None) -> Fault:
    return {"field": name, "error": for_visitors(error).message, "at": at}


def _fault_in_definition(form: Form, error: DiceError) -> Fault | None:
    """The fault with its place, if it lies in the sheet or in a definition among the questions."""
    is_in_text = error.message.partition(":")[0].endswith(_TITLE)
    at = place_in_sheet(form.text if is_in_text else form.sheet, error)
    return None if at is None else _fault("text" if is_in_text else "sheet", error, at)


def _fault_in(
    question: re.Match[str], error: DiceError, variables: dict[str, int], others: int = 0
) -> Fault:
    """The fault of one question, with its place in the whole text, and the spellings on offer."""
    at = question.start(1) + (error.position or 0)
    setting = f", {spell_setting(variables)}" if variables else ""
    setting += f" and {counted(others, 'more step')}" if others else ""
    return {
        "field": "text",
        "error": f"Line {_line_of(question.string, at)}{setting}: {for_visitors(error).message}",
        "at": at,
        "span": question.span(1),
        "suggestions": error.suggestions,
    }
