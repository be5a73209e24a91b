"""Where a Markdown post has quotes and code, by the rules of CommonMark.

mistune adds spoilers. One is written as a quote whose every line starts with ``>!``.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from astragal.base.errors import LimitError

_MOST_STEPS = 40_000


def _count_step(state: StateBlock, line: int, end: int, is_probe: bool) -> bool:
    """A rule that matches nothing. Each quote reads ahead, so some texts take quadratic time."""
    starts_a_quote = not is_probe and state.tokens and state.tokens[-1].type == "blockquote_open"
    state.env["steps"] += end - line if starts_a_quote else 1
    if state.env["steps"] > _MOST_STEPS:
        raise LimitError("This post has too many lines, lists or quotes to be read as Markdown.")
    return False


_BLOCKS = MarkdownIt().disable("inline")
_BLOCKS.block.ruler.before(
    "table", "count", _count_step, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)
# Only these can take a backtick from a code span.
_SPANS = MarkdownIt("zero", {"html": True}).enable(
    ["backticks", "escape", "autolink", "html_inline"]
)
_NUMBERED = re.compile("\ue000([0-9]+)\ue000")
_SPOILER = re.compile(r"^( {0,3}>)!")
_LINE_END = re.compile(r"\r\n?|\n")


class Context(NamedTuple):
    """What surrounds one place in a post."""

    is_code: bool
    quotes: int
    """How many quotes it is inside."""
    is_lazy: bool
    """Whether its line is quoted only because it goes on with a quoted paragraph."""
    in_spoiler: bool = False
    is_indented: bool = False
    """Whether it is code only because its paragraph is indented."""


def contexts(post: str, places: Sequence[int], has_spoilers: bool) -> dict[int, Context]:
    """The context of each of these places, which are in order and each hold a "[".

    The parser tells lines but not columns, so a number is put after each bracket, and is looked
    for in the code spans.
    """
    plain = post.replace("\ue000", "?")
    cuts = zip((0, *(at + 1 for at in places)), (*(at + 1 for at in places), None), strict=True)
    first, *rest = (plain[start:end] for start, end in cuts)
    text = first + "".join(f"\ue000{at}\ue000{part}" for at, part in zip(places, rest, strict=True))
    lines = _LINE_END.split(text)
    spoilers = _spoiler_lines(text, lines) if has_spoilers and ">!" in text else set()
    for line in spoilers:
        lines[line] = _SPOILER.sub(r"\1", lines[line])
    quotes, code = [-(line in spoilers) for line in range(len(lines))], set[str]()
    indented = set[str]()
    for token in _BLOCKS.parse("\n".join(lines), {"steps": 0}):
        if token.type == "blockquote_open" and token.map:
            for line in range(*token.map):
                quotes[line] += 1
        elif token.type in ("fence", "code_block"):
            code.update(found := _NUMBERED.findall(token.info + token.content))
            indented.update(found if token.type == "code_block" else ())
        elif token.type == "inline" and "`" in token.content and "\ue000" in token.content:
            for span in _SPANS.parseInline(token.content)[0].children or ():
                code.update(_NUMBERED.findall(span.content) if span.type == "code_inline" else ())
    return {
        int(at): Context(
            at in code,
            depth,
            depth > 0 and line.partition("\ue000")[0].count(">") <= (number in spoilers),
            number in spoilers,
            at in indented,
        )
        for number, (line, depth) in enumerate(zip(lines, quotes, strict=True))
        for at in _NUMBERED.findall(line)
    }


def _spoiler_lines(text: str, lines: list[str]) -> set[int]:
    outermost = (token for token in _BLOCKS.parse(text, {"steps": 0}) if token.level == 0)
    quotes = (range(*one.map) for one in outermost if one.type == "blockquote_open" and one.map)
    return {
        line for quote in quotes if all(_SPOILER.match(lines[at]) for at in quote) for line in quote
    }
