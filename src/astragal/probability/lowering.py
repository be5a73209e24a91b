"""Turns an analysed tree into a network of terms."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, cast

from astragal.language import nodes, rules
from astragal.language.constants import constant
from astragal.language.functions import FUNCTIONS, gives_pools, occurrences
from astragal.language.nodes import Expr, Rational, Symbol
from astragal.probability import budget, pool_terms, repeats
from astragal.probability.cut_offs import CutOffs
from astragal.probability.operators import Chain, Checked, If, Link, Logic, Several, Sum
from astragal.probability.pools import model, modifiers
from astragal.probability.terms import CALLS, FALLIBLE, MARKS, RANDOM, Meaning, Network, Term

Lower: TypeAlias = Callable[[Expr], Term]
_CHAINS = {"+": Sum, "-": Sum, "and": Logic, "or": Logic}


class Lowering:
    """``call`` gives the term for a call of a routine, or for a choice."""

    def __init__(
        self,
        variables: Mapping[str, int],
        cut_offs: CutOffs,
        call: Callable[[Lowering, Expr, bool], Term],
    ) -> None:
        self.variables, self._cut_offs, self._call = variables, cut_offs, call
        self.network, self._limits = (network := Network()), budget.current().limits
        self.add, self.constants = network.add, network.constants
        self._terms: dict[Symbol, Term] = {}
        self._unread: dict[Term, None] = {}
        self._outer_names = 0
        self._counts: set[Term] = set()

    def value(self, node: Expr, as_pool: bool = False) -> Term:
        """Its value or, with ``as_pool``, its members if it has any."""
        if type(node) is nodes.Number or type(node) is nodes.Text:
            return self.constants[node.value]
        facts, as_pool = node.facts, as_pool and node.facts.kind.pool
        if facts.symbol:
            return self.named(facts.symbol, as_pool)
        match node:
            case nodes.Chain(first, links):
                side = self.value if links[0].operator in rules.TAKES_TEXT else self.number
                inputs = [side(first), *[side(link.operand) for link in links]]
                return self.chain(inputs, [(link.operator, link.at) for link in links])
            case nodes.Dice(count) if not (as_pool or node.modifiers):
                if not facts.kind.text or constant(count) == 1:
                    size, faces = self.number(count), self._faces(node)
                    return self.add(pool_terms.Dice(node.at, size, faces, False, self._limits))
            case nodes.If():
                return self.ladder(node, partial(self.value, as_pool=as_pool), as_pool)
            case nodes.Block(given=test):
                return (
                    self._given(node, test, as_pool)
                    if test
                    else self.value(self.block(node), as_pool)
                )
            case nodes.Name(name):
                return self.constants[self.variables[name]]
            case nodes.Labelled(operand):
                return self.value(operand, as_pool)
            case nodes.Apply() | nodes.Choice():
                return self._call(self, node, as_pool)
            case nodes.Unary(sign, operand):
                return self.add(Term(node.at, [self.number(operand)], rules.PREFIXES[sign], 0))
            case nodes.Results(parts):
                return self.add(Several(node.at, list(map(self.value, parts))))
        term = self._of_pools(node)
        return (
            term if as_pool or not facts.kind.pool else self._total(term, facts.kind.text, node.at)
        )

    def number(self, node: Expr) -> Term:
        term, kind = self.value(node), node.facts.kind
        if not (kind.text and kind.number):
            return term
        return self.add(Term(node.at, [term], partial(rules.as_number, at=node.at), FALLIBLE))

    def _member(self, node: Expr) -> Term:
        return self.number(node) if node.facts.kind.number else self.value(node)

    def _members(self, node: Expr) -> Term:
        """A single value is a pool of one."""
        if node.facts.kind.pool:
            return self.value(node, True)
        return self.add(pool_terms.Group(node.at, [self._member(node)]), "group")

    def _total(self, pool: Term, is_text: bool, at: int) -> Term:
        if is_text:
            return self.add(Term(at, [pool], rules.joined, 0))
        return self.add(pool_terms.value_of(at, pool, self._limits), sum)

    def chain(self, inputs: Sequence[Term], links: Sequence[Link]) -> Term:
        sign, left, target = links[0][0], inputs[0], inputs[1].value
        if sign in rules.TESTS and type(target) is int:
            left.comparisons, left.cap = (
                left.comparisons + 1,
                max(left.cap, target + (sign not in (">=", "<"))),
            )
        return self.add(_CHAINS.get(sign, Chain)(inputs, links, self._limits))

    # Names

    def parameter(self, symbol: Symbol) -> Term:
        """It is known wherever it is read."""
        term = self._terms[symbol] = self.add(Term(0, (), tuple, 0, symbol.holds_members))
        return term

    def bind(self, symbol: Symbol, term: Term) -> None:
        self._terms[symbol] = term
        self.network.names |= term.bit
        if term.bit & ~self._outer_names:
            self._unread[term] = None

    def named(self, symbol: Symbol, as_pool: bool = True) -> Term:
        self._unread.pop(term := self._terms[symbol], None)
        if as_pool or not symbol.holds_members:
            return term
        return self._total(term, symbol.kind.text, term.at)

    def block(self, block: nodes.Block) -> Expr:
        """Binds its names, and gives its result."""
        for symbol in block.facts.binds:
            self.bind(symbol, self.value(cast("Expr", symbol.value), symbol.holds_members))
        return block.result

    def branch(self, lower: Lower, node: Expr) -> Term:
        """What may not be rolled at all. The names that it binds end with it."""
        outer = self._outer_names, self._unread
        self._outer_names, self._unread = self.network.names, {}
        term = lower(node)
        term.cap = sys.maxsize
        if self._unread and (names := [name for name in self._unread if name.below & FALLIBLE]):
            term = self.add(Checked(names, term))
        self.network.names, self._outer_names, self._unread = self._outer_names, *outer
        return term

    def ladder(self, node: nodes.If, lower: Lower, as_pool: bool = False) -> Term:
        inputs: list[Term] = []
        for test, result in node.branches:
            inputs.append(self.branch(self.number, test) if inputs else self.number(test))
            inputs.append(self.branch(lower, result))
        inputs.append(self.branch(lower, node.otherwise))
        return self.add(If(node.at, inputs, tuple, 0, as_pool))

    # What is rolled again and again

    def _only_if(self, test: Expr | None, lower: Lower, node: Expr) -> Term:
        if not test:
            return lower(node)
        inputs = [self.number(test), self.branch(lower, node), self.constants[model.FAILED]]
        return self.add(If(test.at, inputs, tuple, 0))

    def _body(
        self, lower: Lower, node: Expr, member: Term | None = None
    ) -> tuple[Term, list[Term], list[Term]]:
        """With the largest terms in it that are the same every time, and its counts of a member."""
        start = member.bit if member else MARKS + 1 << len(self.network.terms)
        waiting, outer, counts, seen = [self.branch(lower, node)], [], [], 0
        own = self.network.marked & -start
        for term in waiting:
            if not term.bit & ~seen:
                continue
            seen |= term.bit
            pool, *others = term.inputs or [term]
            if not term.below & own:
                outer.append(term)
            elif term in self._counts and others == [member] and pool.bit and not pool.below & own:
                counts.append(term)
            else:
                waiting += term.inputs
        return waiting[0], outer, counts

    def _given(self, block: nodes.Block, test: Expr, as_pool: bool) -> Term:
        def one_try(_: Expr) -> Term:
            return self._only_if(test, partial(self.value, as_pool=as_pool), self.block(block))

        body = repeats.Body(self.network, *self._body(one_try, block)[:2])
        term = self.add(repeats.given(block, test.at, body, self._cut_offs))
        term.is_pool = as_pool
        return term

    def _repeat(self, node: Expr, count: Term, value: Expr) -> Term:
        body = repeats.Body(self.network, *self._body(self._member, value)[:2])
        return self.add(repeats.repeated(node, count, body, self._cut_offs))

    def _for(self, node: nodes.For) -> Term:
        pool, member = self._members(node.pool), self.parameter(node.facts.binds[0])
        lower, is_plain = (
            partial(self._only_if, node.test, self._member),
            not gives_pools(node.pool),
        )
        term, outer, counts = self._body(lower, node.value, member)
        body = repeats.Body(self.network, term, [*[c.inputs[0] for c in counts], *outer, member])
        by_counts = [*outer, member, *counts]
        tally = repeats.Body(self.network, term, by_counts) if counts and is_plain else None
        loop = repeats.For(node, pool, body, tally, self._cut_offs)
        if is_plain and not counts and body.marks & (RANDOM | CALLS) == RANDOM:
            loop.inputs = [self.add(repeats.Alike(loop)), *loop.inputs[1:]]
        return self.add(loop)

    # Pools

    def _of_pools(self, node: Expr) -> Term:
        match node:
            case nodes.Call(key, arguments):
                function = FUNCTIONS[key]
                ways: dict[str, Lower] = {"number": self.number, "value": self.value}
                pairs = zip(function.parameters(len(arguments)), arguments, strict=True)
                inputs = [ways.get(kind, self._members)(argument) for kind, argument in pairs]
                term = pool_terms.called(self.network, node.at, function, inputs)
                self._counts.update([term] * (function.score is occurrences))
                return term
            case nodes.Count(pool, scores):
                inputs = [self._members(pool), *[self.number(test.target) for _, test in scores]]
                tests = tuple([(worth, test.sign) for worth, test in scores])
                term = self.add(pool_terms.counted(node, inputs), tests)
                self._counts.update([term] * (tests == ((1, "=="),)))
                return term
            case nodes.Dice(count, _, written):
                size, faces = self.number(count), self._faces(node)
                self.network.names |= faces.bit  # rerolls and explosions read them too
                term = self.add(pool_terms.Dice(node.at, size, faces, True, self._limits))
                return self._modified(term, written, faces)
            case nodes.Modified(pool, written):
                return self._modified(self._members(pool), written, self.constants[()])
            case nodes.Group():
                return self._group(node)
            case nodes.Repeat(value, count):
                return self._repeat(node, self.number(count), value)
            case nodes.Deal(count, pool):
                size = self.number(count)
                return self.add(pool_terms.dealt(node.at, self._members(pool), size))
        return self._for(cast("nodes.For", node))

    def _faces(self, dice: nodes.Dice) -> Term:
        limits, faces, at = self._limits, dice.sides, dice.at
        if not isinstance(faces, nodes.Faces):
            numbered = partial(rules.numbered_faces, limits=limits, at=at)
            return self.add(Term(at, [self.number(faces)], lambda n: numbered(n // 1), FALLIBLE))
        if not faces.series:
            return self.constants[rules.listed_faces(faces)]

        def listed(*series: Sequence[int]) -> Hashable:
            return tuple(rules.checked_faces(rules.listed_faces(faces, series), limits, at))

        return self.add(Term(at, list(map(self._series, faces.series)), listed, FALLIBLE))

    def _modified(self, pool: Term, written: Sequence[nodes.Modifier], faces: Term) -> Term:
        for how in written:
            key = None
            if isinstance(how, nodes.Select):
                inputs, key = [pool, self.number(how.argument)], (how.action, how.end)
                term = pool_terms.ranked(how.at, inputs, partial(_selected, how))
            elif isinstance(how, nodes.Clamp):
                inputs = [pool, self.number(how.argument)]
                term = pool_terms.changed(how.at, inputs, partial(_clamp, how.side))
            elif isinstance(how, nodes.Filter) and not rules.by_value(how.selectors):
                term = Term(how.at, [pool], partial(modifiers.left_by, how), 0, True)
            elif isinstance(how, (nodes.Filter, nodes.Revalue)):
                term = pool_terms.changed(how.at, [pool], partial(modifiers.change_by, how))
            elif isinstance(how, nodes.Sort):
                continue
            else:
                targets = [self.number(test.target) for test in getattr(how, "conditions", ())]
                if isinstance(how, (nodes.Reroll, nodes.Explode)):
                    redraw: Meaning = modifiers.Redraw(how, self._cut_offs)
                else:
                    redraw = partial(modifiers.redrawn, how)
                inputs = [pool, faces, *targets]
                term = pool_terms.OfPools(how.at, inputs, redraw, redraw, RANDOM | FALLIBLE)
                term.can_sweep = False
            pool = self.add(term, key)
        return pool

    def _group(self, group: nodes.Group) -> Term:
        pools, members = [], []
        for times, part in group.parts:
            if type(part) is nodes.Series:
                pools.append(self._series(part))
            elif times > 1:
                pools.append(self._repeat(group, self.constants[times], part))
            else:
                members.append(self._member(part))
        if members:
            pools.append(self.add(pool_terms.Group(group.at, members)))
        if len(pools) == 1:
            return pools[0]
        return self.add(pool_terms.joined(group.at, pools, self._limits, "listed_faces"))

    def _series(self, node: nodes.Series) -> Term:
        def members(first: Rational, last: Rational, copies: Rational) -> Hashable:
            low, high = (first // 1, last // 1) if node.last else (1, 1)
            budget.spend(size := rules.series_length(low, high, copies // 1, self._limits, node.at))
            if not (node.last and size):
                return (first,) * size
            return tuple(sorted([*range(low, high + 1)] * (copies // 1), reverse=True))

        first = self.number(node.first) if node.last else self._member(node.first)
        others = [self.number(n) if n else self.constants[1] for n in (node.last, node.copies)]
        return self.add(Term(node.at, [first, *others], members, FALLIBLE, True))


def _selected(select: nodes.Select, size: int, amount: Rational) -> range:
    return rules.kept_ranks(select, amount // 1, size)


def _clamp(side: str, number: Rational) -> model.Replace:
    return model.Replace(partial(rules.CLAMPS[side], number // 1))
