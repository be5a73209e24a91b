"""Names, definitions, several results and ``given``: what a text or a bracket is made of."""

import re
from collections.abc import Callable

from astragal.base.text import shorten
from astragal.language import nodes
from astragal.language.dialects.native import refusals, words
from astragal.language.dialects.parser import Parser
from astragal.language.dialects.scanner import DIE_LETTERS, DIGITS
from astragal.language.nodes import Expr

_ASSIGNS = re.compile(r"\s*=(?!=)")
_HEAD = re.compile(r"\s*+(?:(?P<equals>=(?!=))|(?P<plain>\([\w\s,]*+\)\s*+=(?!=))|\()")
_TAKES_APART = re.compile(r"[^\W\d]\w*+(?>(?:\s*+,\s*+\w++)+)\s*+=(?!=)")
_BLANK = re.compile(r"\s*+$")
_MAY_BIND = re.compile(r"[^\W\d][^-+*/<>=;(){}]*+(?:\(|=(?!=))")
_NO_PARAMETERS = re.compile(r"\s*\(\s*\)")
# Text, labels and innermost brackets are matched only to be passed over.
_PUNCTUATION = re.compile(r""""[^"]*"|\[[^\]]*\]|[({][^(){}"[#]*+[)}]|[(){},;#]""")


def block(parser: Parser, *, several: bool) -> Expr:
    """What stands in round brackets, or as one part of a group."""
    at = parser.skip_space()
    may_bind = _MAY_BIND.match(parser.folded, at)
    bindings = binding_list(parser, at_top=False, several=several) if may_bind else ()
    result = result_list(parser) if several else parser.expression()
    if not bindings and parser.folded[parser.at : parser.at + 1] in (")", "}"):
        return result
    given = given_test(parser)
    return nodes.Block(bindings, result, given, at=at) if bindings or given else result


def result_list(parser: Parser) -> Expr:
    """One result, or several between commas."""
    names: list[str] = []
    parts, taken = [named_value(parser, names)], {*names}
    while parser.accept(","):
        at = parser.at
        parts.append(named_value(parser, names))
        if names[-1] and names[-1] in taken:
            parser.fail(f'Two results are named "{shorten(names[-1])}".', at)
        taken.add(names[-1])
    if names == [""]:
        return parts[0]
    return nodes.Results(tuple(parts), tuple(names) if any(names) else (), at=parts[0].at)


def named_value(parser: Parser, names: list[str]) -> Expr:
    """A result or an argument. Any ``name:`` before it goes on the list as it was typed."""
    folded, at, name = parser.folded, parser.at, ""
    if folded[at : at + 1] in DIGITS and folded[at - 1] == ",":
        refusals.check_comma(parser)
    found = ":" in folded and words.NAME_AND_COLON.match(folded, at)
    if found and not words.reads_as_dice(found[1] or ""):
        if not (name := parser.text[slice(*found.span(1 if found[1] else 2))].strip()):
            parser.fail("A name in quotes needs some text.", parser.skip_space())
        parser.at = found.end()
    names.append(name)
    return parser.expression()


def given_test(parser: Parser) -> Expr | None:
    return parser.expression() if "given" in parser.folded and parser.keyword("given") else None


def binding_list(
    parser: Parser, *, at_top: bool, several: bool = True
) -> tuple[nodes.Binding, ...]:
    """The bindings before a result. Without ``several``, a comma ends this part of a group."""
    bindings = []
    while parser.folded.find(";", parser.at) >= 0 or (at_top and "=" in parser.folded):
        at, word = parser.skip_space(), parser.word()
        binding = word and (
            _binding(parser, word, at_top)
            or (word == "require" and _requirement(parser, at))
            or (several and _parts(parser))
        )
        if not binding:
            break
        bindings.append(binding)
    return tuple(bindings)


