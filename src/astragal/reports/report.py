"""The odds of one text, with all that a reader must be told about them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from astragal.base.errors import DiceError
from astragal.base.limits import too_deep
from astragal.base.text import counted, printable, shorten, shorten_apart
from astragal.display.histogram import VIEW_NAMES, Bin, View, are_numbers, bins
from astragal.display.numbers import rough_bound, rounded
from astragal.distribution import Distribution, exact_odds
from astragal.language.nodes import Name, Program
from astragal.language.printer import print_program
from astragal.language.results import Caption, spell_each
from astragal.language.traversal import rolled_nodes
from astragal.probability.exact import Solver
from astragal.rolling.plan import Plan

CONFIDENCE = 0.95
_Z = 1.959964  # standard deviations that hold that share of a normal distribution


@dataclass(frozen=True, eq=False)
class Report:
    notation: str
    program: Program | None
    """None for an output of an AnyDice program."""
    variables: Mapping[str, int]
    """Only those that the notation uses."""
    distribution: Distribution[Any]
    rolls: int | None = None
    """How many rolls the distribution was estimated from; None if it is exact."""
    tolerance: float = 0
    """How far a chance may be out, if its fractions were rounded."""
    warnings: tuple[str, ...] = ()
    has_loops: bool = False
    captions: tuple[Caption, ...] = ()
    source: str = ""
    """The text that this is one result of, or the AnyDice statement that gave it."""

    @property
    def name(self) -> str:
        """The name that its text gives it, as in ``attack: d20+5``, or else that text.

        Definitions are left out, since what follows them says more.
        """
        text, program = self.notation.strip(), self.program
        if program and program.bindings and all(b.parameters is not None for b in program.bindings):
            text = print_program(replace(program, bindings=()))
        name = self.names[0] if len(self.names) == 1 else None
        is_its_own = name and name.casefold() in text.partition(":")[0].casefold()
        return name if name and is_its_own and ":" in text else text

    @property
    def doubt(self) -> float:
        """How far an exact chance may be out."""
        return float(self.distribution.cut_off) + self.tolerance

    @property
    def setting(self) -> str:
        """Its variables, as in ``ac=15``. An AnyDice output's name already tells it apart."""
        return spell_setting(self.variables) if self.program else ""

    def title(self, length: int) -> str:
        """The notation, shortened to fit, and its variables in full, which tell a sweep apart."""
        setting = f" with {printable(self.setting)}" if self.setting else ""
        return shorten(self.notation.strip(), max(length - len(setting), 8)) + setting

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.distribution) and are_numbers(self.distribution)

    @cached_property
    def has_order(self) -> bool:
        """Whether its chances can be added up: it is all numbers, or all text."""
        return self.is_numeric or set(map(type, self.distribution)) == {str}

    @property
    def names(self) -> list[str | None]:
        """The name of each result, or nothing if none has one."""
        names = [caption.name for caption in self.captions]
        return names if any(names) else []

    @cached_property
    def total(self) -> int:
        return sum(self.distribution.weights.values())

    @cached_property
    def parts(self) -> list[Report]:
        """A report on each result of ``a, b`` alone. A single result is its own only part."""
        marginals = self.distribution.marginals
        if not self.program or len(marginals) == 1:
            return [self]
        results = self.program.results
        if len(results) < len(marginals):  # they come from a bracket or a definition
            results = tuple(Name(f"result {place + 1}") for place in range(len(marginals)))
        return [
            replace(
                self,
                notation=caption.name or print_program(alone),
                program=alone,
                distribution=marginal,
                captions=(caption,),
                source=self.notation.strip(),
            )
            for result, marginal, caption in zip(results, marginals, self.captions, strict=True)
            for alone in [Program((result,))]
        ]

    def error(self, chance: float) -> float:
        """How far an estimated chance may be out: the longer arm of Wilson's interval.

        Unlike the textbook interval, it is not 0 for what always or never came up.
        """
        if self.rolls is None:
            return 0
        pull = _Z**2 / self.rolls
        arm = math.sqrt(pull * chance * (1 - chance) + pull**2 / 4)
        return (arm + pull * abs(chance - 0.5)) / (1 + pull)

    @property
    def mean_error(self) -> float | None:
        """How far an estimated mean may be out, if there are rolls enough to tell."""
        if self.rolls is None or self.rolls < 30 or not self.is_numeric:
            return None
        return _Z * self.distribution.stdev / math.sqrt(self.rolls - 1)


def exact(
    plan: Plan, variables: Mapping[str, int], depth: int | None = None, solver: Solver | None = None
) -> Report:
    """The steps of a sweep share their work if they are given one ``solver``."""
    try:
        found = exact_odds(plan.checked, plan.values_of(variables), depth, solver)
    except DiceError as error:
        error.text = error.text or plan.text
        raise
    except RecursionError:
        raise too_deep() from None
    return report_of(plan, variables, found)


def report_of(
    plan: Plan,
    variables: Mapping[str, int] | None,
    found: Distribution[Any],
    rolls: int | None = None,
) -> Report:
    checked, used = plan.checked.shadowed_by(variables), plan.values_of(variables)
    report = Report(plan.text, checked.program, used, found, rolls, captions=checked.captions)
    has_loops = any(node.facts.routine for node in rolled_nodes(checked.root))
    return replace(report, warnings=checked.warnings, has_loops=has_loops)


