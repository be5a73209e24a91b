"""The terms that roll a body afresh for each member, repeat or try.

All that the body reads from outside is among their inputs, and so is the same every time.
"""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeAlias, cast

from astragal.base.errors import DiceError
from astragal.base.memo import Memo
from astragal.language import nodes, rules
from astragal.language.functions import gives_pools, tally
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.cut_offs import UNFINISHED, CutOffs, if_all_finish
from astragal.probability.evaluator import compiled
from astragal.probability.pool_terms import OfPools, one_of_each
from astragal.probability.pools import model
from astragal.probability.pools.materialize import all_rolls, materialize
from astragal.probability.pools.model import FAILED, Mixture, Replace, Roll, as_roll
from astragal.probability.pools.sweep import CannotSweep
from astragal.probability.terms import (
    CALLS,
    FALLIBLE,
    MARKS,
    RANDOM,
    Frame,
    Network,
    Run,
    Scope,
    Term,
    set_of,
)
from astragal.probability.weights import Row, Weights, jointly, lifted, odds_of

_Tables: TypeAlias = Memo[Row, Memo[Rational, Hashable]]
"""What becomes of each value, by the outcomes of the outer terms."""
_WITHOUT_FAILED = Replace(lambda value: value, omits=True)


class Body:
    """A term as a function of some that it reads."""

    def __init__(self, network: Network, term: Term, keys: list[Term]) -> None:
        scope = network.scopes[set_of(keys)]
        self.keys, self.run, reach = keys, compiled(term, scope), scope.reach(term)
        self.marks, self.steps = reach & MARKS, 2 * reach.bit_count()

    def odds(self, row: Row) -> Hashable:
        budget.spend(10 + self.steps)
        return self.run(dict(zip(self.keys, row, strict=True)))


def given(block: nodes.Block, at: int, one_try: Body, cut_offs: CutOffs) -> Term:
    """The odds of one try, less those that fail, scaled to 1."""

    def passing(*outer: Hashable) -> Hashable:
        odds = odds_of(one_try.odds(outer))
        if not (passed := odds.where(lambda outcome: outcome is not FAILED)).total:
            rarely = ", or too rarely to work out" if cut_offs.total else ""
            raise DiceError(f'The test after "given" may never pass{rarely}.', at)
        cut_offs.note_repeats(block, Fraction(odds.total, passed.total))
        return passed

    return Term(at, one_try.keys, passing, one_try.marks | RANDOM | FALLIBLE)


