"""The odds of definitions that call themselves.

Tail calls and choices are left to `chains`. Any other call is solved once, from the innermost. If
such calls have no end, they are solved again and again from the odds of the round before, which
start as `UNFINISHED`, until the chance of that is negligible.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeAlias, TypeVar, cast

from astragal.base.errors import DiceError, LimitError, advise
from astragal.base.limits import exceeded
from astragal.base.memo import Memo
from astragal.base.stack import is_deep
from astragal.language.checks import Checked
from astragal.language.choices import Option
from astragal.language.nodes import Expr
from astragal.probability import budget
from astragal.probability.cut_offs import UNFINISHED, CutOffs, finished, rounded_down
from astragal.probability.loops.best_play import no_end_of_states
from astragal.probability.loops.bodies import Bodies, Body, Call, body_in, written
from astragal.probability.loops.chains import Chains, never_ends
from astragal.probability.loops.moves import Moves, Options, parts_of_call
from astragal.probability.lowering import Lowering
from astragal.probability.operators import Several
from astragal.probability.pools.materialize import count_rolls
from astragal.probability.terms import CALLS, FALLIBLE, RANDOM, Run, Term, side_by_side
from astragal.probability.weights import Row, Sealed, Weights, certain, odds_of

T = TypeVar("T")
_Odds: TypeAlias = Weights[Hashable]
_Decision: TypeAlias = tuple[dict[Option, Fraction], Option | None]
"""The mean of each option, and the best."""
_CALLS_PER_STACK_CHECK, _MANY_ROLLS, _MOST_WRITTEN_OUT = 8, 100, 50


class _StackIsFull(Exception):
    """The open calls are to be made again from an empty stack, the innermost first."""


class _TooDeep(Exception):
    """Calls are nested past their limit, perhaps without end."""


class _CallTerm(Several):
    is_one_to_one = False

    def __init__(self, site: Expr, parts: list[Term], calls: "Calls") -> None:
        self._site, self._calls, self._body = site, calls, cast("Body", parts[0].value)
        super().__init__(site.at, parts, CALLS | FALLIBLE | RANDOM * self._body.is_random)
        self.is_pool = self._body.as_pool

    def certain_run(self, runs: Sequence[Run]) -> Run:
        call, values, budget.current().at = side_by_side(runs), self._calls.values, self.at
        return lambda frame: values[call(frame)]

    def odds(self, parts: list[Hashable]) -> Hashable:
        body, calls = self._body, self._calls
        if body.is_random:
            return calls.odds(cast("Weights[Call]", super().odds(parts)), self._site)
        pools = [part for each, part in zip(self.inputs, parts, strict=True) if each.is_pool]
        if math.prod(map(count_rolls, pools)) <= _MANY_ROLLS or len(calls.open) > _MOST_WRITTEN_OUT:
            return cast("Weights[Row]", super().odds(parts)).then(calls.values.__getitem__)
        # It is given the odds of its arguments, as if it stood in place. It then goes through
        # only the cases that it can tell apart, and not through every roll.
        call = [calls.sealed[part] if type(part) is Weights else part for part in parts[1:]]
        try:
            return calls.values[body.with_odds[tuple(map(type, call))], *call]
        except LimitError:
            budget.spend(0, self.at)  # so that a refusal points at the call
            raise


class Calls:
    """All those of one calculation. The whole text is the first."""

    def __init__(self, checked: Checked, variables: Mapping[str, int], cut_offs: CutOffs) -> None:
        self.variables, self.cut_offs, self._limits = variables, cut_offs, checked.limits
        self._bodies = Bodies(checked.chooses)
        self._chains = self._new_chains()
        self.values: Memo[Row, Hashable] = Memo(cast("Callable[[Row], Hashable]", self._make))
        """Of calls that roll no dice."""
        self.open: dict[Call, None] = {}
        self.sealed = Memo(Sealed)
        self._solved: dict[Call, _Odds] = {}
        self._earlier: dict[Call, _Odds] = {}
        self._is_running, self._deepest = False, -1
        self._tolerance: Callable[[], Fraction] | None = None
        """While a call with dice is being solved: the chance that an endless chain may leave."""

    def _new_chains(self) -> Chains:
        def term(lowering: Lowering, site: Expr, as_pool: bool) -> Term:
            parts = parts_of_call(lowering, site, self._bodies.body(site, as_pool))
            return lowering.add(_CallTerm(site, parts, self))

        moves = Moves(self._bodies, lambda: Lowering(self.variables, self.cut_offs, term))
        return Chains(moves, self.cut_offs.is_exact)

    def result(self, call: Call) -> _Odds:
        """Of an expression that is no routine."""
        return odds_of(self._chains.moves.after(call))

    def odds(self, start: Weights[Call], site: Expr) -> _Odds:
        if self._tolerance:
            return start.then(self._nested)
        return self._in_rounds(partial(self._chained, start), start.first[0], site)

    def decision(self, site: Expr, known: Sequence[Hashable]) -> _Decision:
        """Of a choice, given the value of each of its `names_read`."""
        choice: Call = self._bodies.body(site), *known
        budget.current().at, found = site.at, []

        def decide() -> _Odds:
            means, best = self._chains.game.decision(self._chains.graph[choice])
            run, keys, _, _ = self._chains.moves.of[choice[0]]
            options = cast("Options", run).each(dict(zip(keys, choice, strict=True)))
            found.append((dict(zip(options, means, strict=False)), [*options, None][best]))
            return certain(None)

        self._in_rounds(decide, choice[0], site)
        return found[-1]

    def _chained(self, start: Weights[Call]) -> _Odds:
        return self._chains.odds(start, cast("Callable[[], Fraction]", self._tolerance))

    def _in_rounds(self, job: Callable[[], _Odds], body: Body, site: Expr) -> _Odds:
        allowance, rounds = partial(self.cut_offs.allowance, site.facts), 0
        self._tolerance, self._chains.may_run_away = lambda: allowance() / 2, False
        try:
            try:
                odds = self._from_empty_stack(job)
            except _TooDeep:
                odds, self._deepest = certain(UNFINISHED), 0
            while (cut := self._cut_in(odds)) and cut >= allowance():
                self._start_a_round()
                self._chains.may_run_away, rounds = True, rounds + 1
                if rounds > self._limits.calls:
                    raise exceeded(self._limits, "calls", site.at)
                if self._deepest >= 0:
                    self._deepest = min(self._limits.calls - 1, 4 + self._deepest * 5 // 4)
                self._tolerance = lambda: allowance() / 2**20
                odds = self._from_empty_stack(job)
        except LimitError as error:
            advice = vars(error).get("advice", "")
            if self._chains.may_run_away and body.routine:
                advise(error, f"Check that {body.routine.name} can stop calling itself.{advice}")
            elif body.chooses and error.limit:
                advise(error, f"Check that the game has an end of states, or bound it.{advice}")
            raise
        finally:
            self._tolerance, self._deepest = None, -1
        self.cut_offs.note_calls(site, self._chains.longest, rounds + len(self._solved))
        if not cut:
            return odds
        self.cut_offs.note(site.facts, Fraction(cut))
        self._start_a_round()
        return finished(odds)

    def _cut_in(self, odds: _Odds) -> Fraction | int:
        """An option that was not taken counts too: a better estimate might make it the best."""
        cut = odds.ways.get(UNFINISHED, 0)
        return max(cut and Fraction(cut, odds.total), self._chains.game.cut)

    def _start_a_round(self) -> None:
        for call, odds in list(self._solved.items()):
            if UNFINISHED in odds.ways:
                self._earlier[call] = self._solved.pop(call)
            elif self._chains.game.cut and call[0].chooses:
                del self._solved[call]
        earlier, self._chains = self._chains, self._new_chains()
        self._chains.longest = earlier.longest

    def _from_empty_stack(self, job: Callable[[], T]) -> T:
        """However deep the calls go, Python's stack stays short. What is solved stays solved."""
        self._is_running = True
        try:
            while True:
                try:
                    while self.open:
                        call = next(reversed(self.open))
                        self.values[call] = self._make(call, is_open=True)
                    return job()
                except _StackIsFull:
                    continue
        finally:
            self._is_running = False
            self.open.clear()

    def _nested(self, call: Call) -> Hashable:
        if call in self._solved:
            return self._solved[call]
        is_too_deep, at = len(self.open) >= self._limits.calls, budget.current().at
        if call[0].comes_round_by_choice and call in self.open:
            cause = f"This game comes round to {written(call)} while there is still something to do"
            advice = "Only add to that call or subtract it, or pass on the turns that are left"
            raise DiceError(f"{cause} with the result of that call. {advice} and stop at 0.", at)
        if call[0].comes_round_by_choice and is_too_deep:
            raise no_end_of_states(written(call), at)
        if call in self.open or 0 <= self._deepest <= len(self.open):
            return self._earlier.get(call, UNFINISHED)
        if is_too_deep:
            raise _TooDeep
        return self._make(call)

    def _make(self, call: Call, is_open: bool = False) -> Hashable:
        """Solves a call that is new, or that was left open."""
        if not is_open:
            if not self._is_running:
                return self._from_empty_stack(partial(self.values.__getitem__, call))
            depth, self.open[call] = len(self.open), None
            if len(self.open) == depth:
                raise never_ends(written(call), budget.current().at)
            if depth >= self._limits.calls:
                raise exceeded(self._limits, "calls", budget.current().at)
            if depth % _CALLS_PER_STACK_CHECK == _CALLS_PER_STACK_CHECK - 1 and is_deep():
                raise _StackIsFull
        try:
            if call[0].is_random:
                odds = self._chained(certain(call))
                odds = rounded_down(odds) if UNFINISHED in odds.ways else odds.reduced()
                self._solved[call] = odds
                result: Hashable = odds
            elif type(result := self._chains.moves.after(call)) is tuple:
                result = self._followed(result)
        except DiceError:
            self.open.popitem()
            raise
        self.open.popitem()
        return result

    def _followed(self, outcome: Hashable) -> Hashable:
        """The result of any tail calls, in a routine with no dice."""
        made: dict[Call, None] = {}
        while body_in(call := cast("Call", outcome)):
            if call in made:
                raise never_ends(written(call), budget.current().at)
            made[call] = None
            budget.spend(150 if len(made) > 5000 else 0)
            outcome = self.values[call] if call in self.values else self._chains.moves.after(call)
        for call in made:
            self.values[call] = outcome
        return outcome
