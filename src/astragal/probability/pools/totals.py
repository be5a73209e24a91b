"""The sum over a pool's members of what each scores, where the members need no sweep.

A change acts on each member alone, so the total after it is the total before it under another
score: what the member will come to add. No change need be made.
"""

from __future__ import annotations

from collections import defaultdict
from typing import cast

from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.grid import all_whole, grid_of
from astragal.probability.pools import model
from astragal.probability.pools.model import Extend, Mixture, Pool, Replace, Roll, Score
from astragal.probability.pools.order_statistics import kept_total
from astragal.probability.pools.plans import swept
from astragal.probability.weights import Die, Weights, as_die, mix, scored


def face_value(value: Rational) -> Rational:
    """The score of a plain sum."""
    return value


def total(mixture: Mixture, score: Score = face_value) -> Die:
    return Totals(score).of(mixture)


class Totals:
    """The odds of sums of one score. Pools have much in common, so each part is worked out once."""

    def __init__(self, score: Score) -> None:
        self._score, self._of_parts = score, Memo(self.of_pool)
        self._of_dice: Memo[Die, Die] = Memo(
            lambda die: die if score is face_value else scored(die, score).reduced()
        )
        self._before: Memo[Replace | Extend, Totals]
        self._before = Memo(lambda change: Totals(score_before(change, score)))

    def of(self, mixture: Mixture) -> Die:
        """Pools that differ only in size are added in one step."""
        if len(mixture) == 1:
            return self.of_pool(mixture.first)
        sizes: dict[Die, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        others: list[tuple[Pool | Die, int]] = []
        for pool, share in mixture.ways.items():
            if dice := self.as_scored(pool):
                sizes[dice.die][dice.size] += share
            else:
                others.append((pool, share))
        others += [(sums.repeated_at_random(die, n), sum(n.values())) for die, n in sizes.items()]
        cases = ((x if isinstance(x, Weights) else self.of_pool(x), n) for x, n in others)
        return mix(cases) if others[1:] else next(cases)[0]

    def of_pool(self, pool: Pool) -> Die:
        budget.spend(100)
        match pool:
            case model.IdenticalDice(die, size):
                return sums.repeated(self._of_dice[die], size)
            case model.Joined(parts):
                return sums.add([self._of_parts[part] for part in parts])
            case model.Changed(inner, change):
                return self._before[change].of_pool(inner)
            case model.Kept() if found := kept_total(pool, self._score):
                return found
            case model.Dealt(deck, size) if len(deck) > 2 * size or size < 10:
                cards = cast("Die", deck.map(self._score))
                if all_whole(cards.ways) and grid_of(cards.ways).length < 9 * len(deck):
                    return sums.dealt(cards, size)
        scores = {value: self._score(value) for value in model.possible_members([pool])[0]}
        if Weights not in map(type, scores.values()):
            return cast("Die", swept([model.Total((pool,), (scores.__getitem__,))], {}))
        alike = model.Changed(pool, Replace(model.stand_ins(scores).__getitem__))
        rolls = cast("Weights[Roll]", swept([model.Applied((alike,))], {}))
        return rolls.then(lambda roll: self.of_pool(model.known_pool(roll)))

    def as_scored(self, pool: Pool) -> model.IdenticalDice | None:
        """Dice that show what the members score, if those are independent and identical."""
        if type(pool) is model.Changed:
            return self._before[pool.change].as_scored(pool.pool)
        if type(pool) is model.IdenticalDice:
            return model.IdenticalDice(self._of_dice[pool.die], pool.size)
        return None


def score_before(change: Replace | Extend, score: Score) -> Score:
    """What a member will come to score, by its value before the change."""
    extra = total(change.extra, score).reduced() if isinstance(change, Extend) else None

    def before(value: Rational) -> Rational | Die:
        if isinstance(change, Replace):
            if not isinstance(after := change.becomes(value), Weights):
                return 0 if change.omits and after is model.FAILED else score(after)
            odds = scored(after, score)
        elif extra and change.passes(value):
            odds = sums.add([as_die(score(value)), extra])
        else:
            return score(value)
        return odds.first if len(odds) == 1 else odds

    return Memo(before).__getitem__
