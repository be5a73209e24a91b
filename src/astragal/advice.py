"""What should I do here? The first choice of a roll, with the mean of each option."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

from astragal.api import Expression, read, unpacked
from astragal.base.errors import DiceError
from astragal.base.limits import Limits, too_deep
from astragal.language.checks import Checked
from astragal.language.choices import names_read, option_name, spelt
from astragal.language.nodes import Value, is_private
from astragal.probability import budget
from astragal.probability.cut_offs import CutOffs
from astragal.probability.first_choices import first_choices
from astragal.probability.loops.calls import Calls

if TYPE_CHECKING:
    from astragal.sheets import Sheet

_OPTION_STEPS = 100


@dataclass(frozen=True)
class Option:
    """One thing that the chooser can do.

    Attributes:
        name: Its name, or its member if a ``for`` made it, or else its text.
        mean: Of its value or its first result, if all later choices are made well.
        best: Whether it is the one to take. Of several that are tied, only the first is.
    """

    name: str
    mean: Fraction
    best: bool


@dataclass(frozen=True)
class Advice:
    """A choice, for one thing that the chooser could know. ``str`` names the best option.

    Attributes:
        known: The value of each name in scope. A pool whose members matter is a tuple.
        options: In the order that they are written.
        is_exact: False if endless dice were cut off, as for `Distribution.cut_off`.
    """

    known: Mapping[str, Value]
    options: tuple[Option, ...]
    is_exact: bool = True

    def __str__(self) -> str:
        best = next((option.name for option in self.options if option.best), "no options")
        return f"{known_text(self)}: {best}" if self.known else best


def advise(
    notation: str | Expression,
    *,
    variables: Mapping[str, int] | None = None,
    limits: Limits | None = None,
    sheet: Sheet | None = None,
) -> list[Advice]:
    """Work out the best option at the first ``choose`` or ``choose_lowest`` that a roll meets.

    Args:
        notation: The roll, such as ``r = d6; choose(stay: r, again: d6)``, or an `Expression`.
        variables: A whole number for each name that the notation leaves open.
        limits: In place of the default `Limits`.
        sheet: Saved rolls that the notation may call.

    Returns:
        One piece of advice for each thing that the chooser could know by then.

    Raises:
        DiceError: The text cannot be read, it meets no choice, the game has no end, or the job
            passes a limit.
    """
    notation, dialect, limits, sheet = unpacked(notation, "native", limits, sheet)
    checked = read(notation, dialect, limits, sheet)
    try:
        with budget.Budget(checked.limits, budget.RAISE_IT):
            return _advice(checked.shadowed_by(variables), checked.values_of(variables))
    except DiceError as error:
        error.text = error.text or notation
        raise
    except RecursionError:
        raise too_deep() from None


def _advice(checked: Checked, variables: Mapping[str, int]) -> list[Advice]:
    if not checked.chooses:
        example = "r = d6; choose(stay: r, again: d6)"
        raise DiceError(f"There is no choice in this to advise on. Write one as in: {example}")
    calls, rows = Calls(checked, variables, CutOffs(checked.root, None)), dict[Hashable, Advice]()
    for choice, values in first_choices(checked.root, calls):
        needed = names_read(choice)
        shown = [s for s in choice.in_scope if s in values and s.name and not is_private(s.name)]
        known = {s.name: _plain(values[s]) for s in shown + needed if "," not in s.name}
        if (key := (choice.facts, *known.values(), *[values[s] for s in needed])) not in rows:
            means, best = calls.decision(choice, [values[s] for s in needed])
            budget.spend(_OPTION_STEPS * (1 + len(means)))
            options = [
                Option(option_name(choice, one), mean, one == best) for one, mean in means.items()
            ]
            rows[key] = Advice(known, tuple(options), calls.cut_offs.is_exact())
    if not rows:
        raise DiceError("This ends before it comes to a choice, so there is nothing to decide.")
    return sorted(rows.values(), key=_order)


def _plain(value: Hashable) -> Value:
    """One die is shown as its face."""
    return cast("Value", value[0] if type(value) is tuple and len(value) == 1 else value)


def _order(advice: Advice) -> list[tuple[str, list[tuple[bool, Any]]]]:
    return [
        (name, [(type(part) is str, part) for part in (value if type(value) is tuple else [value])])
        for name, value in advice.known.items()
    ]


def known_text(advice: Advice) -> str:
    return ", ".join(f"{name} = {spelt(value)}" for name, value in advice.known.items())
