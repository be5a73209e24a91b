"""Turns readings of pools into the stages of a sweep, in an order of the faces that suits them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from operator import add, itemgetter
from typing import NamedTuple, TypeAlias, cast

from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.language.readers import Reader
from astragal.probability import budget
from astragal.probability.pools import model, stages
from astragal.probability.pools.model import FAILED, Applied, End, Pool, Reading, Roll, Total
from astragal.probability.pools.stages import Labels, Stage
from astragal.probability.pools.sweep import CannotSweep, Fold, Sum, sweep
from astragal.probability.weights import Row, Weights

_Names: TypeAlias = Mapping[model.Named, Pool]
_Answer: TypeAlias = Callable[[Row], Hashable]
"""Takes the results of the sweep's outputs."""
_Face: TypeAlias = tuple[Rational, int | None]
"""A value, and the number of the only dice or cards that it is a face of, if it is not of all."""
_Item: TypeAlias = Callable[[Rational, int], Hashable]
_FEW_PAIRS, _FEW_COUNTS, _FEW_DROPPED = 9, 1500, 3
_ALL = model.Window(range)


def swept(readings: Sequence[Reading], names: _Names, may_pair: bool = True) -> Weights[Hashable]:
    """The odds of a reading, or of a row of several, of pools with no random change put off.

    Without ``may_pair``, it refuses to list each roll of one pool with each roll of another.
    """
    pools = model.walk([*[pool for each in readings for pool in each.parts], *names.values()])
    dice = [pool.die for pool in pools if isinstance(pool, model.Source)]
    values = {value for die in dice for value in die.ways} or {0}
    faces = sorted(
        values, key=lambda face: (isinstance(face, str), face is FAILED, face), reverse=True
    )
    best = first = _from_the_highest(readings, names, faces, rolls_keeps=True)
    if best.listed and any(stage.is_ranked and not stage.inputs for stage in best.stages):
        first = _from_the_highest(readings, names, faces, rolls_keeps=False)
    for order in first.other_orders():
        if best.listed:
            best = min(best, _Plan(readings, names, order, rolls_keeps=False), key=_Plan.cost)
    if best.pairs_rolls and not may_pair:
        raise CannotSweep
    odds, answers = sweep(best.stages, best.outputs), best.answers
    if not answers[1:]:
        return odds.map(answers[0])
    if {itemgetter}.issuperset(map(type, answers)):
        return odds
    return odds.map(lambda results: tuple([answer(results) for answer in answers]))


def _from_the_highest(
    readings: Sequence[Reading], names: _Names, faces: list[Rational], rolls_keeps: bool
) -> _Plan:
    plan = _Plan(readings, names, [(face, None) for face in faces], rolls_keeps)
    if not (plan.is_misaligned or plan.may_take_turns):
        return plan
    # With faces of their own, the pools can go in any order, and only one rolls at a time.
    owned = [(face, at) for face in faces for at in reversed(range(plan.sources))]
    apart = _Plan(readings, names, owned, rolls_keeps)
    holds_counts = any(stage.line is stages.HOLDING for stage in apart.stages)
    return plan if holds_counts and not plan.is_misaligned else apart


class _Listed(NamedTuple):
    """A pool that no stage can count in this order. It is worked out from listed rolls."""

    pool: Pool
    inputs: list[Stage | _Listed]
    most: int


