"""The functions of the notation. An entry here rolls, reads, is explained and has exact odds."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from operator import getitem, gt
from typing import Any, Literal, TypeAlias, TypeVar

from astragal.base.errors import DiceError, LimitError
from astragal.language import readers, rules
from astragal.language.nodes import Call, Expr, Rational, Scalar

T = TypeVar("T")
_MOST_IN_SUBSETS = 300_000
Parameter: TypeAlias = Literal["number", "value", "pool", "members"]
"""A ``value`` may be text. ``members`` is a pool, or a single value as a pool of one."""


@dataclass(frozen=True, eq=False)
class Function:
    """With `score`, `ranks` or `reader`, its exact odds need not go through every roll."""

    name: str
    takes: tuple[Parameter, ...]
    meaning: Callable[..., Any]
    """Takes a number as it is, and a pool as the values of its kept members."""
    words: str
    """A noun for a function of numbers, and an instruction for a function of pools."""
    gives: Literal["number", "text", "numbers", "places", "pools"] = "number"
    """``numbers`` is a new pool, and ``places`` picks from the members of its `sources`.

    ``pools`` are for a ``for`` to go through, and can stand nowhere else.
    """
    example: str = ""
    """For an error to show. Functions that the grammar itself knows have none."""
    is_native: bool = True
    """Whether native notation can call it."""
    takes_text: bool = False
    variadic: bool = False
    """Whether the last parameter may be repeated."""
    chooses: bool = False
    """Whether the result is one of the values given. Readings strike the others out."""
    rising: bool = False
    """Whether a larger argument never gives a smaller result, which lets bounds through it."""
    slope: Callable[[Rational], int] | None = None
    """What a unit of an argument adds to the result, for subtotals. Most add nothing."""
    score: Callable[..., Rational] | None = None
    """If it is a sum over a pool's members: what one adds, given the other arguments."""
    ranks: Callable[..., Sequence[int]] | None = None
    """If only some members matter: their ranks, rising from 0, given a size and other arguments.

    They are the ``places`` that it gives. Any other `meaning` must give the same for them alone.
    """
    reader: readers.Reader | None = None

    def parameters(self, count: int) -> tuple[Parameter, ...]:
        return self.takes + self.takes[-1:] * (count - len(self.takes))

    @property
    def sources(self) -> int | None:
        """How many of its arguments it picks members from: the first, or all."""
        return None if self.variadic and len(self.takes) == 1 else 1

    @property
    def joins(self) -> bool:
        """Whether it gives all the members of all its arguments."""
        return self.gives == "places" and self.sources is None and not self.reader

    @property
    def takes_pools(self) -> bool:
        return self.takes != ("number",) * len(self.takes)


def _whole_share(_: Rational) -> int:
    return 1


def _rounding(name: str, meaning: Callable[[Rational], int], how: str) -> Function:
    return Function(name, ("number",), meaning, f"{{}}, {how}", rising=True, slope=_whole_share)


def _extreme(name: str, pick: Callable[..., Any], end: str) -> dict[str, Function]:
    """One spelling for two functions: of several values, and of the members of one pool."""

    def ranks(size: int) -> range:
        return range(size)[-1:] if end == "highest" else range(size)[:1]

    shared: dict[str, Any] = {"chooses": True, "slope": _whole_share, "ranks": ranks}
    of_values: tuple[Parameter, ...] = "number", "number"
    return {
        name: Function(
            name, of_values, pick, f"the {end} of {{}}", variadic=True, rising=True, **shared
        ),
        f"{end} member": Function(
            name,
            ("pool",),
            lambda values: pick(values) if values else 0,
            f"take the {end}",
            **shared,
        ),
    }


def tally(values: Iterable[T]) -> dict[T, int]:
    """As a `Counter`, which takes three times as long for a handful of dice."""
    counts: dict[T, int] = {}
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    return counts


def _largest_set(values: Sequence[Any]) -> int:
    if 0 < len(values) < 8:
        return max(map(values.count, values))
    return max(tally(values).values(), default=0)


def _longest_straight(values: Sequence[Rational]) -> int:
    ending_at: dict[Rational, int] = {}
    for value in sorted(set(values)):
        ending_at[value] = ending_at.get(value - 1, 0) + 1
    return max(ending_at.values(), default=0)


