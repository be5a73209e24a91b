"""What a function is called with when it is given dice in place of a number or a sequence."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from astragal.anydice.dice import Dice
from astragal.anydice.operators import COMPARISONS, Operators, Question
from astragal.probability import budget
from astragal.probability.pools.materialize import count_rolls, sorted_rolls
from astragal.probability.pools.model import IdenticalDice, stand_ins


class Rolls(NamedTuple):
    """Values in the order in which AnyDice tries them, and the ways of each."""

    values: Iterable[Any]
    ways: Collection[int]
    bits: int
    error: float


def totals_of(dice: Dice, operators: Operators) -> Rolls:
    """Each total, from the lowest."""
    single = operators.dice.summed(dice)
    ways = single.die.ways
    budget.spend(2 * len(ways))
    values = sorted(ways)
    return Rolls(values, [ways[value] for value in values], single.die.bits, single.error)


def sequences_of(dice: Dice, operators: Operators) -> Rolls:
    """Each sorted roll of a collection."""
    dice = operators.dice.members(dice)
    if dice.size == 1:
        totals = totals_of(dice, operators)
        return totals._replace(values=zip(totals.values))
    die, size = dice.die, dice.size
    budget.spend(len(die) * size * (size if len(die) > 1 else 1))
    operators.make_room(size, 1)
    budget.spend(count_rolls(IdenticalDice(die, size)) * (3 + size // 3))
    rolls, ways = sorted_rolls(die, size, operators.highest_first)
    return Rolls(rolls, ways, size * die.bits, dice.error)


def how_many(dice: Dice) -> int:
    """Roughly how many sorted rolls there are: the count stops growing at 30 dice."""
    return count_rolls(IdenticalDice(dice.die, dice.size)) if dice.terms else 0


def merged_faces(dice: Dice, questions: Collection[Question], operators: Operators) -> Dice:
    """The collection, in which one face stands for all that answer each question as it does."""
    dice = operators.dice.members(dice)
    asked = [(sign, Counter(to) if isinstance(to, tuple) else to) for sign, to in questions]
    budget.spend(50 + len(dice.die) * (10 + 3 * len(asked)))

    def answers(face: int) -> tuple[int, ...]:
        return tuple(
            to[face] if isinstance(to, Counter) else COMPARISONS[sign](face, to)
            for sign, to in asked
        )

    stand_in = stand_ins({face: answers(face) for face in dice.die.ways}).__getitem__
    return Dice({dice.die.map(stand_in).reduced(): dice.size}, 0, dice.size, dice.error)
