"""The bodies of routines and choices, with each tail call as an outcome that is not yet made.

A call is the tuple (body, *arguments). A choice is a call too, whose arguments are the names that
its options read.

A reward is a number that plays no part in what happens next, so that a loop's states need not hold
it. It is either what is added to a call's result, as in ``1 + go(s)``, or what is added to an
argument that only the results read, as in ``go(s, n + 1)``. Such a counter is 0 in every state,
and the results that read it are put off. In a game, a call may also be subtracted, as in
``1 - win(b, a)``. It is then a call of a second body, which negates its results.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias, cast

from astragal.base.memo import Memo
from astragal.base.text import shorten
from astragal.language import nodes
from astragal.language.choices import leads_to_a_choice, names_read, spelt
from astragal.language.nodes import Expr, Facts, Routine, Symbol
from astragal.language.results import is_one_or_zero
from astragal.language.traversal import rolled_nodes

Call: TypeAlias = tuple["Body", *tuple[Hashable, ...]]
_Terms: TypeAlias = list[tuple[str, Expr]]
_ONE = nodes.Number(1)
_ROLLS = frozenset([nodes.Dice, nodes.Deal, nodes.Choice])


@dataclass(eq=False)
class Body:
    role: Literal["routine", "choice", "result", "built-in"]
    """A result is an expression with no tail calls, such as one that waits for a counter."""
    node: Expr = _ONE
    names: Sequence[Symbol] = ()
    as_pool: bool = False
    routine: Routine | None = None
    """For a choice, any that it stands in."""
    is_random: bool = True
    counter: int | None = None
    """The place in a call of the argument that is the reward."""
    chooses: bool = False
    """Whether it may come to a choice."""
    is_negated: bool = False
    types: Sequence[type] = ()
    """Of its arguments, if some are `Sealed` odds."""

    @cached_property
    def with_odds(self) -> Memo[Sequence[type], "Body"]:
        return Memo(lambda types: replace(self, role="result", types=types))

    @cached_property
    def comes_round_by_choice(self) -> bool:
        """Whether an option of some choice may call its routine again."""
        inside = rolled_nodes(self.routine.body) if self.routine and self.chooses else []
        return any(_calls_back(node, self.routine) for node in inside if type(node) is nodes.Choice)


REWARD = Body("built-in")
"""Its arguments are the reward and what follows."""
HIGHEST, LOWEST = Body("built-in"), Body("built-in")
"""Their arguments are what follows each option."""


def body_in(outcome: Hashable) -> Body | None:
    """None unless it is a call."""
    return outcome[0] if type(outcome) is tuple and outcome and type(outcome[0]) is Body else None


def written(call: Call) -> str:
    body, values = call[0], list(map(spelt, call[1:]))
    if body.role == "routine" and (routine := body.routine):
        return shorten(f"{routine.name}({', '.join(values[: len(routine.parameters)])})", 60)
    names = [name.name for name in body.names]
    return shorten(f"choose({', '.join(map('{} = {}'.format, names, values))})", 60)


class Bodies:
    def __init__(self, may_choose: bool) -> None:
        self._may_choose = may_choose
        self._bodies: dict[tuple[Routine | Facts, bool, bool], Body] = {}
        self._is_random = Memo(_is_random)

    def body(self, call: Expr, as_pool: bool = False, is_negated: bool = False) -> Body:
        routine = call.facts.routine
        if (key := (routine or call.facts, as_pool, is_negated)) not in self._bodies:
            if routine:
                outer = [cast("Symbol", use.node.facts.symbol) for use in routine.outer_names]
                body = Body(
                    "routine", routine.body, [*routine.parameters, *outer], as_pool, routine
                )
                body.is_random = self._is_random[routine]
                body.counter = _counter(routine) if body.is_random else None
            else:
                body = Body("choice", call, names_read(call), False, vars(call)["within"])
            body.chooses = self._may_choose and leads_to_a_choice(body.node)
            body.is_negated, self._bodies[key] = is_negated, body
        return self._bodies[key]


def _within(root: Expr) -> list[Expr]:
    """A node and all that it rolls, apart from the values of outer names."""
    found = [root]
    for node in found:
        for use in node.facts.uses:
            found.append(use.node)
    return found


def _is_random(routine: Routine) -> bool:
    inside = rolled_nodes(routine.body)
    return not _ROLLS.isdisjoint(map(type, inside)) or any(vars(n).get("given") for n in inside)


def is_a_call(node: Expr) -> bool:
    return bool(node.facts.routine) or type(node) is nodes.Choice


def _results(node: Expr) -> Iterator[Expr]:
    """The expressions whose value may be the node's own."""
    if isinstance(node, nodes.If):
        for result in *[result for _, result in node.branches], node.otherwise:
            yield from _results(result)
    elif isinstance(node, nodes.Block) and not node.given:
        yield from _results(node.result)
    else:
        yield node


def _terms_of(node: Expr) -> _Terms:
    """The signed terms of a sum. Anything else has none."""
    if type(node) is not nodes.Chain or node.links[0].operator not in ("+", "-"):
        return []
    return [("+", node.first), *[(link.operator, link.operand) for link in node.links]]


def _calls_back(node: Expr, routine: Routine | None) -> bool:
    called = [inner.facts.routine for inner in _within(node)]
    return any(each and routine in each.reachable for each in called)


def around_a_call(node: Expr, body: Body) -> tuple[_Terms, tuple[str, Expr]] | None:
    """The other terms of a sum, and the only one that may come back to this body."""
    terms = [] if body.as_pool else _terms_of(node)
    if body.chooses and type(node) is nodes.Unary:
        if node.operator != "not":
            terms = [(node.operator, node.operand)]
        elif is_one_or_zero(node.operand):
            terms = [("+", _ONE), ("-", node.operand)]
    places = [at for at, (_, term) in enumerate(terms) if _calls_back(term, body.routine)]
    if len(places) != 1 or not (terms[places[0]][0] == "+" or body.chooses):
        return None
    sign, inner = terms.pop(places[0])
    ends_in_call = any(is_a_call(end) or around_a_call(end, body) for end in _results(inner))
    return (terms, (sign, inner)) if ends_in_call and not inner.facts.kind.text else None


def _counter(routine: Routine) -> int | None:
    """The place in a call of an argument that each call only adds to, and that decides nothing."""
    results = list(_results(routine.body))
    calls = [n for n in results if isinstance(n, nodes.Apply) and n.facts.routine is routine]
    ends = [node for node in results if node.facts.routine is not routine]
    read_at_ends = [inner.facts.symbol for node in ends for inner in _within(node)]
    for place, symbol in enumerate(routine.parameters):
        arguments = [call.arguments[place] for call in calls]
        if (
            symbol.times_read == len(calls) + read_at_ends.count(symbol)
            and not (symbol.kind.text or symbol.holds_members)
            and all(_adds_to(symbol, argument) for argument in arguments)
            and any(map(_terms_of, arguments))
            and all(call.facts.is_tail_call for call in calls)
            and not any(_calls_back(node, routine) for node in ends)
        ):
            return 1 + place
    return None


def _adds_to(symbol: Symbol, argument: Expr) -> bool:
    terms = _terms_of(argument) or [("+", argument)]
    return any(sign == "+" and term.facts.symbol is symbol for sign, term in terms)
