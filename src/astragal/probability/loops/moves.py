"""Compiles each body to a function, which gives what follows a call of it."""

from collections.abc import Callable, Hashable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from astragal.base.memo import Memo
from astragal.probability import budget
from astragal.probability.evaluator import compiled
from astragal.probability.loops.bodies import Bodies, Body, Call
from astragal.probability.loops.options import Options
from astragal.probability.lowering import Lowering
from astragal.probability.terms import RANDOM, TAIL_CALL, Run, Term, set_of
from astragal.probability.weights import Sealed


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
        tail = partial(self._bodies.tail, lowering, body, body.is_negated)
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
