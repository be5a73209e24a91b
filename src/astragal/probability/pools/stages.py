"""The stages of a sweep. At each face, a stage says how many members of one pool show it.

Of n dice, k show a face of weight w in C(n, k) w^k ways, and the rest then lack that face. Of a
face's w copies in a deck, k are dealt in C(w, k) ways. Every other count follows from those.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, pairwise, repeat
from math import comb, prod
from operator import mul
from typing import NamedTuple, TypeAlias

from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.language.readers import Reader
from astragal.probability import budget
from astragal.probability.pools.model import Dealt, Source

Labels: TypeAlias = list[Rational | None]
"""For each face, the value of the members that come from it, or None if none can."""
Groups: TypeAlias = list[list[int]]
"""The places of the faces, with those together that nothing tells apart."""
_Moves: TypeAlias = list[tuple[int, int, int]]
"""How many show the face, the next state, and the ways."""
RANDOM = "for {count}, {next}, {ways} in {given}[{state}{inputs}]:"
PICKING = "{count}, {next} = {given}({state}{inputs})"
HOLDING = "{next} = {state} + {0} * {given}[1]; {count} = {next} * {given}[0]; {next} -= {count}"


@dataclass(eq=False)
class Stage:
    """``line`` is its step, in Python. ``given`` has what that needs to know of each face.

    From its ``{state}`` and the counts ``{0}``, ``{1}``... of its inputs, the line sets its own
    ``{count}`` and its ``{next}`` state. A random one goes through them, each with its ``{ways}``.
    """

    line: str
    given: Callable[[Groups], Sequence[object]]
    labels: Labels
    most: int
    size: int | None = None
    """How many members it counts in all, if that is certain."""
    inputs: Sequence[Stage] = ()
    start: Hashable = None
    end: Hashable = None
    """A state after which it counts no more."""
    tells: Sequence[Hashable] = ()
    """For each face, all that it can tell of it."""
    is_ranked: bool = False
    """Whether it needs the faces in their order."""
    ways_left: Callable[..., int] | None = None
    """Of dice or cards: in how many ways a state can go on, after so many groups of faces."""


# Stages that follow from others


def sized(pool: Stage) -> Stage:
    """The same members. The state is how many have come."""
    line = "{count} = {0}; {next} = {state} + {0}"
    return Stage(line, _always(None), pool.labels, pool.most, pool.size, [pool], 0)


def known(copies: Mapping[Rational, int], faces: Labels) -> Stage:
    size, given = sum(copies.values()), partial(_totals, copies, faces)
    return Stage("{count} = {given}", given, _among(copies, faces), size, size)


def together(parts: list[Stage], labels: Labels) -> Stage:
    most = sum([part.most for part in parts])
    size = None if any(part.size is None for part in parts) else most
    return Stage("{count} = sum((0{inputs}))", _always(None), labels, most, size, parts)


def relabelled(pool: Stage, labels: Labels) -> Stage:
    """The same members with other values, less those that have none."""
    size = pool.size if labels.count(None) == pool.labels.count(None) else None
    pairs = zip(pool.labels, labels, strict=True)
    factors = [int(old is None or new is not None) for old, new in pairs]
    line = "{count} = {0} * {given}"
    marks = [0 if factor else None for factor in factors]
    return Stage(line, per_face(factors), labels, pool.most, size, [pool], tells=marks)


def ranked(pool: Stage, places: list[int]) -> Stage:
    """The members that come at some places, from 0. The state is how many have come."""
    end = places[-1] + 1 if places else 0
    given = _always([(bisect_left(places, n), min(n, end)) for n in range(end + pool.most + 1)])
    line = "{count}, {next} = {given}[{state} + {0}]; {count} -= {given}[{state}][0]"
    size = None if pool.size is None else len(places)
    return Stage(line, given, pool.labels, len(places), size, [pool], 0, end, _shown(pool), True)


def gathered(pool: Stage, labels: Labels) -> Stage:
    """Holds the count of each value back until its last face. A face with no label is left out."""

    def given(groups: Groups) -> Sequence[object]:
        pairs = zip(_last_labels(labels, groups), groups, strict=True)
        return [(last is not None, labels[group[0]] is not None) for last, group in pairs]

    return Stage(HOLDING, given, pool.labels, pool.most, pool.size, [pool], 0)


def folding(inputs: list[Stage], labels: Labels, reader: Reader) -> Stage:
    """A reader. Many states of the sweep share one of its states, so its steps are remembered."""
    step = cache(reader.step)

    def given(groups: Groups) -> Sequence[object]:
        return [value is not None and (step, value) for value in _last_labels(labels, groups)]

    test = "{given}" if reader.in_order or inputs[1:] else "{0} and {given}"
    line = "{next} = {given}[0]({state}, {given}[1]{inputs}) if " + test + " else {state}"
    turns = _shown(inputs[0]) if reader.in_turns else [0] * len(labels)
    tells = [x is not None and (x, turn) for x, turn in zip(labels, turns, strict=True)]
    line, each = (PICKING, _always(reader.step)) if reader.picks else (line, given)
    return Stage(line, each, labels, inputs[0].most, None, inputs, reader.start, tells=tells)


def reducing(
    inputs: list[Stage],
    labels: Labels,
    start: Hashable,
    combine: object,
    item: Callable[..., Hashable],
) -> Stage:
    """Combines ``item(value, *counts)`` for each face that the first pool shows, in any order."""
    line = "{next} = {given}[0]({state}, {given}[1][0{inputs}]) if {0} else {state}"
    given = per_face(Memo(lambda at: (combine, Memo(lambda key: item(labels[at], *key[1:])))))
    tells = [label is not None and (label,) for label in labels]
    return Stage(line, given, labels, inputs[0].most, None, inputs, start, tells=tells)


# Stages that roll dice or deal cards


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


def source(pool: Source, faces: Labels) -> Stage:
    left, size, are_cards = [pool.die.total], pool.size, type(pool) is Dealt
    budget.stores(1, size * pool.die.bits)

    def given(groups: Groups) -> Sequence[object]:
        weights = _totals(pool.die.ways, faces, groups)
        left[:] = list(accumulate(weights[::-1], initial=0))[::-1]
        tables: Memo[tuple[int, int], object] = Memo(
            lambda face: Memo(partial(_moves, are_cards, *face))
        )
        most = size if are_cards else 1  # faces that differ by no more than this share their moves
        return [tables[n, min(later, most)] for n, later in zip(weights, left[1:], strict=True)]

    stage = Stage(RANDOM, given, _among(pool.die.ways, faces), size, size, start=size, end=0)
    stage.ways_left = lambda done, count: pool.ways(left[done], count)
    return stage


class _Part(NamedTuple):
    """Dice or cards, of which only those that follow the first ``skip`` are ``kept``."""

    faces: int
    """The place of those that they have left, in a table."""
    are_cards: bool
    size: int
    skip: int
    kept: int


_State: TypeAlias = tuple[_Part, ...]


def several(pools: Sequence[tuple[Source, int, int]], faces: Labels) -> Stage:
    """Each comes with how many of it are skipped and kept. The state is what is left of them.

    Once its 7 and 8 are gone, a d8 is one more d6, and it does not matter which part is which.
    """
    table = [(0, 0, 0)]  # a face's weight, the place of the faces after it, and their total with it
    states: list[_State] = [(), ()]

    def numbered(state: _State) -> int:
        states.append(state)
        return len(states) - 1 if state else 0

    def ways_of(part: _Part) -> int:
        return int((comb if part.are_cards else pow)(table[part.faces][2], part.size))

    def moves_of(part: _Part) -> dict[tuple[int, _State], int]:
        (weight, later, total), found = table[part.faces], defaultdict[tuple[int, _State], int](int)
        for count, size, ways in _moves(part.are_cards, weight, total - weight, part.size):
            kept = min(max(count - part.skip, 0), part.kept)
            rest = _Part(later, part.are_cards, size, max(part.skip - count, 0), part.kept - kept)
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
            for weight in reversed(_totals(pool.die.ways, faces, groups)):
                face = weight, place, weight + table[place][2]
                place = places.setdefault(face, len(places))
                table[place : place + 1] = [face]
            parts.append(_Part(place, type(pool) is Dealt, pool.size, skip, kept))
        states[1] = _merged(tuple(parts))
        return [Memo(moves)] * len(groups)

    size, rolls = sum([kept for _, _, kept in pools]), [pool for pool, _, _ in pools]
    budget.stores(len(rolls), sum([pool.size * pool.die.bits for pool in rolls]))
    whole = prod([pool.ways(pool.die.total, pool.size) for pool in rolls])
    labels = _among({face for pool in rolls for face in pool.die.ways}, faces)
    stage = Stage(RANDOM, given, labels, size, size, start=1, end=0)
    stage.ways_left = lambda done, number: prod(map(ways_of, states[number])) if done else whole
    stage.tells, stage.is_ranked = _shown(stage), size < sum([pool.size for pool in rolls])
    return stage


def _merged(parts: _State) -> _State:
    merged: list[_Part] = []
    for part in sorted(parts):
        last = merged[-1] if merged else None
        if last and last[:2] == part[:2] == (part.faces, False) and _is_plain(last, part):
            merged[-1] = _Part(part.faces, False, size := last.size + part.size, 0, size)
        else:
            merged.append(part)
    return tuple(merged)


def _is_plain(one: _Part, other: _Part) -> bool:
    return one.kept == one.size and other.kept == other.size


def drawn(deck: Stage, size: int) -> Stage:
    """Cards from what a `sized` stage counts."""

    def moves(later: int, given: tuple[int, int]) -> _Moves:
        return _moves(True, given[1], later, given[0])

    def given(groups: Groups) -> Sequence[object]:
        return [Memo(partial(moves, size))] * (len(groups) - 1) + [Memo(partial(moves, 0))]

    return Stage(RANDOM, given, deck.labels, size, size, [deck], size, tells=_shown(deck))


# What a stage knows of each face


def _last_labels(labels: Labels, groups: Groups) -> Labels:
    """The label of each group, unless the next that has one has the same."""
    found = [labels[group[0]] for group in groups]
    for at, later in pairwise([at for at, label in enumerate(found) if label is not None]):
        if found[at] == found[later]:
            found[at] = None
    return found


def _always(given: object) -> Callable[[Groups], Sequence[object]]:
    return lambda groups: [given] * len(groups)


def per_face(
    given: Sequence[object] | Mapping[int, object],
) -> Callable[[Groups], Sequence[object]]:
    return lambda groups: [given[group[0]] for group in groups]


def _totals(weights: Mapping[Rational, int], faces: Labels, groups: Groups) -> list[int]:
    return [
        sum([weights.get(face, 0) for at in group if (face := faces[at]) is not None])
        for group in groups
    ]


def _among(values: Container[Rational | None], faces: Labels) -> Labels:
    return [face if face in values else None for face in faces]


def _shown(stage: Stage) -> list[int]:
    return [label is not None for label in stage.labels]
