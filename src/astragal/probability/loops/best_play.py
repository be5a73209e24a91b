"""Makes the choices of a game, by the exact mean of each state. What is left is a Markov chain.

Where states come round, a policy is improved until it holds: Howard's policy iteration, and
Hoffman and Karp's where one player wants the highest and the other the lowest.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import compress, count, repeat
from operator import eq, mul
from typing import NoReturn, cast

from flint import fmpq

from astragal.base.errors import DiceError, LimitError
from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.cut_offs import UNFINISHED
from astragal.probability.loops.bodies import Call
from astragal.probability.loops.markov import Equation, equation_of, solve, steps_with, worth
from astragal.probability.loops.states import (
    Graph,
    State,
    TooLong,
    comes_round,
    name_among,
    strongly_connected,
)

_WORK_PER_TURN = 2_000  # a line of play may have `Limits.work` over this many states
_NEAR = fmpq(1, 10**9)  # means that are this close are tied, if endless dice were cut off
_ROUGH_ROUNDS = 4
_ZERO = fmpq(0)


class Game:
    def __init__(self, graph: Graph, is_exact: Callable[[], bool]) -> None:
        self._graph, self._is_exact = graph, is_exact
        self.means: dict[State, fmpq] = {}
        self._taken: dict[State, State] = {}
        self.cut: Rational = 0
        """The greatest chance, in any option, of a call that was not followed to its end."""

    def solve(self, start: State) -> None:
        graph, means = self._graph, self.means
        longest = budget.current().limits.work // _WORK_PER_TURN
        try:
            for part in strongly_connected(start, means, graph.following, longest):
                if UNFINISHED in graph:
                    self._note_cuts(part, graph[UNFINISHED])
                if comes_round(part):
                    for choice, place in _Cycle(part, means).solve(self._tied).items():
                        self._take(choice, place)
                elif (state := part[0]).sign:
                    self._take(state, next(self._tied(state)))
                elif state.following:
                    gain = _exact(state.reward)
                    means[state] = mean = worth(state, means, gain, state.following, state.ways)
                    budget.spend(len(state.ways) * steps_with(mean.height_bits()))
                    state.following = list(map(self._taken.get, state.following, state.following))
                else:
                    means[state] = self._worth(state)
        except TooLong as path:
            raise no_end_of_states(name_among(path.args[0]), budget.current().at) from None

    def decision(self, choice: State) -> tuple[list[Fraction], int]:
        """The mean of each option, and the place of the best."""
        self.solve(choice)
        options = [self._graph[option] for option in cast("Call", choice.key)[1:]]
        means = [Fraction(int(self.means[each].p), int(self.means[each].q)) for each in options]
        return means, options.index(self._taken[choice])

    def _note_cuts(self, part: list[State], unfinished: State) -> None:
        for state in part:
            if unfinished in state.following:
                ways = 1 if state.sign else state.ways[state.following.index(unfinished)]
                self.cut = max(self.cut, Fraction(ways, state.total))

    def _worth(self, result: State) -> fmpq:
        first = result.key[0] if type(result.key) is tuple else result.key
        if isinstance(first, str):
            cause = f'A choice compares the means of its options, and one may give "{first}".'
            advice = "Let each give a number, or a number as its first result."
            raise DiceError(f"{cause} {advice}", budget.current().at)
        return _ZERO if first is UNFINISHED else _exact(cast("Rational", first))

    def _tied(self, choice: State) -> Iterator[int]:
        """The places of the options that are tied for the best."""
        means = list(map(self.means.__getitem__, choice.following))
        best = max(means) if choice.sign > 0 else min(means)
        if not self.cut and self._is_exact():
            return compress(count(), map(eq, means, repeat(best)))
        near = _NEAR * max(abs(best), fmpq(1))
        return (place for place, mean in enumerate(means) if abs(mean - best) <= near)

    def _take(self, choice: State, place: int) -> None:
        self._taken[choice] = best = choice.following[place]
        self.means[choice], choice.following, choice.sign = self.means[best], [best], 0


class _Cycle:
    """A part that comes round. ``means`` has those of all that it leads to, and gets its own."""

    def __init__(self, part: list[State], means: dict[State, fmpq]) -> None:
        self._part, self._inside, self._means = part, set(part), means
        self._rolls = {s: equation_of(s, means, _exact(s.reward)) for s in part if not s.sign}

    def solve(self, best_options: Callable[[State], Iterator[int]]) -> dict[State, int]:
        """It starts from a policy that ends. Only an endless gain leads to one that does not."""
        is_solved = self._evaluate(policy := self._rough_policy())
        is_solved = is_solved or self._evaluate(policy := self._ways_out())
        while is_solved and (self._improve(policy, -1) or self._improve(policy, 1)):
            is_solved = self._evaluate(policy)
        if not is_solved:
            stuck = self._trapped({choice: [option] for choice, option in policy.items()})
            self._refuse("at {}, it always pays to go round once more.", stuck)
        tied = {choice: list(best_options(choice)) for choice in policy}
        if any(places[1:] for places in tied.values()):
            self._check_ties({c: [c.following[at] for at in places] for c, places in tied.items()})
        return {choice: places[0] for choice, places in tied.items()}

    def _evaluate(self, policy: dict[State, State]) -> bool:
        """Finds the means under a policy. False if it may never end."""
        equations: dict[State, Equation[fmpq]] = {}
        for state in self._part:
            if not state.sign:
                equations[state] = self._rolls[state]
            elif policy[state] in self._inside:
                equations[state] = _ZERO, (policy[state],), (1,)
            else:
                equations[state] = self._means[policy[state]], (), ()
        try:
            self._means |= solve(equations, 1)
        except ZeroDivisionError:
            return False
        return True

    def _rough_policy(self) -> dict[State, State]:
        """A few rounds of value iteration in floats usually find the best, at little cost."""
        rough: Memo[State, float] = Memo(lambda state: float(self._means.get(state, 0)))
        rough_of, policy = rough.__getitem__, dict[State, State]()
        chances = {state: [ways / state.total for ways in state.ways] for state in self._rolls}
        for state in self._part * _ROUGH_ROUNDS:
            if state.sign:
                policy[state] = (max if state.sign > 0 else min)(state.following, key=rough_of)
                rough[state] = rough[policy[state]]
            else:
                values = map(rough_of, state.following)
                rough[state] = sum(map(mul, values, chances[state]), float(state.reward))
        return policy

    def _ways_out(self) -> dict[State, State]:
        """For each choice, an option that leads towards an end."""
        before, out = (
            _before({state: state.following for state in self._part}),
            dict[State, State](),
        )
        for state in (reached := [state for state in before if state not in self._inside]):
            reached += (new := [earlier for earlier in before[state] if earlier not in out])
            out |= dict.fromkeys(new, state)
        if not out:
            self._refuse("nothing that follows {} ends it.", self._part)
        return {state: out[state] for state in self._part if state.sign}

    def _improve(self, policy: dict[State, State], sign: int) -> bool:
        is_changed, better, mean_of = False, max if sign > 0 else min, self._means.__getitem__
        for choice in policy:
            if choice.sign == sign:
                best = better(choice.following, key=mean_of)
                if best is not policy[choice] and mean_of(best) != mean_of(choice):
                    policy[choice], is_changed = best, True
        return is_changed

    def _check_ties(self, tied: dict[State, list[State]]) -> None:
        if stuck := self._trapped({choice: options[:1] for choice, options in tied.items()}):
            advice = "A tie goes to the first option, so put first the one that ends the game."
            self._refuse(f"at {{}}, going round is as good as anything else. {advice}", stuck)
        if len({choice.sign for choice in tied}) > 1 and (stuck := self._trapped(tied)):
            self._refuse("at {}, neither player does better by ending it.", stuck)

    def _trapped(self, allowed: dict[State, list[State]]) -> list[State]:
        """The states from which play can go on for ever, with only these options."""
        waiting = {state: set(allowed.get(state, state.following)) for state in self._part}
        before = _before(waiting)
        for state in (free := [state for state in before if state not in self._inside]):
            for earlier in before[state]:
                if others := waiting[earlier]:
                    others.discard(state)
                    if not (earlier.sign and others):  # a roll is free once any move is
                        others.clear()
                        free.append(earlier)
        return [state for state in self._part if waiting[state]]

    def _refuse(self, why: str, stuck: list[State]) -> NoReturn:
        cause = f"This game can go on for ever: {why.format(name_among(stuck))}"
        advice = "To bound it, pass on the turns that are left, and stop at 0."
        raise DiceError(f"{cause} {advice}", budget.current().at)


def _before(following: Mapping[State, Iterable[State]]) -> dict[State, list[State]]:
    before = defaultdict(list)
    for state, others in following.items():
        for other in others:
            before[other].append(state)
    return before


@lru_cache(1024)
def _exact(number: Rational) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def no_end_of_states(call: str, at: int | None) -> LimitError:
    cause = f"This game seems to have no end of states: it comes to {call}, and goes on."
    example = "if pot >= 100 then pot else choose(...)"
    advice = 'A count of turns can be left out of the state, by writing "1 + go(...)".'
    return LimitError(f"{cause} Bound it, as in: {example}. {advice}", at)
