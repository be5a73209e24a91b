"""AnyDice's built-in functions."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from astragal.anydice.dice import Dice
from astragal.anydice.operators import Numbers, Operators, Value
from astragal.anydice.syntax import SLOT, Name
from astragal.probability import budget


class Builtin(NamedTuple):
    """``run`` takes the `Operators`, and then an argument for each letter of ``types``.

    A capital letter takes dice whole, where a small one is called for each of their rolls. An
    ``S`` is a sequence whose members are only counted.
    ``result`` is the type that it gives when no argument is dice.
    """

    types: str
    result: type
    run: Callable[..., Value]
    on_numbers: Callable[..., int] | None = None
    """Python's own function, where that is the same for numbers."""


def _absolute(operators: Operators, number: int | Dice) -> Value:
    return abs(number) if isinstance(number, int) else operators.dice.mapped(number, abs)


def _count(operators: Operators, values: Numbers, sequence: Numbers | Dice) -> Value:
    if isinstance(sequence, Dice):
        return operators.dice.counted(operators.charge(values), sequence)
    if operators.questions is not None:
        operators.note(("in", values))
    if len(values) * (4 + len(sequence)) > 100:
        budget.spend(len(values) * (4 + len(sequence)) // 6)
    return sequence.count(values[0]) if len(values) == 1 else sum(map(sequence.count, values))


def _contains(operators: Operators, sequence: Numbers | Dice, number: int) -> Value:
    if isinstance(sequence, Dice):
        return operators.compare(">", operators.dice.counted((number,), sequence), 0)
    return 1 if operators.count("=", sequence, number) else 0


def _explode(operators: Operators, dice: Dice) -> Value:
    return operators.dice.exploded(dice, operators.explode_depth)


def _maximum(operators: Operators, dice: Dice) -> Value:
    faces = operators.dice.summed(dice).die.ways
    budget.spend(len(faces))
    return max(faces, default=0)


def _reverse(operators: Operators, sequence: Numbers) -> Value:
    return operators.charge(sequence)[::-1]


def _sort(operators: Operators, sequence: Numbers) -> Value:
    if len(sequence) > 10:
        budget.spend(len(sequence) * len(sequence).bit_length() // 4)
    return tuple(sorted(sequence, reverse=operators.highest_first))


def _extreme(is_highest: bool, operators: Operators, left: int | Dice, right: int | Dice) -> Value:
    if isinstance(left, int) and isinstance(right, int):
        return left if (left > right) is is_highest else right
    totals = (operators.dice.summed(operators.as_dice(side)) for side in (left, right))
    return operators.dice.kept(range(1, 2) if is_highest else range(1), *totals)


def _keep(which: str, operators: Operators, count: int, *collections: Dice) -> Value:
    collections = tuple(dice for dice in collections if dice.terms) or collections
    size = sum(dice.size for dice in collections)
    count = max(0, min(count, size))
    dropped = size - count
    below = {"highest": dropped, "lowest": 0, "middle": (dropped + 1) // 2}[which]
    return operators.dice.kept(range(below, below + count), *collections)


BUILTINS = {
    tuple(name.split()): builtin
    for name, builtin in {
        "absolute ?": Builtin("N", int, _absolute, abs),
        "? contains ?": Builtin("Sn", int, _contains),
        "count ? in ?": Builtin("sS", int, _count),
        "explode ?": Builtin("d", Dice, _explode),
        "highest ? of ?": Builtin("nd", Dice, partial(_keep, "highest")),
        "lowest ? of ?": Builtin("nd", Dice, partial(_keep, "lowest")),
        "middle ? of ?": Builtin("nd", Dice, partial(_keep, "middle")),
        "highest of ? and ?": Builtin("NN", int, partial(_extreme, True), max),
        "lowest of ? and ?": Builtin("NN", int, partial(_extreme, False), min),
        "maximum of ?": Builtin("d", int, _maximum),
        "reverse ?": Builtin("s", tuple, _reverse),
        "sort ?": Builtin("s", tuple, _sort),
    }.items()
}


def builtin_named(name: Name) -> Builtin | None:
    """Beyond its manual, AnyDice keeps from several collections: ``highest 2 of A and B``."""
    if name not in BUILTINS and re.fullmatch(r"\w+ \? of \?( and \?)+", " ".join(name)):
        keep = BUILTINS.get(name[:4])
        return keep and Builtin("n".ljust(name.count(SLOT), "d"), Dice, keep.run)
    return BUILTINS.get(name)
