"""A Roll20 macro: lines of rolls, or prose and templates around inline rolls.

Roll20 pastes the answer to a query into the text before it reads any dice. So a query that offers
more than numbers becomes a choice between whole readings of the macro, one for each option.
"""

import html
import re
from dataclasses import replace

from astragal.base.errors import LimitError, NotationError
from astragal.base.limits import Limits
from astragal.base.text import shorten
from astragal.language import nodes
from astragal.language.dialects.roll20.grammar import Roll20Parser
from astragal.language.dialects.roll20.queries import (
    labelled,
    name_of,
    numeric_query,
    parts_of,
    queries_in,
)
from astragal.language.nodes import Expr, MacroQuery, Program

_MOST_CHARACTERS = 10  # times the limit on the text, for all its readings together
_LONGEST_NAME = 40
_ROLL_COMMAND = re.compile(r"[ \t]*+/(?:roll|r|gmroll|gr)(?![a-z])")
_CHAT_COMMAND = re.compile(
    r'[ \t]*+/(?:(?:w|as|emas) +(?:"[^"\n]*+"|[^\s\[]*+)|em|me|desc|ooc)(?![a-z])'
)
_EFFECT = re.compile(r"[ \t]*+/fx [^\n\[]*+(?:\n|$)")  # only a picture on the map
_OTHER_COMMAND = re.compile(r"[ \t]*+([/!][a-z]+|#[^\W\d]\S*)")
_DICE_FIRST = re.compile(r"[ \t({]*+[0-9]*+d[0-9f%]")
_TRACKER = re.compile(r"&\{tracker(?::[-+])?\}", re.IGNORECASE)
_SIGNED_QUERY = re.compile(
    r"(?<=[\w)\]])(?= *+\?\{[^|{}]*+(?>(?:\|(?:[^|,{}]*+,)? *+[-+]\d++ *+)+)\})"
)
_IN_PROSE = re.compile(r"\$?\[\[|%\{|\{\{([^={}\[]*+)=?|[@&]\{[^{}]*+\}|\}\}|\n")
_WORDS_AND_COLON = re.compile(r"([^\W_][\w '’/()+-]*+)[*_]*+:[\s*_+]*+$")
_TITLE = re.compile(r"\{\{\s*+r?name\s*+=([^{}\[\]]*+)\}\}", re.IGNORECASE)
# In prose, where "§" stands for each inline roll: dice or arithmetic that would not be rolled.
_NOT_PROSE = re.compile(
    r"[-+]\s*+[0-9]*+d[0-9]|(?<![^\W\d])d§|§d[0-9§]|§\s*+[-+*/<>=]\s*+[0-9@?(]"
    r"|[0-9)}][-+*/<>=]§|^[\s({]*+[0-9]*+d[0-9]|^[^\w§]*+(?:floor|ceil|round|abs)\("
)


def parse(text: str, limits: Limits) -> Program:
    try:
        return Roll20Parser(text, limits).program()
    except NotationError:
        if not re.search(r"\[\[|\n|[?&]\{", text):
            raise
    text = _SIGNED_QUERY.sub("+", _TRACKER.sub(lambda found: " " * len(found[0]), text))
    return _Readings(limits).of(text)


class _Readings:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._room = limits, _MOST_CHARACTERS * limits.characters

    def of(self, text: str) -> Program:
        text = _with_queries_spelt_out(text, self._room)
        self._room -= len(text) + 100
        if self._room < 0:
            raise LimitError("This macro's queries have too many combinations of dice.")
        for found in queries_in(text):
            prompt, *options = parts_of(found[1])
            if not numeric_query(name_of(prompt), prompt, options):
                return self._choice(text, found, prompt.strip(), labelled(options))
        try:
            return Roll20Parser(text, self._limits).program()
        except NotationError as error:
            return _Macro(text, self._limits).program(error)

    def _choice(
        self, text: str, found: re.Match[str], prompt: str, options: list[tuple[str, str]]
    ) -> Program:
        """The variable is the number of the option, from 1."""
        name, at = name_of(prompt), found.start()
        programs = [self._with_answer(text, found[0], answer) for _, answer in options]
        labels = tuple((label, number) for number, (label, _) in enumerate(options, 1))
        queries = {name: MacroQuery(name, prompt, 1, labels, "" if options[1:] else found[0])}
        for query in (query for program in programs for query in program.queries):
            if queries.setdefault(query.variable, query) != query:
                cause = f'Two queries ask "{shorten(query.prompt)}" with other options: rename one.'
                raise NotationError(cause, at)
        *branches, (is_last, last) = [
            (
                nodes.Chain(nodes.Name(name, at=at), (nodes.Link("==", nodes.Number(n)),)),
                program.body,
            )
            for n, program in enumerate(programs, 1)
        ]
        answers = shorten(", ".join(f"{number} for {label}" for label, number in labels), 200)
        message = nodes.Text(f"The answers to {prompt} are {answers}.")
        check = nodes.Binding("", nodes.Call("require", (is_last, message), at=at))
        otherwise = nodes.Block((check,), last)
        choice = nodes.If(tuple(branches or [(is_last, last)]), otherwise, True, at=at)
        comments = {program.comment for program in programs}
        return replace(
            programs[0],
            results=(choice,),
            names=(),
            comment=comments.pop() if len(comments) == 1 else None,
            queries=tuple(queries.values()),
        )

    def _with_answer(self, text: str, query: str, answer: str) -> Program:
        answered = text.replace(query, html.unescape(answer).strip())
        try:
            return self.of(answered)
        except NotationError as error:
            error.text, error.suggestions = error.text or answered, {}
            raise


