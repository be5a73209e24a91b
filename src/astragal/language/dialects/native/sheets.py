"""A sheet's text: saved rolls, one to a line."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from astragal.base.errors import DiceError, LimitError, NotationError, SheetPosition, locate
from astragal.base.limits import DEFAULT_LIMITS, exceeded, too_deep
from astragal.base.text import fold
from astragal.language import nodes
from astragal.language.dialects.native.grammar import NativeParser
from astragal.language.habits import IN_ANY_DIALECT, habit_at, in_native_terms

MOST_CHARACTERS = 100_000
_BEFORE_COMMENT = re.compile(r'(?>(?:[^#＃"“”\[]++|["“”][^"“”]*["“”]?|\[[^\]]*\]?)*)')
_ONLY_CONTINUES = re.compile(r"\s*(?:[)}]|(?:then|else)\b)", re.IGNORECASE)
_HEAD = re.compile(r"\s*\w+\s*[(=]")
_USE = re.compile(r"\s*use\s+([\w-]+)\s*;?", re.IGNORECASE)
# Text, labels and comments are matched only to be passed over.
_PRIVATE_NAME = re.compile(r'["“”][^"“”]*+["“”]|\[[^\]]*+\]|[#＃].*|(?<!\w)(_\w+)')


class Help(NamedTuple):
    of_roll: str
    """The comment beside its line or, failing that, just above it."""
    of_parameters: dict[str, str]
    """From comments just above it that start with a parameter's name and a colon."""


class Lines(NamedTuple):
    definitions: tuple[tuple[nodes.Binding, Help], ...]
    games: tuple[tuple[str, SheetPosition], ...]
    """The games that it uses."""
    private_names: frozenset[str]


def read_sheet(text: str, title: str, is_packaged: bool = False) -> Lines:
    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"A sheet has at most {MOST_CHARACTERS:,} characters.")
    definitions, games, private = [], [], set[str]()
    lines_of: dict[str, int] = {}
    for number, source, comments in _statements(text):
        if used := _USE.fullmatch(source):
            games.append((used[1].lower(), SheetPosition(used.start(1), source, number, title)))
            continue
        definition = _definition(source, number, title, is_packaged)
        if (earlier := lines_of.setdefault(definition.name, number)) != number:
            cause = f"{definition.name} is already saved on line {earlier}: pick another name."
            raise NotationError(cause, definition.at)
        definitions.append((definition, _help(definition, comments)))
        private |= {name.casefold() for name in _PRIVATE_NAME.findall(source) if name}
    return Lines(tuple(definitions), tuple(games), frozenset(private))


def with_private_names(text: str, new_names: Mapping[str, str]) -> str:
    return _PRIVATE_NAME.sub(lambda found: new_names.get(found[0].casefold(), found[0]), text)


def _help(definition: nodes.Binding, comments: list[str]) -> Help:
    of_roll, of_parameters = "", {}
    for comment in filter(None, comments):
        name, colon, words = comment.partition(":")
        if colon and name.casefold() in (definition.parameters or ()):
            of_parameters[name.casefold()] = words.strip()
        else:
            of_roll = comment
    return Help(of_roll, of_parameters)


def _statements(text: str) -> list[tuple[int, str, list[str]]]:
    """The first line's number, the text without comments, and the comments above and beside it."""
    statements: list[tuple[int, str, list[str]]] = []
    above, margin = list[str](), None
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        found = _BEFORE_COMMENT.match(line)
        code, comment = found[0].rstrip() if found else "", line[found.end() + 1 :] if found else ""
        if not code:
            above = above if comment.strip() else []
            above.append(comment.strip())
            continue
        indent = len(code) - len(code.lstrip())
        if margin is not None and (indent > margin or _ONLY_CONTINUES.match(code)):
            first, source, said = statements.pop()
            breaks = "\n" * (number - first - source.count("\n"))
            statements.append((first, source + breaks + code, said))
        else:
            statements.append((number, code, [*above, comment.strip()]))
            margin = indent
        above = []
    return statements


def _definition(source: str, number: int, title: str, is_packaged: bool) -> nodes.Binding:
    def position(at: int) -> SheetPosition:
        place = SheetPosition(at, source, number, title)
        place.game = title if is_packaged else None
        return place

    try:
        if len(source) > DEFAULT_LIMITS.characters:
            raise exceeded(DEFAULT_LIMITS, "characters", DEFAULT_LIMITS.characters)
        if not _HEAD.match(fold(source)):
            cause = 'A line is a name of one word, "=" and a roll, as in: sneak_attack = 3d6.'
            raise NotationError(f'{cause} Put a "#" before a title or a note.', 0)
        definition = NativeParser(source, DEFAULT_LIMITS).saved_roll()
        _set_positions(definition, position)
    except DiceError as error:
        if isinstance(error, NotationError) and error.position:
            habit = habit_at(source, error.position, IN_ANY_DIALECT)
            error = habit or in_native_terms(error, source)
        locate(error, position(error.position or 0))
        raise error from None
    except RecursionError:
        raise too_deep() from None
    return definition


def _set_positions(part: object, position: Callable[[int], int]) -> None:
    if isinstance(part, nodes.Node):
        vars(part)["at"] = position(part.at)  # no one else has this tree yet
    if isinstance(part, tuple | nodes.Node | nodes.Condition | nodes.Faces):
        for inner in part if isinstance(part, tuple) else vars(part).values():
            _set_positions(inner, position)
