"""Rerolls and explosions, and where an endless explosion is stopped."""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial

from astragal.language import nodes, rules
from astragal.language.constants import excluded_faces, written_tests
from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.cut_offs import CutOffs
from astragal.probability.pools import model
from astragal.probability.pools.model import Mixture, Pool, Replace, changed, identical_dice
from astragal.probability.pools.totals import score_before, total
from astragal.probability.weights import Die, Weights, equally_likely, scored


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
            return changed(pools, Replace(_rerolling(how.once, tests, die), is_random=True))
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
        return changed(pools, self._changes[key]) if depth else pools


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
    budget.spend(model.POOL_STEPS)
    if type(pool) is model.IdenticalDice:
        scores = scored(pool.die, score)
        return Fraction(pool.size * sum([v * n for v, n in scores.ways.items()]), scores.total)
    score = score_before(pool.change, score) if type(pool) is model.Changed else score
    return sum([_expected(part, score) for part in model.inputs_of(pool)])
