"""Exact odds as callers see them."""

from __future__ import annotations

import math
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from numbers import Rational as Exact
from operator import itemgetter, mul
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, cast

from astragal.base.arguments import as_fraction
from astragal.base.errors import DiceError
from astragal.base.limits import DEFAULT_LIMITS
from astragal.base.ordering import ascending
from astragal.language.nodes import Rational
from astragal.language.results import written_texts
from astragal.language.rules import PREFIXES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from astragal.display.charts import Chart
    from astragal.display.histogram import View
    from astragal.language.checks import Checked
    from astragal.probability.exact import Solver

T = TypeVar("T")
Operand: TypeAlias = "Distribution[Any] | Rational"
_Texts: TypeAlias = Sequence[Sequence[str]]
"""For each result, its texts in the order that they were written."""
_NO_CUT, _CERTAIN = Fraction(0), Fraction(1)
_EMPTY = "This needs an outcome, and the empty die has none."
_MOST_DRAWN = 6  # results, in a notebook
_BLOCK = 32  # a running total for every outcome would double the memory of large odds


class Distribution(Mapping[T, Fraction], Generic[T]):
    """A read-only mapping from each outcome that can occur, in order, to its exact chance.

    ``+``, ``-``, ``*`` and ``//`` take a whole number, a `Fraction`, or other odds. The two sides
    are rolled apart, so ``d + d`` is two dice and ``2 * d`` is one die, doubled.
    """

    __array_ufunc__ = None  # or NumPy's numbers would take it for a list of its outcomes

    def __init__(
        self, weights: dict[T, int], cut_off: Fraction = Fraction(0), texts: _Texts = ()
    ) -> None:
        """``weights`` are positive, and `in_order` for ``texts``. The dict is kept, not copied."""
        self._texts = texts
        self._weights = weights
        self._cut_off = cut_off

    def __getitem__(self, outcome: T) -> Fraction:
        return Fraction(self._weights[outcome], self._total)

    def __contains__(self, outcome: object) -> bool:
        return outcome in self._weights

    def __iter__(self) -> Iterator[T]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Distribution, (self._weights, self._cut_off, self._texts)

    def __repr__(self) -> str:
        if not self:
            return "<Distribution of no outcomes>"
        first, last = next(iter(self)), next(reversed(self._weights))
        if len(self) == 1:
            return f"<Distribution: always {first!r}>"
        return f"<Distribution of {len(self):,} outcomes, {first!r} to {last!r}>"

    def __str__(self) -> str:
        from astragal.display.charts.terminal import histogram

        if not self:
            return repr(self)
        chart = _chart(self, "chance")
        return "\n".join(filter(None, [chart.title, *histogram(chart, 79), *_notes(self)]))

    def __add__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("+", self, other)

    def __radd__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("+", other, self)

    def __sub__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("-", self, other)

    def __rsub__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("-", other, self)

    def __mul__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("*", self, other)

    def __rmul__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("*", other, self)

    def __floordiv__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("//", self, other)

    def __rfloordiv__(self, other: Operand) -> Distribution[Any]:
        return _arithmetic("//", other, self)

    def __neg__(self) -> Distribution[Any]:
        return 0 - self

    def map(self, change: Callable[[T], object]) -> Distribution[Any]:
        """The odds of what follows from each outcome.

        Args:
            change: Gives a new outcome, or the `Distribution` of what is rolled next.

        Returns:
            The odds of what it gives. True and False become 1 and 0.

        Raises:
            DiceError: It gives the empty die, or the job passes `Limits.work`.
        """
        from astragal.probability.budget import Budget
        from astragal.probability.weights import Weights, mix

        cuts = [self._cut_off]

        def followed(outcome: T) -> object:
            if not isinstance(after := change(outcome), Distribution):
                return _tidied(after)
            if not after:
                raise DiceError(_EMPTY)
            if after.cut_off:
                cuts.append(after.cut_off * self[outcome])
            return Weights(dict(after.weights))

        cases = zip(map(followed, self), self._weights.values(), strict=True)
        with Budget(DEFAULT_LIMITS, advice=""):
            ways = mix(cases).reduced().ways if self else {}
        return Distribution(in_order(ways), min(_CERTAIN, sum(cuts, _NO_CUT)))

    def given(self, test: Callable[[T], object]) -> Distribution[T]:
        """The odds when it is known that a test passes.

        Args:
            test: Says whether an outcome counts.

        Returns:
            The outcomes that pass, scaled to 1. `cut_off` is scaled up with them.

        Raises:
            DiceError: None passes.
        """
        passing = {outcome: ways for outcome, ways in self._weights.items() if test(outcome)}
        if not passing:
            rarely = ", short of where these odds are cut off" if self._cut_off else ""
            raise DiceError(f"No outcome passes the test{rarely}.")
        scale = Fraction(self._total, sum(passing.values()))
        return Distribution(passing, min(_CERTAIN, self._cut_off * scale), self._texts)

    @cached_property
    def _total(self) -> int:
        return sum(self._weights.values())

    @cached_property
    def weights(self) -> Mapping[T, int]:
        """Each outcome's number of ways, in lowest terms."""
        common = math.gcd(*self._weights.values())
        if common == 1:
            return MappingProxyType(self._weights)
        return MappingProxyType({key: ways // common for key, ways in self._weights.items()})

    @property
    def cut_off(self) -> Fraction:
        """An upper bound on the chance that an explosion or a loop was stopped early, or 0."""
        return self._cut_off

    @cached_property
    def marginals(self) -> tuple[Distribution[Any], ...]:
        """The odds of each result of ``a, b`` alone. A single result is its own only marginal."""
        joint: dict[Any, int] = self._weights
        are_tuples = all(issubclass(kind, tuple) for kind in self._types)
        if not are_tuples or len(sizes := set(map(len, joint))) != 1 or 0 in sizes:
            return (self,)
        columns: list[dict[Any, int]] = [{} for _ in next(iter(joint))]
        for place, column in enumerate(columns):
            for value, ways in zip(map(itemgetter(place), joint), joint.values(), strict=True):
                column[value] = column.get(value, 0) + ways
        return tuple(
            Distribution(in_order(column, self._texts[place : place + 1]), self._cut_off)
            for place, column in enumerate(columns)
        )

    @cached_property
    def _types(self) -> set[type]:
        return set(map(type, self._weights))

    @property
    def _is_numeric(self) -> bool:
        return all(issubclass(kind, int | Fraction) for kind in self._types)

    @property
    def _numbers(self) -> dict[Rational, int]:
        numbers: dict[Any, int] = self._weights
        if not numbers:
            raise DiceError(_EMPTY)
        if self._is_numeric:
            return numbers
        if len(self.marginals) > 1:
            raise DiceError("These odds are of several results. Ask one of their .marginals.")
        raise DiceError("This needs outcomes that are all numbers, and some of these are not.")

    @cached_property
    def mean(self) -> Fraction:
        """The average. This and all below raise a `DiceError` unless the outcomes are numbers."""
        return self._moment(1)

    @cached_property
    def variance(self) -> Fraction:
        """The average squared distance from the mean."""
        return self._moment(2) - self.mean**2

    def _moment(self, power: int) -> Fraction:
        numbers = self._numbers
        if self._types == {int}:
            powers = numbers if power == 1 else map(mul, numbers, numbers)
            return Fraction(sum(map(mul, powers, numbers.values())), self._total)
        numerators: dict[int, int] = defaultdict(int)
        for value, ways in numbers.items():
            numerators[value.denominator**power] += value.numerator**power * ways
        terms = list(map(Fraction, numerators.values(), numerators))
        while len(terms) > 1:  # in pairs, so that few of the sums have long denominators
            terms = [sum(terms[at + 1 : at + 2], terms[at]) for at in range(0, len(terms), 2)]
        return terms[0] / self._total

    @property
    def stdev(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.variance)

    @property
    def median(self) -> Rational:
        """The lowest outcome whose `at_most` reaches a half."""
        return self.quantile(0.5)

    @cached_property
    def _ranked(self) -> tuple[list[Rational], list[int], list[int]]:
        """The outcomes from the lowest, their weights, and the weight below each block of them."""
        values, ways = list(numbers := in_order(self._numbers)), list(numbers.values())
        blocks = (sum(ways[at : at + _BLOCK]) for at in range(0, len(ways), _BLOCK))
        return values, ways, [0, *accumulate(blocks)]

    def _below(self, place: int) -> int:
        _, ways, below = self._ranked
        return below[place // _BLOCK] + sum(ways[place - place % _BLOCK : place])

    def at_least(self, value: Rational | float) -> Fraction:
        """The chance of meeting a target.

        Args:
            value: The lowest outcome that counts.

        Returns:
            The chance of that or more.
        """
        place = bisect_left(self._ranked[0], value)
        return Fraction(self._total - self._below(place), self._total)

    def at_most(self, value: Rational | float) -> Fraction:
        """The chance of rolling under a target.

        Args:
            value: The highest outcome that counts.

        Returns:
            The chance of that or less.
        """
        place = bisect_left(self._ranked[0], True, key=lambda key: key > value)
        return Fraction(self._below(place), self._total)

    def quantile(self, chance: Rational | float) -> Rational:
        """An outcome by its place in the odds.

        Args:
            chance: From 0 to 1, or it raises a `DiceError`. 0.5 gives the median.

        Returns:
            The lowest outcome whose `at_most` reaches that chance.
        """
        if not 0 <= chance <= 1:
            raise DiceError(f"A quantile is between 0 and 1, and {chance} is not.")
        wanted = math.ceil(as_fraction(chance) * self._total)
        values = self._ranked[0]
        return values[bisect_left(range(len(values) + 1), wanted, lo=1, key=self._below) - 1]

    def plot(self, path: str | os.PathLike[str] | None = None, *, view: View = "chance") -> Axes:
        """Draw the odds with matplotlib. Each result of ``a, b`` has a panel of its own.

        Args:
            path: A .png or .svg file to save. Without one, the figure is left for a notebook or
                ``pyplot.show()`` to show.
            view: "chance", "at_least" or "at_most".

        Returns:
            The first panel's axes, to draw more on.

        Raises:
            DiceError: matplotlib is missing, or the file or the view is of another kind.
        """
        from astragal.display.charts.picture import draw

        if view not in ("chance", "at_least", "at_most"):
            raise DiceError(f'A view is "chance", "at_least" or "at_most", not {view!r}.')
        return draw(_panels(self, view), None if path is None else Path(path), _notes(self))[0]

    def _repr_svg_(self) -> str | None:
        from astragal.display.charts.svg import document

        return document(_panels(self, "chance")[:_MOST_DRAWN], _notes(self)) if self else None


def _panels(odds: Distribution[Any], view: View) -> list[Chart]:
    parts = odds.marginals if odds else ()
    if len(parts) < 2 or any(part._types - {int, Fraction, str} for part in parts):  # noqa: SLF001
        return [_chart(odds, view)] if odds else []  # such tuples are a die's own faces
    return [_chart(part, view, f"result {at}") for at, part in enumerate(parts, 1)]


def _chart(odds: Distribution[Any], view: View, name: str = "") -> Chart:
    from astragal.display.charts import Series, chance_chart, chance_points
    from astragal.display.histogram import MOST_UNGROUPED, are_numbers, bins
    from astragal.display.numbers import rounded

    title = [name] if name else []
    if is_numeric := are_numbers(odds):
        title += [f"mean {rounded(odds.mean)}", f"stdev {rounded(odds.stdev)}"]
    elif view != "chance" and odds._types != {str}:  # noqa: SLF001
        raise DiceError("Chances add up only where the outcomes are all numbers, or all text.")
    most, ungrouped = (48, MOST_UNGROUPED) if is_numeric else (20, 0)
    bars = bins([odds.weights], most, ungrouped=ungrouped, view=view)
    series = Series("", chance_points(bars, odds.weights, view, float(odds.cut_off)))
    return chance_chart(", ".join(title), bars, [series], view, 24)


def _notes(odds: Distribution[Any]) -> list[str]:
    from astragal.display.numbers import rough_bound

    return [f"Cut off, with a chance of at most {rough_bound(odds.cut_off)}."] * bool(odds.cut_off)


def exact_odds(
    checked: Checked, variables: Mapping[str, int], depth: int | None, solver: Solver | None = None
) -> Distribution[Any]:
    from astragal.probability.exact import Solver

    ways, cut_off = (solver or Solver()).weights(checked, variables, depth)
    return odds_of_results(checked.shadowed_by(variables), ways, cut_off)


def odds_of_results(
    checked: Checked, ways: dict[T, int], cut_off: Fraction = _NO_CUT
) -> Distribution[T]:
    """With any texts in the order that they are written."""
    texts: _Texts = ()
    if checked.root.facts.kind.text:
        rows = cast("Iterable[Sequence[object]]", ways if checked.width > 1 else zip(ways))
        texts = [
            written_texts(checked.root, place) if str in map(type, column) else []
            for place, column in enumerate(zip(*rows, strict=True))
        ]
    return Distribution(in_order(ways, texts), cut_off, texts)


def _arithmetic(sign: str, *sides: Operand) -> Distribution[Any]:
    """The two sides are independent. Each operation has the default limits to itself."""
    from astragal.probability import arithmetic, sums
    from astragal.probability.budget import Budget
    from astragal.probability.weights import Weights

    if not all(isinstance(side, Distribution | Exact) for side in sides):
        return NotImplemented  # type: ignore[no-any-return]
    left, right = (
        side if isinstance(side, Distribution) else Distribution({_tidied(side): 1})
        for side in sides
    )
    first, second = Weights(left._numbers), Weights(right._numbers)  # noqa: SLF001
    with Budget(DEFAULT_LIMITS, advice=""):
        if sign in ("+", "-"):
            odds = sums.add([first, second.map(PREFIXES["-"]) if sign == "-" else second])
        else:
            odds = arithmetic.combine(sign, first, second)
        tidied = {_tidied(value): n for value, n in arithmetic.bounded(odds, None).ways.items()}
    return Distribution(in_order(tidied), min(_CERTAIN, left.cut_off + right.cut_off))


def _tidied(outcome: Any) -> Any:
    """A whole number as an int, whether it came as a bool, a `Fraction` or one of NumPy's."""
    if type(outcome) is not int and isinstance(outcome, Exact) and outcome.denominator == 1:
        return int(outcome.numerator)
    return outcome


def in_order(weights: dict[T, int], texts: _Texts = ()) -> dict[T, int]:
    """Numbers from the lowest, and then text. Outcomes that have no order stay as they are."""
    outcomes: list[Any] = list(weights)
    places = [{text: place for place, text in enumerate(written)} for written in texts]
    try:
        if any(places):
            outcomes.sort(key=lambda outcome: _rank(outcome, places))
        else:
            outcomes = ascending(outcomes)
    except TypeError:
        try:
            outcomes.sort(key=_rank)
        except TypeError:
            return weights
    return weights if outcomes == list(weights) else {key: weights[key] for key in outcomes}


def _rank(outcome: Any, places: Sequence[Mapping[str, int]] = ()) -> Any:
    """A text that was not written as such, like that of a pool, follows by the alphabet."""
    if isinstance(outcome, tuple):
        return tuple([_rank(part, places[at : at + 1]) for at, part in enumerate(outcome)])
    if type(outcome) is not str:
        return False, 0, outcome
    return True, places[0].get(outcome, math.inf) if places else 0, outcome
