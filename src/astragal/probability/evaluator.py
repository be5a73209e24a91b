"""Compiles terms into closures that give their exact odds.

Where the inputs of a term share no dice, its odds follow from theirs. Where they do, it is
conditioned on a name: that is known in each case in turn, and the cases are mixed.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from operator import itemgetter
from typing import cast

from astragal.base.memo import Memo
from astragal.probability import budget
from astragal.probability.cut_offs import UNFINISHED, if_all_finish
from astragal.probability.operators import If, Logic, Several, Sum
from astragal.probability.pool_terms import Dice, OfPools, is_modelled
from astragal.probability.pools.materialize import count_rolls
from astragal.probability.pools.model import is_listed
from astragal.probability.terms import (
    FALLIBLE,
    RANDOM,
    TAIL_CALL,
    Frame,
    Run,
    Scope,
    Term,
    remembered,
    set_of,
)
from astragal.probability.views import Views
from astragal.probability.weights import Row, Sealed, Weights, mix, odds_of

_FEW_CASES = 200  # in all, are quicker to go through than to merge; a tenth if more dice follow


def compiled(term: Term, scope: Scope, varying: int = -1) -> Run:
    """``varying`` has the known terms that tell one run from another.

    What is certain in it is worked out first, so that its odds are remembered by the least.
    """
    reach, network, stored = scope.reach(term), scope.network, 0
    if term.bit & scope.known or not reach & scope.known:
        return _run(term, scope, varying)
    for name in network.members(reach & term.names & ~scope.known):
        if not scope.reach(name) & RANDOM:
            stored |= name.bit
    if reach & RANDOM and not _branches_at_once(term, scope):
        stored |= _worth_storing(term, scope)
    if not stored:
        return _run(term, scope, varying)
    inner = scope.knowing(stored)
    steps = [(each, _certain(each, inner)) for each in network.members(stored)]
    rest = _run(term, inner, varying)

    def run(frame: Frame) -> Hashable:
        for each, step in steps:
            frame[each] = step(frame)
        return rest(frame)

    return run


def _worth_storing(term: Term, scope: Scope) -> int:
    """Its certain parts, if they take the place of a key. Otherwise, only those that dice read."""
    reach, parts = scope.reach(term), scope.certain_parts(term, scope.known)
    if not parts or reach & scope.known & ~scope.knowing(parts).reach(term):
        return parts
    read = 0
    for each in scope.network.members(reach & ~scope.known):
        if type(each) is Dice or (isinstance(each, OfPools) and scope.reach(each) & RANDOM):
            read |= each.below
    return parts & read


def _branches_at_once(term: Term, scope: Scope) -> bool:
    return type(term) is If and not scope.reach(term.inputs[0]) & RANDOM


def _run(term: Term, scope: Scope, varying: int) -> Run:
    if not term.bit:
        value = term.value
        return lambda _: value
    if term.bit & scope.known:
        return itemgetter(term)
    if not (reach := scope.reach(term)) & RANDOM:
        return _certain(term, scope)
    needs, network = reach & scope.known, scope.network
    if term.readers < 2 and (not varying & ~needs or _branches_at_once(term, scope)):
        return _odds(term, scope, varying | needs)
    if not (run := network.runs.get((term, needs))):
        run = _odds(term, scope, needs)
        run = remembered(_sealed(run) if term.below & TAIL_CALL else run, network.members(needs))
        network.runs[term, needs] = run
    return run


def _certain(term: Term, scope: Scope) -> Run:
    runs = _inputs(term, scope, 0)
    if type(term) is Logic and not any(scope.reach(each) & FALLIBLE for each in term.inputs):
        return term.short_circuit(runs)
    return term.certain_run(runs)


def _sealed(run: Run) -> Run:
    """Odds that many states of a loop come to are a state of their own, and are not mixed in."""
    return lambda frame: Sealed(odds) if type(odds := run(frame)) is Weights else odds


def _inputs(term: Term, scope: Scope, varying: int) -> list[Run]:
    budget.spend(30)
    runs = []
    for place, each in enumerate(term.inputs):
        runs.append((_run if place < term.sure else compiled)(each, scope, varying))
    return runs


def _odds(term: Term, scope: Scope, varying: int) -> Run:
    if type(term) is If and _branches_at_once(term, scope):
        return term.certain_run(_inputs(term.from_first_roll(scope), scope, varying))
    if term.below & term.names and scope.dice_in(shared := term.shared(scope)):
        if not (apart := type(term) is Sum and term.apart(scope)):
            name = scope.last_of(shared, term)
            assert name, "dice are shared only through names"
            name = _pool_behind(name, term, scope)
            return _conditioned(_Split(name, term, scope), term, scope, varying)
        term = apart
    return term.random_run(_inputs(term, scope, varying))


def _pool_behind(name: Term, root: Term, scope: Scope) -> Term:
    """In ``p = b dl(b cs1)`` it is b, since p has no model of its own and would be listed."""
    inner = scope.last_of(name.shared(scope), root) if is_modelled(name) else None
    return inner if inner and inner.is_pool else name


def _conditioned(split: "_Split", term: Term, scope: Scope, varying: int) -> Run:
    steps, rests = 4 + 2 * scope.reach(term).bit_count(), {}

    def run(frame: Frame) -> Hashable:
        keys, cases = split.cases(frame)
        if keys == [term] or (keys == term.inputs and type(term) is Several):
            return cases
        if (known := set_of(keys)) not in rests:
            rests[known] = compiled(term, scope.knowing(known), varying | known)
        budget.spend(30 + len(cases) * steps, term.at)
        outcomes = budget.paced(_in_each_case(rests[known], frame, keys, cases.ways), len(cases))
        return mix(zip(outcomes, cases.ways.values(), strict=True))

    return run


def _in_each_case(
    run: Run, frame: Frame, keys: list[Term], cases: Iterable[Hashable]
) -> Iterator[Hashable]:
    if keys[1:]:
        for row in cast("Iterable[Row]", cases):
            frame.update(zip(keys, row))  # noqa: B905 (the check takes as long again)
            yield run(frame)
    else:
        for case in cases:
            frame[keys[0]] = case
            yield case if case is UNFINISHED else run(frame)


class _Split:
    """Goes through a name's own outcomes while they have been few, and then through its views'.

    The views of a name are the largest terms that follow from it alone.
    """

    def __init__(self, name: Term, root: Term, scope: Scope) -> None:
        self._name, self._root, self._scope = name, root, scope
        self._odds, self._of_a_pool = _run(name, scope, -1), Memo(self._views)
        self._rest = scope.knowing(name.bit).reach(root)
        self._allowance = _FEW_CASES // (10 if self._rest & RANDOM else 1)

    def cases(self, frame: Frame, may_view: bool = True) -> tuple[list[Term], Weights[Hashable]]:
        """Some terms and their joint odds. The outcomes are rows only if there are several."""
        name, odds = self._name, odds_of(self._odds(frame))
        may_view &= UNFINISHED not in odds.ways
        if not name.is_pool:
            self._allowance -= len(odds)
            if may_view and self._allowance < 0 and self._of_a_number:
                keys, run = self._of_a_number
                return keys, odds_of(run(frame) if keys[1:] else keys[0].rolls(run(frame)))
        elif not is_listed(odds):
            further_sweeps = _FEW_CASES // 2 * (len(odds) - 1)  # each pool of a mixture needs one
            self._allowance -= may_view and max(0, count_rolls(odds) - further_sweeps)
            if may_view and self._allowance < 0:
                for apart in False, True:
                    if isinstance(views := self._of_a_pool[apart], _Split):
                        return views.cases(frame, may_view=False)
                    if found := views.cases(frame):
                        return found
                    if not views.can_go_apart:
                        break
            budget.spend(0, name.at)
            odds = odds_of(if_all_finish([odds], lambda parts: name.rolls(parts[0])))
        return [name], odds

    @cached_property
    def _of_a_number(self) -> tuple[list[Term], Run] | None:
        name, root, scope, network = self._name, self._root, self._scope, self._scope.network
        if not self._rest & (RANDOM | scope.known):
            return None  # the root is its only view
        views = scope.knowing(name.bit).certain_parts(root, name.bit)
        if scope.knowing(views).reach(root) & name.bit:
            return None
        terms = network.members(views)
        joint = network.add(Several(root.at, terms)) if terms[1:] else terms[0]
        joint.names |= name.bit
        return terms, _run(joint, scope, -1)

    def _views(self, apart: bool) -> "Views | _Split":
        views = Views(self._name, self._root, self._scope, compiled, apart)
        return _Split(views.instead, self._root, self._scope) if views.instead else views
