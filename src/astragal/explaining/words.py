"""A tree in plain words: a sentence for each pool of dice, and then one for the result."""

from collections.abc import Iterable, Sequence
from typing import assert_never

from astragal.base.errors import SheetPosition
from astragal.base.text import listed
from astragal.language import nodes, rules
from astragal.language.checks import Checked
from astragal.language.choices import loop_of, outcome_of
from astragal.language.constants import can_be_a_fraction, unlabelled, whole_constant
from astragal.language.functions import FUNCTIONS
from astragal.language.nodes import Expr
from astragal.language.printer import precedence, print_expr, print_face

_OPERATORS = {
    **{"+": "plus", "-": "minus", "*": "times", "/": "divided by", "**": "to the power of"},
    **{"//": "floor-divided by", "%": "modulo", "rem": "modulo (keeping its sign)"},
    **{"==": "is", "!=": "is not", "<": "is less than", ">": "is more than"},
    **{"<=": "is at most", ">=": "is at least", "and": "and", "or": "or"},
}
_PICKS = {
    "==": "{}",
    "<=": "{} or less",
    ">=": "{} or more",
    "<": "less than {}",
    ">": "more than {}",
    "even": "an even number",
    "odd": "an odd number",
}
_EXPLOSIONS: dict[nodes.Explosion, str] = {
    "add": "roll an extra die for each {}, again and again",
    "once": "roll one extra die for each {}",
    "compound": "roll again and add to the same die for each {}, again and again",
    "penetrate": "roll an extra die, worth 1 less, for each {}, again and again",
}
_ROUNDINGS = {"down": "rounded down", "toward zero": "rounded toward zero", "none": "kept"}
_LONGEST_NAME = 30
_MADE_POOLS = nodes.Repeat | nodes.Deal | nodes.For


def sentences(checked: Checked) -> list[str]:
    writer, program, result = _Writer(), checked.program, checked.root
    if isinstance(result, nodes.Block) and program.bindings:
        result = writer.names(result)
    results = result.parts if isinstance(result, nodes.Results) else [result]
    for place, part in enumerate(results, 1):
        action = writer.action(part)
        title = part.facts.result_name or (f"Result {place}" if results[1:] else "")
        said = f"{title}: {action}." if title else f"{action[0].upper()}{action[1:]}."
        writer.said[said] = None
    if can_leave_a_fraction(checked):
        writer.said[f"A fraction in the result is {_ROUNDINGS[program.rounding]}."] = None
    if (program.repeats or 1) > 1:
        writer.said[f"Do all this {program.repeats:,} times."] = None
    return list(writer.said)


def can_leave_a_fraction(checked: Checked) -> bool:
    """Whether the text can come to a fraction, itself or through a saved roll that it calls."""
    called = (checked.definitions[name].value for name in checked.called)
    return any(map(can_be_a_fraction, (checked.program.body, *called)))


