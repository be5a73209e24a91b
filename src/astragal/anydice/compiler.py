"""Tree to Python functions, since a body may be run for each of a million rolls.

A body is compiled for the types that it is called with, so that most of its arithmetic is Python's
own. Of the user's text, only numbers and the names of variables, which are capitals and
underscores, reach the source. Everything else is passed as a constant.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from types import NoneType, TracebackType
from typing import Any, NamedTuple, TypeAlias

from astragal.anydice import syntax
from astragal.anydice.dice import EMPTY, Dice
from astragal.anydice.library import builtin_named
from astragal.anydice.operators import COMPARISONS, SHORT, Operators
from astragal.anydice.syntax import Block, Expression, Name
from astragal.base.limits import too_deep
from astragal.language.rules import MIRRORED
from astragal.probability import budget

Types: TypeAlias = dict[str, type]
"""Of each variable: int, tuple or Dice; object for any of them; NoneType if it may be unset."""

_LINKS_PER_STEP = 20  # Python refuses deep brackets, so a long chain is taken in steps
_FEW_PARTS = 5  # so few sequences may be joined before their length is paid for
_NODE_STEPS = 120  # what compiling one node costs
_CALLED = 10  # what an operation costs when it is a call, where one of Python's own costs 1
_PER_STEP = 3  # how many of Python's own operations make a step of the budget


class Code(NamedTuple):
    """A Python expression, with the type of its value and, if cheaper, a test of its truth."""

    text: str
    type: type
    test: str = ""
    ends: Sequence[str] = ()
    """The first and last numbers, if it is a range."""


class Context(NamedTuple):
    """What the code of one program is compiled against."""

    operators: Operators
    inherited: Mapping[Name, list[str]]
    """For each function that the program defines, the variables that a call must pass."""
    names: Mapping[str, object]
    """The interpreter's ``call``, ``define``, ``output`` and ``configure``."""


class Compiled(NamedTuple):
    """A function's body, for some types of arguments."""

    make: Callable[..., Callable[..., Any]]
    """Takes the depth of calls still allowed and the inherited variables, and gives the body."""
    steps: int
    counted_only: list[int]
    """The places of the sequences of which it does nothing but count members."""


def compile_program(body: Block, context: Context) -> Callable[[int], object]:
    """A function of the maximum depth that runs the statements outside any function."""
    compiler = _Compiler(context, {}, calls_are_empty=False)
    compiler.block(body)
    variables = "".join(f"v{name} = " for name in compiler.variables)
    program: Callable[[int], object] = compiler.finish(
        ["def made(depth):", f" {variables}_ = None"]
    )
    return program


