"""Writes one step of the result tree: its notation, with what it rolled shown in place."""

import re
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from astragal.base.text import counted, shorten
from astragal.display.styles import Span, face_role
from astragal.language import nodes, rules, traversal
from astragal.language.checks import Checked
from astragal.language.choices import loop_of, option_name
from astragal.language.functions import FUNCTIONS
from astragal.language.printer import layout, precedence, print_expr
from astragal.language.results import spell_each
from astragal.rolling.pools import Member, Pool, kept_members
from astragal.rolling.tracing import Step

_COMMA: Span = (", ", "plain")
_CUT: Span = ("…", "plain")
_FEW_MEMBERS = 12
_LONGEST_LIST_OF_FACES = 20  # characters
_LONGEST_OPTION = 60
_FIRST_CALLS, _LAST_CALLS = 8, 3
_ON_A_POOL = nodes.Modified | nodes.Count
_WITH_MEMBERS = nodes.Dice | nodes.Name | nodes.Deal | nodes.Repeat | nodes.For


class _Drawn(NamedTuple):
    """Dice, cards or a choice in a call. Those of a try that failed its test are not kept."""

    step: Step
    name: str | None
    """Its name, or else its label in brackets."""
    is_kept: bool


class StepWriter:
    """Shows at most ``most`` members of each pool."""

    def __init__(self, most: int | None, checked: Checked) -> None:
        self.most, self._checked = most, checked

    def step(self, step: Step) -> list[Span]:
        node = step.node
        if isinstance(node, nodes.Number):
            return [(print_expr(node), "plain")]
        if isinstance(node, nodes.If) and node.is_query:
            taken = step.inner[-1]  # the last option comes after a check of the answer
            return self.step(taken.inner[-1] if taken.node is node.otherwise else taken)
        if isinstance(node, nodes.Name):
            return [(f"{node.name} ({step.value})", "plain")]
        if isinstance(node, nodes.Group):
            return self._group(step)
        if isinstance(node, nodes.Choice):
            return self._choice(step, node)
        source = _source(step)
        if _lists_members(source.node):
            return [*self._notation(step, source), *_enclosed(self._members(step, source))]
        spans = self._notation(step, source=None)
        match node:
            case nodes.Apply():
                working = self._rounds(step, step.inner[-1])
                return spans + (working and _enclosed(working))
            case nodes.Block(definition=str()):
                working = self._body(step, step.inner[-1])
                return spans + (working and _enclosed(working))
            case nodes.Block(given=given) if given:
                tries = sum(part.node is given for part in step.inner)
                return spans + ([(f" (on try {tries:,})", "plain")] if tries > 1 else [])
            case nodes.Modified():
                return spans + self._kept_values(step, source)
        return spans

    def _choice(self, step: Step, choice: nodes.Choice) -> list[Span]:
        """The option that was taken, and a cut for each of the others."""
        parts = [[_CUT] for _ in choice.options]
        if taken := step.option:
            is_named = loop_of(choice.options[taken.place]) or any(choice.names[taken.place :][:1])
            name = f"{option_name(choice, taken)}: " if is_named else ""
            parts[taken.place] = [(name, "plain"), *self.step(step.inner[0])]
            if precedence(step.inner[0].node) < 0:
                parts[taken.place][1:] = [("(", "plain"), *parts[taken.place][1:], (")", "plain")]
        return [(str(layout(choice)[0]), "plain"), *_joined(parts), (")", "plain")]

    def _members(self, step: Step, source: Step) -> list[Span]:
        """The members of ``source``, as the modifiers of ``step`` left them."""
        if isinstance(source.node, nodes.Repeat | nodes.For) and source.node.value.facts.draws:
            parts = [part for part in source.inner[_rolled_once(source) :] if part.member]
            return self._abbreviated([self._part(part) for part in parts[: self.most]], len(parts))
        members = _in_order(step, source.members or [])
        shown: list[list[Span]] = [
            [('""', "plain")] if member.value == "" and len(members) > 1 else _member(member)
            for member in members[: self.most]
        ]
        return self._abbreviated(shown, len(members))

    def _body(self, call: Step, body: Step) -> list[Span]:
        """What a definition rolled. Unless it is plain arithmetic, only its dice are shown."""
        if body.node.facts.draws and _is_short(body.node):
            return self.step(body) + ([] if self._is_told_after(call) else self._equals(body))
        return self._rounds(call, body)

    def _rounds(self, call: Step, body: Step) -> list[Span]:
        """The dice that a call rolled, then those of each call of a loop, and then its value."""
        rounds: list[tuple[Step | None, list[_Drawn]]] = [(None, [])]
        waiting: list[tuple[Step, str | None, bool] | _Drawn | Step] = [(body, None, True)]
        while waiting:
            if isinstance(entry := waiting.pop(), Step):
                rounds.append((entry, []))
                continue
            if isinstance(entry, _Drawn):
                rounds[-1][1].extend(
                    [entry] if entry.step.option or _source(entry.step).members else []
                )
                continue
            step, name, is_kept = entry
            name, is_kept = step.name or name, is_kept and (step.is_chosen or not step.name)
            node, inner, source = step.node, step.inner, _source(step)
            if isinstance(node, nodes.Apply):
                waiting += [(inner[-1], None, is_kept), step]
                inner = inner[:-1]
            elif isinstance(source.node, nodes.Dice | nodes.Deal):
                waiting.append(_Drawn(step, name, is_kept))
                inner = _arguments(step)
            elif step.option:
                rounds[-1][1].append(_Drawn(step, None, is_kept))
            name = f"[{node.labels[0]}]" if isinstance(node, nodes.Labelled) else None
            waiting += [(part, name, is_kept) for part in reversed(inner)]
        first = _FIRST_CALLS if self.most is None else min(_FIRST_CALLS, self.most)
        last = min(first, _LAST_CALLS)
        if (skipped := len(rounds) - first - last) < 2 or self._shows_every_choice:
            parts = list(map(self._round, rounds))
        else:
            parts = [
                *map(self._round, rounds[:first]),
                [(f"… {counted(skipped, 'more call')}", "plain")],
                *map(self._round, rounds[len(rounds) - last :]),
            ]
        if not self._is_told_after(call):
            parts.append([(self._spelt(call), "plain")])
        return _joined(filter(None, parts), (" → ", "plain"))

    @property
    def _shows_every_choice(self) -> bool:
        return self.most is None and self._checked.chooses

    def _is_told_after(self, call: Step) -> bool:
        """Whether its value is the whole roll's named results, which are too long to give twice."""
        return call.node is self._checked.root and any(name for name, _ in self._checked.captions)

    def _spelt(self, step: Step) -> str:
        values = step.value if type(step.value) is tuple else (step.value,)
        found = self._checked.captions_of(step.node)
        return spell_each(values, found) if values[1:] else found[0].word_for(step.value)

    def _equals(self, step: Step) -> list[Span]:
        """The value after a step's reading, unless that already ends with it."""
        node = step.node
        is_one_die = isinstance(node, nodes.Dice) and len(step.members or ()) == 1
        if is_one_die or _is_a_call(node) or isinstance(node, nodes.Name | nodes.Number):
            return []
        return [(f" {'=' if precedence(node) >= rules.SUM else '→'} {self._spelt(step)}", "plain")]

    def _round(self, turn: tuple[Step | None, list[_Drawn]]) -> list[Span]:
        call, dice = turn
        if sum(not drawn.step.option for drawn in dice) == 1:  # a name is there to tell dice apart
            dice = [drawn._replace(name=None) if drawn.step.name else drawn for drawn in dice]
        most = None if self._shows_every_choice else _FEW_MEMBERS
        shown = [self._drawn(*drawn) for drawn in dice[:most]]
        spans = self._abbreviated(shown, len(dice))
        if not call or not isinstance(call.node, nodes.Apply) or nodes.is_private(call.node.name):
            return spans
        given = {part.node.facts: _as_argument(call.node, part) for part in call.inner[:-1]}
        name = "".join(
            piece if isinstance(piece, str) else given.get(piece.facts, print_expr(piece))
            for piece in layout(call.node)
        )
        return [(f"{name}: " if spans else name, "plain"), *spans]

    def _drawn(self, step: Step, name: str | None, is_kept: bool) -> list[Span]:
        """Dice or cards alone, under their name or label."""
        if step.option and isinstance(step.node, nodes.Choice):
            taken = shorten(option_name(step.node, step.option), _LONGEST_OPTION)
            return [(f"chose {taken}", "plain" if is_kept else "dropped")]
        members = _enclosed(self._members(step, _source(step)))
        spans: list[Span] = [(_with_numbers(step), "plain"), *members]
        if name and name.startswith("["):
            spans.append((f" {name}", "note"))
        elif name and not nodes.is_private(name):
            spans.insert(0, (f"{name} = ", "plain"))
        return spans if is_kept else _struck(spans)

    def _notation(self, step: Step, source: Step | None) -> list[Span]:
        """The step's notation, without the members of ``source``, which the caller shows."""
        node = step.node
        inner = {part.node.facts: part for part in step.inner[: _rolled_once(step)]}
        spans: list[Span] = []
        for piece in layout(node, spaced=True):
            if isinstance(piece, str):
                is_label = type(node) is nodes.Labelled and piece.startswith(" [")
                spans.append((piece, "note" if is_label else "plain"))
            elif not (part := inner.get(piece.facts)):  # a written argument, or a branch not taken
                spans.append(_CUT if type(node) is nodes.If else (print_expr(piece), "plain"))
            elif type(piece) is nodes.Name and piece.facts.kind.pool and _shows_members(node, part):
                spans += [(piece.name, "plain"), *self._few(part)]
            elif source and source is not step and part is step.inner[0]:
                spans += self._notation(part, source)
            elif not part.is_chosen and type(piece) is not nodes.Number:
                spans += _struck(self.step(part))
            else:
                spans += self._part(part)
                if type(node) is nodes.Chain and node.links[0].is_target and piece is node.first:
                    spans += self._equals(part)
        return spans

    def _few(self, name: Step) -> list[Span]:
        """The members of a named pool, unless it is as large as a deck."""
        return (
            [] if len(name.members or ()) > _FEW_MEMBERS else _enclosed(self._members(name, name))
        )

    def _group(self, step: Step) -> list[Span]:
        shown = [self._part(part) for part in step.inner[: self.most]]
        return [("{", "plain"), *self._abbreviated(shown, len(step.inner)), ("}", "plain")]

    def _part(self, step: Step) -> list[Span]:
        """An inner step, with what became of it if it is a member of a pool."""
        spans, member = self.step(step), step.member
        if not member:
            return spans
        if precedence(step.node) < 0:
            spans = [("(", "plain"), *spans, (")", "plain")]
        obvious = (
            isinstance(step.node, nodes.Number | nodes.Text | nodes.Name)
            or _is_a_call(step.node)
            or (
                step.members is not None
                and len(step.members) == 1
                and len(step.members[0].draws) == 1
            )
        )
        if not obvious:
            spans.append((f" = {step.value}", "plain"))
        if member.value != step.value:
            spans.append((f"→{member.value}", "plain"))
        return spans + _score(member) if member.kept else _struck(spans)

    def _kept_values(self, step: Step, source: Step) -> list[Span]:
        """The kept values, after a sort or where the pool's own reading cannot show them."""
        is_hidden = isinstance(source.node, nodes.Block | nodes.Apply) or any(
            isinstance(part.node, nodes.Series) for part in source.inner
        )
        if not is_hidden and not _sort_of(step):
            return []
        kept = kept_members(_in_order(step, step.members or []))
        values: list[list[Span]] = [[(str(member.value), "plain")] for member in kept[: self.most]]
        return _enclosed(self._abbreviated(values, len(kept)))

    def _abbreviated(self, shown: list[list[Span]], size: int) -> list[Span]:
        if len(shown) < size:
            shown.append([(f"… {size - len(shown)} more" if shown else "…", "plain")])
        return _joined(shown)


