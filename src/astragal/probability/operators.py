"""The terms for operators, branches and several results."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias, cast

from astragal.base.errors import DiceError
from astragal.base.limits import Limits
from astragal.base.memo import Memo
from astragal.language import rules
from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.arithmetic import bounded, combine
from astragal.probability.cut_offs import UNFINISHED
from astragal.probability.grid import FRACTION_STEPS
from astragal.probability.terms import FALLIBLE, RANDOM, Frame, Run, Scope, Term, side_by_side
from astragal.probability.weights import Die, Weights, jointly, linked, mix, odds_of

Link: TypeAlias = tuple[str, int]
"""An operator, and its position."""
_SMALL = 10**9  # adding a written number below this cannot take a loop past any limit
_SLOW = {"/": 2 * FRACTION_STEPS, "rem": 2 * FRACTION_STEPS, "**": 20 * FRACTION_STEPS}


class Chain(Term):
    """Operators from left to right."""

    def __init__(self, inputs: Sequence[Term], links: Sequence[Link], limits: Limits) -> None:
        sign, number, self.links, self._limits = links[0][0], inputs[1].value, links, limits
        is_safe = sign in rules.TESTS or sign in ("and", "or")
        if not (is_safe or links[1:]) and type(number) is int and 0 < number < _SMALL:
            is_safe = sign in ("//", "%") or (sign in ("+", "-") and limits.magnitude > _SMALL**2)
        self.is_one_to_one = sign in ("+", "-") and number is not None and not links[1:]
        self.is_slow = not _SLOW.keys().isdisjoint(dict(links))
        super().__init__(links[-1][1], inputs, self._calculated, 0 if is_safe else FALLIBLE)

    def _calculated(self, value: Rational, *others: Rational) -> Rational:
        for (sign, at), right in zip(self.links, others, strict=True):
            budget.spend(_SLOW.get(sign, 0))
            if not right and sign in rules.DIVISIONS:
                raise DiceError("This can divide by zero.", at)
            value = rules.calculate(sign, value, right, self._limits, at)
        return value

    def certain_run(self, runs: Sequence[Run]) -> Run:
        if self.is_slow:
            return super().certain_run(runs)
        (first, second, *others), sign, number = runs, self.links[0][0], self.inputs[1].value
        operate, test = rules.OPERATORS[sign], None if others else rules.TESTS.get(sign)
        if test and number is not None:
            return lambda frame: 1 if test(first(frame), number) else 0
        if test:
            return lambda frame: 1 if test(first(frame), second(frame)) else 0
        if number is not None and not (others or self.marks):
            return lambda frame: operate(first(frame), number)
        links = [
            (rules.OPERATORS[s], run) for (s, _), run in zip(self.links, runs[1:], strict=True)
        ]
        least, most = -min(self._limits.magnitude, _SMALL), min(self._limits.magnitude, _SMALL)

        def of_two(frame: Frame) -> Hashable:
            value = operate(first(frame), second(frame))
            is_small = type(value) is int and least < value < most
            return value if is_small else rules.bounded(value, self._limits, self.at)

        def run(frame: Frame) -> Hashable:
            value = first(frame)
            try:
                for operate, right in links:
                    value = operate(value, right(frame))
                    if type(value) is not int or not least < value < most:
                        rules.bounded(value, self._limits, self.at)
            except ZeroDivisionError:
                return self.meaning(*[each(frame) for each in runs])
            return value

        return run if others or sign in rules.DIVISIONS else of_two

    def odds(self, parts: list[Hashable]) -> Hashable:
        odds, *others = cast("list[Die]", map(odds_of, parts))
        for (sign, at), right in zip(self.links, others, strict=True):
            budget.spend(40, at)
            odds = bounded(combine(sign, odds, right, at), at)
        return odds


class Logic(Chain):
    def short_circuit(self, runs: Sequence[Run]) -> Run:
        """For ``and`` or ``or``, where the sides that it skips cannot fail."""
        is_or = self.links[0][0] == "or"

        def run(frame: Frame) -> Hashable:
            for side in runs:
                if (not side(frame)) is not is_or:
                    return 1 if is_or else 0
            return 0 if is_or else 1

        return run


class Sum(Chain):
    def apart(self, scope: Scope) -> Term | None:
        """As a sum of sums that share no dice. Their cases then add up, and do not multiply."""
        groups = linked([scope.dice_in(scope.reach(each)) for each in self.inputs])
        if max(map(len, groups)) == sum([bool(each.bit) for each in self.inputs]):
            return None
        links, terms, signs = [("+", self.at), *self.links], [scope.network.constants[0]], []
        for places in groups:
            own, ours = [self.inputs[place] for place in places], [links[at] for at in places]
            terms.append(self.with_inputs([terms[0], *own], links=ours) if own[1:] else own[0])
            signs.append(links[0] if own[1:] else ours[0])
        return self.with_inputs(terms, links=signs)

    def random_run(self, runs: Sequence[Run]) -> Run:
        self._negated: Memo[Die, Die] = Memo(lambda term: term.map(rules.PREFIXES["-"]))
        self._added: Memo[tuple[Die, ...], Die] = Memo(sums.add)
        return super().random_run(runs)

    def odds(self, parts: list[Hashable]) -> Hashable:
        constant: Rational = 0
        random = []
        for place, term in enumerate(cast("list[Rational | Die]", parts)):
            is_added = not place or self.links[place - 1][0] == "+"
            if isinstance(term, Weights):
                random.append(term if is_added else self._negated[term])
            else:
                constant += term if is_added else -term
        if not random:
            return rules.bounded(constant, self._limits, self.at)
        total = self._added[tuple(random)] if random[1:] else random[0]
        return bounded(sums.shifted(total, constant), self.at)


class Several(Term):
    """The outcomes of its inputs, side by side."""

    is_one_to_one = True

    def __init__(self, at: int, inputs: Sequence[Term], marks: int = 0) -> None:
        super().__init__(at, inputs, lambda *row: row, marks)

    def certain_run(self, runs: Sequence[Run]) -> Run:
        return side_by_side(runs)

    def odds(self, parts: list[Hashable]) -> Hashable:
        return jointly(list(map(Term.rolls, self.inputs, parts)))


class Checked(Term):
    """Its last input. The others are names that may never be read, and yet can fail."""

    def __init__(self, names: Sequence[Term], result: Term) -> None:
        super().__init__(names[0].at, [*names, result], lambda *row: row[-1], 0, result.is_pool)

    def shared(self, scope: Scope) -> int:
        return 0

    def odds(self, parts: list[Hashable]) -> Hashable:
        return parts[-1]


class If(Term):
    """Its inputs are each test with its result, and then the result if all fail."""

    sure = 1

    def from_first_roll(self, scope: Scope) -> Term:
        """With any branches from the first uncertain test as an ``if`` of their own."""
        for place in range(2, len(self.inputs) - 1, 2):
            if scope.reach(self.inputs[place]) & RANDOM:
                later = self.with_inputs(self.inputs[place:])
                return self.with_inputs([*self.inputs[:place], later])
        return self

    def shared(self, scope: Scope) -> int:
        """Only one result is rolled, so they may share among themselves."""
        seen = shared = 0
        for place, each in enumerate(reversed(self.inputs)):
            reach = scope.reach(each)
            shared |= 0 if place % 2 else seen & reach
            seen |= reach
        return shared

    def certain_run(self, runs: Sequence[Run]) -> Run:
        """It needs only its tests to be certain."""
        first, then, otherwise = runs[0], runs[1], runs[-1]
        if len(runs) == 3:
            return lambda frame: then(frame) if first(frame) else otherwise(frame)
        branches = list(zip(runs[::2], runs[1::2], strict=False))

        def run(frame: Frame) -> Hashable:
            for test, result in branches:
                if test(frame):
                    return result(frame)
            return otherwise(frame)

        return run

    def random_run(self, runs: Sequence[Run]) -> Run:
        branches = list(zip(runs[::2], runs[1::2], strict=False))

        def run(frame: Frame) -> Hashable:
            cases: list[tuple[Hashable, int]] = []
            reached = 1  # the ways that every test so far has failed
            for test, result in branches:
                odds = odds_of(test(frame))
                budget.spend(30 + len(cases))
                failing, cut = odds.ways.get(0, 0), odds.ways.get(UNFINISHED, 0)
                cases = cases and [(case, ways * odds.total) for case, ways in cases]
                if passing := odds.total - failing - cut:
                    cases.append((result(frame), reached * passing))
                if cut:
                    cases.append((UNFINISHED, reached * cut))
                if not (reached := reached * failing):
                    break
            else:
                cases.append((runs[-1](frame), reached))
            return mix(cases).reduced() if cases[1:] else cases[0][0]

        return run