class _Writer:
    def __init__(self) -> None:
        self.said: dict[str, None] = {}  # in order, and each only once
        self._defined: set[tuple[str, int]] = set()

    def names(self, block: nodes.Block) -> Expr:
        """Says what the block's names are, and gives its result."""
        for name in block.written_bindings:
            title = f"Once, for {name.name}" if name.name else "First"
            self.said[f"{title}: {self.action(name.value, adds=False)}."] = None
        if block.given:
            names = listed(name.name for name in block.written_bindings if name.name)
            self.said[f"Roll {names} again until {self.test(block.given)}."] = None
        return block.result

    def _define(self, name: str, parameters: Iterable[nodes.Symbol], body: Expr) -> None:
        """Says what a definition does, once, though each call may have its own copy of the body."""
        if isinstance(body.at, SheetPosition) and body.at.game:
            self.said[f"{name} is one of the game's own rolls."] = None
        elif (key := (name, body.at)) not in self._defined:
            self._defined.add(key)
            taken = ", ".join(symbol.name for symbol in parameters)
            title = f"{name}({taken})" if taken else name
            if not taken and isinstance(body, nodes.Number | nodes.Text):
                self.said[f"{name} is {self.value(body)}."] = None
            else:
                self.said[f"Each use of {title}: {self.action(body, adds=False)}."] = None

    def action(self, node: Expr, *, adds: bool = True) -> str:
        """How to get a value, as an instruction."""
        node = unlabelled(node)
        if isinstance(node, nodes.Call) and node.function == "require":
            test, message = node.arguments
            return f"stop with {self.value(message)} unless {self.test(test)}"
        if _has_clauses(node):
            clauses = self._clauses(node)
            return ", then ".join(
                [*clauses, "add them up"] if adds and _is_a_sum(node) else clauses
            )
        if isinstance(node, nodes.Block) and not node.definition:
            rolls = [
                self.action(name.value, adds=False) + (name.name and f", and call that {name.name}")
                for name in node.written_bindings
            ]
            until = [f"roll again until {self.test(node.given)}"] if node.given else []
            return "; then ".join([*rolls, *until, self.action(node.result, adds=adds)])
        if isinstance(node, nodes.Results):
            return f"give {self.value(node)}"
        if isinstance(node, nodes.Choice):
            options = "; or ".join(map(self._option, nodes.named(node.names, node.options)))
            return f"take whichever has the {node.end} mean, before it is rolled: {options}"
        if isinstance(node, nodes.If):
            cases = (
                f"if {self.test(test)}, take {self.value(then)}" for test, then in node.branches
            )
            return "; otherwise, ".join([*cases, f"take {self.value(node.otherwise)}"])
        if precedence(node) <= rules.COMPARISON:
            return f"give 1 if {self.test(node)}, and 0 if not"
        return f"take {self.value(node)}"

    def _option(self, option: tuple[str, Expr]) -> str:
        name, node = option
        said = self._part(outcome_of(node))
        if loop := loop_of(node):
            pool = print_expr(loop.pool)
            said += f" for any {loop.name} in {pool}" + (
                f" if {self.test(loop.test)}" if loop.test else ""
            )
        return f"{said} ({name})" if name else said

    def value(self, node: Expr) -> str:
        """A value, as a noun. Dice go by their notation, and get a sentence of their own."""
        match node := unlabelled(node):
            case nodes.Number() | nodes.Text() | nodes.Name():
                return print_expr(node)
            case nodes.Call(function, arguments) if not _has_clauses(node):
                return FUNCTIONS[function].words.format(listed(map(self._part, arguments)))
            case nodes.Block(definition=str(name)):
                for argument in node.bindings:
                    self.value(argument.value)
                self._define(name, node.facts.binds, node.result)
                return print_expr(node)
            case nodes.Apply(name, arguments) if routine := node.facts.routine:
                for given in arguments:
                    self.value(given)
                self._define(name, routine.parameters, routine.body)
                return print_expr(node)
            case nodes.Block():
                return f"the result of this: {self.action(node)}"
            case nodes.Results(parts, names):
                pairs = nodes.named(names, parts)
                return listed(self._part(part) + (name and f" as {name}") for name, part in pairs)
            case nodes.Series(first, last, copies):
                values = f"{self._part(first)} to {self._part(last)}" if last else self._part(first)
                each = "each of " if last else ""
                return f"{self._part(copies)} copies of {each}{values}" if copies else values
            case nodes.Unary("+" | "-" as sign, operand):
                return sign.strip("+") + self._part(operand)
            case nodes.Chain() if precedence(node) > rules.COMPARISON:
                return self._chain(node)
            case nodes.Chain() | nodes.Unary():
                return f"1 if {self.test(node)}, or else 0"
            case nodes.If(branches, otherwise):
                cases = (f"{self._part(then)} if {self.test(test)}" for test, then in branches)
                return ", or else ".join([*cases, self._part(otherwise)])
        self.said[f"{print_expr(node)}: {self.action(node)}."] = None
        return print_expr(node)

    def test(self, node: Expr) -> str:
        match node := unlabelled(node):
            case nodes.Unary("not", operand):
                return f"it is not so that ({self.test(operand)})"
            case nodes.Chain(links=links) if precedence(node) <= rules.AND:
                sides = (
                    f"({self.test(side)})" if precedence(side) <= rules.AND else self.test(side)
                    for side in node.operands
                )
                return f" {links[0].operator} ".join(sides)
            case nodes.Chain() if precedence(node) == rules.COMPARISON:
                return self._chain(node)
        return f"{self.value(node)} is not 0"

    def _part(self, node: Expr, *, bare_from: int = rules.SIGN) -> str:
        node = unlabelled(node)
        is_phrase = isinstance(node, nodes.Call) and not _has_clauses(node)
        bare = precedence(node) >= bare_from and not is_phrase
        return self.value(node) if bare else f"({self.value(node)})"

    def _chain(self, chain: nodes.Chain) -> str:
        bare_from = rules.SUM if precedence(chain) == rules.COMPARISON else rules.SIGN
        first, *others = (self._part(side, bare_from=bare_from) for side in chain.operands)
        signs = (_OPERATORS[link.operator] for link in chain.links)
        return " ".join([first, *map("{} {}".format, signs, others)])

    def _clauses(self, node: Expr) -> list[str]:
        match node := unlabelled(node):
            case nodes.Dice():
                return [f"roll {self._dice(node)}", *map(self._modifier, node.modifiers)]
            case nodes.Group(parts):
                values = (
                    f"{times} rolls of {self._part(part)}" if times > 1 else self._part(part)
                    for times, part in parts
                )
                is_listing = all(isinstance(part, nodes.Number | nodes.Text) for _, part in parts)
                is_listing |= any(isinstance(part, nodes.Series) for _, part in parts)
                return [f"take {'' if is_listing else 'the totals of '}{listed(values)}"]
            case nodes.Repeat(value, times):
                return [f"take the totals of {self._part(times)} rolls of {self._part(value)}"]
            case nodes.Deal(cards, pool):
                return [*self._clauses(pool), f"draw {self._part(cards)} of them, none put back"]
            case nodes.For(value, name, pool, test):
                passing = f", if {self.test(test)}," if test else ""
                taking = f"call each one {name} and{passing} take {self._part(value)}"
                return [*self._clauses(pool), taking]
            case nodes.Call(function, parts) if FUNCTIONS[function].sources is None:
                return [FUNCTIONS[function].words.format(listed(map(self._pool, parts)))]
            case nodes.Modified(pool, modifiers):
                return [*self._clauses(pool), *map(self._modifier, modifiers)]
            case nodes.Count(pool, scores):
                each = (
                    f"{'count 1' if points > 0 else 'take away 1'} for each {self._shows([test])}"
                    for points, test in scores
                )
                return [*self._clauses(pool), listed(each)]
            case nodes.Call(function, (pool, *others)) if _has_clauses(node):
                takes = FUNCTIONS[function].takes[-1]
                named = map(self._pool if takes == "members" else self._part, others)
                words = FUNCTIONS[function].words.format(listed(named))
                return [*self._clauses(pool), words]
        source = node.facts.symbol.value if node.facts.symbol else node
        what = "the dice of" if isinstance(source, nodes.Dice) else "the pool"
        return [f"look at {what} {self._part(node)}"]

    def _pool(self, node: Expr) -> str:
        """As `value`, for a pool that is not added up. A long one goes by its label."""
        if not _has_clauses(unlabelled(node)):
            return self._part(node)
        name = print_expr(node)
        if isinstance(node, nodes.Labelled) and len(name) > _LONGEST_NAME:
            name = f"[{node.labels[0]}]"
        self.said[f"{name}: {self.action(node, adds=False)}."] = None
        return name

    def _amount(self, node: Expr) -> str:
        """A name is in brackets, or "dice" and "sides" could not be told from the words."""
        return f"({node.name})" if isinstance(node, nodes.Name) else self._part(node)

    def _dice(self, dice: nodes.Dice) -> str:
        is_one = whole_constant(dice.count) == 1
        count = "a die" if is_one else f"{self._amount(dice.count)} dice"
        if not isinstance(dice.sides, nodes.Faces):
            return f"{count} of {self._amount(dice.sides)} sides"
        faces = (
            self.value(face)
            if isinstance(face, nodes.Series)
            else print_face(face).replace("..", " to ", isinstance(face, range))
            for face in dice.sides.entries
        )
        return f"{count} with the faces {listed(faces)}"

    def _shows(self, conditions: Sequence[nodes.Condition]) -> str:
        values = [_PICKS[test.sign].format(self._part(test.target)) for test in conditions]
        return f"that shows {listed(values or ['its top face'], 'or')}"

    def _modifier(self, modifier: nodes.Modifier) -> str:
        match modifier:
            case nodes.Select(action, end, amount):
                return f"{action} the {end} {self._part(amount)}".removesuffix(" 1")
            case nodes.Clamp(side, bound):
                way = "below" if side == "min" else "above"
                return f"treat each one {way} {self._part(bound)} as {self._part(bound)}"
            case nodes.Sort():
                return "sort them for show"
            case nodes.Reroll(once, conditions):
                until = "once" if once else "until none does"
                return f"reroll each {self._shows(conditions)}, {until}"
            case nodes.Explode(style, conditions, reroll):
                extras = " (the extra dice are rerolled in the same way)" if reroll else ""
                return _EXPLOSIONS[style].format(self._shows(conditions)) + extras
            case nodes.Filter(action, selectors):
                return f"{'keep only' if action == 'keep' else 'drop'} {_picked(selectors)}"
            case nodes.Revalue(cases, otherwise):
                each = (f"{_picked([pick])} as {_worth(worth)}" for pick, worth in cases)
                return f"count {listed([*each, f'any other as {_worth(otherwise)}'])}"
            case nodes.RerollPicked(selectors, again, most):
                limit = "" if most is None else f", up to {most} in all"
                return (
                    f"reroll {_picked(selectors)}, {'again and again' if again else 'once'}{limit}"
                )
            case nodes.AddDice(selectors, again, most):
                limit = "" if most is None else f", up to {most} in all"
                limit = f", again and again{limit}" if again else limit
                return f"roll an extra die for {_picked(selectors)}{limit}"
            case _:
                assert_never(modifier)


