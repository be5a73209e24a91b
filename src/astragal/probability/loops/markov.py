"""Where an absorbing Markov chain ends, and the total of the rewards on the way.

The chain is solved one strongly connected part at a time. Most parts are one state, and the others
are linear equations. Going forwards, they give how often each state is visited. Going backwards,
they give what each state is worth, which serves every start. A chain with endless states or endless
totals is instead followed, move by move, until little chance is left.
"""

import heapq
import math
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import compress, islice
from operator import itemgetter
from typing import TypeAlias, TypeVar, cast

from flint import fmpq, fmpq_mat, fmpq_poly, fmpz

from astragal.base.memo import Memo
from astragal.language.nodes import Rational
from astragal.probability import budget
from astragal.probability.loops.states import State, comes_round, strongly_connected
from astragal.probability.weights import Weights

V = TypeVar("V", fmpq, fmpq_poly)
"""A number, or several as the coefficients of a polynomial."""
Equation: TypeAlias = tuple[V, Sequence[State], Sequence[int]]
"""A state's value times its total is this constant, plus each other's value times its ways."""
Ends: TypeAlias = Weights[tuple[State, Rational] | None]
"""Each result with a total of rewards, or None where the chain was not followed to its end."""
_Following: TypeAlias = Callable[[State], Sequence[State]]
_LONG = 1000  # bits, from which FLINT's integers are the quicker


class NeverEnds(Exception):
    """No result can be reached from the states that are its argument."""


# FLINT takes longer to convert a whole number than to multiply by it.
_FROM_INT = {kind: cast("type[fmpq]", lru_cache(1024)(kind)) for kind in (fmpq, fmpq_poly)}


def worth(
    state: State,
    values: Mapping[State, V],
    constant: V,
    others: Sequence[State],
    ways: Sequence[int],
) -> V:
    """By its equation."""
    exact = _FROM_INT[type(constant)]
    for other, times in zip(others, ways):  # noqa: B905 (the check is slow)
        constant += values[other] if times == 1 else values[other] * exact(times)
    return constant if state.total == 1 else constant / _FROM_INT[fmpq](state.total)


def equation_of(state: State, values: Mapping[State, V], constant: V) -> Equation[V]:
    """For going backwards, with all that is already solved in its constant."""
    states, shares = [], []
    for other, ways in zip(state.following, state.ways, strict=True):
        if other in values:
            constant += values[other] * _FROM_INT[type(constant)](ways)
        else:
            states.append(other)
            shares.append(ways)
    return constant, states, shares


