"""The options of a choice, for each thing that the chooser may know."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias, cast

from astragal.base.errors import DiceError
from astragal.base.sources import SYSTEM
from astragal.language import nodes
from astragal.language.choices import Option, loop_of, names_read, outcome_of
from astragal.probability import budget
from astragal.probability.evaluator import compiled
from astragal.probability.loops.bodies import HIGHEST, LOWEST, Body
from astragal.probability.lowering import Lower, Lowering
from astragal.probability.operators import Chain
from astragal.probability.terms import RANDOM, Frame, Run, Scope, Term, remembered, set_of
from astragal.rolling.compiler import Compiler
from astragal.rolling.state import State

_Members: TypeAlias = Callable[[Frame], Sequence[Hashable]]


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
) -> _Members:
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
