"""Runs a program's own statements: its settings and outputs."""

from typing import NamedTuple

from astragal.anydice import syntax
from astragal.anydice.calls import Functions
from astragal.anydice.compiler import Context, compile_program
from astragal.anydice.dice import Dice
from astragal.anydice.operators import Operators, Value
from astragal.anydice.scopes import Scope, inherited_by_name
from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.probability import budget

_ORDERS = ("highest first", "lowest first")
_OUTPUT_STEPS = 2000  # with what it costs to show
_DEPTH_WARNING = (
    "The maximum function depth was reached, and deeper calls gave the empty die. "
    'To go further, use: set "maximum function depth" to a larger number.'
)


class Shown(NamedTuple):
    """What an ``output`` statement gave, with its total as one die."""

    name: str
    dice: Dice
    warnings: tuple[str, ...]
    variables: dict[str, int]
    position: int


class Interpreter:
    """The state of one run."""

    def __init__(self, program: syntax.Program) -> None:
        self._program = program
        self._operators = Operators()
        self._outputs: list[Shown] = []
        scopes = [(function.name, Scope(function)) for function in program.definitions]
        names: dict[str, object] = {"output": self._output, "configure": self._configure}
        self._context = Context(self._operators, inherited_by_name(scopes), names)
        self._functions = Functions(self._context)
        names |= {"call": self._functions.call, "define": self._functions.define}
        for definition, (_, scope) in zip(program.definitions, scopes, strict=True):
            self._functions.declare(definition, scope)

    def run(self) -> list[Shown]:
        """The outputs, in order."""
        try:
            compile_program(self._program.body, self._context)(self._operators.maximum_depth)
        finally:  # compiled code refers back to these objects, so they are not freed at once
            self._functions.forget()
            self._operators.dice.forget()
        return self._outputs

    def _output(
        self, value: Value, pieces: list[str] | None, loops: dict[str, Value], at: int
    ) -> None:
        operators = self._operators
        if isinstance(value, tuple):
            value = operators.roll(1, value)
        dice = operators.dice.summed(operators.as_dice(value))
        name = f"output {len(self._outputs) + 1}" if pieces is None else "".join(pieces)
        budget.spend(_OUTPUT_STEPS + len(name) + 3 * len(dice.die))
        # A call that was cut short may have reached any later output, through a variable.
        warnings = (_DEPTH_WARNING,) if operators.has_reached_maximum_depth else ()
        numbers = {loop: held for loop, held in loops.items() if isinstance(held, int)}
        self._outputs.append(Shown(name, dice, warnings, numbers, at))

    def _configure(self, setting: str, value: Value | str, at: int) -> int:
        """Change a setting, and give the maximum depth, which compiled code holds itself."""
        budget.spend(10)
        if setting == "position order":
            if value not in _ORDERS:
                raise DiceError('"position order" is "highest first" or "lowest first".', at)
            self._operators.highest_first = value == _ORDERS[0]
            self._functions.forget()
        elif setting == "explode depth":
            self._operators.explode_depth = self._depth(setting, value, at)
            self._functions.forget()
        elif setting == "maximum function depth":
            self._operators.maximum_depth = self._depth(setting, value, at)
        else:
            known = '"position order", "explode depth" and "maximum function depth"'
            raise DiceError(f'There is no setting "{shorten(setting)}", only {known}.', at)
        return self._operators.maximum_depth

    def _depth(self, setting: str, value: Value | str, at: int) -> int:
        depth = 0 if isinstance(value, str) else self._operators.number(value, f'"{setting}"', at)
        if depth < 1:
            raise DiceError(f'"{setting}" must be a number, 1 or more.', at)
        return depth
