"""Odds as JSON and CSV. Both come in pieces, since those of ``5000d6`` fill 200 MB."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, islice
from operator import sub
from typing import Annotated

from astragal.base.errors import DiceError
from astragal.base.shapes import Described, FractionJson, NamesJson, Shape, ValueJson, WarningsJson
from astragal.base.text import spreadsheet_text
from astragal.display.histogram import View
from astragal.language.nodes import Value
from astragal.reports.contests import Contest
from astragal.reports.lowest_terms import fraction, lowest_terms
from astragal.reports.report import CONFIDENCE, Report

_OUTCOMES_IN_A_PIECE = 100

encode = json.JSONEncoder(default=lambda ratio: fraction(*ratio.as_integer_ratio())).encode


class OutcomeJson(Shape):
    value: ValueJson
    probability: FractionJson


class DistributionJson(Shape):
    mean: FractionJson | None
    stdev: float | None
    outcomes: list[OutcomeJson]


class MarginalJson(DistributionJson):
    name: Annotated[str | None, Described("Of its result, if that has one.")] = None


class OddsJson(DistributionJson):
    notation: str
    variables: dict[str, int]
    cut_off: Annotated[
        FractionJson, Described("A bound on the chance that an explosion or a loop was cut.")
    ]
    names: NamesJson = ()
    warnings: WarningsJson = ()
    marginals: Annotated[
        Sequence[MarginalJson], Described("Of each result, if there are several.")
    ] = ()


def object_pieces(members: Mapping[str, object]) -> Iterator[str]:
    """A member that is an iterator gives its own pieces, and is written after the others."""
    long = {name: value for name, value in members.items() if isinstance(value, Iterator)}
    short = {name: value for name, value in members.items() if name not in long}
    yield encode(short).removesuffix("}")
    for place, (name, pieces) in enumerate(long.items(), len(short)):
        yield f'{", " if place else ""}"{name}": '
        yield from pieces
    yield "}"


def array_pieces(items: Iterable[Iterable[str]]) -> Iterator[str]:
    yield "["
    for place, pieces in enumerate(items):
        yield ", " if place else ""
        yield from pieces
    yield "]"


def json_pieces(
    report: Report, view: View = "chance", contests: Sequence[Contest] = ()
) -> Iterator[str]:
    """Joined, these are one JSON object on one line. Estimates and contests add to its shape."""
    members = distribution_json(
        OddsJson,
        report,
        view,
        variables=dict(report.variables),
        cut_off=report.distribution.cut_off,
        names=tuple(report.names),
        warnings=report.warnings,
    )
    if report.rolls:
        members["estimate"] = {"rolls": report.rolls, "confidence": CONFIDENCE}
    if own := [pair for pair in contests if report in (pair.first, pair.second)]:
        members["versus"] = [_versus(pair, report) for pair in own]
    if len(report.parts) > 1:
        marginals = (
            distribution_json(MarginalJson, part, view, name=next(iter(part.names), None))
            for part in report.parts
        )
        members["marginals"] = array_pieces(map(object_pieces, marginals))
    return object_pieces(members)


def _versus(contest: Contest, side: Report) -> dict[str, object]:
    contest = contest if contest.first is side else contest.turned()
    return {
        "notation": contest.second.notation,
        "variables": dict(contest.second.variables),
        "wins": fraction(contest.wins, contest.total),
        "ties": fraction(contest.ties, contest.total),
        "loses": fraction(contest.losses, contest.total),
        **({"error": contest.error} if contest.first.rolls else {}),
    }


def distribution_json(
    shape: type[DistributionJson], report: Report, view: View, **given: object
) -> dict[str, object]:
    """Its members, for `object_pieces`, with the figures after what they are of."""
    figures = {
        "mean": report.distribution.mean if report.is_numeric else None,
        "stdev": report.distribution.stdev if report.is_numeric else None,
        "outcomes": _outcome_pieces(report, view),
    }
    unsorted = shape.of(report, **figures, **given)
    members = dict(sorted(unsorted.items(), key=lambda member: member[0] in figures))
    return members | {"mean_error": report.mean_error} if report.rolls else members


def _outcome_pieces(report: Report, view: View) -> Iterator[str]:
    """Each `OutcomeJson` is written by hand, since there may be millions."""
    reduced = lowest_terms(report.total)

    def chance(name: str, error_name: str, ways: int) -> str:
        numerator, denominator = reduced(ways)
        ratio = numerator if denominator == "1" else f"{numerator}/{denominator}"
        error = f', "{error_name}": {report.error(ways / report.total)}' if report.rolls else ""
        return f', "{name}": "{ratio}"{error}'

    own = lru_cache(256)(partial(chance, "probability", "error"))
    is_cumulative = view != "chance" and report.has_order
    outcomes = (
        f'{{"value": {value if type(value) is int else encode(value)}{own(ways)}'
        f"{chance(view, f'{view}_error', running) if is_cumulative else ''}}}"
        for value, ways, running in viewed_outcomes(report, view)
    )
    batches = iter(lambda: ", ".join(islice(outcomes, _OUTCOMES_IN_A_PIECE)), "")
    return array_pieces([batch] for batch in batches)


def viewed_outcomes(report: Report, view: View) -> Iterator[tuple[Value, int, int]]:
    """Each outcome with its own weight, and the weight that the view gives it."""
    weights = report.distribution.weights
    if view != "chance" and not report.is_numeric:  # text is written from the best
        view = "at_most" if view == "at_least" else "at_least"
    viewed = {
        "chance": iter(weights.values()),
        "at_least": accumulate(weights.values(), sub, initial=report.total),
        "at_most": accumulate(weights.values()),
    }
    return zip(weights, weights.values(), viewed[view], strict=False)


def csv_rows(reports: Sequence[Report], view: View = "chance") -> Iterator[list[object]]:
    """A header, and a row for each outcome. No cell holds ``1/6``, which would become a date."""
    results = max(len(report.parts) for report in reports)
    if results > 1 and view != "chance":
        raise DiceError("A CSV of several results cannot add up their chances. Give it one result.")
    names = list(dict.fromkeys(name for report in reports for name in report.variables))
    chance = "probability" if view == "chance" else view
    cut_off = any(report.distribution.cut_off for report in reports)
    yield [
        "notation",
        *(f"var_{name}" for name in names),
        *_value_columns(reports, results),
        *([f"estimated_{chance}", "error", "rolls"] if reports[0].rolls else [chance]),
        *([] if reports[0].rolls else ["numerator", "denominator"]),
        *(["cut_off"] if cut_off else []),
    ]
    for report in reports:
        before = [_cell(report.notation), *(report.variables.get(name) for name in names)]
        after = [float(report.distribution.cut_off)] if cut_off else []
        cells = chance_cells(report)
        for value, _, ways in viewed_outcomes(report, view):
            if type(value) is int and results == 1:
                yield [*before, value, *cells(ways), *after]
                continue
            values = list(map(_cell, value if isinstance(value, tuple) else [value]))
            padding = [None] * (results - len(values))
            yield [*before, *values, *padding, *cells(ways), *after]


def _value_columns(reports: Sequence[Report], results: int) -> list[str]:
    """A result's name heads its column, if every report gives it that name."""
    columns = []
    for place in range(results):
        names = {report.names[place] if report.names[place:] else None for report in reports}
        name = names.pop() if len(names) == 1 else None
        columns.append(
            spreadsheet_text(name) if name else f"value_{place + 1}" if results > 1 else "value"
        )
    return columns


def chance_cells(report: Report) -> Callable[[int], Sequence[object]]:
    """A function from some ways to the cells that give their chance."""
    reduced = lowest_terms(report.total)

    def cells(ways: int) -> Sequence[object]:
        chance = ways / report.total
        if report.rolls:
            return str(chance), str(report.error(chance)), report.rolls
        return str(chance), *reduced(ways)

    return lru_cache(256)(cells)


def _cell(value: Value) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return float(value) if isinstance(value, Fraction) else value
