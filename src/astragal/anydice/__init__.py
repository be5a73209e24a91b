"""Runs programs written for AnyDice (anydice.com), and gives their exact odds."""

import math
from dataclasses import dataclass, field

from astragal.anydice.compiler import position_of
from astragal.anydice.interpreter import Interpreter
from astragal.anydice.parser import parse
from astragal.base.errors import DiceError, LimitError
from astragal.base.limits import Limits
from astragal.base.text import shorten
from astragal.distribution import Distribution, in_order
from astragal.probability.budget import RAISE_IT, Budget

__all__ = ["Output", "run"]

PROGRAM_LIMITS = Limits(characters=100_000)
_LARGEST_ERROR = 1e-12


@dataclass(frozen=True)
class Output:
    """What one ``output`` statement gave.

    Attributes:
        name: Its name, or ``output 3`` for a third output that has none.
        odds: The chance of each outcome. It is empty for the empty die.
        tolerance: 0 if the odds are exact. Where the fractions grew too long and were rounded,
            the chance of any outcome, or of any set of them, is within this of the truth.
        warnings: What a reader should know: that the program had reached its maximum function
            depth by the time of this output.
        variables: The number in the variable of each ``loop`` that it is in.
        position: The index of its statement in the program.
    """

    name: str
    odds: Distribution[int]
    tolerance: float = 0
    warnings: tuple[str, ...] = ()
    variables: dict[str, int] = field(default_factory=dict)
    position: int = 0


def run(program: str, *, limits: Limits | None = None) -> list[Output]:
    """Run an AnyDice program.

    Args:
        program: Its text.
        limits: Bounds on its ``characters``, ``nesting``, ``magnitude`` and ``work``. By default
            they are those of `Limits`, but for 100,000 characters.

    Returns:
        Its outputs, in order.

    Raises:
        NotationError: The program cannot be read.
        LimitError: It is larger than the limits, or takes more work.
        DiceError: It fails as it runs, as when a variable has no value. Each of these errors
            gives the line and column in its message, and the index in its ``position``.
    """
    if not isinstance(program, str):
        raise DiceError(f"An AnyDice program is text, not {type(program).__name__}.")
    limits = limits or PROGRAM_LIMITS
    try:
        with Budget(limits, advice=RAISE_IT):
            outputs = Interpreter(parse(program, limits)).run()
    except RecursionError as error:
        cause = "The calls or brackets here are nested too deep for Python's stack."
        raise _located(LimitError(cause, position_of(error.__traceback__)), program) from None
    except DiceError as error:
        if error.position is None:
            error.position = position_of(error.__traceback__)
        raise _located(error, program).with_traceback(None) from None
    return [
        Output(name, odds, _tolerance(name, dice.error), warnings, variables, position)
        for name, dice, warnings, variables, position in outputs
        for odds in [Distribution(in_order(dice.die.ways))]
    ]


def _tolerance(name: str, error: float) -> float:
    if error > _LARGEST_ERROR:
        cause = f'The fractions in "{shorten(name)}" are too long to keep exactly (Limits.work)'
        raise LimitError(f"{cause}, and rounding them could change the answer.")
    return float(f"1e{math.ceil(math.log10(error))}") if error else 0


def _located(error: DiceError, program: str) -> DiceError:
    error.text = program
    if error.position is not None:
        line = program.count("\n", 0, error.position) + 1
        column = error.position - program.rfind("\n", 0, error.position)
        error.message = f"Line {line}, column {column}: {error.message}"
    return error
