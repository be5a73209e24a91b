"""The results that some calls come to, through all their tail calls, rewards and choices."""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import cast

from flint import fmpq_poly

from astragal.base.errors import DiceError
from astragal.language import rules
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.cut_offs import UNFINISHED
from astragal.probability.loops import markov
from astragal.probability.loops.best_play import Game
from astragal.probability.loops.bodies import REWARD, Call, body_in
from astragal.probability.loops.moves import Moves
from astragal.probability.loops.states import Graph, State, name_among
from astragal.probability.weights import Weights

# A chain is taken to have no end once it has this many states, and all new ones are this unlikely.
_MANY_STATES, _UNLIKELY = 10_000, 1e-100
_FEW_RESULTS = 16


class Chains:
    """It keeps every state that it has met, and what it has solved of them, for later calls."""

    def __init__(self, moves: Moves, is_exact: Callable[[], bool]) -> None:
        self.moves, self._is_exact = moves, is_exact
        self.graph = Graph(self.moves)
        self.game = Game(self.graph, is_exact)
        self._finite: set[State] = set()
        self._chances: dict[State, fmpq_poly] = {}
        self.may_run_away = False
        self.longest = 1
        """A bound on the expected moves of any one chain."""

    def odds(self, calls: Weights[Call], tolerance: Callable[[], Fraction]) -> Weights[Hashable]:
        """``tolerance`` gives the chance that may be left unfinished, if the chain has no end."""
        body, at = calls.first[0], budget.current().at
        if not self.moves.of[body].has_tail_calls:
            return calls.then(self.moves.after)
        starts: Weights[Hashable] = calls
        if place := body.counter:
            starts = calls.map(lambda c: (REWARD, c[place], _with(c, place, 0)))
        start = self.graph[starts if len(starts) > 1 else starts.first]
        try:
            ends = self._ends(start, tolerance)
        except markov.NeverEnds as stuck:
            raise never_ends(name_among(stuck.args[0]), at) from None

        def result(end: tuple[State, Rational] | None) -> Hashable:
            outcome, total = (end[0].key, end[1]) if end else (UNFINISHED, 0)
            if (later := body_in(outcome)) and later.counter:
                return self.moves.after(_with(cast("Call", outcome), later.counter, total))
            if place or not total or outcome is UNFINISHED:
                return outcome
            return rules.bounded(cast("Rational", outcome) + total, budget.current().limits, at)

        return ends.then(result)

    def _ends(self, start: State, tolerance: Callable[[], Fraction]) -> markov.Ends:
        graph, is_first = self.graph, not self._finite
        is_finite = self._explore(start)
        if is_finite and not graph.has_rewards and UNFINISHED not in graph and self._is_exact():
            if self.game.means and len(graph.results) == 2 and (ends := self._one_of_two(start)):
                return ends
            if not is_first and len(graph.results) <= _FEW_RESULTS:  # more calls may follow
                return markov.backwards(start, self._played, graph.results, self._chances)
        found = markov.forwards(start, self._played) if is_finite else None
        ends, moves = found or markov.followed(start, self._played, tolerance())
        self.longest = max(self.longest, moves)
        return ends

    def _one_of_two(self, start: State) -> markov.Ends | None:
        """If a game is only won or lost, its mean gives its odds."""
        (one, other), means = self.graph.results, self.game.means
        if one not in means or other not in means or means[one] == means[other]:
            return None
        self.game.solve(start)
        chance = (means[start] - means[other]) / (means[one] - means[other])
        shares = (one, int(chance.p)), (other, int(chance.q - chance.p))
        return Weights({(result, 0): ways for result, ways in shares if ways})

    def _played(self, state: State) -> Sequence[State]:
        """What follows it under best play."""
        if not state.is_explored:
            self.graph.following(state)
        if state.sign:
            self.game.solve(state)
        return state.following

    def _explore(self, start: State) -> bool:
        """Finds every state that can be reached, unless they seem endless."""
        finite, solved = self._finite, self.game.means
        chances, states, before, at = (
            {start: 1.0},
            [start],
            budget.current().left,
            budget.current().at,
        )
        for count, state in enumerate(states, 1):
            budget.current().at = at
            for other, ways in zip(self._played(state), state.ways, strict=False):
                if other not in chances and other not in finite and other not in solved:
                    chances[other] = chances[state] * (ways / state.total)
                    states.append(other)
            if not count % 1000:
                waiting = [chances[s] for s in states[count:] if not s.is_explored]
                budget.forecast(2 * (before - budget.current().left) * len(waiting) // count)
                if count >= _MANY_STATES and max(waiting, default=1) < _UNLIKELY:
                    self.may_run_away = True
                    if self.graph.results:
                        return False
                    budget.spend(1_000_000)  # no end is in sight, and each state takes memory
        finite.update(states)
        return True


def _with(call: Call, place: int, argument: Hashable) -> Call:
    return cast("Call", (*call[:place], argument, *call[place + 1 :]))


def never_ends(call: str, at: int | None) -> DiceError:
    return DiceError(f"This loop can go on for ever: nothing that follows {call} ends it.", at)
