"""The views of a named pool: the largest terms that read it, and that a sweep can answer.

In ``p = 12d10; p kh2 * count(unique(p))`` they are ``p kh2`` and ``count(unique(p))``. The rest
depends on p only through them, so conditioning needs their joint odds and not every roll. Pools
that one view reads together have their views found together.

Where one view is another's argument, as in ``p cs(max(p))``, it goes in an earlier layer. Each of
its values is assumed in turn, and only the rolls that agree are kept.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import cast

from astragal.base.errors import DiceError
from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.cut_offs import UNFINISHED
from astragal.probability.operators import Sum
from astragal.probability.pool_terms import OfPools, is_modelled
from astragal.probability.pools.materialize import count_rolls
from astragal.probability.pools.model import Applied, Mixture, Named, Reading, Score, Total, models
from astragal.probability.pools.readings import Names, names_behind, narrowed, together
from astragal.probability.pools.sweep import CannotSweep
from astragal.probability.terms import RANDOM, Frame, Run, Scope, Term, remembered, set_of
from astragal.probability.weights import Row, Weights, certain, jointly, linked, odds_of, unpacked

_LOW_CAP = 10  # a higher one saves less than packing the total does


@dataclass
class _View:
    rolled: int = 0
    """Its sources, and any pools made from those with dice or cards of their own."""
    sources: int = 0
    derived: int = 0
    """The pools that are made from the sources, on the way to it."""
    arguments: list[tuple[Term, Term]] = field(default_factory=list)
    """Each that is uncertain, after the term that takes it."""
    layer: int = 0
    added: list[tuple[str, Term]] = field(default_factory=list)
    """Other totals of the same sum, with their signs. They are added to it, and known to be 0."""


class Views:
    """If ``apart``, a pool that is made from some names is not read together with any other.

    It is then a view itself, whose rolls are gone through once, and not for each of the other's.
    """

    def __init__(
        self,
        name: Term,
        root: Term,
        scope: Scope,
        compiled: Callable[[Term, Scope], Run],
        apart: bool,
    ) -> None:
        self._apart, self.can_go_apart = apart, False
        self._name, self._root, self._scope, self._network = name, root, scope, scope.network
        self._runs: Memo[tuple[Term, Scope], Run] = Memo(lambda key: compiled(*key))
        self._linked: dict[Hashable, Weights[Row]] = {}
        self._rolled = self._sources = name.bit
        self.instead: Term | None = None
        """A name that must be known whole first. The views are then of no use."""
        before = 0
        while before != self._rolled:
            before, self._derived, self._assumed, self.instead = self._rolled, 0, 0, None
            self._found: dict[Term, int] = {}
            self._views: dict[Term, _View] = {}
            self._within(root)
        last = max([view.layer for view in self._views.values()], default=0)
        self._layers: list[list[Term]] = [[] for _ in range(last + 1)]
        self._zeros, needs = list[Term](), 0
        for term, view in self._views.items():
            self._layers[view.layer if term.bit & self._assumed else last].append(term)
            self._zeros += [other for _, other in view.added]
        self._keys = [term for layer in self._layers for term in layer] + self._zeros
        for term in self._keys:
            needs |= scope.reach(term) & scope.known
        self._joint = remembered(self._from_the_start, self._network.members(needs))

    # Finding them

    def _within(self, term: Term) -> int:
        if self.instead or not self._scope.reach(term) & self._rolled:
            return 0
        if term not in self._found:
            budget.spend(100)
            found = term.bit * self._is_view(term)
            if not found and term.bit & self._rolled:
                is_free = term.bit & self._sources & self._root.names
                self.instead = self.instead or (term if is_free else self._name)
            for each in () if found else term.inputs:
                found |= self._within(each)
            if type(term) is Sum:
                self._add_up(term)
            self._found[term] = found
        return self._found[term]

    def _add_up(self, total: Sum) -> None:
        """The totals in one sum are one view."""
        signs, views = ["+", *[sign for sign, _ in total.links]], self._views
        terms = [
            (sign, each)
            for sign, each in zip(signs, total.inputs, strict=True)
            if each in views and each.readers == 1 and not views[each].layer
            if cast("OfPools", each).is_total
        ]
        for sign, other in terms[1:]:
            views[terms[0][1]].added.append(("+" if sign == terms[0][0] else "-", other))
            del views[other]

    def _is_view(self, term: Term) -> bool:
        if term.bit & self._sources or not isinstance(term, OfPools) or not term.can_sweep:
            return False
        self._add_inputs(term, view := _View())
        own_dice = view.rolled & ~(self._rolled | self._root.names)
        if not view.rolled & self._rolled or (own_dice and not term.read):
            return False
        made = self._network.members(view.derived)
        if any(view.sources & ~self._scope.reach(pool) for pool in made):
            if self._apart:
                return False
            self.can_go_apart = True
        inner = 0
        for _, argument in view.arguments:
            inner |= self._within(argument)
        for reader, argument in view.arguments:
            if (assuming := self._scope.knowing(inner)).reach(argument) & RANDOM:
                if argument.readers > 1 or not assuming.hides_its_dice(argument, self._root):
                    self._settle(assuming.reach(argument) & ~inner)
                    return False
                if not term.read:  # it would be listed with dice that can stay a model
                    return False
                view.rolled |= reader.bit
        earlier = [self._views.get(each) for each in self._network.members(inner)]
        view.layer = max([1 + each.layer for each in earlier if each], default=0)
        self._views[term] = view
        self._rolled |= view.rolled
        self._sources |= view.sources
        self._derived |= view.derived
        self._assumed |= inner
        return True

    def _add_inputs(self, term: OfPools, view: _View) -> None:
        scope = self._scope
        view.rolled |= term.bit if term.marks & RANDOM else term.bit & self._rolled
        for place, each in enumerate(term.inputs):
            if not (reach := scope.reach(each)) & RANDOM:
                continue
            if place < term.pools and (each.bit & self._sources or self._is_source(each, reach)):
                view.rolled |= each.bit
                view.sources |= each.bit
            elif place < term.pools and is_modelled(each):
                if not each.bit & view.derived:
                    view.derived |= each.bit
                    self._add_inputs(cast("OfPools", each), view)
            else:
                view.arguments.append((term, each))

    def _is_source(self, pool: Term, reach: int) -> bool:
        return not reach & self._rolled and self._scope.hides_its_dice(pool, self._root)

    def _settle(self, terms: int) -> None:
        """Of the names in an argument, a pool is read with the others and a number known first."""
        name = self._scope.last_of(terms & ~self._rolled, self._root)
        if name and name.is_pool and not self._scope.reach(name) & self._rolled:
            self._rolled |= name.bit
            self._sources |= name.bit
        else:
            self.instead = self.instead or name

    # Their odds

    def cases(self, frame: Frame) -> tuple[list[Term], Weights[Hashable]] | None:
        """None if the rolls must be listed, as they are if a branch that is never taken fails."""
        try:
            return self._keys, odds_of(self._joint(frame))
        except (DiceError, CannotSweep) as error:
            budget.unless_out_of_work(error)
            return None

    def _from_the_start(self, frame: Frame) -> Hashable:
        frame.update(dict.fromkeys(self._zeros, 0))
        odds = self._from_layer(0, frame, {}, (), ())
        if zeros := (0,) * len(self._zeros):
            return Weights({row + zeros: ways for row, ways in odds.ways.items()}, odds.total)
        return odds if self._keys[1:] else unpacked(odds)

    def _from_layer(
        self, layer: int, frame: Frame, pools: Names, earlier: tuple[Reading, ...], assumed: Row
    ) -> Weights[Row]:
        """The joint odds of all the views, given the answers to the readings of earlier layers."""
        for each, answer in zip(earlier, assumed, strict=True):
            pools = narrowed(pools, each, answer)
        known, pools = self._keys[: len(assumed)], dict(pools)
        scope = self._scope.knowing(set_of(known + self._zeros)) if layer else self._scope
        frame.update(zip(known, assumed, strict=True))

        def independent(term: Term) -> Hashable:
            odds = self._runs[term, self._scope if term.bit & self._sources else scope](frame)
            if UNFINISHED in odds_of(odds).ways:
                raise CannotSweep
            return odds

        def is_rolled(term: Term) -> int:
            return term.bit & (self._sources | self._derived) or scope.reach(term) & RANDOM

        def inputs(term: OfPools) -> list[Hashable]:
            pairs = enumerate(term.inputs)
            return [(pool if n < term.pools and is_rolled(t) else independent)(t) for n, t in pairs]

        def pool(term: Term) -> Mixture:
            """It is left as a `Named`, unless it is made from others and read only once."""
            is_made = term in self._views or term.bit & self._derived & ~self._sources
            if (name := Named(term.bit)) not in pools:
                if is_made and isinstance(term, OfPools):
                    pools[name] = models(term.of_parts(term.of_models, inputs(term)))
                else:
                    pools[name] = models(independent(term))
            return pools[name] if is_made and term.readers < 2 else certain(name)

        def reading(view: Term) -> Weights[Reading]:
            if not (isinstance(view, OfPools) and view.read):
                return pool(view).map(lambda each: Applied((each,)))
            own = cast("Weights[Reading]", odds_of(view.of_parts(view.read, inputs(view))))
            if view in self._views and (added := self._views[view].added):
                signs = ["+", *[sign for sign, _ in added]]
                return jointly([own, *[reading(t) for _, t in added]]).map(partial(_added, signs))
            is_capped = view.readers == view.comparisons and view.cap <= _LOW_CAP
            if is_capped and view.is_total and not view.bit & self._assumed:
                return own.map(lambda total: replace(cast("Total", total), cap=view.cap))
            return own

        def answers(own: tuple[Reading, ...]) -> Weights[Row]:
            budget.spend(200 * len(own), self._keys[len(assumed)].at)
            odds = self._jointly(earlier + own, pools, assumed)
            if layer + 1 == len(self._layers):
                return odds
            rolls = math.prod([count_rolls(each) // len(each) for each in pools.values()])
            if len(odds) ** 2 > 10 * rolls:  # each answer needs a sweep that finds them all again
                raise CannotSweep
            return odds.then(partial(self._from_layer, layer + 1, frame, pools, earlier + own))

        return jointly(list(map(reading, self._layers[layer]))).then(answers)

    def _jointly(self, readings: Sequence[Reading], pools: Names, assumed: Row) -> Weights[Row]:
        """The first readings are known to give ``assumed``. Those that share no name go apart."""
        behind, parts, order = [names_behind(each.parts, pools) for each in readings], [], []
        for places in linked([sum([name.bit for name in names]) for names in behind]):
            names = {name: each for at in places for name, each in behind[at].items()}
            own = [readings[at] for at in places]
            if not (odds := self._linked.get(key := (*own, *names.items()))):
                odds = self._linked[key] = together(own, names, not self.can_go_apart)
            for column, at in enumerate(places):
                if at < len(assumed):
                    budget.spend(2 * len(odds))
                    answer, rows = assumed[at], odds.ways.items()
                    odds = Weights({row: ways for row, ways in rows if row[column] == answer})
            parts.append(odds)
            order += places
        if len(parts) == 1 and order == sorted(order):
            return parts[0]
        in_order = itemgetter(*map(order.index, sorted(order)))
        return jointly(parts).map(lambda rows: in_order(sum(rows, ())))


def _added(signs: list[str], readings: Sequence[Reading]) -> Reading:
    def signed(sign: str, score: Score) -> Score:
        return score if sign == "+" else lambda value: -cast("Rational", score(value))

    totals = cast("Sequence[Total]", readings)
    scores = map(signed, signs, [total.scores[0] for total in totals])
    return Total(tuple([total.parts[0] for total in totals]), tuple(scores))
