"""Odds as they are worked with: a whole number of ways for each outcome."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import product
from typing import Generic, TypeAlias, TypeVar, overload

from astragal.language.functions import tally
from astragal.language.nodes import Rational
from astragal.probability import budget

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)
_MANY = 20_000  # outcomes


class Weights(Generic[T_co]):
    """Never changed once made. The ways are positive, in no order and not in lowest terms."""

    __slots__ = ("_hash", "span", "total", "ways")

    def __init__(
        self, ways: dict[T_co, int], total: int | None = None, span: range | None = None
    ) -> None:
        self.ways, self._hash = ways, 0
        self.span = span
        """Holds every outcome, if they are known to be whole numbers. It saves looking at each."""
        self.total = sum(ways.values()) if total is None else total

    def __len__(self) -> int:
        return len(self.ways)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Weights) and self.ways == other.ways)

    def __hash__(self) -> int:
        if not self._hash:
            items = self.ways.items()  # a sum of hashes needs no memory, but small ones collide
            self._hash = hash(frozenset(items) if len(items) < _MANY else sum(map(hash, items)))
        return self._hash

    @property
    def bits(self) -> int:
        """The length of the total, on which the cost of arithmetic depends."""
        return self.total.bit_length()

    @property
    def first(self) -> T_co:
        """Some outcome: the only one, if it is certain."""
        return next(iter(self.ways))

    def reduced(self) -> Weights[T_co]:
        """The same odds in lowest terms."""
        if (common := math.gcd(*self.ways.values())) == 1:
            return self
        return Weights({key: n // common for key, n in self.ways.items()}, self.total // common)

    def where(self, test: Callable[[T_co], bool]) -> Weights[T_co]:
        """The outcomes that pass, which may be none."""
        return Weights({outcome: ways for outcome, ways in self.ways.items() if test(outcome)})

    def map(self, change: Callable[[T_co], U]) -> Weights[U]:
        """The odds of a function of the outcome."""
        budget.stores(len(self.ways), self.total.bit_length())
        ways: dict[U, int] = {}
        for outcome, count in self.ways.items():
            changed = change(outcome)
            ways[changed] = ways.get(changed, 0) + count
        return Weights(ways, self.total)

    def then(self, follow: Callable[[T_co], Weights[U] | U]) -> Weights[U]:
        """The odds of what follows each outcome, which may be certain or have odds of its own."""
        if len(ways := self.ways) == 1:
            return odds_of(follow(*ways))
        budget.stores(len(ways), self.total.bit_length())
        return mix(zip(budget.paced(map(follow, ways), len(ways)), ways.values(), strict=True))


class Sealed:
    """Odds that pass as one outcome, and so are not gone through or mixed with others."""

    def __init__(self, odds: Weights[Hashable]) -> None:
        self.odds = odds


Die: TypeAlias = Weights[Rational]
Row: TypeAlias = tuple[Hashable, ...]


def certain(outcome: T) -> Weights[T]:
    return Weights({outcome: 1}, 1)


def odds_of(outcome: Weights[T] | T) -> Weights[T]:
    """Odds as they are, and anything else as a certainty."""
    return outcome if type(outcome) is Weights else Weights({outcome: 1}, 1)  # type: ignore[dict-item]


def as_die(number: Rational | Die) -> Die:
    return number if isinstance(number, Weights) else Weights({number: 1}, 1)


def scored(die: Die, score: Callable[[Rational], Rational | Die]) -> Die:
    """`Weights.then`, for numbers."""
    return die.then(score)


def unpacked(odds: Weights[tuple[T, ...]]) -> Weights[T]:
    """The odds of the one member of a tuple."""
    return Weights({only: ways for (only,), ways in odds.ways.items()}, odds.total)


def equally_likely(faces: Sequence[T]) -> Weights[T]:
    """A fair die, on which a face may be repeated."""
    span = faces if type(faces) is range else None
    budget.stores(span.stop - span.start if span else len(faces), 1)  # len() can overflow
    return Weights(dict.fromkeys(faces, 1) if span else tally(faces), len(faces), span)


def mix(cases: Iterable[tuple[T | Weights[T], int]]) -> Weights[T]:
    """One of several cases happens, each with its share: the law of total probability.

    A case is an outcome, or has odds of its own.
    """
    sure: dict[T, int] = {}
    # Many cases may lead to the very same odds, which are then added only once.
    waiting: dict[int, tuple[Weights[T], int]] = {}
    mixed: dict[T, int] = {}
    scale, shares, held = 1, 0, 0  # each case in `mixed` is spread over share × scale ways
    for case, share in cases:
        shares += share
        if type(case) is not Weights:
            sure[case] = sure.get(case, 0) + share  # type: ignore[index, arg-type]
        elif entry := waiting.get(id(case)):
            waiting[id(case)] = case, entry[1] + share
        else:
            if held > _MANY:
                mixed, scale = _mixed_in(mixed, scale, waiting.values())
                waiting, held = {}, 0
            waiting[id(case)] = case, share
            held += len(case.ways)
    if not waiting:
        return Weights(sure, shares)
    if sure:
        waiting[0] = Weights(sure, 1), 1
    mixed, scale = _mixed_in(mixed, scale, waiting.values())
    return Weights(mixed, scale * shares)


def _mixed_in(
    ways: dict[T, int], scale: int, cases: Collection[tuple[Weights[T], int]]
) -> tuple[dict[T, int], int]:
    factor = math.lcm(scale, *{case.total for case, _ in cases}) // scale
    if factor > 1 and ways:
        budget.multiplies(len(ways), scale.bit_length(), factor.bit_length())
        ways = {outcome: count * factor for outcome, count in ways.items()}
    scale, before = scale * factor, len(ways)
    for case, share in cases:
        times = share * (scale // case.total)
        budget.multiplies(len(case.ways) + 3, case.total.bit_length(), times.bit_length())
        for outcome, count in case.ways.items():
            ways[outcome] = ways.get(outcome, 0) + count * times
    budget.stores(len(ways) - before, (times * case.total).bit_length())
    return ways, scale


@overload
def jointly(parts: Sequence[Weights[T]]) -> Weights[tuple[T, ...]]: ...
@overload
def jointly(parts: Sequence[Hashable]) -> Weights[Row]: ...
def jointly(parts: Sequence[Hashable]) -> Weights[tuple[object, ...]]:
    """The odds of independent parts side by side. Those that are certain may be bare."""
    outcomes: list[Collection[object]] = []
    ways: Collection[int] = (1,)
    total = 1
    for part in parts:
        if not isinstance(part, Weights):
            outcomes.append((part,))
            continue
        outcomes.append(own := part.ways)
        if len(ways) > 1 and len(own) > 1:
            budget.stores(len(ways) * len(own), total.bit_length() + part.bits)
            budget.multiplies(len(ways) * len(own), total.bit_length(), part.bits)
            ways, total = [a * b for a in ways for b in own.values()], total * part.total
        elif len(own) > 1:
            ways, total = own.values(), part.total
    budget.spend(len(ways) * (3 + len(parts)))
    return Weights(dict(zip(product(*outcomes), ways, strict=True)), total)


def lifted(function: Callable[[Row], Hashable], parts: Sequence[Hashable]) -> Hashable:
    """The odds of a function of independent parts, or its bare outcome if they are all bare."""
    if Weights not in map(type, parts):
        return function(tuple(parts))
    return jointly(parts).then(function)


def linked(sets: Sequence[int]) -> list[list[int]]:
    """The places of some sets of bits, in groups that share no bit with each other."""
    groups: list[tuple[int, list[int]]] = []
    for place, members in enumerate(sets):
        places = [place]
        for group in [group for group in groups if members & group[0]] if members else ():
            groups.remove(group)
            members, places = members | group[0], group[1] + places
        groups.append((members, places))
    return [places for _, places in groups]
