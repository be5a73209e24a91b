"""Finds the tags in a post, in one pass."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, get_args

from astragal.base.errors import DiceError, LimitError
from astragal.base.text import shorten
from astragal.forum import asides
from astragal.forum.asides import AsideMark

if TYPE_CHECKING:
    from astragal.forum.markdown import Context

MOST_CHARACTERS = 200_000
_MOST_TAGS = 100

Kind: TypeAlias = Literal["dice", "roll", "draw"]
Markup: TypeAlias = Literal["bbcode", "markdown", "mistune"]

_MARK = re.compile(
    r"\[(?:(?P<open>dice(?=[\]=\s])|(?:roll|draw)(?=\]|\s?=))|/(?P<close>dice|roll|draw)\]"
    r"|(?P<unquote>/quote)\]|(?P<quote>quote)(?=[\]=\s])"
    r"|(?P<literal>code|noparse)(?=[\]=])|/(?P<unliteral>code|noparse)\]"
    rf"|{asides.MARK})",
    re.IGNORECASE | re.ASCII,
)
_OF_ASIDES = ("aside", "unaside", "withheld")
_ESCAPE = re.compile(r"\\[\\\[]")
_STAMP = re.compile(r"@([0-9]{1,18})-([0-9a-fA-F]{1,64})")
_OPENER, _CLOSER = len("[dice"), len("[/dice]")  # of every kind


class Written(NamedTuple):
    """A tag as it was typed."""

    text: str
    kind: Kind
    head: str
    """What lies between its name and the ``]`` that ends the opening tag."""
    body: str
    """With single spaces, and without the stamp."""
    stamp: tuple[int, str] | None
    quoted: bool

    @property
    def unstamped(self) -> str:
        return f"[{self.kind}{self.head}]{self.body}[/{self.kind}]"

    def stamped(self, number: int, check: str) -> str:
        return f"{self.text[:-_CLOSER].rstrip()} @{number}-{check}{self.text[-_CLOSER:]}"


def without_stamps(pieces: Iterable[str | Written]) -> str:
    return "".join(piece if isinstance(piece, str) else piece.unstamped for piece in pieces)


def checked_markup(markup: Markup) -> Markup:
    if markup not in get_args(Markup):
        known = '"bbcode", "markdown" or "mistune"'
        raise DiceError(f"The markup is {known}, not {shorten(repr(markup))}.")
    return markup


def scan(
    post: str, markup: Markup | None = "bbcode", *, has_asides: bool = True
) -> tuple[list[str | Written], list[str]]:
    """Prose and tags, which together are the whole post; and warnings about what will not roll.

    A stored post is read as it was when it was saved. A ``markup`` of None is BBCode whose only tag
    is ``[dice]``, and without ``has_asides`` their marks are prose.
    """
    if len(post) > MOST_CHARACTERS:
        raise LimitError(f"A post has at most {MOST_CHARACTERS:,} characters.")
    marks, contexts = _marks(post, markup)
    marks = list(_outside_literals(marks))
    ends = {_name(mark) for mark in marks if mark["unaside"]}
    marks = [
        mark
        for mark in marks
        if mark.lastgroup not in _OF_ASIDES
        or (has_asides and (_name(mark) in ends or not asides.could_be_prose(mark, markup)))
    ]
    tags, quotes, strays = _spans(marks)
    aside_marks = {mark.span() for mark in marks if mark.lastgroup in _OF_ASIDES}
    pieces: list[str | Written] = []
    warnings, done = _about_strays(post, strays), 0
    quotes.reverse()
    for start, end in sorted([*tags, *aside_marks]):
        if (start, end) in aside_marks:
            pieces += post[done:start], AsideMark(post[start:end])
            done = end
            continue
        while quotes and quotes[-1][1] <= start:
            quotes.pop()
        _, depth, is_lazy, in_spoiler, _ = contexts.get(start, (False, 0, False, False, False))
        is_quoted = depth > 0 or (bool(quotes) and quotes[-1][0] < start)
        tag = _written(post[start:end], is_quoted, depth + in_spoiler, markup)
        if is_lazy and not tag.stamp:
            warnings.append(
                f"On line {_line(post, start)}, a tag is part of the quote above it, so it does "
                "not roll. Leave an empty line after the quote."
            )
        pieces += post[done:start], tag
        done = end
    pieces.append(post[done:])
    return [piece for piece in pieces if piece], list(dict.fromkeys(warnings))


def _marks(post: str, markup: Markup | None) -> "tuple[list[re.Match[str]], dict[int, Context]]":
    marks = list(_MARK.finditer(post))
    if markup is None:
        return [mark for mark in marks if _name(mark) not in ("roll", "draw")], {}
    if markup == "bbcode" or not marks:
        return marks, {}
    from astragal.forum import markdown  # whose parser is slow to load

    contexts = markdown.contexts(post, [mark.start() for mark in marks], markup == "mistune")
    text = {found.start() + 1 for found in _ESCAPE.finditer(post)}
    # A writer who indents a paragraph seldom means code, and must not publish an aside by it.
    ends = {_name(mark) for mark in marks if mark["unaside"]}
    of_asides = {mark.start() for mark in marks if mark["withheld"] or _name(mark) in ends}
    text.update(
        at
        for at, context in contexts.items()
        if context.is_code and not (context.is_indented and at in of_asides)
    )
    return [mark for mark in marks if mark.start() not in text], contexts


def _name(mark: re.Match[str]) -> str:
    return mark[mark.lastgroup or 0].lower()


def _outside_literals(marks: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Of a ``[code]`` or ``[noparse]``, only the opening mark is left, and only if it is closed."""
    last_ends = {_name(mark): mark.start() for mark in marks if mark["unliteral"]}
    inside = None
    for mark in marks:
        if inside:
            inside = None if mark["unliteral"] and _name(mark) == inside else inside
        elif not mark["literal"]:
            yield mark
        elif last_ends.get(_name(mark), -1) > mark.start():
            inside = _name(mark)
            yield mark


