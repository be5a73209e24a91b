"""What rerolls, explosions and filters do to a pool, and where an endless explosion stops."""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import combinations

from astragal.base.errors import LimitError
from astragal.language import nodes, rules
from astragal.language.constants import excluded_faces, written_tests
from astragal.language.functions import tally
from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.cut_offs import CutOffs
from astragal.probability.pools import model
from astragal.probability.pools.materialize import all_rolls
from astragal.probability.pools.model import (
    POOL_STEPS,
    Mixture,
    Pool,
    Replace,
    Roll,
    identical_dice,
)
from astragal.probability.pools.totals import score_before, total
from astragal.probability.weights import Die, Weights, certain, equally_likely, scored


class Redraw:
    """The meaning of one modifier. Pools that get the same change share it, and its totals."""

    def __init__(self, how: nodes.Reroll | nodes.Explode, cut_offs: CutOffs) -> None:
        self._how, self._cut_offs = how, cut_offs
        self._changes: dict[Hashable, Replace | model.Extend] = {}

    def __call__(self, pools: Hashable, faces: Sequence[int], *targets: Rational) -> Mixture:
        how, pools = self._how, model.models(pools)
        die: Die = equally_likely(faces)
        pairs = zip(how.conditions, targets, strict=True)
        written = [(str(test.sign), target // 1) for test, target in pairs]
        tests = rules.redraw_tests(how, written, faces, excluded_faces(how))
        budget.spend(6 * len(die) * len(tests))
        if isinstance(how, nodes.Reroll):
            return model.changed(pools, Replace(_rerolling(how.once, tests, die), is_random=True))
        if how.reroll:
            die = scored(die, _rerolling(how.reroll.once, written_tests(how.reroll), die)).reduced()
        passes = partial(rules.meets, tests=tests)
        again = die.where(lambda face: how.style != "once" and passes(face))
        chains = sum(
            [n * _expected(each, lambda v: int(passes(v))) for each, n in pools.ways.items()]
        )
        depth = self._cut_offs.depth_of(how, Fraction(chains, pools.total), again.total, die.total)
        if depth and (key := (faces, targets, depth)) not in self._changes:
            self._changes[key] = _explosion(how.style, passes, die, again, depth)
        return model.changed(pools, self._changes[key]) if depth else pools


def _rerolling(once: bool, tests: list[rules.Test], die: Die) -> model.Score:
    """Rerolling until a die fails the tests is one roll of the faces that fail them."""
    fresh = die if once else die.where(lambda face: not rules.meets(face, tests))
    return lambda value: fresh if rules.meets(value, tests) else value


def _explosion(
    style: nodes.Explosion, passes: Callable[[Rational], bool], die: Die, again: Die, depth: int
) -> Replace | model.Extend:
    """It adds some dice that explode again, and then one that does not."""
    last = die.where(lambda face: face not in again.ways)
    if style == "penetrate":
        again, last = (part.map(lambda face: face - 1) for part in (again, last))
    sides, ways = again.total + last.total, {}
    budget.spend(depth * depth * sides.bit_length() // 50)
    for count in range(depth):
        pool = model.join([identical_dice(again, count), identical_dice(last, 1)])
        ways[pool] = again.total**count * last.total * sides ** (depth - count - 1)
    if again:
        ways[identical_dice(again, depth)] = again.total**depth
    if style != "compound":
        return model.Extend(passes, Weights(ways))
    added = total(Weights(ways))
    return Replace(lambda value: sums.shifted(added, value) if passes(value) else value, True)


def _expected(pool: Pool, score: model.Score) -> Rational:
    """An upper bound on the mean total of a score that is never negative: keeps are ignored."""
    budget.spend(POOL_STEPS)
    if type(pool) is model.IdenticalDice:
        scores = scored(pool.die, score)
        return Fraction(pool.size * sum([v * n for v, n in scores.ways.items()]), scores.total)
    score = score_before(pool.change, score) if type(pool) is model.Changed else score
    return sum([_expected(part, score) for part in model.inputs_of(pool)])


# Modifiers with selectors. Those that pick by rank go through every sorted roll.


def left_by(how: nodes.Filter, roll: Roll) -> Roll:
    budget.spend(10 * len(roll) * len(how.selectors))
    places, keeps = rules.picked(how.selectors, roll), how.action == "keep"
    return tuple([value for place, value in enumerate(roll) if (place in places) == keeps])


def change_by(how: nodes.Filter | nodes.Revalue) -> Replace:
    """Of one that picks by value."""
    if isinstance(how, nodes.Filter):
        return Replace(lambda v: v if left_by(how, (v,)) else model.FAILED, omits=True)

    def worth(value: Rational) -> Rational:
        budget.spend(5 * len(how.cases))
        return rules.revalued(how, value)

    return Replace(worth)


def redrawn(
    how: nodes.RerollPicked | nodes.AddDice, pools: Hashable, faces: Sequence[Rational]
) -> Mixture:
    """The pool after the picked dice are rolled again, or each add a die."""
    selectors, die, rolls = how.selectors, equally_likely(faces), all_rolls(pools)
    budget.spend(sum(map(len, rolls.ways)) * POOL_STEPS)

    def with_new_dice(known: Roll, count: int) -> Pool:
        return model.join([model.known_pool(known), identical_dice(die, count)])

    def with_each_roll(known: Roll, count: int, follow: Callable[[Roll], Mixture]) -> Mixture:
        rolls = all_rolls(identical_dice(die, count))
        return rolls.then(lambda new: follow(tuple(sorted(known + new))))

    def rerolled(roll: Roll) -> Pool:
        budget.spend(10 * len(roll) * len(selectors))
        places = rules.picked(selectors, roll)
        return with_new_dice(_without(roll, places), len(places))

    @cache
    def capped(room: int, roll: Roll) -> Mixture:
        """The dice lie in any order with equal chance, so any of those picked may be spared."""
        budget.spend(len(roll) * (POOL_STEPS + 10 * len(selectors)))
        places = rules.picked(selectors, roll)
        picked, others = sorted(roll[place] for place in places), _without(roll, places)
        if how.again and 0 < len(picked) < room:
            return with_each_roll(others, len(picked), partial(capped, room - len(picked)))
        spared = max(0, len(picked) - room)
        budget.spend(math.comb(len(picked), spared) * (1 + spared))
        choices = Weights(tally(combinations(picked, spared)))
        return choices.map(lambda left: with_new_dice(others + left, len(picked) - spared))

    @cache
    def extended(spent: Roll, others: Roll) -> Mixture:
        """``spent`` have added a die already. They are older, so among equals they rank first."""
        roll = spent + others
        budget.spend(len(roll) * (POOL_STEPS + 10 * len(selectors)))
        fresh = {at - len(spent) for at in rules.picked(selectors, roll) if at >= len(spent)}
        room = len(fresh) + 1 if how.most is None else how.most - len(spent)
        if not (how.again and 0 < len(fresh) < room):
            return certain(with_new_dice(roll, min(len(fresh), room)))
        spent = tuple(sorted([*spent, *(others[at] for at in fresh)]))
        return with_each_roll(_without(others, fresh), len(fresh), partial(extended, spent))

    try:
        if isinstance(how, nodes.RerollPicked):
            follow = rerolled if how.most is None else partial(capped, how.most)
            return rolls.then(follow)
        by_value = any(selector.kind not in rules.ENDS for selector in selectors)
        if how.again and how.most is None and by_value:
            cause = "Dice that explode both by value and by rank can be rolled"
            raise LimitError(f"{cause}, but their exact odds are out of reach.", how.at)
        return rolls.then(partial(extended, ()))
    except RecursionError:  # each round of dice is one call deeper
        cause = "With so high a cap this can be rolled, but its exact odds are out of reach."
        raise LimitError(f"{cause} Lower the cap, or leave it out.", how.at) from None


def _without(roll: Roll, places: set[int]) -> Roll:
    return tuple([value for place, value in enumerate(roll) if place not in places])
