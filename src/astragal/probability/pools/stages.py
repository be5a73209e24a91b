"""The stages of a sweep. At each face, a stage says how many members of one pool show it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TypeAlias

from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.language.readers import Reader

Labels: TypeAlias = list[Rational | None]
"""For each face, the value of the members that come from it, or None if none can."""
Groups: TypeAlias = list[list[int]]
"""The places of the faces, with those together that nothing tells apart."""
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


def sized(pool: Stage) -> Stage:
    """The same members. The state is how many have come."""
    line = "{count} = {0}; {next} = {state} + {0}"
    return Stage(line, always(None), pool.labels, pool.most, pool.size, [pool], 0)


def known(copies: Mapping[Rational, int], faces: Labels) -> Stage:
    size, given = sum(copies.values()), partial(totals, copies, faces)
    return Stage("{count} = {given}", given, among(copies, faces), size, size)


def together(parts: list[Stage], labels: Labels) -> Stage:
    most = sum([part.most for part in parts])
    size = None if any(part.size is None for part in parts) else most
    return Stage("{count} = sum((0{inputs}))", always(None), labels, most, size, parts)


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
    given = always([(bisect_left(places, n), min(n, end)) for n in range(end + pool.most + 1)])
    line = "{count}, {next} = {given}[{state} + {0}]; {count} -= {given}[{state}][0]"
    size = None if pool.size is None else len(places)
    return Stage(line, given, pool.labels, len(places), size, [pool], 0, end, shown(pool), True)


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
    turns = shown(inputs[0]) if reader.in_turns else [0] * len(labels)
    tells = [x is not None and (x, turn) for x, turn in zip(labels, turns, strict=True)]
    line, each = (PICKING, always(reader.step)) if reader.picks else (line, given)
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


def _last_labels(labels: Labels, groups: Groups) -> Labels:
    """The label of each group, unless the next that has one has the same."""
    found = [labels[group[0]] for group in groups]
    for at, later in pairwise([at for at, label in enumerate(found) if label is not None]):
        if found[at] == found[later]:
            found[at] = None
    return found


def always(given: object) -> Callable[[Groups], Sequence[object]]:
    return lambda groups: [given] * len(groups)


def per_face(
    given: Sequence[object] | Mapping[int, object],
) -> Callable[[Groups], Sequence[object]]:
    return lambda groups: [given[group[0]] for group in groups]


def totals(weights: Mapping[Rational, int], faces: Labels, groups: Groups) -> list[int]:
    return [
        sum([weights.get(face, 0) for at in group if (face := faces[at]) is not None])
        for group in groups
    ]


def among(values: Container[Rational | None], faces: Labels) -> Labels:
    return [face if face in values else None for face in faces]


def shown(stage: Stage) -> list[int]:
    return [label is not None for label in stage.labels]