def occurrences(member: Scalar, wanted: Scalar) -> int:
    """One word is a symbol, which a face may show twice. Anything else must equal the member."""
    if not isinstance(member, str) or not isinstance(wanted, str):
        return int(member == wanted)
    words = wanted.split()
    return member.split().count(words[0]) if len(words) == 1 else int(member.split() == words)


def _count_equal(values: Sequence[Scalar], wanted: Scalar) -> int:
    if isinstance(wanted, str):
        return sum([occurrences(value, wanted) for value in values])
    return values.count(wanted)


def _mode(values: Sequence[Rational]) -> Rational:
    counts = tally(values)
    return max(zip(counts.values(), counts, strict=True))[1] if counts else 0


def _without(values: Sequence[Scalar], others: Sequence[Scalar]) -> list[int]:
    owed, places = tally(others), []
    for place, value in enumerate(values):
        if owed.get(value):
            owed[value] -= 1
        else:
            places.append(place)
    return places


def _firsts(values: Sequence[Scalar]) -> list[int]:
    places: dict[Scalar, int] = {}
    for place, value in enumerate(values):
        places.setdefault(value, place)
    return list(places.values())


def _ranks(size: int, *numbers: Rational) -> list[int]:
    if 0 in (ranks := [math.floor(number) for number in numbers]):
        raise DiceError("There is no rank 0. The highest is 1, and the lowest is -1.")
    return [size - rank if rank > 0 else -rank - 1 for rank in ranks if abs(rank) <= size]


def _ranked(values: Sequence[Rational], *numbers: Rational) -> list[int]:
    places = sorted(range(len(values)), key=values.__getitem__, reverse=True)
    return [places[~rank] for rank in _ranks(len(places), *numbers)]