def compile_function(
    definition: syntax.Define,
    carried: Sequence[str],
    context: Context,
    types: Sequence[type],
    calls_are_empty: bool,
) -> Compiled:
    """A function's body for these types of arguments and inherited variables.

    What it assigns to the ``carried`` variables is still there for the next roll, as in AnyDice.
    """
    inherited, count = context.inherited[definition.name], len(definition.parameters)
    known: Types = dict(zip(inherited, types[count:], strict=True))
    known |= dict.fromkeys(carried, NoneType)
    places = {name: place for place, name in reversed(list(enumerate(definition.parameters)))}
    known |= {name: types[place] for name, place in places.items()}
    parameters = [  # of two with one name, the first counts
        f"v{name}" if places[name] == place else f"unused{place}"
        for place, name in enumerate(definition.parameters)
    ]
    compiler = _Compiler(context, known, calls_are_empty)
    with compiler.indented():
        compiler.block([*definition.body, syntax.Result(_NOTHING, definition.at)])
    compiler.line("return body", definition.at)
    head = [
        f"def made(depth, {', '.join(f'v{name}' for name in inherited)}):",
        f" def body({', '.join(parameters)}):",
        *(f"  nonlocal v{name}" for name in carried),
    ]
    counted_only = [
        place
        for place, name in enumerate(parameters)
        if types[place] is tuple and not compiler.reads[name] and not carried
    ]
    return Compiled(compiler.finish(head), compiler.cost // _PER_STEP, counted_only)


def position_of(traceback: TracebackType | None) -> int | None:
    """The innermost statement of the program that was running when an error was raised."""
    position = None
    while traceback:
        if positions := traceback.tb_frame.f_globals.get("anydice_positions"):
            position = positions.get(traceback.tb_lineno, position)
        traceback = traceback.tb_next
    return position


_NOTHING = syntax.Unary("d", syntax.Listing([]))


class _Compiler:
    def __init__(self, context: Context, types: Types, calls_are_empty: bool) -> None:
        self._context = context
        self._types: Types | None = types  # None after a result
        self._calls_are_empty = calls_are_empty
        largest = budget.current().limits.magnitude
        self._names: dict[str, object] = {"EMPTY": EMPTY, "LARGEST": largest}
        self._lines: list[tuple[str, int]] = []
        self._indent = 1
        self._temporaries = 0
        self._open_loops: list[str] = []
        self.variables: set[str] = set()
        self.reads = Counter[str]()
        """How often each variable is used, other than to count its members."""
        self.cost = 0

    def finish(self, head: list[str]) -> Any:
        positions = {number: at for number, (_, at) in enumerate(self._lines, len(head) + 1)}
        names = {**self._names, **self._context.names, "anydice_positions": positions}
        source = "\n".join([*head, *(line for line, _ in self._lines)])
        try:
            exec(compile(source, "<anydice>", "exec"), names)
        except (SyntaxError, MemoryError):  # how Python's parser refuses deep nesting
            raise too_deep() from None
        return names["made"]

    def line(self, text: str, at: int) -> None:
        self._lines.append((" " * self._indent + text, at))

    @contextmanager
    def indented(self) -> Iterator[None]:
        self._indent += 1
        yield
        self._indent -= 1

    def _constant(self, value: object) -> str:
        name = f"c{len(self._names)}"
        self._names[name] = value
        return name

    def _operator(self, method: str, result: type, *arguments: object) -> Code:
        self.cost += _CALLED
        self._names[method] = getattr(self._context.operators, method)
        return Code(f"{method}({', '.join(map(str, arguments))})", result)

    def _saved(self, text: str) -> tuple[str, str]:
        """An expression that is needed twice: as it is written first, and then."""
        if text.isidentifier() or text.isdigit():
            return text, text
        self._temporaries += 1
        return f"(t{self._temporaries} := {text})", f"t{self._temporaries}"

    # Statements

    def block(self, block: Block) -> None:
        for statement in block:
            if self._types is not None:
                self._statement(statement, self._types)

    def _inner_block(self, block: Block, types: Types, at: int) -> Types | None:
        budget.spend(_NODE_STEPS + 3 * len(types))
        self._types = dict(types)
        with self.indented():
            self.block(block)
            if not block:
                self.line("pass", at)
        return self._types

    def _statement(self, statement: syntax.Statement, types: Types) -> None:
        match statement:
            case syntax.Assign(name, value, at):
                code = self._value(value)
                self.line(f"v{name} = {code.text}", at)
                self.variables.add(name)
                types[name] = code.type
            case syntax.Result(value, at):
                self.line(f"return {self._value(value).text}", at)
                self._types = None
            case syntax.If():
                self._if(statement, types)
            case syntax.Loop():
                self._loop(statement, types)
            case syntax.Output(value, name, at):
                pieces = [
                    self._constant(piece)
                    if isinstance(piece, str)
                    else self._operator("describe", str, self._value(piece).text).text
                    for piece in name or ()
                ]
                named = None if name is None else f"[{', '.join(pieces)}]"
                loops = ", ".join(f"{loop!r}: v{loop}" for loop in self._open_loops)
                self.line(f"output({self._value(value).text}, {named}, {{{loops}}}, {at})", at)
            case syntax.Set(setting, value, at):
                to = self._constant(value) if isinstance(value, str) else self._value(value).text
                self.line(f"depth = configure({self._constant(setting)}, {to}, {at})", at)
            case syntax.Define(at=at):
                self.line(f"define({self._constant(statement)})", at)

    def _if(self, statement: syntax.If, types: Types) -> None:
        ends, keyword = [], "if"
        for test, body, at in statement.branches:
            self._types = types
            code = self._value(test)
            if code.type is not int:
                code = self._operator("condition", int, code.text, at)
            self.line(f"{keyword} {code.test or code.text}:", at)
            ends.append(self._inner_block(body, types, at))
            keyword = "elif"
        if statement.otherwise:
            self.line("else:", at)
        ends.append(
            self._inner_block(statement.otherwise, types, at) if statement.otherwise else types
        )
        self._types = _either(ends)

    def _loop(self, loop: syntax.Loop, types: Types) -> None:
        match loop.over:
            case syntax.Listing([syntax.Part(first, last, None, at)]) if last is not None:
                over = partial(self._operator, "loop_between", range, *self._ends(first, last, at))
                extra = []
            case _:
                over = partial(self._operator, "loop_over", tuple, self._value(loop.over).text)
                extra = [loop.at]
        self.variables.add(loop.name)
        self._open_loops.append(loop.name)
        start, cost, before = len(self._lines), self.cost, None
        after: Types | None = types
        while after is not None and after != before:  # until the types hold for every round
            del self._lines[start:]
            before, self.cost = after, 0
            after = _either(
                [before, self._inner_block(loop.body, before | {loop.name: int}, loop.at)]
            )
        self._open_loops.pop()
        steps, self.cost, self._types = 1 + self.cost // _PER_STEP, cost, after
        header = f"for v{loop.name} in {over(steps, *extra).text}:"
        self._lines.insert(start, (" " * self._indent + header, loop.at))

    # Expressions

    def _value(self, node: Expression) -> Code:
        budget.spend(_NODE_STEPS)
        self.cost += 1
        match node:
            case syntax.Number(value):
                return Code(str(value), int)
            case syntax.Variable(name, at):
                self.variables.add(name)
                self.reads[f"v{name}"] += 1
                if (known := (self._types or {}).get(name, NoneType)) is not NoneType:
                    return Code(f"v{name}", known)
                missing = self._operator("missing", object, repr(name), at).text
                return Code(f"({missing} if v{name} is None else v{name})", object)
            case syntax.Unary("d", syntax.Listing([])):
                return Code("EMPTY", Dice)
            case syntax.Unary(sign, operand):
                return self._unary(sign, self._value(operand))
            case syntax.Chain():
                return self._chain(node)
            case syntax.Listing(parts):
                return self._listing(parts)
            case syntax.Call():
                return self._call(node)

    def _unary(self, sign: str, operand: Code) -> Code:
        if sign == "+":
            return operand
        if sign == "d":
            return self._operator("roll", Dice, 1, operand.text)
        if sign == "#" and operand.type is tuple:
            self.reads[operand.text] -= 1
            return Code(f"len({operand.text})", int)
        if sign == "#":
            return self._operator("length", int, operand.text)
        operand = self._summed(operand)
        if operand.type is not int:
            return self._operator("negate" if sign == "-" else "invert", operand.type, operand.text)
        if sign == "-":
            return Code(f"(-{operand.text})", int)
        return _truth(f"not {operand.test or operand.text}")

    def _chain(self, chain: syntax.Chain) -> Code:
        code, steps = self._value(chain.first), []
        for count, (sign, operand, at) in enumerate(chain.links, 1):
            code = self._binary(sign, code, self._value(operand), at)
            if count % _LINKS_PER_STEP == 0:
                step, saved = self._saved(code.text)
                steps.append(step)
                code = Code(saved, code.type)
        return Code(f"({', '.join(steps)}, {code.text})[-1]", code.type) if steps else code

    def _binary(self, sign: str, left: Code, right: Code, at: int) -> Code:
        types = left.type, right.type
        result = Dice if Dice in types else object if object in types else int
        if sign == "d":
            return self._operator("roll", Dice, left.text, right.text)
        if sign == "@":
            if left.ends and right.type is tuple:
                return self._operator("total_between", int, *left.ends, right.text)
            if types != (int, tuple):
                return self._operator("access", result, left.text, right.text, at)
            (first, position), (listed, sequence) = self._saved(left.text), self._saved(right.text)
            self.cost += 3
            return Code(f"({sequence}[{position} - 1] if 0 < {first} <= len({listed}) else 0)", int)
        if sign in COMPARISONS:
            if types == (int, int):
                return _truth(f"{left.text} {'==' if sign == '=' else sign} {right.text}")
            if types == (int, tuple):
                return self._binary(MIRRORED.get(sign, sign), right, left, at)
            if types == (tuple, int):
                self.reads[left.text] -= 1
                self.cost += 0 if sign == "=" else _CALLED
                return self._operator("count", int, repr(sign), left.text, right.text)
            return self._operator("compare", result, repr(sign), left.text, right.text)
        if result is not int:
            return self._operator("calculate", result, repr(sign), left.text, right.text)
        return self._arithmetic(sign, self._summed(left), self._summed(right))

    def _arithmetic(self, sign: str, left: Code, right: Code) -> Code:
        if sign in "&|":
            word = "and" if sign == "&" else "or"
            return _truth(f"{left.test or left.text} {word} {right.test or right.text}")
        if sign in "/^":
            return self._operator("divide" if sign == "/" else "power", int, left.text, right.text)
        text = f"({left.text} {sign} {right.text})"
        if sign != "*" and (left.text.isdigit() or right.text.isdigit()):
            return Code(text, int)  # adding a constant, however often, cannot run away
        first, saved = self._saved(text)
        refusal = self._operator("too_large", int).text
        self.cost += 2 - _CALLED
        return Code(f"({saved} if abs({first}) <= LARGEST else {refusal})", int)

    def _summed(self, code: Code) -> Code:
        return self._operator("total", int, code.text) if code.type is tuple else code

    def _number(self, node: Expression, role: str, at: int) -> str:
        code = self._value(node)
        if code.type is not int:
            code = self._operator("number", int, code.text, repr(role), at)
        return code.text

    def _ends(self, first: Expression, last: Expression, at: int) -> list[str]:
        return [self._number(end, "Each end of a range", at) for end in (first, last)]

    def _listed(self, code: Code) -> Code:
        if code.type is int:
            return Code(f"({code.text},)", tuple)
        return code if code.type is tuple else self._operator("listed", tuple, code.text)

    def _span(self, first: Expression, last: Expression, at: int) -> Code:
        low, high = ends = self._ends(first, last, at)
        if (
            isinstance(first, syntax.Number)
            and isinstance(last, syntax.Number)
            and last.value <= SHORT
        ):
            return Code(self._constant(tuple(range(first.value, last.value + 1))), tuple, ends=ends)
        return self._operator("span", tuple, low, high)._replace(ends=ends)

    def _listing(self, parts: list[syntax.Part]) -> Code:
        codes = []
        for first, last, times, at in parts:
            code = self._value(first) if last is None else self._span(first, last, at)
            if times is not None:
                count = self._number(times, "A number of repeats", at)
                code = self._operator("repeated", tuple, self._listed(code).text, count)
            codes.append(code)
        if all(code.type is int for code in codes):
            self._context.operators.make_room(len(codes), 1)
            return Code(f"({''.join(f'{code.text}, ' for code in codes)})", tuple)
        if len(codes) == 1:
            return self._listed(codes[0])
        if len(codes) > _FEW_PARTS:
            return self._operator("joined", tuple, *(self._listed(code).text for code in codes))
        members = (
            code.text if code.type is int else f"*{self._listed(code).text}" for code in codes
        )
        built, saved = self._saved(f"({', '.join(members)})")
        paid = self._operator("paid_for", tuple, saved).text
        return Code(f"({saved} if len({built}) <= {SHORT} else {paid})", tuple)

    def _call(self, call: syntax.Call) -> Code:
        if self._calls_are_empty:
            return self._operator("call_too_deep", Dice)
        codes = list(map(self._value, call.arguments))
        builtin = None if call.name in self._context.inherited else builtin_named(call.name)
        if builtin and "d" not in builtin.types and all(c.type in (int, tuple) for c in codes):
            self.cost += _CALLED // 2 if builtin.on_numbers else 2 * _CALLED
            run = self._constant(
                builtin.on_numbers or partial(builtin.run, self._context.operators)
            )
            if "S" in builtin.types:
                self.reads[codes[builtin.types.index("S")].text] -= 1
            converted = (
                self._summed(code) if letter in "nN" else self._listed(code)
                for code, letter in zip(codes, builtin.types, strict=True)
            )
            return Code(f"{run}({', '.join(code.text for code in converted)})", builtin.result)
        inherited = self._context.inherited.get(call.name, [])
        budget.spend(_NODE_STEPS * len(inherited))
        self.variables.update(inherited)
        self.reads.update(f"v{name}" for name in inherited)
        values = "".join([*(f"{code.text}, " for code in codes), *(f"v{v}, " for v in inherited)])
        self.cost += 2 * _CALLED + 2 * len(inherited)
        return Code(f"call({self._constant(call.name)}, ({values}), depth - 1, {call.at})", object)


def _truth(test: str) -> Code:
    return Code(f"(1 if {test} else 0)", int, f"({test})")


def _either(ends: list[Types | None]) -> Types | None:
    """The types where several paths meet. A path that has returned does not get there."""
    paths = [types for types in ends if types is not None]
    if len(paths) < 2:
        return paths[0] if paths else None
    merged: Types = {}
    for name in paths[0]:
        found = {types.get(name, NoneType) for types in paths}
        merged[name] = NoneType if NoneType in found else found.pop() if len(found) == 1 else object
    return merged
