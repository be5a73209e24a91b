"""One pass over the faces, which answers any number of questions about any number of pools.

For each face in turn, decide how many dice or cards show it, and pass those counts through the
stages. Rolls that leave every stage in the same state have the same future, so they are merged and
never listed. This is the method of A. J. Liu, "Icepool: Efficient Computation of Dice Pool
Probabilities" (AIIDE 2022). Totals need no state: they are the digits of the exponent of a
polynomial, which is held as one integer (see `grid.unpack`) in place of the number of ways.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from itertools import compress, product, repeat
from math import comb, lcm, prod
from operator import itemgetter
from typing import NamedTuple, TypeAlias, cast

from flint import fmpz

from astragal.base.errors import LimitError
from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.grid import common_step, unpack
from astragal.probability.pools.stages import HOLDING, RANDOM, Groups, Labels, Stage, per_face
from astragal.probability.weights import Row, Weights

_States: TypeAlias = dict[Row, int]
_MOST_PACKED_BYTES = 20_000  # for several totals; a quarter of it beside the states of folds
_FMPZ_FROM_BYTES = 1_000
_BATCH = 32  # states, between payments
_FEW_STEPS = 100  # for one face, are not worth setting any state aside


class CannotSweep(Exception):
    """The rolls must be listed instead."""


class Fold(NamedTuple):
    """A stage that counts nothing, and what its last state comes to."""

    stage: Stage
    finish: Callable[..., Hashable] | None = None


class Sum(NamedTuple):
    """Stages, each with what one of its members adds at each face."""

    terms: list[tuple[Stage, list[Rational]]]
    cap: int | None
    """No total from here up need be told from another."""


class _Digit(NamedTuple):
    """A sum as a digit, which is the place of its value in ``values``."""

    values: range
    start: int
    moves: list[tuple[Stage, list[int]]]


def sweep(stages: list[Stage], outputs: list[Fold | Sum]) -> Weights[Row]:
    """The joint odds of the outputs."""
    draws = [stage for stage in stages if stage.line is RANDOM and stage.inputs]
    total = prod([stage.ways_left(0, stage.start) for stage in stages if stage.ways_left])
    room = total * prod([comb(max(s.inputs[0].most, s.most), s.most) for s in draws])
    width = room.bit_length() // 8 + 1
    groups, digits = _groups(stages, outputs), _digits(outputs, width)
    folds = {at: _as_fold(output) for at, output in enumerate(outputs) if at not in digits}
    stages = [*stages, *[fold.stage for fold in folds.values()]]
    length, start, shifts = 1, 0, []
    for digit in reversed(digits.values()):
        bits, length = 8 * width * length, length * len(digit.values)
        shifts += [(stage, [bits * move for move in moves]) for stage, moves in digit.moves]
        start += bits * digit.start
    budget.stores(length, 8 * width)
    one = cast("int", fmpz(1)) if width * length > _FMPZ_FROM_BYTES else 1
    cost = 4 + len(stages) + width * length * (8 + width) // 4000
    cost += sum([4 + fold.stage.most // 4 for fold in folds.values()])
    slots = {stage: slot for slot, stage in enumerate(s for s in stages if s.start is not None)}
    states, ways = _last_states(stages, slots, shifts, groups, one << start, cost)
    for draw in draws:  # each size of deck has its own number of hands
        hands = [comb(cast("int", s[slots[draw.inputs[0]]]), draw.most) for s in states]
        scale = lcm(*hands)
        ways = [count * (scale // n) for count, n in zip(ways, hands, strict=True)]
        if (total := total * scale) > room:
            raise CannotSweep
    columns = []
    for stage, finish in folds.values():
        column = map(itemgetter(slots[stage]), states)
        columns.append(map(finish, column) if finish else column)
    ends: _States = {}
    for key, packed in zip(zip(*columns, strict=True) if columns else repeat(()), ways):  # noqa: B905
        ends[key] = ends[key] + packed if key in ends else packed
    sums, odds = list(product(*[digit.values for digit in digits.values()])), _States()
    places = list(map([*folds, *digits].index, range(len(outputs))))
    for key, packed in ends.items():
        ways = unpack(int(packed), width, length) if length > 1 else [int(packed)]
        budget.stores(length // 3 + (length - ways.count(0)) * (2 + len(outputs)), 8 * width)
        rows = map(key.__add__, compress(sums, ways))
        in_order = map(itemgetter(*places), rows) if places[1:] else rows
        odds.update(zip(in_order, filter(None, ways), strict=True))
    if (found := Weights(odds)).total != total:  # a deck may be too small for a draw
        raise CannotSweep
    return found


def _groups(stages: list[Stage], outputs: list[Fold | Sum]) -> Groups:
    """Faces that nothing tells apart are one. Under a window, they must also be neighbours."""
    columns = [stage.tells for stage in stages if stage.tells]
    for output in outputs:
        columns += [output.stage.tells] if isinstance(output, Fold) else [s for _, s in output[0]]
    marks: list[Row] = list(zip(*columns, strict=True))
    for stage in stages:
        if stage.is_ranked:
            run, latest = 0, None
            for at in compress(range(len(marks)), stage.tells):
                run, latest = run + (marks[at] != latest), marks[at]
                marks[at] = (*latest, run)
    groups: dict[Row, list[int]] = {}
    for at, mark in enumerate(marks):
        groups.setdefault(mark, []).append(at)
    # Those that count for nothing go last, where they take whatever is left.
    return [groups[mark] for mark in sorted(groups, key=lambda mark: not any(mark))]


def _digits(outputs: list[Fold | Sum], width: int) -> dict[int, _Digit]:
    """The sums that are worth packing, and that fit, by their places."""
    sums = {at: each for at, each in enumerate(outputs) if type(each) is Sum}
    found = {at: digit for at, each in sums.items() if (digit := _digit(each, len(outputs) == 1))}
    room = _MOST_PACKED_BYTES // width // (1 if len(found) == len(outputs) else 4)
    digits = {}
    for at in sorted(found, key=lambda at: -len(found[at].values)):
        if (base := len(found[at].values)) <= room or len(outputs) == 1:
            digits[at], room = found[at], room // base
    return digits


def _digit(total: Sum, is_alone: bool) -> _Digit | None:
    """None if the sum takes few of the values in its range, which a polynomial would waste."""
    offset: Rational = 0
    terms, outcomes = [], 1
    for stage, scores in total.terms:
        shown = [n for n, label in zip(scores, stage.labels, strict=True) if label is not None]
        # A face that scores 0 may be merged with one that the pool lacks, so both must add 0.
        first = shown[0] if stage.size is not None and shown and 0 not in shown else 0
        offset += first * stage.most  # counting from there keeps the early polynomials short
        pairs = zip(scores, stage.labels, strict=True)
        terms.append((stage, [0 if label is None else n - first for n, label in pairs]))
        outcomes *= comb(len(set(shown)) + stage.most, stage.most)
    gaps = {0}.union(*[own for _, own in terms])
    step = common_step(gaps) * (1 if max(gaps) else -1)
    moves = [(stage, [gap // step for gap in own]) for stage, own in terms]
    down, up = (sum([s.most * end([0, *own]) for s, own in moves]) for end in (min, max))
    # One member that is the last to matter multiplies no states, since they end with it.
    stage, *others = [stage for stage, _ in terms]
    is_last = is_alone or all(part.most == stage.end for part in stage.inputs)
    longest = 2 * outcomes if total.cap is None else total.cap
    if up - down > (50 if stage.most == 1 and is_last and not others else longest):
        return None
    if not (isinstance(offset, int) and isinstance(step, int)):
        return None
    return _Digit(range(offset + down * step, offset + (up + 1) * step, step), -down, moves)


def _as_fold(output: Fold | Sum) -> Fold:
    if isinstance(output, Fold):
        return output
    inputs, columns = zip(*output.terms, strict=True)
    rows = list(zip(*columns, strict=True))
    terms = [f" + {{{n}}} * {{given}}[{n}]" for n in range(len(inputs))]
    line = "{next} = {state}" + "".join(terms)
    if output.cap is not None:
        line += f"; {{next}} = {{next}} if {{next}} < {output.cap:d} else {output.cap:d}"
    labels: Labels = [1 if any(row) else None for row in rows]
    return Fold(Stage(line, per_face(rows), labels, 0, inputs=inputs, start=0))


def _last_states(
    stages: list[Stage],
    slots: dict[Stage, int],
    shifts: list[tuple[Stage, list[int]]],
    groups: Groups,
    ways: int,
    cost: int,
) -> tuple[list[Row], list[int]]:
    """They and their ways. On the way, each that nothing more can change is set aside."""
    places = {stage: at for at, stage in enumerate(stages)}
    shape = tuple([(s.line, s in slots, tuple([places[i] for i in s.inputs])) for s in stages])
    is_signed = any(min(moves, default=0) < 0 for _, moves in shifts)
    advance = _compiled(shape, tuple([places[stage] for stage, _ in shifts]), is_signed)
    columns = [stage.given(groups) for stage in stages]
    columns += [per_face(moves)(groups) for _, moves in shifts]
    # For each stage whose count is wanted: the last face at which it is, and how it can end early.
    wanted: list[tuple[Stage, Sequence[int]]] = [*shifts]
    wanted += [(s, [x is not None for x in s.labels]) for s in stages if "{count}" not in s.line]
    needs = [
        (max([at for at, group in enumerate(groups) if matters[group[0]]], default=0), end)
        for stage, matters in wanted
        for end in _endings(stage)
    ]
    may_settle = not any(stage.line is RANDOM and stage.inputs for stage in stages)
    states = {tuple([stage.start for stage in slots]): ways}
    ended, ended_ways, growth = list[Row](), list[int](), [1.0]
    for done, given in enumerate(zip(*columns, strict=True), 1):
        earlier, states, steps = list(states.items()), {}, 0
        for at in range(0, len(earlier), _BATCH):
            budget.spend(
                paid := cost * advance(earlier[at : at + _BATCH], states, states.get, *given)
            )
            steps += paid
        if steps < _FEW_STEPS or done == len(groups):
            continue
        if may_settle and None not in (endings := {end for last, end in needs if last >= done}):
            settled = list(states)
            for stage in filter(None, endings):
                slot, end = slots[stage], stage.end or 0
                settled = [state for state in settled if state[slot] == end]
            counts = list(map(states.pop, settled))
            for stage, slot in slots.items():
                if stage.ways_left and stage not in endings:
                    left = Memo(partial(stage.ways_left, done))
                    counts = [n * left[s[slot]] for s, n in zip(settled, counts, strict=True)]
            ended += settled
            ended_ways += counts
        # The states are taken to grow for a while, as they have over both of the last two faces.
        faces, growth = len(groups) - done, [growth[-1], len(states) / len(earlier)]
        budget.forecast(int(steps * faces * min(growth) ** min(faces // 3, 4)))
    return [*ended, *states], [*ended_ways, *states.values()]


def _endings(stage: Stage) -> list[Stage | None]:
    """Once these are all at their ends, the stage counts no more. None is one that never is."""
    if stage.end is not None or not stage.inputs:
        return [None if stage.end is None else stage]
    ends = [end for part in stage.inputs for end in _endings(part)]
    return [stage, *ends] if stage.line is HOLDING else ends


@lru_cache(256)
def _compiled(
    shape: Sequence[tuple[str, bool, Sequence[int]]], scored: Sequence[int], is_signed: bool
) -> Callable[..., int]:
    """The function that takes states past one face, and counts their moves. For ``3d6kh2``, it is:

    for (s0, s1), ways in states:
        for c0, t0, w0 in g0[s0]:
            c1, t1 = ...
            after[t0, t1] += ways * w0 << c1 * shift0
    """
    stateful = [at for at, (_, has_state, _) in enumerate(shape) if has_state]
    random = [at for at, (line, _, _) in enumerate(shape) if line is RANDOM]
    if len(random) > 18:  # Python nests no more loops
        raise LimitError("This takes too many separate pools together for exact odds.")
    given = [f"g{at}" for at in range(len(shape))] + [f"shift{n}" for n in range(len(scored))]
    lines = [f"def advance(states, after, get, {', '.join(given)}, moves=0):"]
    lines.append(f" for ({''.join([f's{at},' for at in stateful])}), ways in states:")
    indent, ways, levels = "  ", "ways", list[int]()
    for at, (line, _, inputs) in enumerate(shape):  # each stands in no more loops than it needs
        levels.append(at if line is RANDOM else max([levels[n] for n in inputs], default=-1))
    for at in sorted(range(len(shape)), key=levels.__getitem__):
        line, has_state, inputs = shape[at]
        names = {"count": f"c{at}", "next": f"t{at}", "ways": f"w{at}", "given": f"g{at}"}
        names["state"], counts = f"s{at}" if has_state else "None", [f"c{n}" for n in inputs]
        lines.append(indent + line.format(*counts, inputs=", ".join(["", *counts]), **names))
        if line is RANDOM:
            indent, ways = indent + " ", f"{ways} * w{at}"
            if at != random[-1]:
                lines.append(f"{indent}v{at} = {ways}")
                ways = f"v{at}"
    if shift := " + ".join([f"c{at} * shift{n}" for n, at in enumerate(scored)]):
        signed = f"{ways} << by if (by := {shift}) >= 0 else {ways} >> -by"
        ways = signed if is_signed else f"{ways} << {shift}"
    lines.append(f"{indent}moves += 1; key = ({''.join([f't{at},' for at in stateful])})")
    lines.append(f"{indent}after[key] = get(key, 0) + ({ways})")
    made: dict[str, Callable[..., int]] = {}
    exec("\n".join([*lines, " return moves"]), made)
    return made["advance"]
