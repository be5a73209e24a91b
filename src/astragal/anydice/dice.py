"""AnyDice's dice, worked out by the sums and keeps of `astragal.probability`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeAlias, TypeVar, cast

from astragal.base.limits import exceeded
from astragal.probability import budget, sums
from astragal.probability.arithmetic import combine
from astragal.probability.pools import model, totals
from astragal.probability.weights import Weights, certain, equally_likely, mix

Die: TypeAlias = Weights[Any]
F = TypeVar("F", bound=Callable[..., Any])

PRECISION = 768
"""The binary places that are kept of a chance that is too long to keep exactly."""
_STEPS_PER_EXACT_BIT = 2500  # by default 32,000 bits, whose arithmetic takes milliseconds


class Dice:
    """A die, or a collection of ``size`` identical ones. Equal dice are one object.

    Its total is ``shift`` plus so many rolls of each of its ``terms``. That is added up only when
    it is needed, so a long sum, or a loop that adds a die each round, is one product of powers.

    ``error`` is 0 if its odds are exact. Otherwise it bounds how far any chance is out.
    """

    __slots__ = ("error", "shift", "size", "summed", "terms")

    def __init__(self, terms: dict[Die, int], shift: int, size: int, error: float) -> None:
        self.terms, self.shift, self.size, self.error = terms, shift, size, error
        self.summed: Dice | None = None

    @property
    def die(self) -> Die:
        """One die of a collection, or the odds of what `Calculator.summed` gave."""
        return next(iter(self.terms), _NO_FACES)


_NO_FACES: Die = Weights({})
EMPTY = Dice({}, 0, 0, 0)
_EMPTY_ROLL = Dice({}, 0, 1, 0)  # AnyDice counts d{}d6 as one die, although d{} is none


def _remembered(method: F) -> F:
    """As `functools.cache`, but for as long as one calculator lives."""

    @wraps(method)
    def remembering(self: Calculator, *arguments: object) -> object:
        budget.spend(6)
        key = method, *arguments
        if (found := self.memo.get(key)) is None:
            budget.spend(150)
            found = self.memo[key] = method(self, *arguments)
        return found

    return cast(F, remembering)


class Calculator:
    """Makes and combines dice, within one budget."""

    def __init__(self) -> None:
        self.memo: dict[tuple[object, ...], object] = {}
        self._made: dict[tuple[object, ...], Dice] = {}
        self._has_rounded = False

    def forget(self) -> None:
        """Let go of everything that was remembered."""
        self.memo.clear()
        self._made.clear()

    def _dice(self, terms: dict[Die, int], shift: int, size: int, error: float) -> Dice:
        budget.spend(40 + 8 * len(terms))
        key = frozenset(terms.items()), shift, size, error
        return self._made.setdefault(key, Dice(terms, shift, size, error))

    # Precision

    def _is_too_long(self, bits: int, error: float) -> bool:
        """Whether to round. Once exactness is lost, or half of the work is spent, it is sooner."""
        if bits <= 2 * PRECISION:
            return False
        work = budget.current().limits.work
        is_pressed = self._has_rounded or 2 * budget.current().left < work
        return bool(error) or bits > work // _STEPS_PER_EXACT_BIT // (8 if is_pressed else 1)

    def _single(self, die: Die, error: float) -> Dice:
        """One die with these odds, in lowest terms, and rounded if they are still too long."""
        if not die:
            return EMPTY
        if max(max(die.ways), -min(die.ways)) > budget.current().limits.magnitude:
            raise exceeded(budget.current().limits, "magnitude")
        if not error and not self._is_too_long(die.bits // 2, error):
            budget.multiplies(8, die.bits, die.bits)
            die = die.reduced()
        budget.stores(2 * len(die), die.bits // 2)
        dice = self._dice({die: 1}, 0, 1, error)
        return self._rounded(dice) if self._is_too_long(die.bits, error) else dice

    def _rounded(self, dice: Dice) -> Dice:
        """Each weight moves by less than 1 in 2^(PRECISION - 1). No outcome is lost."""
        die, surplus = dice.die, dice.die.bits - PRECISION
        if surplus <= 0:
            return dice
        self._has_rounded = True
        budget.stores(2 * len(die), PRECISION)
        rounded = Weights({value: ways >> surplus or 1 for value, ways in die.ways.items()})
        error = dice.error + dice.size * len(die) * 2.0 ** (2 - PRECISION)
        return self._dice({rounded: dice.size}, 0, dice.size, error)

    # Making dice

    @_remembered
    def fair(self, faces: Sequence[int]) -> Dice:
        """A die with these faces, each as likely as any other."""
        return self._single(equally_likely(faces), 0)

    @_remembered
    def collection(self, count: int, dice: Dice) -> Dice:
        """``count`` dice that each show the total of ``dice``. A negative count negates them."""
        if not dice.terms or count == 1:
            return dice
        if count <= 0:
            return (
                self.collection(-count, self.negated(self.summed(dice)))
                if count
                else self.fair((0,))
            )
        budget.spend(count // 10)
        single = self.summed(dice)
        return self._dice({single.die: count}, 0, count, count * single.error)

    @_remembered
    def rolled_count(self, count: Dice, dice: Dice) -> Dice:
        """The total of as many ``dice`` as ``count`` shows."""
        if not (count.terms and dice.terms):
            return _EMPTY_ROLL
        count, dice = self.summed(count), self.summed(dice)
        counts, most = count.die.ways, max(count.die.ways)
        error = count.error + most * dice.error
        if min(counts) < 0 or self._is_too_long(most * dice.die.bits, error):
            cases = [(self.collection(times, dice), ways) for times, ways in counts.items()]
            return self.mixture(cases, count.error)
        return self._single(sums.repeated_at_random(dice.die, counts), error)

    def mixture(self, cases: Sequence[tuple[int | Dice, int]], error: float) -> Dice:
        """One of several cases, whose shares are right to within ``error``.

        Cases that are the empty die are left out, which makes the rest, and their error, larger.
        """
        kept: list[tuple[Any, int]] = []
        worst = 0.0
        for case, share in cases:
            if isinstance(case, int):
                kept.append((case, share))
            elif case.terms:
                single = self.summed(case)
                kept.append((single.die, share))
                worst = max(worst, single.error)
        if error and 0 < len(kept) < len(cases):
            chance = sum(share for _, share in kept) / sum(share for _, share in cases)
            error = 2 * error / chance if chance > error else 1
        budget.spend(50 + 4 * len(cases))
        return self._single(mix(kept), error + worst)

    # Sums

    @_remembered
    def add(self, left: Dice, right: Dice | int) -> Dice:
        """The sum, which is not worked out yet. An empty die adds nothing."""
        if not left.terms:
            return self.fair((right,)) if isinstance(right, int) else self.summed(right)
        if left.summed and len(left.terms) > 2:
            left = left.summed
        terms, shift, error = left.terms, left.shift, left.error
        if isinstance(right, int):
            shift += right
        else:
            terms = terms | {die: terms.get(die, 0) + n for die, n in right.terms.items()}
            shift, error = shift + right.shift, error + right.error
        if max(abs(shift), *terms.values()) > budget.current().limits.magnitude:
            raise exceeded(budget.current().limits, "magnitude")
        return self._dice(terms, shift, 1, error)

    def summed(self, dice: Dice) -> Dice:
        """The total as one die, whose odds are its `Dice.die`."""
        if not dice.terms:
            return EMPTY
        if dice.summed is None:
            dice.summed = self._sum(dice)
        return dice.summed

    def _sum(self, dice: Dice) -> Dice:
        if dice.shift:
            unshifted = self.summed(self._dice(dice.terms, 0, 1, dice.error))
            return self.mapped(unshifted, dice.shift.__add__)
        if len(dice.terms) == 1:
            count = dice.terms[dice.die]
            return dice if count == 1 else self._repeated(dice.die, count, dice.error)
        parts = [self._repeated(die, count, 0) for die, count in dice.terms.items()]
        return self._added(parts, dice.error)

    @_remembered
    def _repeated(self, die: Die, count: int, error: float) -> Dice:
        if count < 2 or not self._is_too_long(count * (die.total - 1).bit_length(), error):
            return self._single(sums.repeated(die, count), error)
        # Doubling, with a rounding at each step, never makes the long fractions at all.
        budget.spend(len(die) * count)
        halves = (count // 2, count - count // 2)
        return self._added([self._rounded(self._repeated(die, n, 0)) for n in halves], error)

    def _added(self, parts: list[Dice], error: float) -> Dice:
        bits = sum(part.die.bits for part in parts)
        if len(parts) > 2 and self._is_too_long(bits, error):
            parts = [self._rounded(self._added(half, 0)) for half in (parts[::2], parts[1::2])]
        error += sum(part.error for part in parts)
        return self._single(sums.add([part.die for part in parts]), error)

    # Other operations

    @_remembered
    def negated(self, dice: Dice) -> Dice:
        """Each die with the signs of its faces changed."""
        terms = {die.map(int.__neg__): count for die, count in dice.terms.items()}
        return self._dice(terms, -dice.shift, dice.size, dice.error)

    def mapped(self, dice: Dice, change: Callable[[int], int]) -> Dice:
        """A function of the total."""
        single = self.summed(dice)
        return self._single(single.die.map(change), single.error)

    @_remembered
    def combined(self, operation: str | Callable[[int, int], int], left: Dice, right: Dice) -> Dice:
        """A function of two totals, or an operator that means the same in our own notation."""
        if not (left.terms and right.terms):
            return EMPTY
        left, right = self.summed(left), self.summed(right)
        if isinstance(operation, str):
            die: Die = combine(operation, left.die, right.die)
        else:
            budget.spend(5 * len(left.die) * len(right.die))
            die = right.die.then(lambda b: left.die.map(lambda a: operation(a, b)))
        return self._single(die, left.error + right.error)

    @_remembered
    def exploded(self, dice: Dice, depth: int) -> Dice:
        """The total, rolled again and added each time that it is its highest, up to ``depth``."""
        if not dice.terms:
            return EMPTY
        single = self.summed(dice)
        if self._is_too_long(depth * single.die.bits, single.error):
            single = self._rounded(single)
        die, top = single.die, max(single.die.ways)
        budget.stores(2 * len(die) * (depth + 1), die.bits * (depth + 1))
        budget.multiplies((len(die) + 2) * depth, die.bits * depth, die.bits)
        ways: dict[int, int] = {}
        share = die.total**depth
        for tops in range(depth + 1):
            for face, weight in die.ways.items():
                if face != top or tops == depth:
                    ways[tops * top + face] = ways.get(tops * top + face, 0) + share * weight
            share = share // die.total * die.ways[top]
        return self._single(Weights(ways), (depth + 1) * single.error)

    # Collections

    def members(self, dice: Dice) -> Dice:
        """The same dice, in a form whose `Dice.die` is one of them."""
        if dice.size < 2:
            return self.summed(dice)
        is_too_long = self._is_too_long(dice.size * dice.die.bits, dice.error)
        return self._rounded(dice) if is_too_long else dice

    @_remembered
    def kept(self, ranks: Sequence[int], *collections: Dice) -> Dice:
        """The total of these ranks, from the lowest, when the collections are rolled together."""
        if not all(dice.terms for dice in collections):
            return EMPTY
        parts = list(map(self.members, collections))
        pool = model.join(model.identical_dice(part.die, part.size) for part in parts)
        kept = certain(model.keep(pool, model.fixed_window(ranks)))
        total = totals.total(kept)
        return self._single(total, sum(part.error for part in parts))

    def ranked(self, dice: Dice, times: Mapping[int, int]) -> Dice:
        """The total with each rank, from the lowest, counted so many times."""
        return self.kept(tuple(sorted(Counter(times).elements())), dice)

    @_remembered
    def counted(self, values: tuple[int, ...], dice: Dice) -> Dice:
        """How many times the dice show any of these values, which may be repeated."""
        if not dice.terms:
            return EMPTY
        dice, scores = self.members(dice), equally_likely(values).ways
        each = dice.die.map(lambda face: scores.get(face, 0)).reduced()
        return self._dice({each: dice.size}, 0, 1, dice.error)
