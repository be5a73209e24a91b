"""What each operator does to numbers, sequences and dice."""

import operator
from collections import Counter
from collections.abc import Callable
from itertools import chain, repeat
from typing import Literal, NoReturn, TypeAlias

from astragal.anydice.dice import EMPTY, Calculator, Dice
from astragal.base.errors import DiceError
from astragal.base.limits import exceeded
from astragal.base.text import shorten
from astragal.language.rules import MIRRORED, TESTS
from astragal.probability import budget

Numbers: TypeAlias = tuple[int, ...]
Value: TypeAlias = int | Numbers | Dice
Question: TypeAlias = tuple[str, int] | tuple[Literal["in"], Numbers]
"""What a sequence's members are compared with, in order to count them."""

SHORT = 24
"""Work on a sequence no longer than this is paid for with the statement that does it."""
COMPARISONS = {"=" if sign == "==" else sign: test for sign, test in TESTS.items()}
_STEPS_PER_MEMBER = 10  # bounds the longest sequence: by default, to 8 million
_IN_OUR_NOTATION = {"=": "==", "&": "and", "|": "or"}
_KINDS = {int: "a number", tuple: "a sequence", Dice: "dice"}


class Operators:
    """The operations that compiled code calls. ``at`` is where to report a wrong type."""

    def __init__(self) -> None:
        self.dice = Calculator()
        self.highest_first = True
        self.explode_depth = 2
        self.maximum_depth = 10
        self.has_reached_maximum_depth = False
        self.has_long_sequences = False
        self.questions: set[Question] | None = None
        """If it is a set, what has been counted in any sequence is added to it."""
        self._magnitude = budget.current().limits.magnitude
        self._arithmetic: dict[str, Callable[[int, int], int]] = {
            **{"+": operator.add, "-": operator.sub, "*": operator.mul},
            **{"/": self.divide, "^": self.power},
            "&": lambda left, right: 1 if left and right else 0,
            "|": lambda left, right: 1 if left or right else 0,
        }

    # Errors

    def too_large(self) -> NoReturn:
        raise exceeded(budget.current().limits, "magnitude")

    def missing(self, name: str, at: int) -> NoReturn:
        raise DiceError(f"There is no variable named {shorten(name)}.", at)

    def call_too_deep(self) -> Dice:
        self.has_reached_maximum_depth = True
        return EMPTY

    def condition(self, value: Value, at: int) -> int:
        if isinstance(value, int):
            return value
        advice = 'To test each roll, pass it to a function with a parameter such as "ROLL:n".'
        cause = f"A condition must be a number, and this is {_KINDS[type(value)]}."
        raise DiceError(f"{cause} {advice}" if isinstance(value, Dice) else cause, at)

    # Conversions

    def charge(self, sequence: Numbers) -> Numbers:
        """Pay for one pass over a sequence."""
        if len(sequence) > SHORT:
            budget.spend(len(sequence) // 2)
        return sequence

    def total(self, sequence: Numbers) -> int:
        total = sum(sequence if len(sequence) <= SHORT else self.charge(sequence))
        return total if abs(total) <= self._magnitude else self.too_large()

    def number(self, value: Value, role: str, at: int) -> int:
        if isinstance(value, Dice):
            raise DiceError(f"{role} must be a number, and this is dice.", at)
        return value if isinstance(value, int) else self.total(value)

    def as_dice(self, value: Value) -> Dice:
        if isinstance(value, Dice):
            return value
        return self.dice.fair((value if isinstance(value, int) else self.total(value),))

    def listed(self, value: Value) -> Numbers:
        """What a value adds to a sequence: dice add each total that they can show."""
        if isinstance(value, Dice):
            faces = self.dice.summed(value).die.ways
            self.make_room(len(faces), 2)
            return tuple(sorted(faces))
        return (value,) if isinstance(value, int) else value

    # Sequences

    def make_room(self, length: int, steps_each: int) -> None:
        """Pay for a new sequence, before it is made."""
        if length > SHORT:
            self.has_long_sequences = True
            is_huge = length > budget.current().limits.work // _STEPS_PER_MEMBER
            budget.spend(length * (_STEPS_PER_MEMBER if is_huge else steps_each))

    def paid_for(self, sequence: Numbers) -> Numbers:
        self.make_room(len(sequence), 1)
        return sequence

    def span(self, first: int, last: int) -> Numbers:
        bits = max(abs(first), abs(last)).bit_length()
        # Python shares its small numbers. Each larger one takes memory of its own.
        self.make_room(last - first + 1, 2 if bits <= 8 else 8 + bits // 32)
        return tuple(range(first, last + 1))

    def repeated(self, sequence: Numbers, times: int) -> Numbers:
        self.make_room(len(sequence) * times, 1)
        return sequence * times if sequence and times > 0 else ()

    def joined(self, *parts: Numbers) -> Numbers:
        self.make_room(sum(map(len, parts)), 1)
        return tuple(chain(*parts))

    def loop_over(self, value: Value, steps: int, at: int) -> Numbers:
        if not isinstance(value, tuple):
            cause = f"A loop goes over a sequence, and this is {_KINDS[type(value)]}."
            raise DiceError(f"{cause} Put it in braces.", at)
        budget.spend(steps * len(value))
        return value

    def loop_between(self, first: int, last: int, steps: int) -> range:
        if last >= first:
            budget.spend(steps * (last - first + 1))
        return range(first, last + 1)

    # Operators

    def divide(self, left: int, right: int) -> int:
        """Rounds toward zero. AnyDice takes a division by zero to be 0."""
        if not right:
            return 0
        return left // right if (left < 0) == (right < 0) else -(-left // right)

    def power(self, base: int, exponent: int) -> int:
        """Rounds toward zero."""
        if exponent < 0 and not base:
            raise DiceError("This raises 0 to a negative power, which has no value.")
        if abs(base) == 1:
            return base if exponent % 2 else 1
        if (base.bit_length() - 1) * exponent > self._magnitude.bit_length():
            self.too_large()
        power: int = base**exponent if exponent >= 0 else 0
        return power if abs(power) <= self._magnitude else self.too_large()

    def calculate(self, sign: str, left: Value, right: Value) -> Value:
        """Arithmetic, ``&`` or ``|``. A sequence stands for its sum."""
        left = self.total(left) if isinstance(left, tuple) else left
        right = self.total(right) if isinstance(right, tuple) else right
        if isinstance(left, int) and isinstance(right, int):
            number = self._arithmetic[sign](left, right)
            return number if abs(number) <= self._magnitude else self.too_large()
        if sign in "+-":
            if sign == "-":
                right = -right if isinstance(right, int) else self.dice.negated(right)
            dice, other = (left, right) if isinstance(left, Dice) else (right, left)
            return self.dice.add(self.as_dice(dice), other)
        left, right = self.as_dice(left), self.as_dice(right)
        if sign == "|" and (left.terms or right.terms):  # as in a sum, an empty die is 0
            left, right = (side if side.terms else self.as_dice(0) for side in (left, right))
        operation = self._arithmetic[sign] if sign in "/^" else _IN_OUR_NOTATION.get(sign, sign)
        return self.dice.combined(operation, left, right)

    def compare(self, sign: str, left: Value, right: Value) -> Value:
        """A sequence and a number give a count. Two sequences are compared from the left."""
        if isinstance(left, Dice) or isinstance(right, Dice):
            ours = _IN_OUR_NOTATION.get(sign, sign)
            return self.dice.combined(ours, self.as_dice(left), self.as_dice(right))
        if isinstance(left, tuple):
            if isinstance(right, int):
                return self.count(sign, left, right)
            self.charge(left)
        elif isinstance(right, tuple):
            return self.count(MIRRORED.get(sign, sign), right, left)
        return 1 if COMPARISONS[sign](left, right) else 0

    def count(self, sign: str, sequence: Numbers, number: int) -> int:
        if len(sequence) > SHORT:
            self.charge(sequence)
        if self.questions is not None and (sign, number) not in self.questions:
            self.note((sign, number))
        if sign == "=":
            return sequence.count(number)
        return sum(map(COMPARISONS[sign], sequence, repeat(number)))

    def note(self, question: Question) -> None:
        if self.questions is not None and question not in self.questions:
            budget.spend(20)
            self.questions.add(question)

    def total_between(self, first: int, last: int, sequence: Numbers) -> int:
        """``{first..last} @ sequence``."""
        return self.total(sequence[first - 1 if first > 0 else 0 : last if last > 0 else 0])

    def negate(self, value: Value) -> Value:
        if isinstance(value, Dice):
            return self.dice.negated(value)
        return -(value if isinstance(value, int) else self.total(value))

    def invert(self, value: Value) -> Value:
        return self.compare("=", self.total(value) if isinstance(value, tuple) else value, 0)

    def length(self, value: Value) -> int:
        if isinstance(value, Dice):
            return value.size
        return len(str(abs(value))) if isinstance(value, int) else len(value)

    def roll(self, count: Value, faces: Value) -> Dice:
        """``count d faces``."""
        if isinstance(faces, int):
            faces = self.dice.fair(range(1, faces + 1) or range(faces, 0) or range(1))
        elif isinstance(faces, tuple):
            faces = self.dice.fair(self.charge(faces))
        if isinstance(count, Dice):
            return self.dice.rolled_count(count, faces)
        return self.dice.collection(count if isinstance(count, int) else self.total(count), faces)

    def access(self, positions: Value, value: Value, at: int) -> Value:
        """``positions @ value``. A position that does not exist adds 0."""
        if isinstance(positions, Dice):
            raise DiceError('The positions before "@" must be numbers, and these are dice.', at)
        positions = (positions,) if isinstance(positions, int) else self.charge(positions)
        if isinstance(value, Dice):
            size = value.size
            budget.spend(30 + 2 * len(positions))
            ranks = (size - p if self.highest_first else p - 1 for p in positions if 0 < p <= size)
            times = Counter(ranks)
            return self.dice.ranked(value, times) if times or not size else self.as_dice(0)
        if isinstance(value, int):
            digits = [-int(digit) if value < 0 else int(digit) for digit in str(abs(value))]
            budget.spend(5 + 2 * len(digits))
            value = tuple(digits if self.highest_first else digits[::-1])
        size, total = len(value), 0
        for position in positions:
            if 0 < position <= size:
                total += value[position - 1]
        return total if abs(total) <= self._magnitude else self.too_large()

    def describe(self, value: Value) -> str:
        """A value as AnyDice writes it in the name of an output."""
        if not isinstance(value, Dice):
            return str(value) if isinstance(value, int) else "{?}" if value else "{}"
        die = self.dice.members(value).die
        budget.spend(2 * len(die))
        faces = "{?}" if die else "{}"
        if die and die.total == len(die) == max(die.ways) - min(die.ways) + 1:
            low, high = min(die.ways), max(die.ways)
            faces = str(high) if low == 1 else f"{{{low}..{high}}}"
        return f"{value.size if value.size > 1 else ''}d{faces}"
