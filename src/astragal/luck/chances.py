"""The exact odds of a turn.

A die's *room* is how far luck could move it: up to its top face, or down to 1. The total is the
cup's best (or worst) less the room that luck leaves, with each collection's multiplier. Luck uses
up room in order, so it runs out in one collection: those before are full, and those after are as
they fell. Each such place is a case of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Any, NamedTuple, TypeAlias

from astragal.base.limits import Limits
from astragal.distribution import Distribution, in_order
from astragal.luck.cup import Cup, filled
from astragal.luck.level import bent
from astragal.probability import budget, sums
from astragal.probability.weights import Weights, certain, equally_likely

_Ways: TypeAlias = dict[int, int]
_Table: TypeAlias = dict[int, _Ways]


class _Run(NamedTuple):
    """Neighbours with one multiplier, which luck treats as one collection."""

    multiplier: int
    room: Weights[Any]


def odds_of_turn(cup: Cup, level: int, limits: Limits) -> Distribution[int]:
    advice = "For an estimate, roll many turns with both bounds at this luck."
    with budget.Budget(limits, advice):
        runs = list(_runs(cup))
        if level:
            left = _room_left(runs, _pushes(cup, level), abs(level) + 1)
        else:
            left = sums.add([run.room.map(run.multiplier.__mul__) for run in runs]).ways
    extreme, sign = (cup.max_potential, -1) if level > 0 else (cup.min_potential, 1)
    return Distribution(in_order({extreme + sign * room: ways for room, ways in left.items()}))


def _runs(cup: Cup) -> Iterator[_Run]:
    for multiplier, run in groupby(filled(cup), lambda dice: dice.multiplier):
        rooms = [sums.repeated(equally_likely(range(dice.sides)), dice.count) for dice in run]
        yield _Run(multiplier, sums.add(rooms))


def _pushes(cup: Cup, level: int) -> list[_Ways]:
    """For each room that the cup can have, how many draws of luck give each push short of it."""
    least, most = sum(dice.min_outcome for dice in cup), sum(dice.max_outcome for dice in cup)
    values = range(most, least - 1, -1) if level > 0 else range(least, most + 1)
    # A draw past these fills all the room, however high the level is.
    reach = [min(abs(level), 100 * room // value + 1) + 1 for room, value in enumerate(values)]
    budget.spend(6 * sum(reach))
    sign, pushes = 1 if level > 0 else -1, []
    for room, (value, draws) in enumerate(zip(values, reach, strict=True)):
        moved = (abs(bent(value, sign * percent) - value) for percent in range(draws))
        pushes.append(dict(Counter(push for push in moved if push < room)))
    return pushes


def _room_left(runs: list[_Run], pushes: list[_Ways], draws: int) -> dict[Any, int]:
    before: list[Weights[Any]] = [certain(0)]
    for run in runs:
        before.append(sums.add([before[-1], run.room]))
    every_way = before.pop().total * draws
    bits = every_way.bit_length()
    left: dict[Any, int] = defaultdict(int)
    after: _Table = {0: {0: 1}}
    for run in reversed(runs):
        for later, own in _ending_in(run, before.pop(), len(after), pushes, bits).items():
            both = sums.add([Weights[Any](own), Weights[Any](after[later])])
            # A part that is certain counts as one way there, whatever its weight.
            scale = sum(own.values()) * sum(after[later].values()) // both.total
            budget.stores(len(both), bits)
            for room, ways in both.ways.items():
                left[room] += ways * scale
        if before:
            after = _joined(run, after, bits)
    left[0] += every_way - sum(left.values())  # luck did not run out
    return left


def _ending_in(
    run: _Run, before: Weights[int], laters: int, pushes: list[_Ways], bits: int
) -> _Table:
    """For each room that the later runs can have, what is left of this one if luck ends in it."""
    rooms = len(before) + len(run.room) - 1
    budget.multiplies(len(before) * len(run.room), before.bits, run.room.bits)
    budget.multiplies(2 * rooms * laters * (1 + sum(map(len, pushes)) // len(pushes)), bits, 1)
    table: _Table = defaultdict(lambda: defaultdict(int))
    for room in range(rooms):  # of this run and those before it, together
        least, most = max(0, room - len(run.room) + 1), min(room, len(before) - 1)
        splits = (
            before.ways[earlier] * run.room.ways[room - earlier]
            for earlier in range(least, most + 1)
        )
        reached = list(accumulate(splits))  # the ways that a push fills all the earlier room
        for later in range(laters):
            for push, draws in pushes[room + later].items():
                if least <= push < room:
                    ways = reached[min(push, most) - least] * draws
                    table[later][(room - push) * run.multiplier] += ways
    return table


def _joined(run: _Run, after: _Table, bits: int) -> _Table:
    """For each room that this run and the later ones can have, what it is worth to the total."""
    budget.stores(len(run.room) * sum(map(len, after.values())), bits)
    table: _Table = defaultdict(lambda: defaultdict(int))
    for room, own_ways in run.room.ways.items():
        for later, worths in after.items():
            row = table[room + later]
            for worth, ways in worths.items():
                row[worth + room * run.multiplier] += ways * own_ways
    return table