def solve(
    equations: Mapping[State, Equation[V]], width: int, is_forwards: bool = False
) -> dict[State, V]:
    """Raises ZeroDivisionError if they are singular. Each value is ``width`` numbers.

    They are in the order of a depth-first search, so every cycle goes through one of the few states
    that a move goes back to. Those are the unknowns. Each other value is a linear form in them,
    held as the higher terms of a polynomial.
    """
    unknowns, done = dict[State, None](), set[State]()
    for state, (_, others, _) in equations.items():
        for other in others:
            if other not in done:
                unknowns[state if is_forwards else other] = None
        done.add(state)
    size, moves = len(unknowns), sum([3 + len(ways) for _, _, ways in equations.values()])
    budget.spend(moves * (5 + size // 8) + 5 * size**2 + size**3 // 60)

    def from_unknowns(given: Iterable[fmpq | fmpq_poly]) -> dict[State, V]:
        values = cast("dict[State, V]", dict(zip(unknowns, given, strict=True)))
        for state, equation in equations.items():
            if state not in unknowns:
                values[state] = worth(state, values, *equation)
        return values

    forms = from_unknowns(fmpq_poly([1]).left_shift(width + row) for row in range(size))
    system, constants = fmpq_mat(size, size), fmpq_mat(size, width)
    for row, state in enumerate(unknowns):
        terms = fmpq_poly(forms[state] - worth(state, forms, *equations[state])).coeffs()
        for column, term in compress(enumerate(terms, -width), terms):
            if column < 0:
                constants[row, column + width] = -term
            else:
                system[row, column] = term
    found = system.solve(constants).tolist()
    budget.spend(moves * width * steps_with(found[0][-1].height_bits() if found else 0))
    is_number = type(equations[state][0]) is fmpq
    return from_unknowns(row[0] if is_number else fmpq_poly(row) for row in found)


def steps_with(bits: int) -> int:
    """What one operation costs on fractions as long as this."""
    return 3 + bits // 60 + bits**2 // 1_000_000


def _parts(start: State, solved: Container[State], following: _Following) -> Iterator[list[State]]:
    for part in strongly_connected(start, solved, following):
        if comes_round(part) and set(part).issuperset([s for p in part for s in p.following]):
            raise NeverEnds(part)
        yield part


def backwards(
    start: State,
    following: _Following,
    results: list[State],
    chances: dict[State, fmpq_poly],
) -> Ends:
    """For a chain with few results and no rewards. ``chances`` keeps those of each state."""
    zero = fmpq_poly()
    for part in _parts(start, chances, following):
        if comes_round(part):
            equations = {state: equation_of(state, chances, zero) for state in part}
            chances |= solve(equations, len(results))
        elif (state := part[0]).following:
            chances[state] = worth(state, chances, zero, state.following, state.ways)
            steps = steps_with(chances[state].denom().bit_length())
            budget.spend(30 + len(state.ways) * len(results) * steps)
        else:
            chances[state] = fmpq_poly([0] * results.index(state) + [1])
    shares = zip(results, chances[start].numer().coeffs(), strict=False)
    return Weights({(result, 0): int(ways) for result, ways in shares if ways})


def forwards(start: State, following: _Following) -> tuple[Ends, int] | None:
    """The exact odds, and a bound on the expected moves. None if the totals have no end."""
    parts, seen = list[list[State]](), set[State]()
    for part in _parts(start, seen, following):
        parts.append(part[::-1])
        seen.update(part)
    cycles = {part[0]: levels for part in parts if part[1:] and (levels := _levels(part))}
    if any(part[0] not in cycles for part in parts if part[1:]):
        return None
    flow = _Flow(start)
    for part in budget.paced(reversed(parts), len(parts)):
        if part[1:]:
            flow.circulate(cycles[part[0]])
        elif part[0].following:
            flow.leave(part[0])
    return flow.ends(), math.ceil(flow.moves * 1.001) + 1


def _levels(part: list[State]) -> dict[State, Rational] | None:
    """The reward on the way from a part's first state to each. None if that depends on the way."""
    levels: dict[State, Rational] = {part[0]: 0}
    inside = set(part)
    for state in part:  # each comes after the one that the search reached it from
        level = levels[state] + state.reward
        if any(levels.setdefault(s, level) != level for s in state.following if s in inside):
            return None
    return {state: levels[state] for state in part}


class _Flow:
    """The chance of coming to each state with each total, as whole numbers over a growing scale."""

    def __init__(self, start: State) -> None:
        self._scale, self.moves = 1, 1.0
        self._entering: dict[State, dict[Rational, int]] = defaultdict(dict, {start: {0: 1}})

    def leave(self, state: State) -> None:
        totals, ways = self._entering[state], state.total
        if ways > 1 and (remainders := [n for each in totals.values() if (n := each % ways)]):
            self._rescale(ways // math.gcd(ways, *remainders))
        self._pass_on(state, {total: each // ways for total, each in totals.items()})
        del self._entering[state]

    def circulate(self, levels: dict[State, Rational]) -> None:
        """The unknowns are each state's visits over its total, for each total at the first."""
        entering = self._entering
        totals = list({total - levels[state] for state in levels for total in entering[state]})
        equations: dict[State, tuple[fmpq_poly, list[State], list[int]]] = {
            state: (fmpq_poly([entering[state].get(total + level, 0) for total in totals]), [], [])
            for state, level in levels.items()
        }
        for state in levels:
            for other, ways in zip(state.following, state.ways, strict=True):
                if equation := equations.get(other):
                    equation[1].append(state)
                    equation[2].append(ways)
        visits = solve(equations, len(totals), is_forwards=True)
        factor = self._rescale(math.lcm(*{int(each.denom()) for each in visits.values()}))
        for state, level in levels.items():
            shares = zip(totals, (visits[state] * factor).numer().coeffs(), strict=False)
            whole = type(self._scale)
            self._pass_on(state, {total + level: whole(n) for total, n in shares if n})
        for state in levels:
            del entering[state]

    def _pass_on(self, state: State, shares: dict[Rational, int]) -> None:
        entering, bits = self._entering, self._scale.bit_length()
        steps = 2 + bits * (30 + state.total.bit_length()) // 100_000
        budget.spend(30 + steps * len(shares) * (1 + len(state.ways)))
        for total, share in shares.items():
            total += state.reward
            for into, ways in zip(map(entering.__getitem__, state.following), state.ways):  # noqa: B905
                into[total] = into.get(total, 0) + share * ways
        self.moves += 2.0 ** min((sum(shares.values()) * state.tries).bit_length() - bits + 1, 900)

    def _rescale(self, factor: int) -> int:
        """A small factor will be needed again, so it takes enough of it to last a while."""
        if factor > 1:
            bits, count = self._scale.bit_length(), sum(map(len, self._entering.values()))
            factor **= 1 + bits // 4 // factor.bit_length() ** 2
            budget.multiplies(count, bits // 2, factor.bit_length())
            factor = cast("int", fmpz(factor)) if bits > _LONG else factor
            for totals in self._entering.values():
                for total in totals:
                    totals[total] *= factor
            self._scale *= factor
        return factor

    def ends(self) -> Ends:
        found = {(end, t): n for end, totals in self._entering.items() for t, n in totals.items()}
        budget.stores(len(found), self._scale.bit_length())
        is_long = type(self._scale) is not int
        common = reduce(fmpz.gcd, found.values(), fmpz()) if is_long else math.gcd(*found.values())
        return Weights({end: int(ways // common) for end, ways in found.items()})


def followed(start: State, following: _Following, tolerance: Fraction) -> tuple[Ends, int]:
    """The odds once less than ``tolerance`` is left, and a bound on the expected moves.

    Chances are rounded down to a fine fixed step. Rounds go up and down through the totals in turn.
    Each leaves a state once at each total, so that all the ways there are usually in by then.
    """
    one = 1 << 70 + tolerance.denominator.bit_length() - tolerance.numerator.bit_length()
    left: dict[Rational, dict[State, int]] = defaultdict(partial(defaultdict, int))
    ends: dict[tuple[State, Rational] | None, int] = defaultdict(int)
    left[0][start], enough, count = one, math.ceil(tolerance * one), 0
    moves, sign = Memo(partial(_moves, following)), -1
    # A state that leads on to other totals waits for the rest, which may still add to it.
    order: Memo[State, tuple[bool, int]]
    order = Memo(lambda state: (any(other.reward for other in state.following), len(order)))
    while sum([sum(layer.values()) for layer in left.values()]) >= enough:
        sign = -sign
        totals, size = sorted([sign * total for total in left]), sum(map(len, left.values()))
        smallest = enough // 1024 // size
        budget.spend(50 + 5 * size)
        while totals:
            layer, steps = left[total := sign * heapq.heappop(totals)], 20
            for place, state in enumerate(queue := sorted(layer, key=order.__getitem__), 1):
                if layer[state] <= smallest:
                    continue
                chance, layer[state], before = layer[state], 0, len(layer)
                if not moves[state]:
                    ends[state, total] += chance
                count += chance * state.tries // state.total
                for (reward, ways), targets in moves[state]:
                    if total + reward not in left and sign * reward > 0:
                        heapq.heappush(totals, sign * (total + reward))
                    into, share = left[total + reward], chance * ways // state.total
                    for other in targets:
                        into[other] += share
                if len(layer) > before:
                    for other in islice(reversed(layer), len(layer) - before):
                        insort(queue, other, place, key=order.__getitem__)
                    budget.spend(30)
                steps += 10 + 2 * len(state.ways)
            budget.spend(steps)
            left[total] = defaultdict(int, filter(itemgetter(1), layer.items()))
    ends[None] = one - sum(ends.values())
    return Weights({end: ways for end, ways in ends.items() if ways}), count // one + 2


def _moves(following: _Following, state: State) -> list[tuple[tuple[Rational, int], list[State]]]:
    """By their reward and their ways. Each is taken on through any reward that comes next."""
    moves = defaultdict(list)
    for other, ways in zip(following(state), state.ways, strict=False):
        moves[state.reward + other.reward, ways].append(
            other.following[0] if other.reward else other
        )
    return list(moves.items())
