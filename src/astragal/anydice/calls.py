"""Calls functions: once, or once for each roll of the dice that they are given."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import product, starmap
from typing import Any

from astragal.anydice import syntax
from astragal.anydice.compiler import Compiled, Context, compile_function
from astragal.anydice.dice import EMPTY, Dice
from astragal.anydice.library import BUILTINS, builtin_named
from astragal.anydice.operators import SHORT, Question, Value
from astragal.anydice.rolls import Rolls, how_many, merged_faces, sequences_of, totals_of
from astragal.anydice.scopes import Scope
from astragal.anydice.syntax import Name
from astragal.base.errors import DiceError, LimitError
from astragal.base.stack import is_deep
from astragal.base.text import shorten
from astragal.probability import budget

_Body = Callable[..., Value]
_Key = tuple[object, ...]
_Open = tuple[_Key, Callable[[], Value]]
_MOST_REMEMBERED = 300_000
_FEW_ROLLS = 40  # merging faces would cost more than it saves
_DEEPEST = 2000
_CALLS_PER_STACK_CHECK = 32  # so many take at most a fifth of Python's stack
_TYPES = {"n": int, "s": tuple, "d": Dice}


class _StackIsFull(Exception):
    """The calls that were open, from the innermost, are to be made again from an empty stack."""

    def __init__(self) -> None:
        self.calls: list[_Open] = []


@dataclass
class _Function:
    types: str
    compile: Callable[[list[type], bool], Compiled]
    """Takes the types of the arguments and inherited variables, and whether it is the deepest."""
    carries: bool = False
    """Whether it assigns to a variable that it inherits, which one roll leaves for the next."""
    calls_others: bool = False
    plans: dict[_Key, tuple[Compiled, bool]] = field(default_factory=dict)


class Functions:
    """The functions of one run, and the results that they have given."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._operators = context.operators
        self._declared: dict[int, _Function] = {}  # by where the definition starts
        self._in_force: dict[Name, _Function] = {}
        self._results: dict[_Key, Value] = {}

    def declare(self, definition: syntax.Define, scope: Scope) -> None:
        """Prepare a definition, which comes into force when it is reached."""
        inherited = self._context.inherited
        carried = scope.assigned.intersection(inherited[definition.name]) - {*definition.parameters}
        self._declared[definition.at] = _Function(
            definition.types,
            partial(compile_function, definition, sorted(carried), self._context),
            carries=bool(carried),
            calls_others=any(callee in inherited for callee, _ in scope.calls),
        )

    def define(self, definition: syntax.Define) -> None:
        """Bring a definition into force, in place of any other of its name."""
        budget.spend(5)
        if self._in_force.get(definition.name) is not self._declared[definition.at]:
            self._in_force[definition.name] = self._declared[definition.at]
            self.forget()

    def forget(self) -> None:
        """Drop the remembered results, when something has changed that they may depend on."""
        self._results.clear()

    def call(self, name: Name, values: tuple[Value, ...], depth: int, at: int) -> Value:
        """The result for some arguments, which are followed by the inherited variables.

        ``depth`` is how many more calls may be nested within this one.
        """
        function = self._in_force.get(name) or self._builtin(name, at)
        if self._operators.has_long_sequences:
            self._charge_for(values)
        # To a function that calls only built-in ones, all that matters is whether it may.
        key = name, values, depth if function.calls_others else depth > 0
        result = self._results.get(key)
        if result is not None:
            return result
        nesting = self._operators.maximum_depth - depth
        if nesting > _DEEPEST:
            raise LimitError(f"These calls are nested too deep: the limit is {_DEEPEST:,}.", at)
        try:
            if not nesting % _CALLS_PER_STACK_CHECK and is_deep():
                raise _StackIsFull
            return self._remember(key, self._result(function, name, values, depth))
        except _StackIsFull as full:
            full.calls.append((key, partial(self._result, function, name, values, depth)))
            if nesting > 1:
                raise
            waiting = full.calls[::-1]
        return self._innermost_first(waiting)

    def _innermost_first(self, waiting: list[_Open]) -> Value:
        """Calls are pure, so each finds the results of those that it was waiting for."""
        while waiting:
            key, run = waiting[-1]
            try:
                result = self._remember(key, run())
                waiting.pop()
            except _StackIsFull as full:
                waiting += reversed(full.calls)
        return result

    def _result(
        self, function: _Function, name: Name, values: tuple[Value, ...], depth: int
    ) -> Value:
        shape, count = (depth <= 0, *map(type, values)), len(function.types)
        compiled, converts = function.plans.get(shape) or self._plan(function, shape)
        budget.spend(25 + 2 * len(values) + compiled.steps)
        body: _Body = compiled.make(depth, *values[count:])
        arguments = values[:count]
        if converts:
            arguments = tuple(map(self._converted, arguments, function.types))
        if not (converts and any(map(_is_rolled, arguments, function.types))):
            return body(*arguments)
        if places := self._mergeable(compiled, arguments):
            return self._with_merged_faces(function, body, compiled.steps, arguments, places)
        if function.calls_others and not function.carries:
            body = partial(self._remembered, body, (name, values[count:], depth))
        return self._for_each_roll(function, body, compiled.steps, arguments)

    def _builtin(self, name: Name, at: int) -> _Function:
        if builtin := builtin_named(name):
            body = partial(builtin.run, self._operators)
            compiled = Compiled(lambda *_: body, 10, [])
            return self._in_force.setdefault(name, _Function(builtin.types, lambda *_: compiled))
        cause = f"There is no function [{shorten(' '.join(name), 80)}]."
        if name in self._context.inherited:
            raise DiceError(f"{cause} It must be defined before it is used.", at)
        known = [" ".join(other)[:200] for other in [*BUILTINS, *self._in_force][:200]]
        for near in get_close_matches(" ".join(name)[:200], known, 1):
            cause += f" Did you mean [{shorten(near, 80)}]?"
        raise DiceError(cause, at)

    def _plan(self, function: _Function, shape: tuple[Any, ...]) -> tuple[Compiled, bool]:
        """The body for values of these types, and whether any must be converted first."""
        is_deepest, *given = shape
        letters = function.types.ljust(len(given), "?")
        types = [_TYPES.get(letter, kind) for letter, kind in zip(letters, given, strict=True)]
        converted = is_deepest, *types
        if converted not in function.plans:
            function.plans[converted] = (
                function.compile(types, is_deepest),
                letters != letters.lower(),
            )
        if shape != converted:
            function.plans[shape] = function.plans[converted][0], True
        return function.plans[shape]

    def _converted(self, value: Value, letter: str) -> Value:
        if letter == "d":
            return self._operators.as_dice(value)
        if isinstance(value, int):
            return (value,) if letter in "sS" else value
        if isinstance(value, tuple) and letter in "nN":
            # AnyDice takes the sum as a die of one face, so the result is a die too.
            return self._operators.as_dice(value) if letter == "n" else self._operators.total(value)
        return value

    # Remembering

    def _remembered(self, body: _Body, call: object, *arguments: Value) -> Value:
        """Recursion meets the same rolls again, in dice that are not the same."""
        budget.spend(10)
        if self._operators.has_long_sequences:
            self._charge_for(arguments)
        result = self._results.get((call, arguments))
        return self._remember((call, arguments), body(*arguments)) if result is None else result

    def _remember(self, key: _Key, result: Value) -> Value:
        if len(self._results) > _MOST_REMEMBERED:
            self.forget()
        self._results[key] = result
        return result

    def _charge_for(self, values: Iterable[object]) -> None:
        """Hashing a sequence goes through all of it."""
        for value in values:
            if isinstance(value, tuple) and len(value) > SHORT:
                budget.spend(len(value) // 4)

    # Rolling

    def _mergeable(self, compiled: Compiled, arguments: tuple[Any, ...]) -> list[int]:
        places = [place for place in compiled.counted_only if isinstance(arguments[place], Dice)]
        return places if math.prod(how_many(arguments[at]) for at in places) > _FEW_ROLLS else []

    def _with_merged_faces(
        self,
        function: _Function,
        body: _Body,
        steps: int,
        arguments: tuple[Any, ...],
        places: list[int],
    ) -> Dice:
        """As `_for_each_roll`, for a body that only counts the members of some collections.

        It cannot tell apart faces that answer all its questions alike, so 20d10 may be taken as 20
        dice of three faces. What it asks can depend on the roll, so this starts with all faces
        merged and splits them until a pass asks nothing new. Every real roll then takes the same
        path through the body as the merged roll that stands for it.
        """
        operators, merged = self._operators, list(arguments)
        outer, questions = operators.questions, set[Question]()
        operators.questions, faces, result = questions, 0, None
        allowance = math.prod(how_many(arguments[place]) for place in places) // 2
        try:
            while allowance > 0:  # past that, the passes have cost too much to save anything
                for place in places:
                    merged[place] = merged_faces(arguments[place], questions, operators)
                if faces == (faces := sum(len(merged[place].die) for place in places)):
                    break
                allowance -= math.prod(how_many(merged[place]) for place in places)
                result = (
                    self._for_each_roll(function, body, steps, merged) if allowance > 0 else None
                )
        finally:
            operators.questions = outer
        return result or self._for_each_roll(function, body, steps, arguments)

    def _for_each_roll(
        self, function: _Function, body: _Body, steps: int, arguments: Iterable[Any]
    ) -> Dice:
        """The odds of the result, where some arguments are rolled. A sequence gives its sum."""
        columns, rolled = list[Iterable[Any]](), list[Rolls]()
        for argument, letter in zip(arguments, function.types, strict=True):
            if not _is_rolled(argument, letter):
                columns.append([argument])
            elif not argument.terms:
                return EMPTY
            else:
                rolled.append(
                    (totals_of if letter == "n" else sequences_of)(argument, self._operators)
                )
                columns.append(rolled[-1].values)
        count = math.prod(len(rolls.ways) for rolls in rolled)
        bits = sum(rolls.bits for rolls in rolled)
        budget.spend(100 + count * (steps + len(columns) // 2))
        budget.multiplies(count * len(rolled), bits // 2, bits // 2 if len(rolled) > 1 else 0)

        each = _first_fastest if function.carries else product
        shares: Iterable[int] = rolled[0].ways
        if len(rolled) > 1:
            shares = map(math.prod, each(*(rolls.ways for rolls in rolled)))
        tally: dict[Any, int] = {}
        for result, share in zip(starmap(body, each(*columns)), shares, strict=True):
            case = self._operators.total(result) if type(result) is tuple else result
            if case in tally:
                tally[case] += share
            else:
                budget.stores(2, bits)
                tally[case] = share
        return self._operators.dice.mixture(list(tally.items()), sum(r.error for r in rolled))


def _is_rolled(argument: object, letter: str) -> bool:
    return letter in "ns" and isinstance(argument, Dice)


def _first_fastest(*columns: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Every combination, in the order that matters when one roll leaves variables for the next."""
    return (row[::-1] for row in product(*columns[::-1]))