def _middle(size: int) -> range:
    return range((size - 1) // 2, size // 2 + 1) if size else range(0)


def _median(values: Sequence[Rational]) -> Rational:
    ordered = sorted(values)
    middle = [ordered[rank] for rank in _middle(len(values))]
    return rules.simplest(Fraction(sum(middle), len(middle) or 1))


def _required(test: Rational, message: Scalar) -> int:
    if not test:
        raise DiceError(str(message))
    return 1


def _listed(values: Sequence[Any]) -> str:
    if values and isinstance(values[0], str):
        return rules.joined(values)
    return ", ".join(map(str, sorted(values, reverse=True)))


def _subsets(values: Sequence[Any], size: Rational | None = None) -> list[tuple[Any, ...]]:
    """The smaller come first and, among those of one size, the higher."""
    least, most = (0, len(values)) if size is None else (math.floor(size), math.floor(size))
    if size is None and most <= 10:  # for a few, it is quicker to make them all and drop repeats
        ordered = sorted(values, reverse=True)
        return [part for n in range(most + 1) for part in dict.fromkeys(combinations(ordered, n))]
    parts: list[tuple[Any, ...]] = [()] if most >= 0 and least <= len(values) else []
    left = len(values)
    for value, copies in sorted(tally(values).items(), reverse=True):
        left, longer, members = left - copies, [], 0
        for part in parts:
            fewest = max(0, least - left - len(part))
            for taken in range(min(copies, most - len(part)), fewest - 1, -1):
                longer.append(part + (value,) * taken)
                if (members := members + len(part) + taken) > _MOST_IN_SUBSETS:
                    cause = f"These subsets have more than {_MOST_IN_SUBSETS:,} members in all"
                    raise LimitError(f"{cause}, which is the limit.")
        parts = longer
    return sorted(parts, key=len)


FUNCTIONS: dict[str, Function] = {
    "abs": Function(
        "abs", ("number",), abs, "{} without its sign", slope=lambda value: -1 if value < 0 else 1
    ),
    "floor": _rounding("floor", math.floor, "rounded down"),
    "ceil": _rounding("ceil", math.ceil, "rounded up"),
    "round": _rounding("round", lambda value: (2 * value + 1) // 2, "rounded to the nearest"),
    **_extreme("min", min, "lowest"),
    **_extreme("max", max, "highest"),
    "pool": Function(
        "pool",
        ("members",),
        lambda *pools: range(sum(map(len, pools))),
        "put together the dice of {}",
        gives="places",
        takes_text=True,
        variadic=True,
    ),
    "match": Function(
        "match",
        ("pool",),
        _largest_set,
        "count the largest set of equal ones",
        takes_text=True,
        reader=readers.LARGEST_SET,
    ),
    "straight": Function(
        "straight",
        ("pool",),
        _longest_straight,
        "count the longest run of consecutive values",
        reader=readers.STRAIGHT,
    ),
    "sum": Function(
        "sum",
        ("members",),
        sum,
        "add them up",
        example="sum(3d6)",
        score=lambda value: value,
        slope=_whole_share,
    ),
    "count": Function(
        "count",
        ("members",),
        len,
        "count them",
        example="count(p)",
        score=lambda _: 1,
        takes_text=True,
    ),
    "count equal": Function(
        "count",
        ("members", "value"),
        _count_equal,
        "count each {}",
        example='count(p, "hit")',
        score=occurrences,
        takes_text=True,
    ),
    "mode": Function(
        "mode",
        ("members",),
        _mode,
        "take the value that most of them show, the highest of a tie",
        example="mode(5d6)",
        reader=readers.MODE,
    ),
    "median": Function(
        "median",
        ("members",),
        _median,
        "take the middle one, or halfway between the middle two",
        example="median(3d20)",
        ranks=_middle,
    ),
    "beats": Function(
        "beats",
        ("members", "members"),
        lambda ours, theirs: sum(map(gt, sorted(ours, reverse=True), sorted(theirs, reverse=True))),
        "pair them off from the highest against {}, and count the pairs that they win",
        example="beats(3d6, 2d6)",
        reader=readers.BEATS,
    ),
    "without": Function(
        "without",
        ("members", "members"),
        _without,
        "take away an equal one for each of {}",
        gives="places",
        example="without(6d6, 4d6)",
        reader=readers.WITHOUT,
        takes_text=True,
    ),
    "unique": Function(
        "unique",
        ("members",),
        _firsts,
        "keep one of each value",
        gives="places",
        example="unique(5d6)",
        reader=readers.UNIQUE,
        takes_text=True,
    ),
    "sets": Function(
        "sets",
        ("members",),
        lambda values: list(tally(values).values()),
        "take the size of each set of equal ones",
        gives="numbers",
        example="sets(5d6)",
        reader=readers.SET_SIZES,
        takes_text=True,
    ),
    "list": Function(
        "list",
        ("members",),
        _listed,
        "list them from the highest",
        gives="text",
        example="list(5d6)",
        takes_text=True,
    ),
    "subsets": Function(
        "subsets",
        ("members",),
        _subsets,
        "take each different part of them",
        gives="pools",
        example="subsets(p)",
        takes_text=True,
    ),
    "subsets of a size": Function(
        "subsets",
        ("members", "number"),
        _subsets,
        "take each different part that has {} of them",
        gives="pools",
        example="subsets(p, 2)",
        takes_text=True,
    ),
    "nth": Function(
        "nth",
        ("members", "number"),
        _ranked,
        "keep those ranked {} (1 is the highest, and -1 the lowest)",
        gives="places",
        example="nth(5d6, 2)",
        ranks=lambda size, *numbers: sorted(_ranks(size, *numbers)),
        variadic=True,
    ),
    "require": Function(
        "require",
        ("number", "value"),
        _required,
        "stop with {} if that is 0",
        example='require(n >= 0, "Too few dice")',
        takes_text=True,
    ),
    # The analysis writes this one, to take several results apart.
    "result": Function(
        "", ("value", "number"), getitem, "take result {}", is_native=False, takes_text=True
    ),
    # Only Roll20 can write this one, so it is printed in a way that native notation refuses.
    "large sets": Function(
        "sets",
        ("pool", "number"),
        lambda values, least: sum(count >= least for count in tally(values).values()),
        "count the sets of {} or more equal ones",
        is_native=False,
        reader=readers.LARGE_SETS,
    ),
}


@lru_cache(256)
def spelt(name: str) -> tuple[str, ...]:
    """The keys of the functions that can be called by this name."""
    return tuple(key for key, each in FUNCTIONS.items() if each.name == name and each.is_native)


@lru_cache(256)
def function_for(name: str, arguments: int) -> str | None:
    """The key of the function of this name that takes so many."""
    for key in spelt(name):
        function = FUNCTIONS[key]
        if (extra := arguments - len(function.takes)) == 0 or (extra > 0 and function.variadic):
            return key
    return None


def gives_pools(node: Expr) -> bool:
    return isinstance(node, Call) and FUNCTIONS[node.function].gives == "pools"