class _Plan:
    """With ``rolls_keeps``, dice and a keep of them may be one stage. The faces must then fall."""

    def __init__(
        self, readings: Sequence[Reading], names: _Names, faces: Sequence[_Face], rolls_keeps: bool
    ) -> None:
        self._faces, self._rolls_keeps = faces, rolls_keeps
        self.stages: list[Stage] = []
        self.outputs: list[Fold | Sum] = []
        self.listed = 0
        """How many pools it must list."""
        self.pairs_rolls = False
        self.sources, self.is_misaligned, self.may_take_turns = 0, False, False
        self._unsorted: list[Labels] = []
        self._of_names: Memo[model.Named, Stage | _Listed] = Memo(lambda n: self._stage(names[n]))
        self.answers = [self._answer(reading) for reading in readings]

    def cost(self) -> int:
        """To list a pool is about as bad as to roll four more side by side."""
        return 4 * self.listed + self.sources

    def other_orders(self) -> Iterator[list[_Face]]:
        """By the values that came out of order, or from the lowest."""
        for labels in sorted(self._unsorted, key=lambda labels: -len(set(labels)))[:2]:
            marks = {face: (x is None, x) for face, x in zip(self._faces, labels, strict=True)}
            yield sorted(marks, key=marks.__getitem__, reverse=True)
        if self.listed and not self._unsorted:
            yield [*reversed(self._faces)]

    def _add(self, stage: Stage) -> Stage:
        budget.spend(200 + 5 * len(self._faces) + stage.most)
        self.stages.append(stage)
        return stage

    def _own_faces(self) -> Labels:
        self.sources += 1
        return [face if at in (None, self.sources - 1) else None for face, at in self._faces]

    def _shared_labels(self, inputs: Sequence[Stage]) -> Labels:
        """Empty unless each face gives the same value in all of them."""
        labels = inputs[0].labels
        for stage in inputs[1:]:
            pairs = list(zip(labels, stage.labels, strict=True))
            if any(ours != theirs and None not in (ours, theirs) for ours, theirs in pairs):
                self.is_misaligned = True
                return []
            labels = [theirs if ours is None else ours for ours, theirs in pairs]
        return labels

    def _stage(self, pool: Pool) -> Stage | _Listed:
        if isinstance(pool, model.Named):
            return self._of_names[pool]
        is_best_few = self._rolls_keeps and _is_best_few(pool)
        if is_best_few or isinstance(pool, (model.Source, model.Joined)):
            inputs, pool = self._parts(model.parts_of(pool)), model.EMPTY
            if len(inputs) == 1:
                return inputs[0]
        else:
            inputs = [self._stage(part) for part in model.inputs_of(pool)]
        counted = [stage for stage in inputs if isinstance(stage, Stage)]
        if isinstance(pool, model.Drawn):
            if not counted:
                raise CannotSweep
            return self._add(stages.drawn(self._add(stages.sized(counted[0])), pool.size))
        if counted == inputs and (stage := self._counting(pool, counted)):
            return self._add(stage)
        most = sum([part.most for part in inputs])
        most = max(most, len(pool.window.ranks(most))) if type(pool) is model.Kept else most
        return _Listed(pool, inputs, most)

    def _parts(self, parts: Sequence[Pool]) -> list[Stage | _Listed]:
        """Its dice and cards are one stage."""
        rolled, copies, found = [], {}, []
        for part in parts:
            pool = part.pool if type(part) is model.Kept and self._rolls_keeps else part
            if not isinstance(pool, model.Source):
                found.append(self._stage(part))
            elif type(part) is model.IdenticalDice and len(part.die) == 1:
                copies[part.die.first] = part.size
            elif type(ranks := getattr(part, "window", _ALL).ranks(pool.size)) is range:
                rolled.append((pool, pool.size - ranks.stop, len(ranks)))
            else:
                found.append(self._stage(part))
        if rolled:
            (pool, _, kept), faces = rolled[0], self._own_faces()
            is_one = not rolled[1:] and kept == pool.size
            found.append(
                self._add(stages.source(pool, faces) if is_one else stages.several(rolled, faces))
            )
        if copies or not found:
            found.append(self._add(stages.known(copies, self._own_faces())))
        return found

    def _counting(self, pool: Pool, inputs: list[Stage]) -> Stage | None:
        first = inputs[0]
        match pool:
            case model.Joined() if labels := self._shared_labels(inputs):
                return stages.together(inputs, labels)
            case model.Changed(_, model.Replace(becomes)):
                new = cast("Labels", [FAILED if x is None else becomes(x) for x in first.labels])
                return stages.relabelled(first, [None if x is FAILED else x for x in new])
            case model.Kept(_, window):
                sizes = range(first.most + 1) if first.size is None else [first.size]
                budget.spend(len(sizes) * (10 + len(window.ranks(first.most))))
                orders = [falling for falling in (True, False) if _is_sorted(first.labels, falling)]
                self._unsorted += [] if orders else [first.labels]
                for falling in orders:
                    if (at := window.depths(falling, sizes)) is not None:
                        return stages.ranked(first, at)
            case Applied(_, _, arguments, reader) if reader:
                return self._reading(inputs, reader, arguments, not reader.in_order)
        return None

    def _gathered(
        self, inputs: list[Stage], only_first: bool, reader: Reader | None = None
    ) -> tuple[list[Stage], Labels] | None:
        """The count of each value in one step. The faces that have it must be neighbours."""
        labels = self._shared_labels(inputs)
        if only_first:  # values that the first pool lacks do not matter
            own = set(inputs[0].labels)
            labels = [label if label in own else None for label in labels]
        shown = [label for label in labels if label is not None]
        is_split = len(list(groupby(shown))) > len(set(shown))
        if not labels or is_split or (reader and reader.in_order and not _is_sorted(labels, True)):
            self._unsorted += [labels] if labels else []
            return None
        if reader and reader.in_turns:
            self.may_take_turns |= inputs[0].most * inputs[1].most > _FEW_PAIRS
            if _come_in_turns(*inputs):
                return inputs, labels
        if len(set(shown)) < len(shown):
            inputs = [self._add(stages.gathered(stage, labels)) for stage in inputs]
        return inputs, labels

    def _reading(
        self, inputs: list[Stage], reader: Reader, arguments: Row, only_first: bool = False
    ) -> Stage | None:
        found = self._gathered(inputs, only_first, reader)
        step = (lambda *given: reader.step(*given, *arguments)) if arguments else reader.step
        return found and stages.folding(*found, reader._replace(step=step))

    # From readings to the sweep's outputs

    def _output(self, output: Fold | Sum) -> _Answer:
        self.outputs.append(output)
        return itemgetter(len(self.outputs) - 1)

    def _answer(self, reading: Reading) -> _Answer:
        inputs = [self._stage(pool) for pool in reading.parts]
        counted = [stage for stage in inputs if isinstance(stage, Stage)]
        if isinstance(reading, Total):
            if counted == inputs:
                terms = [(s, _scores(s, f)) for s, f in zip(counted, reading.scores, strict=True)]
                may_cap = all(min(scores) >= 0 for _, scores in terms)
                return self._output(Sum(terms, reading.cap if may_cap else None))
            score = cast("Callable[[Rational], Rational]", reading.scores[0])
            if not inputs[1:] and (
                answer := self._reduced(inputs[0], 0, add, lambda value, n: n * score(value))
            ):
                return answer
        elif (reader := reading.reader) and counted == inputs:
            if stage := self._reading(counted, reader, reading.arguments):
                return self._output(Fold(stage, reader.finish))
            self.listed += 1
        self.pairs_rolls |= len(inputs) > 1
        rolls, finish = list(map(self._roll, inputs)), Memo(partial(model.rolled, reading))
        if isinstance(reading, Applied) and reading.meaning is tuple:
            return rolls[0]
        return lambda results: finish[tuple([roll(results) for roll in rolls])]

    def _roll(self, source: Stage | _Listed, end: End | None = None) -> _Answer:
        """Listing is the fold whose state is the roll, or the end of it that is wanted."""
        if isinstance(source, Stage) and not end and (answer := self._by_counts(source)):
            return answer
        merged: object = max if end == End(True, 1) else cache(partial(_merged, end))
        if isinstance(source, Stage) and not end and _is_sorted(source.labels, True):
            merged = add
        if answer := self._reduced(source, (), merged, partial(_copies, end)):
            return answer
        pool, inputs, _ = cast("_Listed", source)
        self.listed += not (isinstance(pool, model.Kept) and isinstance(inputs[0], _Listed))
        self.pairs_rolls |= len(inputs) > 1
        end = pool.window.end(inputs[0].most) if isinstance(pool, model.Kept) else None
        rolls, made = [self._roll(part, end) for part in inputs], Memo(partial(model.rolled, pool))
        return lambda results: made[tuple([roll(results) for roll in rolls])]

    def _by_counts(self, stage: Stage) -> _Answer | None:
        """A roll of a few values, such as suits, is a few totals, and those need no state."""
        values = model.as_roll({label for label in stage.labels if label is not None})
        are_few = 0 < 2 * len(values) <= len(stage.labels)
        is_known = not stage.inputs and stage.line is not stages.RANDOM
        if is_known or not are_few or (stage.most + 1) ** len(values) > _FEW_COUNTS:
            return None
        scores: list[list[Rational]] = [[int(x == v) for x in stage.labels] for v in values]
        counts = [self._output(Sum([(stage, own)], None)) for own in scores]
        pairs = cast(
            "list[tuple[Rational, Callable[[Row], int]]]", [*zip(values, counts, strict=True)]
        )
        return lambda results: sum([(value,) * count(results) for value, count in pairs], ())

    def _reduced(
        self, source: Stage | _Listed, start: Hashable, combine: object, item: _Item
    ) -> _Answer | None:
        """A fold that takes members in any order, even if their values depend on counts."""
        if isinstance(source, Stage):
            return self._output(
                Fold(stages.reducing([source], source.labels, start, combine, item))
            )
        pool, inputs = source.pool, [stage for stage in source.inputs if isinstance(stage, Stage)]
        if not (isinstance(pool, Applied) and (tally := pool.tally)) or inputs != source.inputs:
            return None
        if any(isinstance(x, str) and x.split() != [x] for stage in inputs for x in stage.labels):
            return None  # a count of one word includes faces that show it among others

        def tallied(label: Rational, count: int, *counts: int) -> Hashable:
            value = cast("Rational", tally((label, *counts)))
            return start if value is FAILED else item(value, count)

        found = self._gathered(inputs, only_first=True)
        return found and self._output(Fold(stages.reducing(*found, start, combine, tallied)))


