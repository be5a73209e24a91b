"""The stages that roll dice or deal cards. At each face they decide how many show it.

Of n dice, k show a face of weight w in C(n, k) w^k ways, and the rest then lack that face. Of a
face's w copies in a deck, k are dealt in C(w, k) ways.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, repeat
from math import comb, prod
from operator import mul
from typing import NamedTuple, TypeAlias

from astragal.base.memo import Memo
from astragal.probability import budget
from astragal.probability.pools.model import Dealt, IdenticalDice
from astragal.probability.pools.stages import RANDOM, Groups, Labels, Stage, among, shown, totals

_Moves: TypeAlias = list[tuple[int, int, int]]
"""How many show the face, the next state, and the ways."""


def _moves(are_cards: bool, weight: int, later: int, size: int) -> _Moves:
    """The state is how many are left. ``later`` is the weight of the faces to come."""
    if are_cards:
        counts = range(max(0, size - later), min(size, weight) + 1)
        budget.multiplies(len(counts) * (2 + size // 8), weight, weight)
        return [(count, size - count, comb(weight, count)) for count in counts]
    bits, is_open = size * weight.bit_length(), weight and later
    budget.multiplies(4 * size if is_open else 4, bits, size if is_open else bits // 2)
    if not is_open:
        return [(0, size, 1)] if later else [(size, 0, weight**size)]
    orders = accumulate(range(size), lambda ways, k: ways * (size - k) // (k + 1), initial=1)
    ways = map(mul, orders, accumulate(repeat(weight), mul, initial=1))
    return list(zip(range(size + 1), range(size, -1, -1), ways, strict=True))


def source(pool: IdenticalDice | Dealt, faces: Labels) -> Stage:
    left, size, are_cards = [pool.die.total], pool.size, type(pool) is Dealt
    budget.stores(1, size * pool.die.bits)

    def given(groups: Groups) -> Sequence[object]:
        weights = totals(pool.die.ways, faces, groups)
        left[:] = list(accumulate(weights[::-1], initial=0))[::-1]
        tables: Memo[tuple[int, int], object] = Memo(
            lambda face: Memo(partial(_moves, are_cards, *face))
        )
        most = size if are_cards else 1  # faces that differ by no more than this share their moves
        return [tables[n, min(later, most)] for n, later in zip(weights, left[1:], strict=True)]

    stage = Stage(RANDOM, given, among(pool.die.ways, faces), size, size, start=size, end=0)
    stage.ways_left = lambda done, count: (comb if are_cards else pow)(left[done], count)
    return stage


class Part(NamedTuple):
    """Dice or cards, of which only those that follow the first ``skip`` are ``kept``."""

    faces: int
    """The place of those that they have left, in a table."""
    are_cards: bool
    size: int
    skip: int
    kept: int


_State: TypeAlias = tuple[Part, ...]


def several(pools: Sequence[tuple[IdenticalDice | Dealt, int, int]], faces: Labels) -> Stage:
    """Each comes with how many of it are skipped and kept. The state is what is left of them.

    Once its 7 and 8 are gone, a d8 is one more d6, and it does not matter which part is which.
    """
    table = [(0, 0, 0)]  # a face's weight, the place of the faces after it, and their total with it
    states: list[_State] = [(), ()]

    def numbered(state: _State) -> int:
        states.append(state)
        return len(states) - 1 if state else 0

    def ways_of(part: Part) -> int:
        return int((comb if part.are_cards else pow)(table[part.faces][2], part.size))

    def moves_of(part: Part) -> dict[tuple[int, _State], int]:
        (weight, later, total), found = table[part.faces], defaultdict[tuple[int, _State], int](int)
        for count, size, ways in _moves(part.are_cards, weight, total - weight, part.size):
            kept = min(max(count - part.skip, 0), part.kept)
            rest = Part(later, part.are_cards, size, max(part.skip - count, 0), part.kept - kept)
            found[kept, (rest,) if rest.kept else ()] += ways if rest.kept else ways * ways_of(rest)
        return found

    own, merged, numbers = Memo(moves_of), Memo(_merged), Memo(numbered)

    def moves(number: int) -> _Moves:
        found: dict[tuple[int, _State], int] = {(0, ()): 1}
        for part in states[number]:
            earlier, found = found, defaultdict(int)
            budget.spend(len(earlier) * len(own[part]) * (15 + 2 * len(states[number])))
            for (count, left), ways in earlier.items():
                for (more, rest), times in own[part].items():
                    found[count + more, merged[left + rest]] += ways * times
        return [(count, numbers[left], n) for (count, left), n in found.items()]

    def given(groups: Groups) -> Sequence[object]:
        places, parts = {table[0]: 0}, []
        for pool, skip, kept in pools:
            place = 0
            for weight in reversed(totals(pool.die.ways, faces, groups)):
                face = weight, place, weight + table[place][2]
                place = places.setdefault(face, len(places))
                table[place : place + 1] = [face]
            parts.append(Part(place, type(pool) is Dealt, pool.size, skip, kept))
        states[1] = _merged(tuple(parts))
        return [Memo(moves)] * len(groups)

    size, rolls = sum([kept for _, _, kept in pools]), [pool for pool, _, _ in pools]
    budget.stores(len(rolls), sum([pool.size * pool.die.bits for pool in rolls]))
    whole = prod([(comb if type(p) is Dealt else pow)(p.die.total, p.size) for p in rolls])
    labels = among({face for pool in rolls for face in pool.die.ways}, faces)
    stage = Stage(RANDOM, given, labels, size, size, start=1, end=0)
    stage.ways_left = lambda done, number: prod(map(ways_of, states[number])) if done else whole
    stage.tells, stage.is_ranked = shown(stage), size < sum([pool.size for pool in rolls])
    return stage


def _merged(parts: _State) -> _State:
    merged: list[Part] = []
    for part in sorted(parts):
        last = merged[-1] if merged else None
        if last and last[:2] == part[:2] == (part.faces, False) and _is_plain(last, part):
            merged[-1] = Part(part.faces, False, size := last.size + part.size, 0, size)
        else:
            merged.append(part)
    return tuple(merged)


def _is_plain(one: Part, other: Part) -> bool:
    return one.kept == one.size and other.kept == other.size


def drawn(deck: Stage, size: int) -> Stage:
    """Cards from what a `sized` stage counts."""

    def moves(later: int, given: tuple[int, int]) -> _Moves:
        return _moves(True, given[1], later, given[0])

    def given(groups: Groups) -> Sequence[object]:
        return [Memo(partial(moves, size))] * (len(groups) - 1) + [Memo(partial(moves, 0))]

    return Stage(RANDOM, given, deck.labels, size, size, [deck], size, tells=shown(deck))
