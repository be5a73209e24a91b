"""Roll20's notation, as its Dice Reference gives it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from astragal.base.limits import Limits
from astragal.language import nodes, rules, traversal
from astragal.language.constants import constant, integer, unlabelled, whole_constant
from astragal.language.dialects.macros import with_modifiers
from astragal.language.dialects.roll20.queries import name_of, numeric_query
from astragal.language.dialects.tabletops import TabletopParser, Test, is_whole, selection
from astragal.language.nodes import Expr
from astragal.language.printer import EXPLOSIONS

_WORDS = "k[hl]?|d[hl]?|ro?|c[sf]|mt?|s[ad]?|f"
_STYLES = {mark: style for style, mark in EXPLOSIONS.items()}
_SPACED_TEST = re.compile(r"\s+[<>=≤≥0-9]")
_COUNTS = re.compile(r"\s*[<>=≤≥]")
_VARIABLE = re.compile(r"[@?](?=\{)")
_ADDED_QUERY = re.compile(r"[-+*/×]\s*+\?\{")
_FROM_THE_GAME = {
    re.compile(r"&\{"): "roll options, &{...}",
    re.compile(r"%\{"): "abilities, %{...}",
    re.compile(r"(?<!\w)#[^\W\d]"): "macros, #name",
    re.compile(r"(?<![^\W\d])t\[(?!\[)"): "rollable tables, 1t[name]",
    re.compile(r"\$\[\["): "reused rolls, $[[0]]",
}


@dataclass
class _Modifiers:
    """By kind, since Roll20 applies them in an order of its own."""

    reroll: nodes.Reroll | None = None
    explode: nodes.Explode | None = None
    selections: list[nodes.PoolModifier] = field(default_factory=list)
    scores: dict[int, nodes.Condition] = field(default_factory=dict)
    """The success under 1, and the failure under -1."""
    least_match: int | None = None
    matched: list[nodes.PoolModifier] = field(default_factory=list)


class Roll20Parser(TabletopParser):
    name = "Roll20"
    command = re.compile(r"/(?:roll|r|gmroll|gr)(?![a-z])")
    # Other rollers' "rr", "km" and "ms" would pass for two modifiers each.
    modifier = re.compile(rf"(?!rr|km|ms)(?:{_WORDS})|![!p]?|(?=[<>=≤≥])")
    modifier_words = re.compile(f"{_WORDS}|rr|km|ms")

    def __init__(self, text: str, limits: Limits) -> None:
        super().__init__(text, limits)
        self._marks: dict[str, str] = {}  # "@" or "?", by name
        self.queries: dict[str, nodes.MacroQuery] = {}

    def program(self) -> nodes.Program:
        self.refuse_what_needs_a_game(0, len(self.text))
        return replace(super().program(), queries=tuple(self.queries.values()))

    def refuse_what_needs_a_game(self, start: int, end: int) -> None:
        for pattern, what in _FROM_THE_GAME.items():
            if found := pattern.search(self.folded, start, end):
                self.unsupported(what, found.start())

    def comment(self) -> str | None:
        if self.accept("\\"):
            return self.text[self.at :].strip()
        start, comment = self.skip_space(), super().comment()
        if (
            comment
            and self.folded[start] != "#"
            and (more := _ADDED_QUERY.search(self.folded, start))
        ):
            self.fail("This looks like more arithmetic, but it stands in a comment.", more.start())
        return comment

    def argument(self) -> Expr | None:
        """An attribute, ``@{name}``, and a query, ``?{name|default}``, are variables."""
        if not (mark := self.take(_VARIABLE)):
            return super().argument()
        at, inside = mark.start(), self.enclosed("}", "attribute" if mark[0] == "@" else "query")
        if "{" in inside:
            self.unsupported("attributes or queries inside one another", at)
        written, *options = inside.split("|") if mark[0] == "?" else [inside]
        # The selected token is the one that the player acts as, so its attributes are their own.
        if not (name := name_of(written).removeprefix("selected|")):
            self.fail("This needs a name, as in @{str} or ?{Bonus|0}.", at)
        if mark[0] == "?":
            cause = "A query stands for a whole number here."
            query = numeric_query(name, written, options) or self.fail(cause, at)
            self.queries.setdefault(name, query)  # Roll20 asks only where it first stands
        if self._marks.setdefault(name, mark[0]) != mark[0]:
            self.fail("An attribute and a query would share one variable: rename the query.", at)
        return nodes.Name(name, at=at)

    def expression(self) -> Expr:
        """``1d20+5>15`` is read as ``{1d20+5}>15``."""
        at = self.skip_space()
        total = super().expression()
        if not self.sees(_COUNTS):
            return total
        if total.bracketed or len(list(self._pools(total))) != 1:
            grouped = self.respell(at, self.at, f"{{{self.text[at : self.at]}, 0d0}}")
            cause = "A target follows one set of dice, or a group."
            self.fail(cause, self.skip_space(), {grouped: "to test the total"})
        return self.group((total,), at)

    def operand(self) -> Expr:
        labels = self.labels()
        self.skip_space()
        operand = super().operand()
        return nodes.Labelled(operand, labels, at=operand.at) if labels else operand

    def inline(self) -> Expr:
        return nodes.updated(self.expression(), bracketed="[[")

    def chain(self, chain: nodes.Chain) -> Expr:
        signed = isinstance(chain.first, nodes.Unary) and not chain.first.bracketed
        if chain.links[0].operator == "**" and (signed or len(chain.links) > 1):
            cause = 'Roll20 does not say which comes first beside this "**". Add brackets.'
            self.fail(cause, chain.links[0].at)
        return super().chain(chain)

    def dice(self, count: Expr | None, at: int) -> Expr:
        sides = self.sides()
        if count == sides == nodes.Number(0):  # how Roll20's groups are given a plain number
            return nodes.Number(0, at=at)
        found = self._modifiers(sides)
        if found.reroll and found.explode:
            conditions = tuple(
                nodes.Condition(test.sign, integer(self.written(test.target, found.reroll.at)))
                for test in found.reroll.conditions
            )
            extras = replace(found.reroll, conditions=conditions)
            found.explode = replace(found.explode, reroll=extras)
        dice = nodes.Dice(
            _rounded(count) if count else nodes.Number(1, at=at),
            sides if isinstance(sides, nodes.Faces) else _rounded(sides),
            tuple(filter(None, (found.reroll, found.explode))),
            count_written=count is not None,
            at=at,
        )
        return _with_pool_modifiers(dice, found)

    def group(self, parts: tuple[Expr, ...], at: int) -> Expr:
        found = self._modifiers(None)
        if len(parts) == 1 and found != _Modifiers():
            pools = list(self._pools(parts[0]))
            if len(pools) > 1 or not all(map(_is_single, pools)):
                return self._each_die(parts[0], found, at)
        return _with_pool_modifiers(nodes.Group(tuple((1, part) for part in parts), at=at), found)

    def _each_die(self, part: Expr, found: _Modifiers, at: int) -> Expr:
        """The modifiers of a group with one part act on its dice, and not on its total."""
        dice: list[Expr] = []
        numbers: list[nodes.Link] = []
        for term in _terms(part):
            if not any(self._pools(term.operand)):
                numbers.append(term)
            elif term.operator == "+" and isinstance(unlabelled(term.operand), nodes.Dice):
                dice.append(term.operand)
            else:
                cause = "In a group with one part, the modifiers act on each die."
                self.fail(
                    f"{cause} Astragal reads that only for dice that are added.", term.operand.at
                )
        pool = dice[0] if len(dice) == 1 else nodes.Call("pool", tuple(dice), at=at)
        if not found.scores:
            kept = _with_pool_modifiers(pool, found)
            return nodes.Chain(kept, tuple(numbers), at=at) if numbers else kept
        if len(dice) > 1 and (numbers or not all(_can_show(die, found.scores[1]) for die in dice)):
            cause = "This target could be for each die or for the total."
            self.fail(f"{cause} For the total, add a part, as in {{1d20+1d4, 0d0}}>15.", at)
        if numbers:
            bonus = constant(nodes.Chain(nodes.Number(0), tuple(numbers)))
            if bonus is None or bonus.denominator != 1:
                self.fail(
                    "What is added to each die must be a written whole number.",
                    numbers[0].operand.at,
                )
            for points, score in found.scores.items():
                target = integer(self.written(score.target, at) - int(bonus))
                found.scores[points] = nodes.Condition(score.sign, target)
        return _with_pool_modifiers(pool, found)

    def _pools(self, node: Expr) -> Iterator[Expr]:
        """The dice and groups in this. An inline roll, or a count, is already a plain number."""
        function = node.function if isinstance(node, nodes.Call) else None
        if node.bracketed == "[[" or isinstance(node, nodes.Count) or function == "large sets":
            return
        if isinstance(node, nodes.Dice | nodes.Group | nodes.Modified) or function == "pool":
            yield node
        else:
            for child in traversal.children(node):
                yield from self._pools(child)

    def _modifiers(self, sides: Expr | nodes.Faces | None) -> _Modifiers:
        """Takes the modifiers of dice with these sides or, with no sides, those of a group."""
        found, start = _Modifiers(), self.at
        while mark := self.next_modifier():
            word, at = mark[0], mark.start()
            if word in ("", "f"):
                self._score(found, -1 if word else 1, at)
            elif word[0] in "kd":
                found.selections.append(selection(word, self.amount() or integer(1), at))
            elif word[0] == "s":
                found.selections.append(nodes.Sort(word == "sd", at=at))
            elif sides is None:
                self.fail(f'"{word}" acts on dice, not on a group: put it inside the braces.', at)
            elif word[0] == "r":
                self._reroll(found, word == "ro", sides, at)
            elif word[0] == "!":
                self._explode(found, _STYLES[word], at)
            elif word[0] == "m":
                self._match(found, word == "mt", at)
            else:
                self._skip_highlight(at)
        self.refuse_unknown_modifier(start)
        if found.scores and 1 not in found.scores:
            self.fail("A failure counts only beside a target for success, as in 3d6>3f1.", start)
        if found.scores and found.least_match:
            self.fail("Dice can count successes or matches, but not both.", start)
        return found

    def _score(self, found: _Modifiers, points: int, at: int) -> None:
        test = self.test() or self.fail('"f" needs the face that fails, as in f1 or f<2.', at)
        if points in found.scores:
            self.fail("Roll20 takes one target for success, and one for failure.", at)
        found.scores[points] = _condition(test)

    def _reroll(self, found: _Modifiers, once: bool, sides: Expr | nodes.Faces, at: int) -> None:
        test = self.test()
        if test is None and sides == nodes.FUDGE:
            self.fail("Say which face of a Fate die is rerolled, as in 4dFr=-1.", at)
        earlier = found.reroll or nodes.Reroll(once, (), at=at)
        if earlier.once != once:
            self.fail('Roll20 does not say how "r" and "ro" act on the same dice.', at)
        condition = _condition(test or Test("==", integer(1)))
        found.reroll = replace(earlier, conditions=(*earlier.conditions, condition))

    def _explode(self, found: _Modifiers, style: nodes.Explosion, at: int) -> None:
        if self.sees(_SPACED_TEST):
            joined = self.respell(self.at, self.skip_space(), "")
            cause = "After a space, this could say when the dice explode, or what counts."
            self.fail(cause, self.at, {joined: "to explode on it"})
        conditions = tuple(_condition(test) for test in [self.test()] if test)
        if earlier := found.explode:
            if earlier.style != style or not (earlier.conditions and conditions):
                self.fail("Roll20 does not say how two explosions act on the same dice.", at)
            conditions = earlier.conditions + conditions
        found.explode = nodes.Explode(style, conditions, at=at)

    def _match(self, found: _Modifiers, counted: bool, at: int) -> None:
        least = self.written(self.amount() or integer(2), at)
        test = self.comparison()
        if least < 2 or found.least_match:
            self.fail("Dice have one kind of match, of 2 or more alike.", at)
        if test:
            faces = nodes.Selector(_condition(test).sign, self.written(test.target, at))
            found.matched = [nodes.Filter("keep", (faces,), at=at)] if counted else []
        found.least_match = least if counted else None

    def _skip_highlight(self, at: int) -> None:
        """``cs`` and ``cf`` only colour Roll20's dice."""
        if test := self.test():
            self.written(test.target, at)


