"""The states of a loop or a game, as a graph that grows while it is explored."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import cast

from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.loops.bodies import HIGHEST, REWARD, Call, body_in, written
from astragal.probability.loops.moves import Moves
from astragal.probability.weights import Row, Sealed, Weights, certain

_STATE_STEPS, _MOVE_STEPS = 60, 6


@dataclass(eq=False, slots=True)
class State:
    """A roll, a reward or a choice. One that nothing follows is a result."""

    key: Hashable
    is_explored: bool = False
    call: Call | None = None
    """One that the user wrote, and that comes to this state."""
    following: Sequence[State] = ()
    ways: Sequence[int] = (1,)
    tries: int = 1
    total: int = 1
    """Both are of the ways. The total leaves out the moves that come straight back."""
    reward: Rational = 0
    sign: int = 0
    """1 for a choice of the highest mean, and -1 of the lowest. One that is made has 0."""


class Graph(dict[Hashable, State]):
    """The state of each result, call, or odds of several."""

    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        self.results: list[State] = []
        self.has_rewards = False

    def __missing__(self, key: Row) -> State:
        body = body_in(key)
        if body and body.role in ("routine", "choice"):  # it is the same state as what follows it
            call: Call = key  # type: ignore[assignment]
            following = self._moves.after(call)
            if type(following) is Weights or (later := body_in(following)) is REWARD:
                state = State(following)
            elif later and later.role == "routine":
                state = State(certain(following))
            else:
                state = self[following]
            state.call = call
        elif body is REWARD and type(key[2]) is not State:  # equal rewards to one state are one
            state = self[REWARD, key[1], self[key[2]]] if key[1] else self[key[2]]
        elif body.role == "result" if body else not isinstance(key, (Weights, Sealed)):
            budget.spend(_STATE_STEPS)
            self.results.append(state := State(key, True))
        else:
            state = State(getattr(key, "odds", key))
        self[key] = state
        return state

    def following(self, state: State) -> Sequence[State]:
        if state.is_explored:
            return state.following
        call: Call = state.key  # type: ignore[assignment]
        if isinstance(call, Weights):
            following, ways = list(map(self.__getitem__, call.ways)), list(call.ways.values())
            state.total = state.tries = call.total
            if len(merged := dict.fromkeys(following, 0)) < len(following) or state in merged:
                for other, share in zip(following, ways, strict=True):
                    merged[other] += share
                state.total -= merged.pop(state, 0) if len(merged) > 1 else 0
                following, ways = list(merged), list(merged.values())
            state.following, state.ways, state.key = following, ways, None  # to free memory
        elif call[0] is REWARD:
            _, state.reward, later = cast("tuple[object, Rational, Hashable]", call)
            state.following = [later if type(later) is State else self[later]]
            self.has_rewards |= bool(state.reward)
        else:
            state.following = list(map(self.__getitem__, call[1:]))
            state.sign = 1 if call[0] is HIGHEST else -1
        state.is_explored = True
        budget.spend(_STATE_STEPS + _MOVE_STEPS * len(state.following))
        return state.following


class TooLong(Exception):
    """Its argument is a path of states that went on and on."""


def strongly_connected(
    start: State,
    solved: Container[State],
    following: Callable[[State], Sequence[State]],
    longest: int = 0,
) -> Iterator[list[State]]:
    """Tarjan's algorithm. The caller must add each part to ``solved`` before asking for the next.

    A part comes after all that it leads to, and has its states in the order that they were left.
    """
    places, left = {start: 0}, list[State]()
    path: list[tuple[State, Iterator[State], int]] = []
    state, others, lowest = start, iter(following(start)), 0
    while start not in solved:
        for other in filterfalse(solved.__contains__, others):
            if other not in places:
                path.append((state, others, lowest))
                places[other] = lowest = len(places)
                state, others = other, iter(following(other))
                if len(path) == longest:
                    raise TooLong([step for step, _, _ in path])
                break
            lowest = min(lowest, places[other])
        else:
            if lowest < places[state]:
                left.append(state)
            else:
                part = [state]
                while left and places[left[-1]] > lowest:
                    part.append(left.pop())
                yield part[::-1]
            if path:
                state, others, earlier = path.pop()
                lowest = earlier if earlier < lowest else lowest


def comes_round(part: list[State]) -> bool:
    return len(part) > 1 or part[0] in part[0].following


def name_among(states: Sequence[State]) -> str:
    """For a message: the last that the user wrote as a call or, failing that, as a choice."""
    calls = [state.call for state in reversed(states) if state.call]
    return written(max(calls, key=lambda call: call[0].role == "routine"))
