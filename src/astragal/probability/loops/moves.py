"""Compiles each routine and choice to a function, which gives what follows a call of it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple, cast

from astragal.base.errors import DiceError
from astragal.base.memo import Memo
from astragal.base.sources import SYSTEM
from astragal.language import nodes
from astragal.language.choices import Option, loop_of, names_read, outcome_of
from astragal.probability import budget
from astragal.probability.evaluator import compiled
from astragal.probability.loops import bodies
from astragal.probability.loops.bodies import HIGHEST, LOWEST, REWARD, Bodies, Body, Call
from astragal.probability.lowering import Lower, Lowering
from astragal.probability.operators import Chain, Several
from astragal.probability.terms import (
    RANDOM,
    TAIL_CALL,
    Frame,
    Run,
    Scope,
    Term,
    remembered,
    set_of,
)
from astragal.probability.weights import Sealed, lifted
from astragal.rolling.compiler import Compiler
from astragal.rolling.state import State


class Move(NamedTuple):
    run: Run
    keys: list[Term]
    """The terms for the parts of a call."""
    steps: int
    has_tail_calls: bool


class Moves:
    def __init__(self, bodies: Bodies, lowering: Callable[[], Lowering]) -> None:
        self._bodies, self._lowering = bodies, lowering
        self.of = Memo(self._compile)

    def after(self, call: Call) -> Hashable:
        """A result, another call, or the odds of several."""
        run, keys, steps, _ = self.of[call[0]]
        budget.spend(steps)
        return run(dict(zip(keys, call)))  # noqa: B905 (the check takes as long again)

    def _compile(self, body: Body) -> Move:
        lowering = self._lowering()
        keys = [lowering.constants[body], *map(lowering.parameter, body.names)]
        tail = partial(self._tail, lowering, body, body.is_negated)
        if body.role == "choice":
            return Move(Options(body, lowering, tail), keys, 20 + len(lowering.network.terms), True)
        for name, key, given in zip(body.names, keys[1:], body.types, strict=False):
            if given is Sealed:
                opened = Term(body.node.at, [key], attrgetter("odds"), RANDOM, key.is_pool)
                key.is_pool = False
                lowering.bind(name, lowering.add(opened))
        plainly = partial(lowering.value, as_pool=body.as_pool)
        term = lowering.branch(tail if body.role == "routine" else plainly, body.node)
        run = compiled(term, lowering.network.scopes[known := set_of(keys)], known)
        return Move(run, keys, 20 + term.below.bit_count(), bool(term.below & TAIL_CALL))

    def _tail(self, lowering: Lowering, body: Body, minus: bool, node: nodes.Expr) -> Term:
        """The term for a node whose value is the body's own or, with ``minus``, its negative."""
        again = partial(self._tail, lowering, body, minus)
        if type(node) is nodes.If:
            return lowering.ladder(node, again)
        if type(node) is nodes.Block and not node.given:
            return again(lowering.block(node))
        if type(node) is nodes.Labelled and not body.as_pool:
            return again(node.operand)
        if bodies.is_a_call(node) and (node.facts.is_tail_call or not body.as_pool):
            called = self._bodies.body(node, body.as_pool, minus)
            if called is body and (place := body.counter):
                parts = parts_of_call(lowering, node, body)
                reward, parts[place] = parts[place], lowering.constants[0]
                return _rewarded(lowering, reward, lowering.add(Several(node.at, parts, TAIL_CALL)))
            if not (body.counter or called.counter) and called.is_random == body.is_random:
                return lowering.add(
                    Several(node.at, parts_of_call(lowering, node, called), TAIL_CALL)
                )
        elif body.is_random and not body.counter and (split := bodies.around_a_call(node, body)):
            others, (sign, inner) = split
            links = [("-" if minus != (each == "-") else "+", node.at) for each, _ in others]
            terms = [lowering.constants[0], *[lowering.number(term) for _, term in others]]
            reward = lowering.chain(terms, links) if others else terms[0]
            following = lowering.branch(
                partial(self._tail, lowering, body, minus != (sign == "-")), inner
            )
            return _rewarded(lowering, reward, following)
        if minus:
            return lowering.chain([lowering.constants[0], lowering.number(node)], [("-", node.at)])
        if body.counter and (counter := body.names[body.counter - 1]) in (read := names_read(node)):
            later = Body("result", node, read, body.as_pool, counter=1 + read.index(counter))
            names = [lowering.named(name) for name in read]
            return lowering.add(Several(node.at, [lowering.constants[later], *names], TAIL_CALL))
        return lowering.value(node, body.as_pool)


def parts_of_call(lowering: Lowering, call: nodes.Expr, body: Body) -> list[Term]:
    """The terms for its body and its arguments."""
    written = call.arguments if type(call) is nodes.Apply else ()
    pairs = zip(written, body.names, strict=False)
    arguments = [lowering.value(argument, name.holds_members) for argument, name in pairs]
    outer = [lowering.named(name) for name in body.names[len(arguments) :]]
    return [lowering.constants[body], *arguments, *outer]