def _is_best_few(pool: Pool) -> bool:
    """Whether it keeps the highest few of many dice, so that the others need not be counted."""
    if not (isinstance(pool, model.Kept) and isinstance(pool.pool, model.Source)):
        return False
    ranks = pool.window.ranks(size := pool.pool.size)
    return type(ranks) is range and ranks.stop == size and ranks.start > _FEW_DROPPED


def _is_sorted(labels: Labels, falling: bool) -> bool:
    shown = [label for label in labels if label is not None]
    return shown == sorted(shown, reverse=falling)


def _come_in_turns(first: Stage, second: Stage) -> bool:
    """Whether no face of the second pool comes after a face of the first that has its value."""
    earliest = {x: at for at, x in reversed(list(enumerate(first.labels))) if x is not None}
    return all(at <= earliest.get(x, at) for at, x in enumerate(second.labels) if x is not None)


def _scores(stage: Stage, score: model.Score) -> list[Rational]:
    return [0 if label is None else cast("Rational", score(label)) for label in stage.labels]


def _copies(end: End | None, value: Rational, count: int) -> Roll:
    return (value,) * (min(count, end.size) if end else count)


def _merged(end: End | None, roll: Roll, more: Roll) -> Roll:
    roll = tuple(sorted(roll + more, reverse=True))
    return roll if not end else roll[: end.size] if end.is_highest else roll[-end.size :]