def repeated(node: nodes.Expr, count: Term, member: Body, cut_offs: CutOffs) -> Term:
    def copies(times: Rational, *outer: Hashable) -> Hashable:
        if not (size := rules.repeat_count(times // 1, budget.current().limits, node.at)):
            return ()
        if not member.marks & RANDOM:
            return (member.odds(outer),) * size
        cut_offs.note_repeats(node, size)
        return if_all_finish([member.odds(outer)], partial(one_of_each, sizes=[size]), [size])

    return Term(node.at, [count, *member.keys], copies, member.marks | FALLIBLE, True)


class For(OfPools):
    """Members change independently, so it is enough to know what becomes of each value.

    The last key of its body is the member. Where the body says ``count(p, v)``, a sweep has that
    count at hand. Each such p is then one more of its pools, and ``by_counts`` takes the counts.
    """

    def __init__(
        self, node: nodes.For, pool: Term, body: Body, by_counts: Body | None, cut_offs: CutOffs
    ) -> None:
        self._node, self._body, self._counting, self._cut_offs = node, body, by_counts, cut_offs
        self.tables: _Tables = Memo(lambda outer: Memo(lambda value: body.odds((*outer, value))))
        self._tallies: Memo[Roll, dict[Rational, int]] = Memo(tally)
        self.pools = len(by_counts.keys) - by_counts.keys.index(body.keys[-1]) if by_counts else 1
        self.can_sweep = not (body.marks & RANDOM or gives_pools(node.pool))
        self.is_slow = not body.marks & CALLS
        meaning = self._by_dice if body.marks & RANDOM else self._of_roll
        super().__init__(node.at, [pool, *body.keys[:-1]], meaning, self._of_models, body.marks)

    def shared(self, scope: Scope) -> int:
        shared = super().shared(scope)
        for pool in self.inputs[1 : self.pools]:
            shared |= scope.reach(pool)
        return shared

    def certain_run(self, runs: Sequence[Run]) -> Run:
        if self.is_slow:
            return super().certain_run(runs)
        body, (pool, *others) = self._body, runs  # it makes calls, which are remembered already
        member, each, outer = body.keys[-1], body.run, list(zip(body.keys, others, strict=False))

        def run(frame: Frame) -> Hashable:
            for key, value in outer:
                frame[key] = value(frame)
            budget.spend(body.steps * len(roll := cast("Roll", pool(frame))))
            return as_roll(cast("Roll", [each(frame) for frame[member] in roll]))

        return run

    def _of_roll(self, roll: Roll, *outer: Hashable) -> Hashable:
        becomes, members = cast("dict[Rational, Rational]", self.tables[outer]), []
        for value, count in self._tallies[roll].items():
            if (member := becomes[value]) is not FAILED:
                members += [member] * count
        return tuple(sorted(members, reverse=True))

    def _by_dice(self, roll: Roll, *outer: Hashable) -> Hashable:
        self._cut_offs.note_repeats(self._node, len(roll))
        members = list(map(self.tables[outer].__getitem__, roll))
        if Weights not in map(type, members):
            return UNFINISHED if UNFINISHED in members else as_roll(cast("Roll", members))
        sizes = [*(dice := tally([each for each in members if each is not FAILED])).values()]
        return if_all_finish([*dice], lambda done: self._passed(one_of_each(done, sizes)), sizes)

    def _passed(self, pools: Mixture) -> Mixture:
        return model.changed(pools, _WITHOUT_FAILED) if self._node.test else pools

    def _of_models(self, pools: Mixture, *others: Hashable) -> Hashable:
        counted, outer = (
            cast("Sequence[Mixture]", others[: self.pools - 1]),
            others[self.pools - 1 :],
        )
        if not any(model.has_names(each.ways) for each in counted):
            return lifted(partial(self._by_values, pools), [*map(all_rolls, counted), *outer])
        made = Memo(partial(self._by_counts, outer)).__getitem__
        cases = jointly(list(map(materialize, [pools, *counted])))
        return cases.map(lambda parts: model.Applied(parts, self.meaning, outer, tally=made))

    def _by_counts(self, outer: Row, row: Row) -> Hashable:
        if not self._counting or type(row[0]) is Fraction:
            raise CannotSweep  # "cs" would round it down, and count the members that equal that
        return self._counting.odds(outer + row)

    def _by_values(self, pools: Mixture, outer: Row) -> Hashable:
        becomes = cast("model.Score", self.tables[outer].__getitem__)
        if model.has_names(pools.ways) or self._all_finish(pools, becomes):
            if self.marks & RANDOM:
                return self._passed(model.changed(pools, Replace(becomes, is_random=True)))
            return model.changed(pools, Replace(becomes, omits=bool(self._node.test)))
        return lifted(self.outcome, [all_rolls(pools), *outer])

    def _all_finish(self, pools: Mixture, becomes: Callable[[Rational], Hashable]) -> bool:
        """False too if it fails for some value, since no member may really have that."""
        members, size = model.possible_members(pools.ways)
        self._cut_offs.note_repeats(self._node, size)
        try:
            return not any(UNFINISHED in odds_of(becomes(value)).ways for value in members)
        except DiceError as error:
            budget.unless_out_of_work(error)
            return False


class Alike(OfPools):
    """The pool of a ``for`` with dice. As a view, one value stands for all that fare alike."""

    is_slow = False

    def __init__(self, loop: For) -> None:
        def of_models(pools: Mixture, *outer: Hashable) -> Mixture:
            becomes, firsts = loop.tables[outer], dict[Hashable, Rational]()
            change = Replace(lambda value: firsts.setdefault(becomes[value], value))
            return pools.map(lambda pool: model.Changed(pool, change))

        super().__init__(loop.at, loop.inputs, lambda roll, *_: roll, of_models)

    def odds(self, parts: list[Hashable]) -> Hashable:
        return parts[0]
