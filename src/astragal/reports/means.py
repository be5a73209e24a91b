"""One figure for each roll, across a sweep: its mean, or the chance of a test or of a text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from astragal.base.text import shorten, shorten_apart, spreadsheet_text
from astragal.display.charts import Chart, Point, Series, chance_point, number_line
from astragal.display.histogram import label
from astragal.display.numbers import rounded
from astragal.reports.exports import encode
from astragal.reports.report import Report, roll_names, spell_setting

_Setting: TypeAlias = tuple[tuple[str, int], ...]
_MOST_OUTCOMES = 20
_LONGEST_NAME = 1000  # in a file


class Curve(NamedTuple):
    name: str
    steps: dict[_Setting, Report]
    """By the values of the swept variables that the roll uses."""
    outcome: object = None
    """What it gives the chance of. With None, it gives the mean."""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(name for name, _ in next(iter(self.steps)))

    def figure(self, report: Report) -> Fraction:
        odds = report.distribution
        return odds.mean if self.outcome is None else odds.get(self.outcome, Fraction(0))

    def error(self, report: Report) -> float | None:
        if self.outcome is None:
            return report.mean_error
        return report.error(float(self.figure(report)))

    def point(self, setting: _Setting) -> Point | None:
        if (report := self.steps.get(setting)) is None:
            return None
        figure, error = self.figure(report), self.error(report) or 0
        if self.outcome is None:
            text = rounded(figure) + (f" ±{rounded(error)}" if error else "")
            return Point(float(figure), text, error=error)
        return chance_point(figure.numerator, figure.denominator, report.doubt, error)


def curves_of(reports: Sequence[Report]) -> tuple[list[Curve], list[str]]:
    """The curves, and a note for each roll that has none."""
    parts = [part for report in reports if report.distribution for part in report.parts]
    values: dict[str, set[int]] = {}
    for part in parts:
        for name, value in part.variables.items():
            values.setdefault(name, set()).add(value)
    swept = [name for name in values if len(values[name]) > 1]
    swept.sort(key=lambda name: -len(values[name]))  # the longest sweep runs down the rows
    rolls: dict[tuple[str, tuple[str, ...], int], dict[_Setting, Report]] = {}
    seen = Counter[object]()
    for name, part in zip(roll_names(parts), parts, strict=True):
        used = tuple(variable for variable in swept if variable in part.variables)
        setting = tuple((variable, part.variables[variable]) for variable in used)
        # An AnyDice output's name changes with its loop, while its statement does not.
        roll = part.source if used and not part.program else name
        seen[roll, setting] += 1  # a roll that is asked twice has two curves
        rolls.setdefault((roll, used, seen[roll, setting]), {})[setting] = part
    curves, notes = [], []
    for (name, *_), steps in rolls.items():
        curves += (own := _curves(name, steps, is_alone=len(rolls) == 1))
        if not own:
            cause = f"it has no mean, and more than {_MOST_OUTCOMES} outcomes"
            notes.append(f'"{shorten(name)}" is left out: {cause}.')
    return curves, notes


def _curves(name: str, steps: dict[_Setting, Report], is_alone: bool) -> list[Curve]:
    if all(report.is_numeric for report in steps.values()):
        is_test = all(report.captions and report.captions[0].words for report in steps.values())
        return [Curve(name, steps, 1 if is_test else None)]
    outcomes = dict.fromkeys(each for report in steps.values() for each in report.distribution)
    if len(outcomes) > _MOST_OUTCOMES:
        return []
    return [Curve(label(one) + ("" if is_alone else f" of {name}"), steps, one) for one in outcomes]


def charts(curves: Sequence[Curve], length: int) -> list[Chart]:
    """Curves of one variable share a chart, and one of several is a grid with a chart of its own.

    A roll that nothing sweeps is a level line beside the former, or else has a row.
    """
    names = shorten_apart([curve.name for curve in curves], length)
    named = list(zip(names, curves, strict=True))
    found = []
    for axis in dict.fromkeys(curve.variables for curve in curves if len(curve.variables) == 1):
        lines = [(name, curve, ()) for name, curve in named if curve.variables in (axis, ())]
        found.append(_across(axis[0], lines, ""))
    if not found and (level := [(name, curve) for name, curve in named if not curve.variables]):
        found += filter(None, (_in_rows(level, are_chances) for are_chances in (False, True)))
    for curve in curves:
        if len(curve.variables) > 1:
            others = sorted({setting[1:] for setting in curve.steps})
            columns = [(spell_setting(dict(rest)), curve, rest) for rest in others]
            found.append(_across(curve.variables[0], columns, shorten(curve.name, 70)))
    return found


def _across(axis: str, lines: Sequence[tuple[str, Curve, _Setting]], title: str) -> Chart:
    """Each line has a name, a curve, and the values of that curve's other variables."""
    values = sorted({step[0][1] for _, curve, _ in lines for step in curve.steps if step})
    series = [
        Series(
            name,
            [curve.point(((axis, value), *rest) if curve.variables else ()) for value in values],
            colour,
            is_chance=curve.outcome is not None,
        )
        for colour, (name, curve, rest) in enumerate(lines)
    ]
    curves, places = [curve for _, curve, _ in lines], number_line(dict(enumerate(values)))
    title = " ".join(filter(None, [title, _fixed(curves)]))
    labels = list(map(str, values))
    return Chart(title, _measure(curves), labels, series, places, shorten(axis, 20), as_lines=True)


