"""The terms for dice, pools and functions. Until a pool is rolled, it stands as a model."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import repeat
from typing import TypeAlias, cast

from astragal.base.errors import DiceError
from astragal.base.limits import Limits, exceeded
from astragal.base.memo import Memo
from astragal.language import nodes, rules
from astragal.language.functions import Function, tally
from astragal.language.nodes import Rational
from astragal.probability import budget, sums
from astragal.probability.arithmetic import bounded
from astragal.probability.pools import model, totals
from astragal.probability.pools.materialize import (
    all_rolls,
    count_rolls,
    kept,
    materialize,
    merge,
)
from astragal.probability.pools.model import Mixture, Roll, Score, Window, as_roll, models
from astragal.probability.pools.readings import alone
from astragal.probability.terms import FALLIBLE, RANDOM, Meaning, Network, Scope, Term
from astragal.probability.weights import (
    Die,
    Row,
    Weights,
    certain,
    equally_likely,
    jointly,
    lifted,
    odds_of,
)

_Ranks: TypeAlias = Callable[..., Sequence[int]]
_MOST_NESTED = 3
_FEW_CASES = 100  # are quicker to go through than to sweep


class OfPools(Term):
    """Its first inputs are pools. ``of_models`` is its meaning for a `Mixture` of each."""

    pools = 1
    is_slow = can_sweep = True
    is_total = False
    read: Meaning | None = None
    """Like ``of_models``, but it gives the `Reading` that a sweep is to answer."""

    def __init__(
        self, at: int, inputs: Sequence[Term], meaning: Meaning, of_models: Meaning, marks: int = 0
    ) -> None:
        super().__init__(at, inputs, meaning, marks, True)
        self.of_models = of_models

    def shared(self, scope: Scope) -> int:
        """With what its pools share, so that they need not be listed for it."""
        shared = super().shared(scope)
        for pool in self.inputs[: self.pools] if self.can_sweep else ():
            if is_modelled(pool) and not scope.dice_in(shared) and scope.reach(pool) & RANDOM:
                shared |= pool.shared(scope)
        return shared

    def odds(self, parts: list[Hashable]) -> Hashable:
        if all(map(model.is_listed, parts[: self.pools])):
            return super().odds(parts)
        return self.of_parts(self.of_models, parts)

    def of_parts(self, method: Meaning, parts: list[Hashable]) -> Hashable:
        pools, others = list(map(models, parts[: self.pools])), self.inputs[self.pools :]
        arguments = list(map(Term.rolls, others, parts[self.pools :]))
        return lifted(lambda row: method(*pools, *row), arguments)


def is_modelled(term: Term) -> bool:
    """Whether its model follows from those of its pools, even if they are `Named`."""
    return isinstance(term, OfPools) and term.can_sweep and not term.read


class Dice(Term):
    """A count and faces, as a pool or as a total."""

    def __init__(self, at: int, count: Term, faces: Term, is_pool: bool, limits: Limits) -> None:
        is_safe = not faces.bit and type(count.value) is int and 0 <= count.value <= limits.dice
        marks = RANDOM if is_safe else RANDOM | FALLIBLE
        super().__init__(at, [count, faces], self._rolled, marks, is_pool)
        self._limits, self._odds = limits, Memo(self.outcome)
        self._dice: Memo[Sequence[Rational], Die] = Memo(equally_likely)

    def _size(self, count: Rational) -> int:
        if (size := rules.checked_count(count // 1, self.at)) > self._limits.dice:
            raise exceeded(self._limits, "dice", self.at)
        return size

    def _rolled(self, count: Rational, faces: Sequence[Rational]) -> Hashable:
        size = self._size(count)
        if self.is_pool:
            budget.spend(2 * model.POOL_STEPS)  # to make, and to read
            return certain(model.identical_dice(self._dice[faces], size))
        if type(faces) is range:
            rules.bounded(size * faces[-1], self._limits, self.at)
        total = sums.repeated(equally_likely(faces), size)
        return total if total.span or str in map(type, faces) else bounded(total, self.at)

    def odds(self, parts: list[Hashable]) -> Hashable:
        counts, faces = cast("tuple[Die, Sequence[Rational]]", parts)
        if self.is_pool or type(counts) is not Weights:
            return lifted(self._odds.__getitem__, parts)
        sizes, each = counts.map(self._size).ways, odds_of(faces)
        budget.spend(len(each) * len(sizes) * 2 * model.POOL_STEPS)
        return bounded(
            each.then(lambda f: sums.repeated_at_random(equally_likely(f), sizes)), self.at
        )


def dealt(at: int, deck: Term, count: Term) -> Term:
    def of_roll(cards: Roll, wanted: Rational) -> Hashable:
        if (size := rules.card_count(wanted // 1, len(cards), at)) == 1:
            return Weights({(card,): n for card, n in tally(cards).items()}, len(cards))
        return certain(model.Dealt(equally_likely(cards), size)) if size else ()

    def of_models(decks: Mixture, wanted: Rational) -> Hashable:
        if not model.has_names(decks.ways):
            return all_rolls(decks).then(lambda cards: of_roll(cards, wanted))
        size = rules.card_count(wanted // 1, abs(wanted // 1), at)
        return decks.map(lambda cards: model.Drawn(cards, size))

    return OfPools(at, [deck, count], of_roll, of_models, RANDOM | FALLIBLE)


class Group(Term):
    """Each input is one member."""

    def __init__(self, at: int, inputs: Sequence[Term]) -> None:
        meaning = (lambda *row: as_roll(row)) if inputs[1:] else lambda member: (member,)
        super().__init__(at, inputs, meaning, 0, True)

    def odds(self, parts: list[Hashable]) -> Hashable:
        return one_of_each(parts)


def one_of_each(dice: Sequence[Hashable], sizes: Sequence[int] = ()) -> Mixture:
    reduced = [cast("Die", odds_of(die)).reduced() for die in dice]
    return certain(model.join(map(model.identical_dice, reduced, sizes or repeat(1))))


def joined(at: int, pools: Sequence[Term], limits: Limits, limit: str) -> Term:
    def check(size: int) -> None:
        if size > getattr(limits, limit):
            raise exceeded(limits, limit, at)

    def of_rolls(*rolls: Roll) -> Roll:
        check(sum(map(len, rolls)))
        return tuple(sorted([member for roll in rolls for member in roll], reverse=True))

    def of_models(*parts: Mixture) -> Mixture:
        whole = merge(parts)
        check(max([model.size_of(pool) or 0 for pool in whole.ways]))
        return whole

    term = OfPools(at, pools, of_rolls, of_models)
    term.pools = len(pools)
    return term


def ranked(at: int, inputs: Sequence[Term], ranks: _Ranks) -> Term:
    """The members at ``ranks(size, *arguments)``, which may refuse its arguments."""

    def of_roll(roll: Roll, *arguments: Hashable) -> Roll:
        picked = cast("Sequence[int]", _at_its_place(at, ranks, size := len(roll), *arguments))
        if type(picked) is range:
            return roll[size - picked.stop : size - picked.start]
        return tuple([roll[~rank] for rank in reversed(picked)])

    def of_models(pools: Mixture, *arguments: Hashable) -> Mixture:
        _at_its_place(at, ranks, 0, *arguments)
        return kept(pools, Window(ranks, arguments))

    is_safe = all(type(each.value) is int and each.value > 0 for each in inputs[1:])
    return OfPools(at, inputs, of_roll, of_models, 0 if is_safe else FALLIBLE)


def changed(at: int, inputs: Sequence[Term], change: Callable[..., model.Replace]) -> Term:
    """``change(*arguments)`` is made to each member."""

    def of_roll(roll: Roll, *arguments: Hashable) -> Roll:
        return as_roll(cast("Roll", map(change(*arguments).becomes, roll)))

    return OfPools(at, inputs, of_roll, lambda pools, *given: model.changed(pools, change(*given)))


def total(
    at: int, inputs: Sequence[Term], meaning: Meaning, score: Meaning, ranks: _Ranks | None = None
) -> Term:
    """The sum of ``score(member, *arguments)``, over all of a pool or over some of its ranks."""
    scores = cast(
        "Memo[Row, Score]", Memo(lambda row: (lambda v: score(v, *row)) if row else score)
    )

    adders: Memo[Row, totals.Totals] = Memo(lambda row: totals.Totals(scores[row]))

    def of_models(pools: Mixture, *arguments: Hashable) -> Die:
        members = kept(pools, Window(ranks)) if ranks else pools
        return bounded(adders[arguments].of(members), at)

    def read(pools: Mixture, *arguments: Hashable) -> Hashable:
        members = kept(pools, Window(ranks)) if ranks else pools
        return members.map(lambda pool: model.Total((pool,), (scores[arguments],)))

    term = OfPools(at, inputs, meaning, of_models)
    term.read, term.is_total, term.is_pool, term.is_slow = read, True, False, len(inputs) > 1
    return term


def value_of(at: int, pool: Term, limits: Limits) -> Term:
    meaning = sum if pool.bit else lambda roll: rules.bounded(sum(roll), limits, at)
    return total(at, [pool], meaning, totals.face_value)


def counted(node: nodes.Count, inputs: Sequence[Term]) -> Term:
    """Of a pool and the targets of its tests."""
    tests = [(worth, rules.TESTS[test.sign]) for worth, test in node.scores]

    def of_roll(roll: Sequence[Rational], *targets: Rational) -> int:
        points = 0
        for place, (worth, passes) in enumerate(tests):
            points += worth * sum(map(passes, roll, repeat(targets[place] // 1)))
        return points

    return total(node.at, inputs, of_roll, lambda value, *targets: of_roll((value,), *targets))


def called(network: Network, at: int, function: Function, inputs: Sequence[Term]) -> Term:
    """This is all that the odds know of any function."""
    meaning, ranks, limits = function.meaning, function.ranks, budget.current().limits
    if function.joins:
        return network.add(joined(at, inputs, limits, "dice"), function)
    if meaning is sum:
        return network.add(value_of(at, inputs[0], limits), sum)
    if function.score:
        return network.add(total(at, inputs, meaning, function.score), function)
    if function.reader:
        term = network.add(_ByReader(at, function, inputs), function)
        is_a_count = function.reader.picks and function.gives == "number"
        return network.add(total(at, [term], len, lambda _: 1), len) if is_a_count else term
    if ranks and function.chooses and function.takes_pools:  # one member, or none
        return network.add(total(at, inputs, meaning, totals.face_value, ranks), function)
    if ranks and function.chooses:
        return network.add(_Extreme(at, inputs, meaning, ranks))
    if ranks:
        inputs = [network.add(ranked(at, inputs, ranks), function), *inputs[1:]]
        if function.gives == "places":
            return inputs[0]
        return network.add(_ByReader(at, function, inputs), function)
    if function.rising:
        return network.add(Term(at, inputs, meaning, 0))
    is_pool = function.gives not in ("number", "text")
    term = Term(at, inputs, partial(_at_its_place, at, _on_rolls(function)), FALLIBLE, is_pool)
    term.is_slow = function.takes_pools
    return network.add(term)


def _at_its_place(at: int, meaning: Callable[..., object], *arguments: Hashable) -> Hashable:
    try:
        return meaning(*arguments)
    except DiceError as error:
        raise type(error)(error.message, at) from None


def _on_rolls(function: Function) -> Meaning:
    """Its meaning, but any pool that it gives is a `Roll`."""
    meaning, reader = function.meaning, function.reader
    if reader and reader.of_rolls:
        return reader.of_rolls
    if function.gives == "places":
        return lambda roll, *rest: as_roll([roll[place] for place in meaning(roll, *rest)])
    if reader and reader.picks:  # only their number is read
        return lambda roll, *rest: roll[: meaning(roll, *rest)]
    return meaning if function.gives in ("number", "text") else lambda *g: as_roll(meaning(*g))


class _ByReader(OfPools):
    """A function with no reader of its own is given the rolls, which its ranks keep short."""

    def __init__(self, at: int, function: Function, inputs: Sequence[Term]) -> None:
        super().__init__(at, inputs, _on_rolls(function), self._applied)
        if function.reader:
            self.pools = len(inputs) - function.parameters(len(inputs)).count("number")
        self._reader = function.reader
        if not (function.reader and function.reader.picks):
            self.read, self.of_models = self._applied, lambda *g: self._applied(*g).then(alone)
            self.is_pool = function.gives == "numbers"

    def _applied(self, *parts: Mixture) -> Weights[model.Applied]:
        cases, arguments = jointly([*map(materialize, parts[: self.pools])]), parts[self.pools :]
        return cases.map(lambda each: model.Applied(each, self.meaning, arguments, self._reader))

    def odds(self, parts: list[Hashable]) -> Hashable:
        """A few rolls are quicker to list than to sweep, and so are functions nested deep."""
        pools = [odds_of(part) for part in parts[: self.pools]]
        cases, inner = math.prod(map(len, pools)), model.walk(models(pools[0].first).ways)
        are_few = (self.read or cases > 1) and math.prod(
            map(count_rolls, pools)
        ) <= _FEW_CASES * cases
        if are_few or list(map(type, inner)).count(model.Applied) > _MOST_NESTED:
            return Term.odds(self, parts)
        return super().odds(parts)


class _Extreme(Term):
    """The highest or the lowest of several numbers."""

    def __init__(self, at: int, inputs: Sequence[Term], meaning: Meaning, ranks: _Ranks) -> None:
        super().__init__(at, inputs, meaning, 0)
        self._window = Window(ranks)

    def odds(self, parts: list[Hashable]) -> Hashable:
        if math.prod([len(odds_of(part)) for part in parts]) <= _FEW_CASES:
            return super().odds(parts)
        return totals.total(kept(one_of_each(parts), self._window))