def _spans(
    marks: list[re.Match[str]],
) -> tuple[list[tuple[int, int]], list[tuple[int, int]], list[re.Match[str]]]:
    """Where the tags and the outermost quotes are, and the halves of tags that have no partner."""
    tags: list[tuple[int, int]] = []
    quotes: list[tuple[int, int]] = []
    strays: list[re.Match[str]] = []
    open_quotes: list[int] = []
    opened: re.Match[str] | None = None
    for mark in marks:
        match mark.lastgroup:
            case "open" | "literal" | "aside" | "unaside" | "withheld":
                strays += [opened] if opened else []
                opened = mark if mark["open"] else None
            case "close" if opened and _name(opened) == _name(mark):
                tags.append((opened.start(), mark.end()))
                opened = None
                if len(tags) > _MOST_TAGS:
                    raise LimitError(f"A post has at most {_MOST_TAGS} dice tags.")
            case "close":
                strays.append(mark)
            case "quote":
                open_quotes.append(mark.start())
            case "unquote" if open_quotes:
                start = open_quotes.pop()
                while quotes and quotes[-1][0] > start:
                    quotes.pop()
                quotes.append((start, mark.end()))
    return tags, quotes, strays + ([opened] if opened else [])


def _written(text: str, is_quoted: bool, depth: int, markup: Markup | None) -> Written:
    """``depth`` counts the quotes and spoilers around it, whose marks are no part of it."""
    inside = text[_OPENER:-_CLOSER]
    if depth:
        mark = ">!?" if markup == "mistune" else ">"
        inside = re.sub(rf"(?<=[\r\n])(?:[ \t]*+{mark}){{1,{depth}}}", "", inside)
    end = inside.find('"]') + 1 if inside.startswith('="') else 0  # a quoted title may hold a "]"
    head, _, body = (inside[:end], "", inside[end + 1 :]) if end else inside.partition("]")
    words = body.split()
    found = _STAMP.fullmatch(words[-1]) if words else None
    stamp = (int(found[1]), found[2].lower()) if found else None
    kind: Kind = text[1:_OPENER].lower()  # type: ignore[assignment]
    body = " ".join(words[:-1] if found else words)
    return Written(text, kind, head, body, stamp, is_quoted)


def _line(post: str, at: int) -> int:
    return post.count("\n", 0, at) + 1


def _about_strays(post: str, strays: list[re.Match[str]]) -> list[str]:
    if not strays:
        return []
    first = min(strays, key=re.Match.start)
    opener, closer = f"[{_name(first)}]", f"[/{_name(first)}]"
    fault = (
        f"{closer} has no {opener} before" if first["close"] else f"{opener} has no {closer} after"
    )
    more = f" The post has {len(strays):,} such half tags." if len(strays) > 1 else ""
    return [f"On line {_line(post, first.start())}, a {fault} it, so it stays as text.{more}"]
