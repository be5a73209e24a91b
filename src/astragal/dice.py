"""Dice as objects: a die of any values, a sum of dice, and an encounter."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, repeat
from string import Formatter
from typing import Any, Generic, Protocol, TypeAlias, TypeVar, runtime_checkable

from astragal.api import parse
from astragal.base.arguments import as_fraction, whole_number
from astragal.base.errors import DiceError
from astragal.base.limits import DEFAULT_LIMITS, exceeded
from astragal.base.sources import SYSTEM, Scripted, Source, draw_faces, draw_numbers
from astragal.base.text import counted, shorten
from astragal.distribution import Distribution, in_order
from astragal.probability import budget
from astragal.probability.weights import Weights, certain
from astragal.result import Result

T_co = TypeVar("T_co", covariant=True)
Weight: TypeAlias = int | float | Fraction | Decimal


@runtime_checkable
class Rollable(Protocol[T_co]):
    """Anything that can be rolled for a value. A class of your own needs only `roll`."""

    def roll(self, *, source: Source | None = None) -> T_co:
        """Roll once.

        Args:
            source: Where the dice come from. By default, the system's randomness.

        Returns:
            What came up.
        """


class Die(Generic[T_co]):
    """A die with any values on its faces.

    Weights are brought to whole numbers in lowest terms, and one die with their sum for its sides
    picks the face. So a seed gives the same rolls for the same proportions.

    Args:
        faces: The faces in order, with repeats if you like; or a mapping from face to weight.
        weights: How likely each face is, relative to the others. By default, all are equal.

    Raises:
        DiceError: The faces are none, too many, a string or a set; or the weights do not fit.
    """

    def __init__(self, faces: Iterable[T_co], weights: Iterable[Weight] | None = None) -> None:
        if isinstance(faces, Mapping):
            if weights is not None:
                raise DiceError("A mapping gives each face its weight. Leave out the weights.")
            weights = faces.values()
        self._faces = _listed(faces)
        self._weights = None if weights is None else _whole_weights(weights, self._faces)
        self._cumulative = list(accumulate(self._weights or ()))

    @staticmethod
    def blessed(sides: int) -> Die[int]:
        """Make a numbered die whose 1 has become a second top face.

        Args:
            sides: How many sides it has, 2 or more.

        Returns:
            The die.

        Raises:
            DiceError: The sides are not a whole number from 2, or are too many.
        """
        return Die([sides, *_numbered(sides)[1:]])

    @staticmethod
    def cursed(sides: int) -> Die[int]:
        """Make a numbered die whose top face has become a second 1.

        Args:
            sides: How many sides it has, 2 or more.

        Returns:
            The die.

        Raises:
            DiceError: The sides are not a whole number from 2, or are too many.
        """
        return Die([*_numbered(sides)[:-1], 1])

    @property
    def faces(self) -> Sequence[T_co]:
        """The faces, in the order given."""
        return self._faces

    def roll(self, *, source: Source | None = None) -> T_co:
        """Roll once.

        Args:
            source: Where the dice come from. By default, the system's randomness.

        Returns:
            One face. If that is itself rollable, it is left for the caller to roll.

        Raises:
            DiceError: The faces of a `Scripted` source do not fit.
        """
        source = source or SYSTEM
        if self._weights is None:
            return draw_faces(source, self._faces, 1)[0]
        if isinstance(source, Scripted):  # it gives the face, not a place among the weights
            return draw_faces(source, [face for face, _ in self._possible()], 1)[0]
        return self._faces[
            bisect_left(self._cumulative, draw_numbers(source, self._cumulative[-1], 1)[0])
        ]

    def odds(self) -> Distribution[T_co]:
        """Work out the exact odds.

        Returns:
            The chance of each different face. Faces that cannot be sorted stay in the order given.

        Raises:
            DiceError: A face cannot be hashed.
            LimitError: There are too many faces to list.
        """
        with _budget():
            budget.stores(len(self._faces), 1)
        ways: dict[T_co, int] = {}
        for face, weight in self._possible():
            try:
                ways[face] = ways.get(face, 0) + weight
            except TypeError:
                cause = f"Odds are looked up by face, and {shorten(repr(face))} cannot be hashed"
                raise DiceError(f"{cause}. Use a tuple, or a frozen dataclass.") from None
        return Distribution(in_order(ways))

    def _possible(self) -> Iterable[tuple[T_co, int]]:
        pairs = zip(self._faces, self._weights or repeat(1), strict=False)
        return ((face, weight) for face, weight in pairs if weight)

    def __repr__(self) -> str:
        faces = self._faces if isinstance(self._faces, range) else list(self._faces)
        return f"Die({faces}, weights={self._weights})" if self._weights else f"Die({faces})"


def _budget() -> budget.Budget:
    return budget.Budget(DEFAULT_LIMITS, advice="For an estimate, roll it many times.")


def _listed(faces: Iterable[T_co]) -> Sequence[T_co]:
    if isinstance(faces, str) or not isinstance(faces, Iterable):
        example = 'as in Die(["heads", "tails"]) or Die(range(1, 7))'
        raise DiceError(f"A die takes a list of faces, {example}, not {shorten(repr(faces))}.")
    if isinstance(faces, set | frozenset):
        raise DiceError("A set has no order, so a seed could not repeat its rolls. Give a list.")
    listed: Sequence[Any] = faces if isinstance(faces, range) else tuple(faces)
    if not listed:
        raise DiceError("A die needs at least 1 face.")
    if listed[DEFAULT_LIMITS.sides :]:  # len() fails on a very long range
        raise exceeded(DEFAULT_LIMITS, "sides")
    return listed


def _numbered(sides: int) -> range:
    if whole_number(sides, "The number of sides", least=2) > DEFAULT_LIMITS.listed_faces:
        raise exceeded(DEFAULT_LIMITS, "listed_faces")
    return range(1, sides + 1)


def _whole_weights(weights: Iterable[Weight], faces: Sequence[object]) -> list[int]:
    """In lowest terms, so that the same proportions always draw the same dice from a seed."""
    shares = [_share(weight, place) for place, weight in enumerate(weights, 1)]
    if len(shares) != len(faces):
        sizes = f"{counted(len(faces), 'face')} and {counted(len(shares), 'weight')}"
        raise DiceError(f"Each face needs one weight, and this die has {sizes}.")
    if not any(shares):
        raise DiceError("At least 1 face needs a weight above 0.")
    scale = math.lcm(*(share.denominator for share in shares))
    whole = [int(share * scale) for share in shares]
    common = math.gcd(*whole)
    return [weight // common for weight in whole]


def _share(weight: Weight, place: int) -> Fraction:
    with suppress(TypeError, ValueError, OverflowError):
        if (share := as_fraction(weight)) >= 0:
            return share
    raise DiceError(f"Weight {place} must be a number, 0 or more, not {shorten(repr(weight))}.")


class Sum:
    """Dice that are each rolled once, in order, and added to a modifier.

    Args:
        dice: Anything that rolls whole numbers.
        modifier: What is added to them.

    Raises:
        DiceError: A die has no ``roll()``, or the modifier is not a whole number.
    """

    def __init__(self, dice: Iterable[Rollable[int]], modifier: int = 0) -> None:
        self._dice = tuple(_rollable(die, "A part of a Sum") for die in dice)
        self._modifier = whole_number(modifier, "The modifier")

    @property
    def dice(self) -> Sequence[Rollable[int]]:
        """The dice, in the order that they are rolled."""
        return self._dice

    @property
    def modifier(self) -> int:
        """What is added to the dice."""
        return self._modifier

    def roll(self, *, source: Source | None = None) -> int:
        """Roll each die once.

        Args:
            source: Where the dice come from. By default, the system's randomness.

        Returns:
            Their sum, with the modifier.

        Raises:
            DiceError: A die gave something other than a whole number.
        """
        return self._modifier + sum(_addend(_rolled(die, source)) for die in self._dice)

    def odds(self) -> Distribution[int]:
        """Work out the exact odds.

        Returns:
            The chance of each total.

        Raises:
            DiceError: A die has no ``odds()``, or can give something other than a whole number.
            LimitError: The odds take too much work.
        """
        from astragal.probability import sums

        counts, dice = Counter(map(id, self._dice)), []
        cut_off = Fraction(0)
        for key, die in {id(die): die for die in self._dice}.items():
            if not hasattr(die, "odds"):
                raise DiceError(f"This Sum has no exact odds: {shorten(repr(die))} has no odds().")
            odds = die.odds()
            ways = {_addend(face): weight for face, weight in odds.weights.items()}
            cut_off += counts[key] * odds.cut_off
            dice.append((Weights[Any](ways), counts[key]))
        with _budget():
            terms = [sums.repeated(die, count) for die, count in dice]
            totals: dict[Any, int] = sums.add([certain(self._modifier), *terms]).ways
        return Distribution(in_order(totals), min(cut_off, Fraction(1)))

    def __repr__(self) -> str:
        return f"Sum({list(self._dice)}, modifier={self._modifier})"


def _addend(value: object) -> int:
    return whole_number(value, "What a Sum adds")


class Encounter:
    """A named text whose ``{blanks}`` are rolled.

    Args:
        name: What ``str`` gives for it.
        text: Its description, such as ``"{wolves} wolves"``.
        **blanks: What fills each blank: dice notation, or anything rollable.

    Raises:
        DiceError: The blanks do not match the text, or one cannot be rolled.
    """

    def __init__(self, name: str, text: str, /, **blanks: str | Rollable[object]) -> None:
        self._name, self._text = name, text
        used = _blanks_of(text)
        if missing := [blank for blank in used if blank not in blanks]:
            raise DiceError(f"Nothing is given to roll for {{{shorten(missing[0])}}}.")
        if unused := [blank for blank in blanks if blank not in used]:
            raise DiceError(f"The text has no {{{shorten(unused[0])}}} to fill.")
        self._blanks = {blank: _filler(blank, blanks[blank]) for blank in used}

    @property
    def name(self) -> str:
        """What the encounter is called."""
        return self._name

    def roll(self, *, source: Source | None = None) -> str:
        """Roll the blanks, from the left. One that stands twice is rolled once.

        Args:
            source: Where the dice come from. By default, the system's randomness.

        Returns:
            The text with its blanks filled.

        Raises:
            DiceError: The roll of a blank fails.
        """
        values = {blank: _roll_through(filler, source) for blank, filler in self._blanks.items()}
        return self._text.format_map(values)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<Encounter {self._name!r}>"


def _blanks_of(text: str) -> list[str]:
    with suppress(ValueError):
        fields = [field[1:] for field in Formatter().parse(text) if field[1] is not None]
        names = [name for name, *styles in fields if name and not any(styles)]
        if len(names) == len(fields) and all(map(str.isidentifier, names)):
            return names
    rule = 'Braces hold the name of a blank, as in "{wolves} wolves", or are doubled'
    raise DiceError(f'{rule}. Those of "{shorten(text)}" do neither.')


def _filler(blank: str, given: str | Rollable[object]) -> Rollable[object]:
    if not isinstance(given, str):
        return _rollable(given, f"{{{blank}}}")
    if (expression := parse(given)).variables:
        raise DiceError(
            f'{{{blank}}} is "{shorten(given)}", which is not dice. Use a Die for text.'
        )
    return expression


def _roll_through(value: object, source: Source | None) -> object:
    """Roll the value, and then whatever comes up, until that cannot be rolled."""
    while isinstance(value, Rollable):
        value = _rolled(value, source)
    return value.value if isinstance(value, Result) else value


def _rollable(given: Rollable[T_co], what: str) -> Rollable[T_co]:
    if not hasattr(given, "roll"):
        raise DiceError(f"{what} must be something with a roll(), not {shorten(repr(given))}.")
    return given


def _rolled(rollable: Rollable[T_co], source: Source | None) -> T_co:
    """A caller's own ``roll()`` need not take a source, until there is one to pass on."""
    return rollable.roll() if source is None else rollable.roll(source=source)