def _in_rows(named: Sequence[tuple[str, Curve]], are_chances: bool) -> Chart | None:
    rows = {name: curve for name, curve in named if (curve.outcome is not None) == are_chances}
    if not (curves := list(rows.values())):
        return None
    series = Series("", [curve.point(()) for curve in curves], is_chance=are_chances)
    return Chart(_fixed(curves), _measure(curves), list(rows), [series])


def _fixed(curves: Sequence[Curve]) -> str:
    """The variables that have only one value."""
    fixed = {
        name: value
        for curve in curves
        for name, value in next(iter(curve.steps.values())).variables.items()
        if name not in curve.variables
    }
    return f"with {shorten(spell_setting(fixed), 60)}" if fixed else ""


def _measure(curves: Sequence[Curve]) -> str:
    kinds = dict.fromkeys("mean" if curve.outcome is None else "chance" for curve in curves)
    estimated = "estimated " if next(iter(curves[0].steps.values())).rolls else ""
    return (estimated + " and ".join(kinds)).capitalize()


def csv_rows(curves: Sequence[Curve]) -> Iterator[list[object]]:
    """A header, and a row for each setting, with a column for each curve."""
    reports = [report for curve in curves for report in curve.steps.values()]
    variables = list(dict.fromkeys(name for curve in curves for name in curve.variables))
    names = shorten_apart([curve.name for curve in curves], _LONGEST_NAME)
    is_estimate = any(report.rolls for report in reports)
    if is_estimate:
        names = [f"{name} ({column})" for name in names for column in ("estimate", "error")]
    bounds = {
        "cut_off": max((float(report.distribution.cut_off) for report in reports), default=0),
        "tolerance": max((report.tolerance for report in reports), default=0),
    }
    bounds = {name: bound for name, bound in bounds.items() if bound}
    yield [*(f"var_{name}" for name in variables), *map(spreadsheet_text, names), *bounds]
    groups = {frozenset(curve.variables) for curve in curves}
    # A curve of fewer variables fills in the rows of one that has those and more.
    widest = [curve for curve in curves if not any({*curve.variables} < own for own in groups)]
    for setting in dict.fromkeys(setting for curve in widest for setting in curve.steps):
        cells: list[object] = []
        for curve in curves:
            report = curve.steps.get(tuple(pair for pair in setting if pair[0] in curve.variables))
            cells.append(report and float(curve.figure(report)))
            cells += [report and curve.error(report)] if is_estimate else []
        yield [*map(dict(setting).get, variables), *cells, *bounds.values()]


def json_lines(curves: Sequence[Curve]) -> Iterator[str]:
    """An object for each point of each curve."""
    for curve in curves:
        for report in curve.steps.values():
            fields: dict[str, object] = {"name": curve.name, "variables": dict(report.variables)}
            fields["mean" if curve.outcome is None else "chance"] = curve.figure(report)
            fields["cut_off"] = report.distribution.cut_off
            if report.tolerance:
                fields["tolerance"] = report.tolerance
            if report.rolls:
                fields["estimate"] = {"rolls": report.rolls, "error": curve.error(report)}
            yield encode(fields)
