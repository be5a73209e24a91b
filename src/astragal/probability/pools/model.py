"""Pools that have not been rolled: where their members come from, and what is done to them.

Two equal models are two independent pools. Only a `Named` one is the same roll wherever it stands.
A `Mixture` is the odds of being each of several pools, since a size may itself be rolled.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import comb
from typing import NamedTuple, TypeAlias, cast

from astragal.language.functions import tally
from astragal.language.nodes import Rational
from astragal.language.readers import Reader
from astragal.probability import budget
from astragal.probability.weights import Die, Row, Weights, as_die, certain, odds_of, scored

Roll: TypeAlias = tuple[Rational, ...]
"""The members of a pool, from the highest. Text is only sorted and counted, as numbers are."""
Score: TypeAlias = Callable[[Rational], Rational | Die]
"""What a member of each value adds to a total. After a keep, a reroll makes this random."""

POOL_STEPS = 60  # what making one pool costs
FAILED = cast("Rational", object())
"""The outcome of a try that fails its ``given``, or a member that fails the test of a ``for``."""
_LISTED = frozenset([tuple])


class End(NamedTuple):
    """The highest or lowest few members of a pool."""

    is_highest: bool
    size: int
    has_totals: bool = False
    """Whether the others matter too, unless it is full of the best value."""


class Window(NamedTuple):
    """Picks members by rank. ``rule(size, *arguments)`` gives their ranks, rising from 0."""

    rule: Callable[..., Sequence[int]]
    arguments: Row = ()

    def ranks(self, size: int) -> Sequence[int]:
        return self.rule(size, *self.arguments)

    def depths(self, highest: bool, sizes: Sequence[int]) -> list[int] | None:
        """How far each lies from one end, if that is the same in pools of these rising sizes."""

        def in_pool_of(size: int) -> list[int]:
            ranks = self.ranks(size)
            return [size - 1 - rank for rank in reversed(ranks)] if highest else list(ranks)

        depths = in_pool_of(sizes[-1])
        agree = (in_pool_of(n) == [depth for depth in depths if depth < n] for n in sizes[:-1])
        return depths if all(agree) else None

    def end(self, most: int) -> End | None:
        """The smaller end that holds all that it picks, in a pool of up to so many members."""
        ranks = self.ranks(most) or [0]
        end = min(End(True, most - ranks[0]), End(False, ranks[-1] + 1), key=lambda end: end.size)
        is_fixed = end.size < most and self.depths(end.is_highest, range(end.size, most + 1))
        return end if is_fixed else None


class Replace(NamedTuple):
    """Each member becomes another, which may have odds of its own, or is left out as `FAILED`."""

    becomes: Score
    is_random: bool = False
    omits: bool = False


class Extend(NamedTuple):
    """Each member that passes the test brings more members with it."""

    passes: Callable[[Rational], bool]
    extra: Mixture
    is_random: bool = True


class Named(NamedTuple):
    """The roll of the term with this bit."""

    bit: int


@dataclass(slots=True, unsafe_hash=True)
class Source:
    """Dice or cards. n of them fall among faces of total weight w in ``ways(w, n)`` ways."""

    die: Die
    size: int
    ways = staticmethod(cast("Callable[[int, int], int]", pow))


class IdenticalDice(Source):
    __slots__ = ()


class Dealt(Source):
    """Cards from a known deck, none put back. The ways of ``die`` are the copies of each card."""

    __slots__ = ()
    ways = staticmethod(comb)


@dataclass(slots=True, unsafe_hash=True)
class Drawn:
    """Cards from a deck that is itself rolled."""

    pool: Pool
    size: int


@dataclass(slots=True, unsafe_hash=True)
class Joined:
    parts: tuple[Pool, ...]


@dataclass(slots=True, unsafe_hash=True)
class Kept:
    pool: Pool
    window: Window


@dataclass(slots=True, unsafe_hash=True)
class Changed:
    """A change to each member. It is put off, since a total does not need it made."""

    pool: Pool
    change: Replace | Extend


@dataclass(slots=True, unsafe_hash=True)
class Applied:
    """``meaning(*rolls, *arguments)``, which a sweep may find without the rolls of its parts."""

    parts: tuple[Pool, ...]
    meaning: Callable[..., Hashable] = tuple
    arguments: Row = ()
    reader: Reader | None = None
    tally: Callable[[Row], Hashable] | None = None
    """What a member of the first part becomes, by its value and its count in each other."""


@dataclass(slots=True, unsafe_hash=True)
class Total:
    """The sum of what the members of some pools score. From ``cap`` up, any total will do."""

    parts: tuple[Pool, ...]
    scores: tuple[Score, ...]
    cap: int | None = None


Pool: TypeAlias = Source | Named | Joined | Kept | Changed | Applied | Drawn
Mixture: TypeAlias = Weights[Pool]
Reading: TypeAlias = Total | Applied
EMPTY = Joined(())


def identical_dice(die: Die, size: int) -> Pool:
    """``size`` rolls of a die, in a form that equal pools share."""
    return IdenticalDice(certain(die.first) if len(die.ways) == 1 else die, size) if size else EMPTY


def known_pool(values: Iterable[Rational]) -> Pool:
    parts = tuple([IdenticalDice(certain(value), n) for value, n in tally(values).items()])
    budget.spend((1 + len(parts)) * POOL_STEPS // 2)
    return parts[0] if len(parts) == 1 else Joined(parts)


def as_roll(members: Iterable[Rational]) -> Roll:
    return tuple(sorted([member for member in members if member is not FAILED], reverse=True))


def is_listed(pools: Hashable) -> bool:
    """Whether a pool, or each outcome of its odds, is a `Roll` and not a model."""
    return _LISTED.issuperset(map(type, pools.ways if type(pools) is Weights else [pools]))


def models(pools: Hashable) -> Mixture:
    """The odds of a pool, with a model in place of each `Roll`."""
    if tuple in map(type, (odds := odds_of(pools)).ways):
        odds = odds.map(lambda pool: known_pool(pool) if type(pool) is tuple else pool)
    return cast("Mixture", odds)


def parts_of(pool: Pool) -> tuple[Pool, ...]:
    return pool.parts if type(pool) is Joined else (pool,)


def plain_dice(pool: Pool) -> tuple[IdenticalDice, ...] | None:
    """Its dice, if it is nothing more."""
    are_dice = {IdenticalDice}.issuperset(map(type, parts := parts_of(pool)))
    return cast("tuple[IdenticalDice, ...]", parts) if are_dice else None


def inputs_of(pool: Pool) -> tuple[Pool, ...]:
    """The pools that it is made from."""
    if isinstance(pool, (Source, Named)):
        return ()
    return (pool.pool,) if isinstance(pool, (Kept, Changed, Drawn)) else pool.parts


def walk(pools: Iterable[Pool]) -> list[Pool]:
    """These, and all that they are made from."""
    found = list(pools)
    for pool in found:
        found += inputs_of(pool)
    return found


def has_names(pools: Iterable[Pool]) -> bool:
    return Named in map(type, walk(pools))


def size_of(pool: Pool) -> int | None:
    """How many members it has, if every roll has as many. A `Drawn` may find its deck too small."""
    if isinstance(pool, Source):
        return pool.size
    if type(pool) is Joined:
        sizes = list(map(size_of, pool.parts))
        return None if None in sizes else sum(filter(None, sizes))
    if type(pool) is Kept:
        return None if (size := size_of(pool.pool)) is None else len(pool.window.ranks(size))
    if type(pool) is Changed and type(pool.change) is Replace and not pool.change.omits:
        return size_of(pool.pool)
    return None


def join(pools: Iterable[Pool]) -> Pool:
    """The members of pools together, with identical dice gathered."""
    sizes: dict[Die, int] = {}
    others: list[Pool] = []
    for pool in pools:
        for part in parts_of(pool):
            if type(part) is IdenticalDice:
                sizes[part.die] = sizes.get(part.die, 0) + part.size
            else:
                others.append(part)
    budget.spend(POOL_STEPS * (len(sizes) + len(others)) // 2)
    parts = (*map(IdenticalDice, sizes, sizes.values()), *others)
    return parts[0] if len(parts) == 1 else Joined(parts)


def fixed_window(ranks: Sequence[int]) -> Window:
    """For a pool whose size is known. Neighbouring ranks become a range."""
    run = range(ranks[0], ranks[-1] + 1) if ranks else range(0)
    return Window(_as_given, (run if run == ranks or list(run) == list(ranks) else tuple(ranks),))


def _as_given(_: int, ranks: Sequence[int]) -> Sequence[int]:
    return ranks


def keep(pool: Pool, window: Window) -> Pool:
    """What a window picks, in the simplest form."""
    budget.spend(POOL_STEPS)
    if (size := size_of(pool)) is None:
        return Kept(pool, window)
    ranks = (window := fixed_window(window.ranks(size))).ranks(size)
    if ranks == range(size) or not ranks:
        return pool if ranks else EMPTY
    if type(pool) is Kept:
        earlier = pool.window.ranks(size_of(pool.pool) or 0)
        return Kept(pool.pool, fixed_window([earlier[rank] for rank in ranks]))
    if type(pool) is IdenticalDice and len(pool.die) == 1:
        return IdenticalDice(pool.die, len(ranks))
    if type(pool) is Joined and type(ranks) is range and (dice := _in_order(pool)):
        starts = accumulate([part.size for part in dice], initial=0)
        windows = [
            fixed_window(range(part.size)[max(ranks.start - start, 0) : max(ranks.stop - start, 0)])
            for part, start in zip(dice, starts, strict=False)
        ]
        return join(map(keep, dice, windows))
    return Kept(pool, window)


def _in_order(pool: Joined) -> list[IdenticalDice] | None:
    """Its dice from the lowest, if no roll can change their order, as with 1s to 5s and 6s."""
    spans = {part: (min(part.die.ways), max(part.die.ways)) for part in plain_dice(pool) or ()}
    budget.spend(sum([len(part.die) for part in spans]))
    ordered = sorted(spans, key=spans.__getitem__)
    return ordered if all(spans[a][1] <= spans[b][0] for a, b in pairwise(ordered)) else None


def changed(mixture: Mixture, change: Replace | Extend) -> Mixture:
    """Replacing the faces of dice or cards gives other dice or cards. Anything else is put off."""
    if type(change) is not Replace or change.omits:
        return mixture.map(lambda pool: Changed(pool, change))
    new_dice: dict[Die, Die] = {}

    def apply(pool: Pool) -> Pool:
        budget.spend(POOL_STEPS)
        if type(pool) is Joined:
            return join(map(apply, pool.parts))
        if type(pool) is IdenticalDice:
            if pool.die not in new_dice:
                new_dice[pool.die] = scored(pool.die, change.becomes).reduced()
            return identical_dice(new_dice[pool.die], pool.size)
        if type(pool) is Dealt and not change.is_random:
            return Dealt(cast("Die", pool.die.map(change.becomes)), pool.size)
        return Changed(pool, change)

    return mixture.map(apply)


def possible_members(pools: Iterable[Pool]) -> tuple[set[Rational], int]:
    """Every value that one of these may hold, and perhaps more; and a bound on its size."""
    found = list(map(_possible_members, pools))
    return set().union(*[values for values, _ in found]), max([size for _, size in found])


def _possible_members(pool: Pool) -> tuple[Collection[Rational], int]:
    if isinstance(pool, Source):
        budget.spend(10 + len(pool.die))
        return pool.die.ways, pool.size
    found = list(map(_possible_members, inputs_of(pool)))
    members, size = set().union(*[values for values, _ in found]), sum([n for _, n in found])
    match pool:
        case Kept(_, window):
            return members, size_of(pool) or max(size, len(window.ranks(size)))
        case Changed(_, Replace(becomes, _, omits)):
            members = {new for old in members for new in as_die(becomes(old)).ways}
            return members - {FAILED} if omits else members, size
        case Changed(_, Extend(_, extra)):
            added, most = possible_members(extra.ways)
            return added | members, size * (1 + most)
    return members, size


def rolled(model: Pool | Total, rolls: Sequence[Hashable]) -> Hashable:
    """What one with no dice of its own comes to, given the rolls of its inputs."""
    inputs = cast("Sequence[Roll]", rolls)
    match model:
        case Kept(_, window):
            return tuple([inputs[0][~rank] for rank in reversed(window.ranks(len(inputs[0])))])
        case Changed(_, Replace(becomes)):
            return as_roll(cast("Iterable[Rational]", map(becomes, inputs[0])))
        case Applied(_, meaning, arguments):
            return meaning(*inputs, *arguments)
        case Total(_, scores):
            return sum(map(sum, map(map, cast("Sequence[type[int]]", scores), inputs)))
    return as_roll(sum(inputs, ()))


def stand_ins(marks: Mapping[Rational, Hashable]) -> dict[Rational, Rational]:
    """For each value, the first that has the same mark. It can stand for them all."""
    firsts: dict[Hashable, Rational] = {}
    return {value: firsts.setdefault(mark, value) for value, mark in marks.items()}
