"""Makes the changes that were put off, for whatever needs to know a pool's members."""

import math
from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate, combinations_with_replacement, repeat
from operator import mul
from typing import TypeAlias, cast

from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.pools import model
from astragal.probability.pools.model import End, Extend, IdenticalDice, Mixture, Pool, Roll
from astragal.probability.pools.plans import swept
from astragal.probability.pools.totals import total
from astragal.probability.sums import add, repeated
from astragal.probability.weights import Die, Weights, certain, jointly, mix

_Sizes: TypeAlias = list[int]
_LARGEST_END = 200
_MAY_BE_PUT_OFF = frozenset([model.Joined, model.Changed])


def materialize(mixture: Mixture, wanted: End | None = None) -> Mixture:
    """The same odds, with no change of dice put off. Members outside ``wanted`` may be gone."""
    if _MAY_BE_PUT_OFF.isdisjoint(map(type, mixture.ways)):
        return mixture
    return mixture.then(lambda pool: _materialized(pool, wanted))


def kept(mixture: Mixture, window: model.Window) -> Mixture:
    """The members that a window picks."""
    parts, wanted = model.walk(mixture.ways), None
    changes = [type(part.change) for part in parts if type(part) is model.Changed]
    if Extend in changes and model.Named not in map(type, parts):
        wanted = window.end(min(model.possible_members(mixture.ways)[1], _LARGEST_END))
    return materialize(mixture, wanted).map(lambda pool: model.keep(pool, window))


def all_rolls(pools: Hashable) -> Weights[Roll]:
    """Every roll of a pool: the last resort."""
    if type(pools) is Weights and model.is_listed(pools):
        return pools
    return materialize(model.models(pools)).then(_rolls)


def count_rolls(pools: Hashable) -> int:
    """About how many sorted rolls a pool has. It stops growing at 30 dice or cards."""
    if isinstance(pools, model.Source):
        others = len(pools.die) - 1
        if type(pools) is model.Dealt:
            others = min(others, pools.die.total - pools.size)
        return math.comb(others + pools.size, min(pools.size, others, 30))
    if isinstance(pools, Weights):
        return len(pools) if model.is_listed(pools) else sum(map(count_rolls, pools.ways))
    parts = () if isinstance(pools, tuple) else model.inputs_of(cast("Pool", pools))
    explodes = type(pools) is model.Changed and type(pools.change) is Extend
    return math.prod(map(count_rolls, parts)) * (100 if explodes else 1)