def check_view(report: Report, view: View) -> None:
    if view != "chance" and not any(part.has_order for part in report.parts):
        raise DiceError(
            f'"{VIEW_NAMES[view]}" cannot add up numbers with text, as in {report.title(40)}.'
        )


def panels(reports: Sequence[Report], view: View) -> list[tuple[list[Report], View]]:
    """What is shown together: all the first results, then all the second ones, and so on."""
    reports = [report for report in reports if report.distribution]  # `caveats` names the rest
    groups = [
        [report.parts[place] for report in reports if place < len(report.parts)]
        for place in range(max((len(report.parts) for report in reports), default=0))
    ]
    return [(parts, shared_view(parts, view)) for parts in groups]


def shared_view(reports: Sequence[Report], view: View) -> View:
    """This view if it suits them all, or else "chance": numbers and text cannot be added up."""
    are_alike = len({report.is_numeric for report in reports}) <= 1
    return view if are_alike and all(report.has_order for report in reports) else "chance"


def bins_of(
    reports: Sequence[Report], most: int, ungrouped: int = 0, view: View = "chance"
) -> list[Bin]:
    """Bins that they all share. A test's are labelled in words, unless chances are added up."""
    bars = bins(
        [report.distribution.weights for report in reports], most, ungrouped=ungrouped, view=view
    )
    wordings = {tuple(Caption(None, each.words) for each in report.captions) for report in reports}
    captions = wordings.pop()
    if wordings or view != "chance" or not any(caption.words for caption in captions):
        return bars

    def in_words(value: object) -> str:
        return printable(spell_each(value if type(value) is tuple else (value,), captions))

    return [
        Bin(in_words(bar.outcomes[0]), bar.outcomes) if len(bar.outcomes) == 1 else bar
        for bar in bars
        if bar.outcomes
    ]


def spell_setting(variables: Mapping[str, int]) -> str:
    return printable(" ".join(f"{name}={value}" for name, value in variables.items()))


def roll_names(reports: Sequence[Report]) -> list[str]:
    """Each one's name, or more of its text where different rolls have the same name."""
    rolls: dict[str, set[tuple[str, str]]] = {}
    for report in reports:
        rolls.setdefault(report.name, set()).add((report.notation, report.source))

    def in_full(report: Report) -> str:
        is_a_part = report.source and report.program
        return f"{report.name} of {report.source}" if is_a_part else report.notation.strip()

    return [report.name if len(rolls[report.name]) == 1 else in_full(report) for report in reports]


def short_names(reports: Sequence[Report], length: int) -> list[str]:
    """A different name for each. In a sweep of one roll, those are its variables."""
    names, settings = roll_names(reports), [report.setting for report in reports]
    if len(set(names)) == 1 and len(set(settings)) > 1:
        return shorten_apart(settings, length)
    settings = [f" with {setting}" if setting else "" for setting in settings]
    distinct, room = list(dict.fromkeys(names)), length - max(map(len, settings))
    cut = dict(zip(distinct, shorten_apart(distinct, max(room, length // 2)), strict=True))
    return shorten_apart([cut[a] + b for a, b in zip(names, settings, strict=True)], length)


def figures_of(report: Report) -> dict[str, str]:
    if not report.is_numeric:
        return {}
    odds, error = report.distribution, report.mean_error
    return {
        "Mean": rounded(odds.mean) + ("" if error is None else f" ±{rounded(error)}"),
        "Stdev": rounded(odds.stdev),
        "Min": str(odds.quantile(0)),
        "Median": str(odds.median),
        "Max": str(odds.quantile(1)),
    }


def caveats(reports: Sequence[Report]) -> list[str]:
    """What must be said wherever these odds are shown."""
    notes = []
    if rolls := reports[0].rolls:
        each = " each" if len(reports) > 1 else ""
        worst = max(reports[0].error(hundredths / 100) for hundredths in range(51))
        notes.append(
            f"An estimate from {counted(rolls, 'roll')}{each}. With {CONFIDENCE:.0%} confidence, "
            f"an outcome's chance is within ±{100 * worst:.2g} percentage points."
        )
    if cut_off := max(report.distribution.cut_off for report in reports):
        has_loops = any(report.has_loops and report.distribution.cut_off for report in reports)
        what = "Long loops or explosions" if has_loops else "Explosions"
        notes.append(f"{what} are cut off, with a chance of at most {rough_bound(cut_off)}.")
    if any(report.program and report.program.repeats for report in reports):
        notes.append("These are the odds of one repeat.")
    if inexact := [report for report in reports if report.tolerance]:
        worst = max(report.tolerance for report in inexact)
        notes.append(f"Not exact, but each chance is within {worst:g}: {_listed(inexact)}.")
    if empty := [report for report in reports if not report.distribution]:
        notes.append(f"The empty die, which has no outcomes: {_listed(empty)}.")
    return notes


def _listed(reports: Sequence[Report]) -> str:
    names = ", ".join(f'"{report.title(30)}"' for report in reports[:10])
    return names if len(reports) <= 10 else f"{names} and {len(reports) - 10:,} more"