def _picked(selectors: Sequence[nodes.Selector]) -> str:
    return listed(
        f"each that shows {_PICKS[pick.kind].format(pick.number)}"
        if pick.kind in _PICKS
        else f"the {pick.kind} {pick.number}".removesuffix(" 1")
        for pick in selectors
    )


def _worth(worth: nodes.Worth) -> str:
    return {"itself": "its face", "negated": "minus its face"}.get(str(worth), str(worth))


def _has_clauses(node: Expr) -> bool:
    """Whether it is told as things to do with dice, and not as a noun."""
    if isinstance(node, nodes.Call):
        return FUNCTIONS[node.function].takes_pools
    return isinstance(node, nodes.Dice | nodes.Group | nodes.Modified | nodes.Count | _MADE_POOLS)


def _is_a_sum(node: Expr) -> bool:
    """Whether there can be several members to add up."""
    if node.facts.kind.text:
        return False
    if isinstance(node, nodes.Count | nodes.Call):
        return isinstance(node, nodes.Call) and FUNCTIONS[node.function].gives != "number"
    modifiers = node.modifiers if isinstance(node, nodes.Dice | nodes.Modified) else ()
    several = not isinstance(node, nodes.Dice) or whole_constant(node.count) != 1
    for modifier in modifiers:
        if isinstance(modifier, nodes.Select) and modifier.action == "keep":
            several &= whole_constant(modifier.argument) != 1
        elif isinstance(modifier, nodes.AddDice | nodes.Explode):
            several |= getattr(modifier, "style", None) != "compound"
    return several
