"""Modifiers with selectors. Those that pick by rank go through every sorted roll."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from itertools import combinations
from typing import TypeAlias

from astragal.base.errors import LimitError
from astragal.language import nodes, rules
from astragal.language.functions import tally
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.pools import model
from astragal.probability.pools.materialize import all_rolls
from astragal.probability.pools.model import POOL_STEPS, Mixture, Pool, Roll, known_pool
from astragal.probability.weights import Weights, certain, equally_likely

_Redraw: TypeAlias = nodes.RerollPicked | nodes.AddDice


def left_by(modifier: nodes.Filter, roll: Roll) -> Roll:
    budget.spend(10 * len(roll) * len(modifier.selectors))
    places, keeps = rules.picked(modifier.selectors, roll), modifier.action == "keep"
    return tuple([value for place, value in enumerate(roll) if (place in places) == keeps])


def change_by(modifier: nodes.Filter | nodes.Revalue) -> model.Replace:
    """Of one that picks by value."""
    if isinstance(modifier, nodes.Filter):
        return model.Replace(lambda v: v if left_by(modifier, (v,)) else model.FAILED, omits=True)

    def worth(value: Rational) -> Rational:
        budget.spend(5 * len(modifier.cases))
        return rules.revalued(modifier, value)

    return model.Replace(worth)


def redrawn(modifier: _Redraw, pools: Hashable, faces: Sequence[Rational]) -> Mixture:
    """The pool after the picked dice are rolled again, or each add a die."""
    selectors, die, rolls = modifier.selectors, equally_likely(faces), all_rolls(pools)
    budget.spend(sum(map(len, rolls.ways)) * POOL_STEPS)

    def with_new_dice(known: Roll, count: int) -> Pool:
        return model.join([known_pool(known), model.identical_dice(die, count)])

    def with_each_roll(known: Roll, count: int, follow: Callable[[Roll], Mixture]) -> Mixture:
        rolls = all_rolls(model.identical_dice(die, count))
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
        if modifier.again and 0 < len(picked) < room:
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
        room = len(fresh) + 1 if modifier.most is None else modifier.most - len(spent)
        if not (modifier.again and 0 < len(fresh) < room):
            return certain(with_new_dice(roll, min(len(fresh), room)))
        spent = tuple(sorted([*spent, *(others[at] for at in fresh)]))
        return with_each_roll(_without(others, fresh), len(fresh), partial(extended, spent))

    try:
        if isinstance(modifier, nodes.RerollPicked):
            follow = rerolled if modifier.most is None else partial(capped, modifier.most)
            return rolls.then(follow)
        by_value = any(selector.kind not in rules.ENDS for selector in selectors)
        if modifier.again and modifier.most is None and by_value:
            cause = "Dice that explode both by value and by rank can be rolled"
            raise LimitError(f"{cause}, but their exact odds are out of reach.", modifier.at)
        return rolls.then(partial(extended, ()))
    except RecursionError:  # each round of dice is one call deeper
        cause = "With so high a cap this can be rolled, but its exact odds are out of reach."
        raise LimitError(f"{cause} Lower the cap, or leave it out.", modifier.at) from None


def _without(roll: Roll, places: set[int]) -> Roll:
    return tuple([value for place, value in enumerate(roll) if place not in places])