def _binding(parser: Parser, word: str, at_top: bool) -> nodes.Binding | None:
    """``name = roll;`` or ``name(a, b) = roll;``"""
    at, after = parser.at, parser.at + len(word)
    if not (head := _HEAD.match(parser.folded, after)):
        return None
    defines = not head["equals"]
    if defines and not head["plain"] and not (at_top and _closes_a_head(parser, head.end())):
        return None
    may_compare = defines or not at_top or words.reads_as_dice(word)  # as "d20 = 20" does
    if may_compare and not _semicolon(parser, after):
        return None
    if defines and not at_top:
        parser.fail("A definition stands at the top of the text, outside all brackets.", at)
    name = _as_name(parser, word)

    def value() -> Expr:
        equals, roll = parser.at - 1, parser.expression()
        if not parser.accept(";"):
            refusals.unfinished_binding(parser, word, equals)
        return roll

    if defines:
        return definition(parser, name, at, value)
    parser.at = head.end()
    return nodes.Binding(name, value(), at=at)


def _requirement(parser: Parser, at: int) -> nodes.Binding | None:
    """``require(test, "message");``"""
    if not _precedes_a_result(parser, at):
        return None
    return _finished(parser, nodes.Binding("", parser.expression(), at=at))


def _parts(parser: Parser) -> nodes.Binding | None:
    """``a, b = results;``"""
    at, found = parser.at, parser.sees(_TAKES_APART)
    if not found or not _precedes_a_result(parser, found.end(), ends=";"):
        return None
    names = [new_name(parser)]
    while parser.accept(","):
        names.append(new_name(parser))
    parser.at = found.end()
    return _finished(parser, nodes.Binding("", result_list(parser), part_names=tuple(names), at=at))


def _finished(parser: Parser, binding: nodes.Binding) -> nodes.Binding:
    if not parser.accept(";"):
        parser.unexpected()
    return binding


def definition(parser: Parser, name: str, at: int, value: Callable[[], Expr]) -> nodes.Binding:
    """From just after its name. ``value`` reads what follows the "="."""
    if len(name) == 1 and name in DIE_LETTERS:
        parser.fail(f'"{name}" is the letter of a die, so it cannot name a definition.', at)
    defaults, rolls = [], []

    def parameter() -> str:
        name = new_name(parser)
        if parser.take(_NO_PARAMETERS):
            rolls.append(name)
        if parser.accept(":"):
            defaults.append((name, parser.expression()))
        return name

    names: tuple[str, ...] = ()
    if parser.take(_NO_PARAMETERS) is None and parser.take(words.CALL):
        names = parser.listed(parameter, ")")
    if len(set(names)) < len(names):
        parser.fail(f"Two parameters of {name} have the same name.", at)
    if not parser.take(_ASSIGNS):
        parser.fail(f'An "=" must come here, as in: {name} = d20 + 3', parser.skip_space())
    parser.called.clear()
    body, calls_itself = value(), name in parser.called
    return nodes.Binding(name, body, names, calls_itself, tuple(defaults), tuple(rolls), at=at)


def new_name(parser: Parser) -> str:
    parser.skip_space()
    return _as_name(parser, parser.word())


def _as_name(parser: Parser, word: str) -> str:
    """Take the word at the cursor."""
    if not word:
        parser.fail("A name must come here. It starts with a letter.")
    if words.is_reserved(name := word.casefold()):
        parser.fail(f'"{word}" is part of the notation, so it cannot be a name.')
    parser.at += len(word)
    return name


def _closes_a_head(parser: Parser, inside: int) -> bool:
    """Whether an "=" comes after the bracket that is open here."""
    closed = "=" in parser.folded[inside:] and _first_mark(parser, inside, "")
    return bool(closed and _ASSIGNS.match(parser.folded, closed.end()))


def _semicolon(parser: Parser, start: int, ends: str = ",;") -> re.Match[str] | None:
    found = _first_mark(parser, start, ends)
    return found if found and found[0] == ";" else None


def _precedes_a_result(parser: Parser, start: int, ends: str = ",;") -> bool:
    """A line of a sheet may end in a ";" that means nothing."""
    found = _semicolon(parser, start, ends)
    return bool(found and not _BLANK.match(parser.folded, found.end()))


def _first_mark(parser: Parser, start: int, marks: str) -> re.Match[str] | None:
    """The first of these outside any inner brackets, or else what ends the present bracket."""
    depth = 0
    for found in _PUNCTUATION.finditer(parser.folded, start):
        if (mark := found[0]) in ("(", "{"):
            depth += 1
        elif depth and mark in (")", "}"):
            depth -= 1
        elif mark in (")", "}", "#") or (not depth and mark in marks):
            return found
    return None