def sorted_rolls(die: Die, size: int, falling: bool) -> tuple[Iterable[Roll], list[int]]:
    """The rolls of identical dice, with the most of the first face first, and the ways of each.

    Of n dice, k show the first face in C(n, k) w^k ways, and n - k show the later faces. So the
    ways are built from the last face back.
    """
    faces, bits = sorted(die.ways, reverse=falling), size * die.bits
    if len(faces) == 1:
        return [(faces[0],) * size], [1]
    products = count_rolls(IdenticalDice(die, size)) * (1 + size // len(faces))
    budget.multiplies(products, bits, bits // 4)
    ways = [[die.ways[faces[-1]] ** n] for n in range(size + 1)]
    for face in faces[-2::-1]:
        for n in range(size, 0 if face != faces[0] else size - 1, -1):
            for k in range(1, n + 1):
                ways[n] += map(mul, ways[n - k], repeat(math.comb(n, k) * die.ways[face] ** k))
    return combinations_with_replacement(faces, size), ways[size][::-1]


def _rolls(pool: Pool) -> Weights[Roll]:
    if type(pool) is model.Kept and model.size_of(pool) == 1:
        return jointly([total(certain(pool))])
    dice = model.plain_dice(pool)
    if dice is None or len(random := [part for part in dice if len(part.die) > 1]) > 1:
        return cast("Weights[Roll]", swept([model.Applied((pool,))], {}))
    fixed = model.as_roll([p.die.first for p in dice if p not in random for _ in range(p.size)])
    if not random:
        return certain(fixed)
    die, size = random[0].die, random[0].size
    budget.stores(count_rolls(random[0]) * (2 + (size + 4 * len(fixed)) // 8), size * die.bits)
    rolls, ways = sorted_rolls(die, size, True)
    if fixed:
        rolls = [tuple(sorted(roll + fixed, reverse=True)) for roll in rolls]
    return Weights(dict(zip(rolls, ways, strict=True)))


def merge(mixtures: Iterable[Mixture]) -> Mixture:
    """Independent pools as one."""
    return jointly(list(mixtures)).map(model.join)


def _materialized(pool: Pool, wanted: End | None) -> Mixture:
    if type(pool) is model.Joined and model.Changed in map(type, pool.parts):
        return merge([_materialized(part, wanted) for part in pool.parts])
    if type(pool) is not model.Changed:
        return certain(pool)
    return _materialized(pool.pool, None).then(lambda case: _applied(pool.change, case, wanted))


def _applied(change: model.Replace | Extend, pool: Pool, wanted: End | None) -> Mixture:
    if type(pool) is model.Joined:
        return merge([_applied(change, part, wanted) for part in pool.parts])
    if not isinstance(pool, IdenticalDice):  # its members are not independent
        if not change.is_random:
            return model.changed(certain(pool), change)
        return model.models(_rolls(pool)).then(lambda roll: _applied(change, roll, wanted))
    if not isinstance(change, Extend):
        if not change.omits:
            return model.changed(certain(pool), change)
        after = cast("Die", pool.die.map(change.becomes))
        left = after.where(lambda value: value is not model.FAILED)
        sizes = repeated(after.map(lambda value: int(value is not model.FAILED)), pool.size)
        return sizes.map(lambda size: model.identical_dice(left, int(size)))
    # Given whether a die passes the test, it is a die of the faces that pass, or that fail.
    passing, failing = pool.die.where(change.passes), pool.die.where(lambda v: not change.passes(v))
    cases = [(certain(model.identical_dice(failing, 1)), failing.total)] if failing else []
    if passing:
        extended = merge([certain(model.identical_dice(passing, 1)), change.extra])
        cases.append((extended, passing.total))
    return _copies(mix(cases), pool.size, wanted)


def _copies(mixture: Mixture, count: int, end: End | None) -> Mixture:
    """Copies of a mixture of dice, by doubling, less dice that others keep out of the end.

    To a keep of three, a hundred 6s are the same as three, so few cases are left at each step.
    The numbers of each die are the digits of one integer, so that to join pools is to add.
    """
    cases = {pool: {p.die: p.size for p in model.plain_dice(pool) or ()} for pool in mixture.ways}
    dice = list(dict.fromkeys([die for sizes in cases.values() for die in sizes]))
    budget.spend(model.POOL_STEPS * len(mixture) + 2 * sum(map(len, dice)))
    bases = [1 + count * max([sizes.get(die, 0) for sizes in cases.values()]) for die in dice]
    units, trim = list(accumulate(bases[:-1], mul, initial=1)), end and _trimming(dice, end)

    def digits(code: Rational) -> _Sizes:
        return [code // unit % base for unit, base in zip(units, bases, strict=True)]

    def trimmed(codes: Die) -> Die:
        budget.spend(10 * len(codes) * len(dice))
        return codes.map(lambda code: sum(map(mul, trim(digits(code)), units))) if trim else codes

    codes: Die = mixture.map(lambda p: sum(map(mul, map(cases[p].get, dice, repeat(0)), units)))
    copies = single = trimmed(codes).reduced()
    for digit in f"{count:b}"[1:]:
        copies = trimmed(add([copies, copies]))
        if digit == "1":
            copies = trimmed(add([copies, single]))
    return copies.map(lambda code: model.join(map(model.identical_dice, dice, digits(code))))


def _trimming(dice: list[Die], end: End) -> Callable[[_Sizes], _Sizes]:
    """A function from how many there are of each kind of die to how many matter."""
    ranked = [sorted(face if end.is_highest else -face for face in die.ways) for die in dice]
    never_worse = [
        [at for at, other in enumerate(ranked) if other is not own and other[0] >= own[-1]]
        for own in ranked
    ]
    only_best = [max([faces[-1] for faces in ranked])]

    def trim(sizes: _Sizes) -> _Sizes:
        rooms = [max(end.size - sum(map(sizes.__getitem__, ahead)), 0) for ahead in never_worse]
        left = [
            size if room and faces[1:] else min(size, room)
            for faces, size, room in zip(ranked, sizes, rooms, strict=True)
        ]
        best = sum([size for size, faces in zip(left, ranked, strict=True) if faces == only_best])
        return sizes if end.has_totals and not best == sum(left) == end.size else left

    return trim
