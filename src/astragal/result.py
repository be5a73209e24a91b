"""What a roll gives back."""

# ruff: noqa: SLF001
# The functions below are the rest of the package's way into a result. As methods, they would be
# part of the public interface.

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from astragal.base.errors import DiceError
from astragal.base.limits import too_deep
from astragal.base.sources import Source
from astragal.base.text import shorten
from astragal.display.plain_reading import pieces_of, plain_reading
from astragal.display.reading import reading, spell, with_result
from astragal.display.styles import Span, length, paint
from astragal.language.choices import Policy
from astragal.language.nodes import Face, Rational, Value
from astragal.language.results import ANSWERS
from astragal.rolling.plan import PlainPlan, Plan
from astragal.rolling.state import State
from astragal.rolling.tracing import Step

if TYPE_CHECKING:
    from astragal.display.inspection import RolledDie

T = TypeVar("T")
_NO_VARIABLES: Mapping[str, int] = {}
_MOST_DICE_DETAILED = 1000
READING_LENGTH = 2000  # wherever a reading is shown and no other length was asked for


class Result:
    """A finished roll. ``str`` gives its reading."""

    # No __init__: calling one would add a fifth to the time of a plain roll.
    __slots__ = ("_faces", "_plan", "_value", "_variables")
    _plan: Plan
    _value: Value
    _faces: list[Face]
    _variables: Mapping[str, int]

    @property
    def notation(self) -> str:
        """The text that was rolled, as typed."""
        return self._plan.text

    @property
    def value(self) -> Value:
        """A number or text, or a tuple of them for ``a, b`` and ``6x ...``."""
        return self._value

    @property
    def names(self) -> tuple[str | None, ...]:
        """The name of each result, as in ``attack: d20+5``, or None for one that has none."""
        if type(self._plan) is PlainPlan:
            return (None,)
        return tuple(caption.name for caption in self._plan.checked.captions)

    @property
    def total(self) -> int:
        """The value, rounded down. A `DiceError` if it is text or several values."""
        value = self._value
        if type(value) is int:
            return value
        if isinstance(value, str):
            raise DiceError(f'This roll gave the text "{shorten(value)}". Use .value for it.')
        if isinstance(value, tuple):
            raise DiceError("This roll gave a tuple of results, not one total. Use .value for it.")
        return math.floor(value)

    @property
    def faces(self) -> tuple[Face, ...]:
        """Every face drawn, in draw order. `Scripted` with these repeats the roll."""
        return tuple(self._faces)

    @property
    def comment(self) -> str | None:
        """The text after ``#``, if there is one."""
        return self._plan.checked.program.comment

    @property
    def warnings(self) -> tuple[str, ...]:
        """What RPG Crossing's notation rolls, but probably not as its author meant."""
        return () if type(self._plan) is PlainPlan else self._plan.checked.warnings

    @property
    def dice(self) -> tuple[RolledDie, ...]:
        """What became of each of `faces`."""
        from astragal.display.inspection import rolled_dice

        return self._from_trace(rolled_dice)

    @property
    def subtotals(self) -> Mapping[str, Rational]:
        """What the parts under each label add to the result, before any rounding."""
        from astragal.display.subtotals import subtotals

        return self._from_trace(subtotals)

    def render(
        self,
        style: Literal["plain", "terminal", "markdown"] = "plain",
        *,
        max_length: int | None = None,
    ) -> str:
        """The reading: the notation with each die shown in place, and then the result.

        Args:
            style: How dropped dice, the best and worst faces and the result are marked.
            max_length: To fit this, a comment is cut to half of it, then dice are left out, and
                then notation. The result is never cut. Markdown's marks count; colour does not.

        Returns:
            One line for each repeat.

        Raises:
            DiceError: There is no such style.
        """
        return paint(reading_spans(self, style, max_length), style)

    def _from_trace(self, read: Callable[[list[Step]], T]) -> T:
        try:
            policy = _best_play(self._plan, self._variables) if self._plan.checked.chooses else None
            return read(self._plan.trace(self._faces, self._variables, policy))
        except RecursionError:
            raise too_deep() from None

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<Result {self._value!r} of {shorten(self.notation)!r}>"


def reading_spans(result: Result, style: str, max_length: int | None) -> list[Span]:
    """The reading in pieces, each with its role. ``style`` decides only how long it counts as."""
    plan, value = result._plan, result._value
    if (plain := plan.plain) and plain.is_read_from_faces:
        if plain.pieces is None:
            plain.pieces = pieces_of(plan.checked.root)
        spans = plain_reading(plain, result._faces)
        if type(plan) is PlainPlan:  # which has no comment, and is not to be parsed for this
            spans += (" → " if plain.is_test else " = ", "plain"), (spell_result(result), "result")
        else:
            spans = with_result(plan.checked, spans, value)
        if max_length is None or length(spans, style) <= max_length:
            return spans
    return result._from_trace(lambda trees: reading(plan.checked, trees, value, style, max_length))


def spell_result(result: Result) -> str:
    """Its value as people read it, with any names, and tests in words."""
    plan, value = result._plan, result._value
    if plan.plain and type(plan) is PlainPlan:
        return ANSWERS[value == 1] if plan.plain.is_test else str(value)
    return spell(value, plan.checked.captions)


def keeps_its_first_layout(result: Result) -> bool:
    """Whether it was recorded before results had names and words, and is shown as it was then."""
    plan = result._plan
    return type(plan) is not PlainPlan and plan.checked.origin == "stored as numbers"


def details_json(result: Result | None) -> dict[str, Any]:
    """Its ``dice`` and ``subtotals``. A fraction is text, such as "7/2"."""
    if result is None or len(result._faces) > _MOST_DICE_DETAILED:
        return {"dice": None, "subtotals": None}
    from astragal.display.inspection import rolled_dice
    from astragal.display.subtotals import subtotals

    def exact(fields: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value if isinstance(value, int | None) else str(value)
            for name, value in fields.items()
        }

    dice, sums = result._from_trace(lambda trees: (rolled_dice(trees), subtotals(trees)))
    return {"dice": [exact(vars(die)) for die in dice], "subtotals": exact(sums)}


def _best_play(plan: Plan, variables: Mapping[str, int]) -> Policy:
    from astragal.probability.policy import best_policy  # other rolls never load the odds

    return best_policy(plan.checked, variables)


def roll_plan(plan: Plan, source: Source, variables: Mapping[str, int] | None = None) -> Result:
    if variables and plan.bare_calls:
        plan = plan.shadowed_by(variables)
    result = Result()
    result._plan = plan
    if plan.plain:
        result._variables = _NO_VARIABLES
        result._faces = []
        result._value = plan.plain.roll(source, result._faces)
    else:
        result._variables = plan.values_of(variables)
        state = State(source, dict(result._variables), plan.checked.limits)
        if plan.checked.chooses:
            state.policy = _best_play(plan, result._variables)
        result._faces = state.faces
        result._value = plan.run(state)
    return result