def _condition(test: Test) -> nodes.Condition:
    sign = test.sign
    return nodes.Condition("==" if sign == "==" else "<=" if "<" in sign else ">=", test.target)


def _rounded(number: Expr) -> Expr:
    return number if is_whole(number) else nodes.Call("round", (number,), at=number.at)


def _terms(node: Expr) -> list[nodes.Link]:
    if isinstance(node, nodes.Chain) and rules.PRECEDENCE[node.links[0].operator] == rules.SUM:
        return [nodes.Link("+", node.first, at=node.at), *node.links]
    return [nodes.Link("+", node, at=node.at)]


def _with_pool_modifiers(pool: Expr, found: _Modifiers) -> Expr:
    pool = with_modifiers(pool, found.selections + found.matched)
    if found.least_match:
        return nodes.Call("large sets", (pool, nodes.Number(found.least_match)), at=pool.at)
    scores = tuple((points, found.scores[points]) for points in sorted(found.scores, reverse=True))
    return nodes.Count(pool, scores, at=pool.at) if scores else pool


def _is_single(pool: Expr) -> bool:
    """Whether a pool has one member, so that its total and its members are the same thing."""
    single = isinstance(pool, nodes.Dice) and whole_constant(pool.count) == 1
    for modifier in pool.modifiers if isinstance(pool, nodes.Dice | nodes.Modified) else ():
        if isinstance(modifier, nodes.Explode):
            single &= modifier.style == "compound"
        elif isinstance(modifier, nodes.Select):
            keeps_one = modifier.action == "keep" and whole_constant(modifier.argument) == 1
            single = keeps_one or (single and modifier.action == "keep")
    return single


def _can_show(term: Expr, success: nodes.Condition) -> bool:
    dice = unlabelled(term)
    if not isinstance(dice, nodes.Dice) or isinstance(dice.sides, nodes.Faces):
        return True
    sides, target = whole_constant(dice.sides), whole_constant(success.target)
    return sides is None or target is None or target <= sides