def _with_queries_spelt_out(text: str, room: int) -> str:
    """Roll20 asks once, where a query first stands. One that only fills in prose is not asked."""
    first: dict[str, str] = {}
    pieces, done, depth = list[str](), 0, 0
    has_prose = "[[" in text
    for found in queries_in(text):
        before = text[done : found.start()]
        depth += before.count("[[") - before.count("]]")
        spelling = first.setdefault(name_of(parts_of(found[1])[0]), found[0])
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()].lower()
        is_a_roll = _ROLL_COMMAND.match(line) or _DICE_FIRST.match(line)
        is_prose = depth <= 0 and not is_a_roll and (has_prose or _CHAT_COMMAND.match(line))
        brings_a_roll = re.search(r"\[\[|/g?m?r|[%#]\{", spelling)
        pieces += before, " " * len(found[0]) if is_prose and not brings_a_roll else spelling
        done, room = found.end(), room - len(pieces[-1])
        if room < 0:
            raise LimitError("This macro's queries are too long, once they are written out.")
    return "".join(pieces) + text[done:]


class _Macro:
    """Reads the rolls of a text whose queries are all numbers."""

    def __init__(self, text: str, limits: Limits) -> None:
        self._text, self._parser = text, Roll20Parser(text, limits)
        self._folded = self._parser.folded
        self._results: list[tuple[str, Expr]] = []
        self._prose: list[str] = []
        self._field: str | None = None
        """Within a template's field, its name."""

    def program(self, as_one_roll: NotationError) -> Program:
        """Raises ``as_one_roll`` if this is less like a macro than one roll with a mistake."""
        at, has_commands = 0, "&{template" in self._folded
        while at < len(self._text):
            has_commands |= bool(self._folded[at:].lstrip(" \t").startswith("/"))
            at = self._line(at)
        stray = not has_commands and _NOT_PROSE.search("".join(self._prose).lower())
        if stray and self._results and re.match(r"\s*+[^\W\d]+[\s:]", self._text):
            cause = "There are dice or arithmetic outside the [[...]], where they would not count."
            raise NotationError(f"{cause} Move them inside.", as_one_roll.position)
        if has_commands and not self._results and not re.search(r"d[0-9]", self._folded):
            raise NotationError("This macro has no roll: no /r line, and no [[...]].", 0)
        if stray or not self._results:
            raise as_one_roll
        names, results = zip(*self._results, strict=True)
        title = _TITLE.search(self._text)
        return Program(
            results,
            comment=title and (" ".join(title[1].split()) or None),
            rounding="none",
            queries=tuple(self._parser.queries.values()),
            names=names if any(names) else (),
        )

    def _line(self, start: int) -> int:
        """Reads one line, and gives the start of the next."""
        folded = self._folded
        if self._field is not None:
            return self._words(start)
        if command := _ROLL_COMMAND.match(folded, start):
            return self._roll(command.end())
        if command := _CHAT_COMMAND.match(folded, start):
            return self._words(command.end())
        if effect := _EFFECT.match(folded, start):
            return effect.end()
        if other := _OTHER_COMMAND.match(folded, start):
            self._parser.unsupported(f'"{shorten(other[1])}", which needs its game', other.start(1))
        is_bare = _DICE_FIRST.match(folded, start) and "[[" not in folded
        return self._roll(start) if is_bare else self._words(start)

    def _roll(self, start: int) -> int:
        parser, end = self._parser, (self._text + "\n").index("\n", start)
        parser.text, parser.folded, parser.at = self._text[:end], self._folded[:end], start
        roll = parser.expression()
        if goes_on := parser.peek().isspace() and re.match(
            r"\s*[^\W\d].*\[\[", parser.text[parser.at :]
        ):
            name, end = "", parser.at
        else:
            name = parser.comment() or ""
        parser.refuse_what_needs_a_game(start, end)
        parser.text, parser.folded = self._text, self._folded
        self._add(name, roll)
        return self._words(end) if goes_on else end + 1

    def _words(self, start: int) -> int:
        parser, at = self._parser, start
        while (found := _IN_PROSE.search(self._text, at)) and found[0] != "\n":
            self._prose.append(before := self._text[at : found.start()])
            at = found.end()
            if found[0] == "%{":
                parser.refuse_what_needs_a_game(found.start(), at)
            elif found[0] == "[[":
                parser.at = found.start()
                roll, at = parser.argument(), parser.at
                assert roll
                parser.refuse_what_needs_a_game(found.start(), at)
                words = _WORDS_AND_COLON.search(before[-200:])
                is_first = not self._results or self._results[-1][0] != _tidy(self._field or "")
                self._add(
                    words[1].rstrip("+")
                    if words and not (self._field and is_first)
                    else self._field or "",
                    roll,
                )
                self._prose.append("§")
            elif found[0].startswith("@"):
                self._prose.append("@{}")
            elif found[0] == "}}":
                self._field = None
            elif found[0].startswith("{{"):
                self._field = found[1]
        self._prose.append(self._text[at : found.end() if found else None])
        return found.end() if found else len(self._text)

    def _add(self, name: str, roll: Expr) -> None:
        self._results.append((_tidy(name), roll))


def _tidy(name: str) -> str:
    return shorten(" ".join(name.replace('"', "'").split()).strip(" *_:"), _LONGEST_NAME)
