"""Finds each way that a roll can come to its first choice, and what is known there."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import TypeAlias, cast

from astragal.base.errors import LimitError
from astragal.base.memo import Memo
from astragal.language import nodes
from astragal.language.choices import leads_to_a_choice, names_read
from astragal.language.nodes import Expr, Facts, Routine, Symbol
from astragal.probability import budget
from astragal.probability.loops.bodies import Body
from astragal.probability.loops.calls import Calls
from astragal.probability.pools.materialize import all_rolls

Values: TypeAlias = dict[Symbol, Hashable]
Meeting: TypeAlias = tuple[nodes.Choice, Values]
_Call: TypeAlias = tuple[Routine | None, tuple[tuple[Symbol, Hashable], ...]]
"""With its names. That of no routine is the whole text."""
_STEPS, _WORK_PER_CALL = 150, 2_000


def first_choices(root: Expr, calls: Calls) -> list[Meeting]:
    """A call is taken not to return until it is found to. Its callers are then searched again."""
    search = _Search(root, calls)
    while search.waiting:
        search.caller = routine, values = search.waiting.popitem(last=False)[0]
        if search.passes(routine.body if routine else root, dict(values)):
            search.returning.add(search.caller)
            search.waiting |= search.callers.pop(search.caller, {})
    return search.found


class _Search:
    def __init__(self, root: Expr, calls: Calls) -> None:
        self._calls, self._top = calls, root.facts.binds
        self._bodies: dict[tuple[int, bool], Body] = {}
        self._chooses: dict[Facts, bool] = {}
        self.caller: _Call = None, ()
        self.waiting: OrderedDict[_Call, None] = OrderedDict({self.caller: None})
        self.callers: dict[_Call, dict[_Call, None]] = {}
        self.returning: set[_Call] = set()
        self.found: list[Meeting] = []

    def passes(self, node: Expr, values: Values) -> bool:
        """Whether it can be rolled without meeting a choice. Those that it can meet are noted."""
        if not self._may_choose(node):
            return True
        budget.spend(_STEPS)
        match node:
            case nodes.Choice():
                self.found.append((node, values))
                return False
            case nodes.Block():
                return self._block(node, values)
            case nodes.If():
                return self._if(node, values)
            case nodes.For():
                return self._for(node, values)
            case nodes.Repeat(value, count):
                counts = self._outcomes(count, values) if self.passes(count, values) else []
                times = {cast("int", count) >= 1 for count in counts}
                return (True in times and self.passes(value, values)) or False in times
        if not all(self.passes(use.node, values) for use in node.facts.uses):
            return False
        return self._call(node, routine, values) if (routine := node.facts.routine) else True

    def _may_choose(self, node: Expr) -> bool:
        if node.facts not in self._chooses:
            self._chooses[node.facts] = leads_to_a_choice(node)
        return self._chooses[node.facts]

    def _outcomes(self, node: Expr, values: Values, as_pool: bool = False) -> Sequence[Hashable]:
        if not (body := self._bodies.get(key := (id(node), as_pool))):
            body = self._bodies[key] = Body("result", node, names_read(node), as_pool)
        odds = self._calls.result((body, *[values[name] for name in body.names]))
        return list((all_rolls(odds) if as_pool else odds).ways)

    def _with(self, symbol: Symbol, cases: list[Values]) -> Iterator[Values]:
        assert symbol.value
        for case in cases:
            if self.passes(symbol.value, case):
                outcomes = self._outcomes(symbol.value, case, symbol.holds_members)
                budget.spend(_STEPS * len(outcomes))
                yield from (case | {symbol: outcome} for outcome in outcomes)

    def _block(self, block: nodes.Block, values: Values) -> bool:
        cases = [values]
        for symbol in block.facts.binds:
            cases = list(self._with(symbol, cases))
        if test := block.given:
            cases = [c for c in cases if self.passes(test, c) and any(self._outcomes(test, c))]
        passing = [self.passes(block.result, case) for case in cases]
        return any(passing)

    def _if(self, node: nodes.If, values: Values) -> bool:
        passes = False
        for test, result in node.branches:
            outcomes = self._outcomes(test, values) if self.passes(test, values) else []
            passes |= any(outcomes) and self.passes(result, values)
            if 0 not in outcomes:
                return passes
        return self.passes(node.otherwise, values) or passes

    def _for(self, loop: nodes.For, values: Values) -> bool:
        """Any member may be the first, since the odds keep no order within a pool."""
        if not self.passes(loop.pool, values):
            return False
        is_pool = loop.pool.facts.kind.pool
        outcomes = self._outcomes(loop.pool, values, is_pool)
        rolls = cast("list[tuple[Hashable, ...]]", outcomes if is_pool else list(zip(outcomes)))

        def member_passes(member: Hashable) -> bool:
            inner, tests = values | {loop.facts.binds[0]: member}, cast("Sequence[Hashable]", [1])
            if loop.test:
                tests = self._outcomes(loop.test, inner) if self.passes(loop.test, inner) else []
            return (any(tests) and self.passes(loop.value, inner)) or 0 in tests

        passing = Memo(member_passes)
        each = [[passing[member] for member in roll] for roll in rolls]
        return any(map(all, each))

    def _call(self, call: Expr, routine: Routine, values: Values) -> bool:
        outer, passes = [(name, values[name]) for name in self._top if name in values], False
        pairs = zip(call.facts.uses, routine.parameters, strict=True)
        each = [self._outcomes(use.node, values, symbol.holds_members) for use, symbol in pairs]
        for arguments in product(*each):
            budget.spend(_STEPS)
            called = routine, (*outer, *zip(routine.parameters, arguments, strict=True))
            if called in self.returning:
                passes = True
                continue
            if called not in self.callers:
                self.waiting[called] = None
            self.callers.setdefault(called, {})[self.caller] = None
        if len(self.callers) > budget.current().limits.work // _WORK_PER_CALL:
            cause = f"{routine.name} seems to call itself without end before it comes to a choice."
            raise LimitError(f"{cause} Give it a limit, such as a number of turns.", call.at)
        return passes