def _rewarded(lowering: Lowering, reward: Term, following: Term) -> Term:
    parts = [lowering.constants[REWARD], reward, following]
    return lowering.add(_Reward(following.at, parts, TAIL_CALL))


class _Reward(Several):
    def odds(self, parts: list[Hashable]) -> Hashable:
        """What follows is left as its odds, since it is independent of the reward."""
        return lifted(lambda row: (*row, parts[2]), parts[:2])


class Options:
    """As a `Run`, it gives the call of `HIGHEST` or `LOWEST` on what follows each option."""

    def __init__(self, body: Body, lowering: Lowering, tail: Lower) -> None:
        choice, known = cast("nodes.Choice", body.node), set_of(lowering.network.terms)
        self._best = HIGHEST if (choice.end == "highest") != body.is_negated else LOWEST
        self._nothing = (0,) * width if (width := choice.facts.kind.width) > 1 else 0
        lowered, self._options = [], []
        for option in choice.options:
            loop = loop_of(option)
            member = lowering.parameter(loop.facts.binds[0]) if loop else lowering.constants[0]
            test = lowering.branch(lowering.number, loop.test) if loop and loop.test else None
            lowered.append((loop, member, test, lowering.branch(tail, outcome_of(option))))
        for loop, member, test, term in lowered:
            scope = lowering.network.scopes[known | member.bit]
            members = _members(loop, lowering, member, test, scope) if loop else None
            self._options.append((compiled(term, scope, scope.known), member, members))

    def __call__(self, frame: Frame) -> Hashable:
        following: list[Hashable] = [self._best]
        for run, member, members in self._options:
            if not members:
                following.append(run(frame))
            elif each := members(frame):
                budget.spend(15 * len(each))
                following += [run(frame) for frame[member] in each]
        return tuple(following) if following[1:] else (self._best, self._nothing)

    def each(self, frame: Frame) -> list[Option]:
        return [
            Option(place, member)
            for place, (_, _, members) in enumerate(self._options)
            for member in (members(frame) if members else [None])
        ]


def _members(
    loop: nodes.For, lowering: Lowering, member: Term, test: Term | None, scope: Scope
) -> Callable[[Frame], Sequence[Hashable]]:
    """Those that give options. For ``sum(s) == r``, they are sorted by sum once, for every r."""
    in_order, keys = _in_order(loop.pool, lowering)
    if loop.test and test and scope.reach(test) & RANDOM:
        cause = "This test rolls dice, so the chooser cannot tell what the options are."
        raise DiceError(f"{cause} Roll them first, and give them a name.", loop.test.at)
    own, other, is_equality = test or lowering.constants[1], lowering.constants[1], False
    if type(test) is Chain and [sign for sign, _ in test.links] == ["=="]:
        sides = sorted(test.inputs, key=lambda side: not side.below & member.bit)
        if is_equality := not sides[1].below & member.bit:
            own, other = sides
    side, wanted = compiled(own, scope), compiled(other, scope)

    def by_side(frame: Frame) -> Hashable:
        found, members = defaultdict(list), cast("Sequence[Hashable]", in_order(frame))
        budget.spend(len(members) * (2 + own.below.bit_count()))
        for frame[member] in members:
            found[side(frame) if is_equality else bool(side(frame))].append(frame[member])
        return found.get

    keys += scope.network.members(scope.reach(own) & scope.known & ~member.bit)
    groups = cast("Callable[[Frame], Callable[..., Sequence[Hashable]]]", remembered(by_side, keys))
    return lambda frame: groups(frame)(wanted(frame), ()) if in_order(frame) else ()


def _in_order(pool: nodes.Expr, lowering: Lowering) -> tuple[Run, list[Term]]:
    """In the roller's order, which settles ties. Those of a name go from the lowest."""
    keys, limits = (
        {name: lowering.named(name) for name in names_read(pool)},
        budget.current().limits,
    )
    roll = Compiler(limits).pool(pool) if pool.facts.kind.pool else Compiler(limits).value(pool)

    def members(frame: Frame) -> Hashable:
        names: dict[Hashable, Hashable] = dict(lowering.variables.items())
        for symbol, key in keys.items():
            value = cast("tuple[Hashable, ...]", frame[key])
            whole = (value,) if symbol.kind.pool else value
            names[symbol] = value[::-1] if symbol.holds_members else whole
        found = roll(state := State(SYSTEM, names, limits))  # the analysis leaves no dice in it
        budget.spend(50 + 10 * pool.facts.steps + 2 * state.steps)
        return tuple(dict.fromkeys(found)) if pool.facts.kind.pool else (found,)

    return remembered(members, [*keys.values()]), [*keys.values()]