def _rolled_once(step: Step) -> int:
    """How many inner steps come before any that are rolled for each member."""
    if isinstance(step.node, nodes.Repeat):
        return 0 if isinstance(step.node.count, nodes.Number) else 1  # a written count has no step
    return 1 if isinstance(step.node, nodes.For) else len(step.inner)


def writes_out_calls(root: nodes.Expr) -> bool:
    """Whether its reading shows all the arithmetic of each definition, and not only the dice."""
    return not any(
        isinstance(node, nodes.Apply)
        or (isinstance(node, nodes.Block) and node.definition and not _is_short(node.result))
        for node in traversal.walk(root)
    )


def _is_short(node: nodes.Expr) -> bool:
    """Whether it is arithmetic on written dice, with no names of its own and no choices."""
    waiting = [node]
    while waiting:
        if isinstance(
            node := waiting.pop(), nodes.If | nodes.For | nodes.Apply | nodes.Deal | nodes.Choice
        ):
            return False
        if isinstance(node, nodes.Block) and (node.bindings or not node.definition):
            return False
        if isinstance(node, nodes.Dice) and (
            node.facts.reads or isinstance(node.sides, nodes.Faces)
        ):
            return False
        waiting += [use.node for use in node.facts.uses]
    return True


def _arguments(step: Step) -> list[Step]:
    """What was rolled for the numbers of some dice, and for those of their modifiers."""
    if isinstance(step.node, _ON_A_POOL):
        return [*_arguments(step.inner[0]), *step.inner[1:]]
    return step.inner


