"""A text as a network of terms. Each is a function of its inputs, and some roll dice as well.

A name is a term that several others read. Terms that reach none of the same dice are independent.
A set of terms is an integer with a bit for each, whose lowest bits are the marks that any has.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import TypeAlias

from astragal.base.errors import DiceError
from astragal.base.memo import Memo
from astragal.language.rules import simplest
from astragal.probability import budget
from astragal.probability.cut_offs import if_all_finish
from astragal.probability.pools.materialize import all_rolls
from astragal.probability.weights import Row, lifted

RANDOM, FALLIBLE, CALLS, TAIL_CALL = 1, 2, 4, 8
"""The marks: it rolls dice, it can fail, it calls a routine, or it stands for a call to come."""
MARKS = 15
Frame: TypeAlias = dict["Term", Hashable]
"""The outcomes of the terms that are known. That of a pool is a `Roll`."""
Run: TypeAlias = Callable[[Frame], Hashable]
"""Gives a term's odds as `Weights`, or the bare outcome if it is certain."""
Meaning: TypeAlias = Callable[..., Hashable]


class Term:
    """``meaning`` gives its outcome, or its odds, from the outcomes of its inputs."""

    value: Hashable = None
    """Of a constant, which has no bit."""
    is_slow = False
    """Whether its outcomes are worth remembering."""
    is_one_to_one = False
    """Whether its outcome tells those of its inputs, so that to know it merges no cases."""
    sure = sys.maxsize
    """How many of its inputs are always worked out."""
    bit = below = 0
    """Itself as a set, and that with all that it depends on."""
    names = 0
    """The names in scope. They are rolled whenever it is, so it may be conditioned on them."""
    readers = comparisons = cap = 0
    """How many terms read it, how many of those compare it with a constant, and a bound on them."""
    _outcomes: Memo[Row, Hashable] | None = None
    _rolls: Memo[Hashable, Hashable] | None = None

    def __init__(
        self, at: int, inputs: Sequence[Term], meaning: Meaning, marks: int, is_pool: bool = False
    ) -> None:
        self.at, self.inputs, self.meaning, self.marks = at, inputs, meaning, marks
        self.is_pool = is_pool

    def with_inputs(self, inputs: Sequence[Term], **changes: object) -> Term:
        """A part of this term, such as the later branches of an ``if``."""
        part, below = object.__new__(type(self)), self.bit | self.marks
        for each in inputs:
            below |= each.below
        part.__dict__ = vars(self) | changes | {"inputs": inputs, "below": below}
        return part

    def shared(self, scope: Scope) -> int:
        """The terms that it reaches in two ways."""
        seen = shared = 0
        for each in self.inputs:
            reach = scope.reach(each)
            shared |= seen & reach
            seen |= reach
        return shared

    def outcome(self, row: Row) -> Hashable:
        steps = 12
        for part in row:
            steps += len(part) if type(part) is tuple else 1
        budget.spend(steps)
        return self.meaning(*row)

    def rolls(self, odds: Hashable) -> Hashable:
        """Its odds with no models in them."""
        if not self.is_pool or type(odds) is tuple:
            return odds
        self._rolls = self._rolls or Memo(all_rolls)
        return self._rolls[odds]

    def odds(self, parts: list[Hashable]) -> Hashable:
        """From the odds of its inputs, which are independent."""
        return lifted(self.outcome, list(map(Term.rolls, self.inputs, parts)))

    def certain_run(self, runs: Sequence[Run]) -> Run:
        meaning, first, second = self.meaning, runs[0], runs[-1]
        if not self.is_slow and len(runs) == 1:
            return lambda frame: meaning(first(frame))
        row = side_by_side(runs)
        if not self.is_slow:
            return lambda frame: meaning(*row(frame))
        outcomes = self._outcomes = Memo(self.outcome) if self._outcomes is None else self._outcomes
        if len(runs) == 2:
            return lambda frame: outcomes[first(frame), second(frame)]
        return lambda frame: outcomes[row(frame)]

    def random_run(self, runs: Sequence[Run]) -> Run:
        odds, steps, at = self.odds, 30 + 5 * len(runs), self.at
        if self.below & CALLS:
            odds = partial(if_all_finish, combine=odds)

        def run(frame: Frame) -> Hashable:
            parts = []
            for each in runs:
                parts.append(each(frame))
            budget.spend(steps, at)
            return odds(parts)

        return run


def side_by_side(runs: Sequence[Run]) -> Callable[[Frame], Row]:
    """The common lengths are written out, since a comprehension takes three times as long."""
    first, second, third, fourth = (*runs, *runs, *runs, *runs)[:4]
    if len(runs) == 1:
        return lambda frame: (first(frame),)
    if len(runs) == 2:
        return lambda frame: (first(frame), second(frame))
    if len(runs) == 3:
        return lambda frame: (first(frame), second(frame), third(frame))
    if len(runs) == 4:
        return lambda frame: (first(frame), second(frame), third(frame), fourth(frame))
    return lambda frame: tuple([run(frame) for run in runs])


