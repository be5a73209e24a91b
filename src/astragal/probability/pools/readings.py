"""Chooses how to find the odds of what is read off pools. All but a few cases go to the sweep."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import itemgetter, mul
from typing import TypeAlias, cast

from astragal.language import formulas
from astragal.probability import budget, sums
from astragal.probability.grid import all_whole
from astragal.probability.pools import model
from astragal.probability.pools.materialize import all_rolls, count_rolls, kept, materialize
from astragal.probability.pools.model import End, Mixture, Named, Pool, Reading, Score, Total
from astragal.probability.pools.plans import swept
from astragal.probability.pools.totals import score_before, total
from astragal.probability.weights import Row, Weights, certain, jointly, mix, unpacked

Names: TypeAlias = Mapping[Named, Mixture]
"""The pool of each name. It may be made from those of others."""
_MOST_IN_END, _MANY_MEMBERS = 20, 30
_MOST_IN_SETS = 25  # members, which can fall into about 2,000 lists of sizes


def alone(reading: model.Applied) -> Weights[Hashable]:
    """The odds of one reading of pools that have no name."""
    (pool, *others), reader = reading.parts, reading.reader
    if not reader or (not others and count_rolls(pool) == 1):
        return all_rolls(pool).map(lambda roll: model.rolled(reading, [roll]))
    if reader.formula and type(pool) is model.IdenticalDice:
        steps = pairwise([0, *(reader.formula(pool.die.ways, pool.size, budget.multiplies) or ())])
        if ways := {n: more - fewer for n, (fewer, more) in enumerate(steps, 1) if more > fewer}:
            return Weights(ways)
    return unpacked(found) if (found := _by_set_sizes([reading], pool)) else swept([reading], {})


def together(readings: list[Reading], names: Names, may_pair: bool) -> Weights[Row]:
    """The joint odds of readings of named pools. ``may_pair`` is as for `swept`."""
    (first, *others), pool = readings, readings[0].parts[0]
    window, pool = (pool.window, pool.pool) if type(pool) is model.Kept else (None, pool)
    if not others and len(first.parts) == len(names) == 1 and type(pool) is Named:
        pools = kept(names[pool], window) if window else names[pool]  # it is as good as its dice
        if isinstance(first, Total):
            return jointly([total(pools, first.scores[0])])
        odds: Weights[Hashable]
        odds = materialize(pools).then(lambda one: alone(replace(first, parts=(one,))))
        return jointly([odds])
    if found := _totals(readings, names) or _at_one_end(readings, names):
        return found
    if not _can_filter_in_sweep(readings, names):
        names = {name: materialize(pools) for name, pools in names.items()}
    return _swept(readings, names, may_pair)


def _can_filter_in_sweep(readings: list[Reading], names: Names) -> bool:
    """Whether no change is random, and no window needs to know how many members are left."""
    parts = model.walk(chain(*[each.parts for each in readings], *[p.ways for p in names.values()]))
    changes = {part.change.is_random for part in parts if type(part) is model.Changed}
    ends = (part.window.end(_MOST_IN_END) for part in parts if type(part) is model.Kept)
    return changes == {False} and all(end and end.is_highest for end in ends)


def _swept(readings: list[Reading], names: Names, may_pair: bool = True) -> Weights[Row]:
    def case(pools: tuple[Pool, ...]) -> Weights[Row]:
        are_whole = {reading.parts for reading in readings} == {tuple(names)}
        if are_whole and (found := _by_set_sizes(readings, pools[0])):
            return found
        odds = swept(readings, dict(zip(names, pools, strict=True)), may_pair)
        return cast("Weights[Row]", odds if readings[1:] else jointly([odds]))

    return jointly(list(names.values())).then(case)


def _by_set_sizes(readings: list[Reading], pool: Pool) -> Weights[Row] | None:
    """Where all values are equally likely, the sizes of sets are found with no pass over faces."""
    readers = [None if isinstance(each, Total) else each.reader for each in readings]
    rules = [reader.of_sets for reader in readers if reader and reader.of_sets]
    if len(rules) < len(readings) or not isinstance(pool, model.Source):
        return None
    copies, *unlike = set(pool.die.ways.values())
    if unlike or pool.size > _MOST_IN_SETS or str in map(type, pool.die.ways):
        return None
    values, are_cards = sorted(pool.die.ways), isinstance(pool, model.Dealt)
    budget.spend(len(values) + pool.size**4 // 2)
    odds = Weights(formulas.set_sizes(pool.size, len(values), copies if are_cards else None))
    return odds.then(lambda sizes: jointly([Weights(rule(sizes, values)) for rule in rules]))


def _at_one_end(readings: list[Reading], names: Names) -> Weights[Row] | None:
    """Where all but some plain totals look only at one end, count explosions no further.

    Most rolls may then have an end that is full of the exploding face. Their totals are those of
    all rolls, less those of the others.
    """
    ((name, pools), *others), first = names.items(), next(iter(names.values())).first
    if others or len(pools) > 1 or type(first) is not model.Changed or not first.change.is_random:
        return None
    readings = [replace(r, cap=None) if isinstance(r, Total) else r for r in readings]
    totals = [reading for reading in readings if _terms(reading, names) is not None]
    rest = [reading for reading in readings if reading not in totals]
    members, most = model.possible_members(pools.ways)
    ends = [_end_read(pool, min(most, 200)) for reading in rest for pool in reading.parts]
    if totals and type(first.pool) is not model.IdenticalDice:
        return None
    if not all(ends) or len({end.is_highest for end in ends if end}) != 1:
        return None
    end = max(filter(None, ends))._replace(has_totals=bool(totals))
    trimmed = materialize(pools, end)
    full = model.known_pool([(max if end.is_highest else min)(members)] * end.size)
    if not (totals and full in trimmed.ways):
        return _swept(readings, {name: trimmed})
    not_full, whole = trimmed.where(lambda pool: pool != full), _totals(totals, names)
    if not (not_full and whole):
        return None
    found = _swept([*totals, *rest], {name: not_full})
    scale = math.lcm(whole.total, trimmed.total * found.total)
    share, times = not_full.total * scale // (trimmed.total * found.total), scale // whole.total
    budget.multiplies(len(whole) + 2 * len(found), scale.bit_length(), share.bit_length())
    cases = [(row, count * share) for row, count in found.ways.items()]
    left = {row: count * times for row, count in whole.ways.items()}
    for row, count in cases:
        left[row[: len(totals)]] -= count
    fixed = _swept(rest, {name: certain(full)}).first
    odds: Weights[Row] = mix(cases + [(row + fixed, n) for row, n in left.items() if n])
    return odds.map(itemgetter(*map([*totals, *rest].index, readings)))


def _end_read(pool: Pool, most: int) -> End | None:
    if type(pool) is model.Kept and type(pool.pool) is Named:
        return pool.window.end(most)
    return _end_read(pool.pool, most) if isinstance(pool, (model.Kept, model.Changed)) else None


def _terms(reading: Reading, names: Names) -> list[tuple[Named, Score]] | None:
    """A total as a score for the members of each rolled name, if it treats each member alone."""
    if not isinstance(reading, Total):
        return None
    terms, waiting = [], list(zip(reading.parts, reading.scores, strict=True))
    for pool, score in waiting:
        if type(pool) is Named and not model.has_names(names[pool].ways):
            terms.append((pool, score))
        elif type(pool) is Named and len(names[pool]) == 1:
            waiting.append((names[pool].first, score))
        elif type(pool) is model.Changed:
            waiting.append((pool.pool, score_before(pool.change, score)))
        elif type(pool) is model.Joined and pool.parts:
            waiting += [(part, score) for part in pool.parts]
        else:
            return None
    return terms


def _totals(readings: list[Reading], names: Names) -> Weights[Row] | None:
    """Whole totals that treat each member alone are the digits of one sum, in a large base."""
    if None in (terms := [_terms(reading, names) for reading in readings]):
        return None
    tables, lows, highs = {}, [0] * len(terms), [0] * len(terms)
    for name in dict.fromkeys([name for own in terms for name, _ in own or ()]):
        members, most = model.possible_members(names[name].ways)
        budget.spend(10 * len(members) * len(terms))
        scores = [[score for other, score in own or () if other == name] for own in terms]
        rows = [[sum([cast("int", f(value)) for f in own]) for own in scores] for value in members]
        tables[name] = members, rows
        for place, column in enumerate(zip(*rows, strict=True)):
            if not all_whole(column):
                return None
            ends: Collection[int] = 0, most * min(column), most * max(column)
            if most > _MANY_MEMBERS and terms[1:]:  # with explosions, those ends may be far off
                score = dict(zip(members, column, strict=True)).__getitem__
                ends = cast("Weights[int]", total(names[name], score)).ways
            lows[place] += min(ends)
            highs[place] += max(ends)
    bases = [high - low + 1 for low, high in zip(lows, highs, strict=True)]
    units, parts = [math.prod(bases[:place]) for place in range(len(bases))], []
    for name, (members, rows) in tables.items():
        coded = {v: sum(map(mul, row, units)) for v, row in zip(members, rows, strict=True)}
        parts.append(total(names[name], coded.__getitem__))
    codes, lowest = sums.add(parts), sum(map(mul, lows, units))
    budget.spend(5 * len(codes) * len(terms))
    digits = zip(units, lows, bases, strict=True)
    columns = [[low + (c - lowest) // n % base for c in codes.ways] for n, low, base in digits]
    return Weights(dict(zip(zip(*columns, strict=True), codes.ways.values(), strict=True)))


def narrowed(names: Names, reading: Reading, answer: Hashable) -> Names:
    """The same names, given an answer. If 3 of 10d6 show 1, the pool is those and 7d{2..6}."""
    terms = _terms(reading, names)
    if not terms or terms[1:] or len(names[terms[0][0]]) > 1:
        return names
    name, score = terms[0]
    dice = model.plain_dice(names[name].first) or ()
    scored = {part: sorted(cast("set[int]", set(map(score, part.die.ways)))) for part in dice}
    uncertain = [part for part in dice if scored[part][1:]]
    if len(uncertain) != 1 or scored[split := uncertain[0]][2:]:
        return names
    (low, high), least = scored[split], sum([part.size * scored[part][0] for part in dice])
    count = (cast("int", answer) - least) // (high - low)
    halves = [
        model.identical_dice(split.die.where(lambda value: score(value) == high), count),
        model.identical_dice(split.die.where(lambda v: score(v) == low), split.size - count),
    ]
    return {**names, name: certain(model.join(halves + [p for p in dice if p is not split]))}


def names_behind(pools: Sequence[Pool], names: Names) -> Names:
    found, waiting = {}, list(pools)
    for pool in waiting:
        if type(pool) is not Named:
            waiting += model.inputs_of(pool)
        elif pool not in found:
            found[pool] = names[pool]
            waiting += names[pool].ways
    return found