def _with_numbers(step: Step) -> str:
    """The notation of dice, with what each of their arguments came to: ``5d6cs>=4``."""
    if isinstance(step.node, nodes.Deal):
        return "draw"
    inner, text = {part.node.facts: part for part in step.inner}, ""
    for piece in layout(step.node):
        if isinstance(piece, str):
            text += piece
        elif (part := inner.get(piece.facts)) is None or isinstance(piece, nodes.Series):
            text += print_expr(piece)
        elif part is step.inner[0] and not isinstance(step.node, nodes.Dice):
            text += _with_numbers(part)
        else:
            text += str(part.value)
    text = re.sub(r"\(([0-9]+)\)", r"\1", text)
    return re.sub(rf"\{{.{{{_LONGEST_LIST_OF_FACES},}}\}}", "{…}", text)


def _joined(parts: Iterable[list[Span]], separator: Span = _COMMA) -> list[Span]:
    return [span for part in parts for span in (separator, *part)][1:]


def _enclosed(spans: list[Span]) -> list[Span]:
    return [(" (", "plain"), *spans, (")", "plain")]


def _as_argument(call: nodes.Apply, step: Step) -> str:
    values = [member.value for member in step.members or () if member.kept]
    if len(values) < 2 or not _shows_members(call, step):
        return str(step.value)
    if len(values) > _FEW_MEMBERS:
        return f"{{{len(values):,} members}}"
    return f"{{{', '.join(map(str, values))}}}"