def _constant(value: Hashable) -> Term:
    term = Term(0, (), tuple, 0)
    term.value = value
    return term


class Network:
    """The terms of the text, or of one routine. Each comes after its inputs."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.names = self.dice = self.marked = 0
        """The names now in scope, the terms that roll dice, and those that have any mark."""
        self.constants = Memo(_constant)
        self._alike: dict[Hashable, Term] = {}
        self.scopes: Memo[int, Scope] = Memo(lambda known: Scope(self, known))
        self.runs: dict[tuple[Term, int], Run] = {}

    def add(self, term: Term, key: Hashable = None) -> Term:
        """It is worked out now if it can be. Terms with one key and the same inputs are one."""
        inputs, below = term.inputs, 0
        for each in inputs:
            below |= each.below
        if inputs and not (below or term.marks & ~FALLIBLE or term.sure == 1):
            try:
                value = term.outcome(tuple([each.value for each in inputs]))
                return self.constants[simplest(value) if type(value) is Fraction else value]
            except DiceError as error:  # it may stand in a branch that is never taken
                budget.unless_out_of_work(error)
        if key and not term.marks and self._alike.setdefault((key, *inputs), term) is not term:
            return self._alike[key, *inputs]
        budget.spend(30 + len(self.terms) // 50)
        term.bit = bit = MARKS + 1 << len(self.terms)
        term.below, term.names = below | bit | term.marks, self.names
        self.terms.append(term)
        for each in inputs:
            each.readers += 1
        if term.marks or not inputs:
            self.marked |= bit
            self.dice |= bit * (term.marks & RANDOM)
        return term

    def members(self, terms: int) -> list[Term]:
        found, terms = [], terms >> MARKS.bit_length()
        while terms:
            lowest = terms & -terms
            found.append(self.terms[lowest.bit_length() - 1])
            terms ^= lowest
        return found


class Scope:
    """What each term depends on, once some are known."""

    def __init__(self, network: Network, known: int) -> None:
        self.network, self.known = network, known
        self._reach: dict[Term, int] = {}

    def knowing(self, terms: int) -> Scope:
        return self.network.scopes[self.known | terms]

    def reach(self, term: Term) -> int:
        """The term and all that it depends on. Those that are known are ends, with no marks."""
        if not term.below & self.known:
            return term.below
        if term.bit & self.known:
            return term.bit
        if not (reach := self._reach.get(term)):
            reach = term.bit | term.marks
            for each in term.inputs:
                reach |= self.reach(each) if each.below & self.known else each.below
            budget.spend(10 + reach.bit_length() // 100)
            self._reach[term] = reach
        return reach

    def dice_in(self, terms: int) -> int:
        return terms & self.network.dice & ~self.known

    def certain_parts(self, root: Term, keys: int) -> int:
        """The largest terms in it that follow from these keys, and can be worked out ahead."""
        found, seen, others = 0, self.known, self.known & ~keys | RANDOM
        waiting = [(root, True)]
        for term, is_sure in waiting:
            for place, each in enumerate(term.inputs):
                if each.below & keys and not each.bit & seen and (reach := self.reach(each)) & keys:
                    seen |= each.bit
                    is_needed = is_sure and place < term.sure
                    is_safe = is_needed or not reach & FALLIBLE
                    if is_safe and not (reach & others or each.is_one_to_one):
                        found |= each.bit
                    else:
                        waiting.append((each, is_needed))
        budget.spend(10 * len(waiting))
        return found

    def hides_its_dice(self, term: Term, root: Term) -> bool:
        """Whether the root reaches the dice behind a term only through that term."""
        dice = self.dice_in(self.reach(term)) & ~term.bit
        return not (dice and dice & self.knowing(term.bit).reach(root))

    def last_of(self, terms: int, root: Term) -> Term | None:
        """The last uncertain name among these on which the root can be conditioned.

        In ``a = d20; b = a > 10; b * b`` that is b, with two outcomes in place of twenty. If a
        were read too, knowing b alone would lose the link between them.
        """
        for name in reversed(self.network.members(terms & root.names)):
            if self.reach(name) & RANDOM and self.hides_its_dice(name, root):
                return name
        return None


def set_of(terms: Sequence[Term]) -> int:
    return sum({term.bit for term in terms})


def remembered(run: Run, keys: Sequence[Term]) -> Run:
    """Runs once for each set of outcomes of these terms."""
    results: dict[Hashable, Hashable] = {}
    key_of: Run = itemgetter(*keys) if keys else type

    def recall(frame: Frame) -> Hashable:
        if (found := results.get(key := key_of(frame))) is None:
            found = results[key] = run(frame)
        return found

    return recall