def _is_a_call(node: nodes.Expr) -> bool:
    return isinstance(node, nodes.Apply) or (
        isinstance(node, nodes.Block) and bool(node.definition)
    )


def _lists_members(node: nodes.Expr) -> bool:
    """Whether it makes members of its own, which are shown after it and its modifiers."""
    if isinstance(node, nodes.Call):
        return FUNCTIONS[node.function].gives == "numbers"
    return isinstance(node, _WITH_MEMBERS)


def _shows_members(node: nodes.Expr, argument: Step) -> bool:
    """Whether a pool that is passed to a node is shown by its members, and not by its total."""
    if isinstance(node, nodes.Call):
        return bool(FUNCTIONS[node.function].example)
    if _is_a_call(node):
        parameters = node.facts.routine.parameters if node.facts.routine else node.facts.binds
        return any(symbol.holds_members for symbol in parameters if symbol.name == argument.name)
    return isinstance(node, nodes.Deal | nodes.For)


def _source(step: Step) -> Step:
    """The pool that a run of modifiers and counts acts on."""
    while isinstance(step.node, _ON_A_POOL) or _is_function_of_a_name(step.node):
        step = step.inner[0]
    return step


def _is_function_of_a_name(node: nodes.Expr) -> bool:
    match node:
        case nodes.Call(function, [nodes.Name()]):
            return FUNCTIONS[function].takes == ("pool",)
    return False


def _sort_of(step: Step) -> nodes.Sort | None:
    if isinstance(step.node, nodes.Dice | nodes.Modified):
        for modifier in reversed(step.node.modifiers):
            if isinstance(modifier, nodes.Sort):
                return modifier
    return _sort_of(step.inner[0]) if isinstance(step.node, _ON_A_POOL) else None


def _in_order(step: Step, members: Pool) -> Pool:
    sort = _sort_of(step)
    return sorted(members, key=attrgetter("value"), reverse=sort.descending) if sort else members


def _member(member: Member) -> list[Span]:
    """A die with its history: ``~1~→4`` rerolled, ``6!+2`` compounded, ``1→3`` changed."""
    spans: list[Span] = []
    natural = None
    for draw in member.draws:
        if natural is not None and spans[-1][0] != "→":
            spans.append(("+", "plain"))
        if draw.fate == "rerolled":
            spans += [(str(draw.face), "dropped"), ("→", "plain")]
            continue
        natural = draw.face if natural is None else natural + draw.face
        spans.append(
            (
                f"{draw.face}!" if draw.fate == "exploded" else str(draw.face),
                face_role(draw.face, draw.faces),
            )
        )
    if natural != member.value:
        spans.append((f"→{member.value}" if spans else str(member.value), "plain"))
    return spans + _score(member) if member.kept else _struck(spans)


def _struck(spans: list[Span]) -> list[Span]:
    return [("".join(text for text, _ in spans), "dropped")]


def _score(member: Member) -> list[Span]:
    marks = "✔" * member.points + "✘" * -member.points
    return [(marks, "plain")] if marks else []
