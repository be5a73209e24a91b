"""Posts and rolls, made ready for the templates."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from astragal.api import read
from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.display.styles import Span, face_role
from astragal.forum import Post, Tag
from astragal.forum.asides import AsideMark
from astragal.forum.tags import annotated, stays_as_typed
from astragal.ledger import RecordedRoll, SavedPost
from astragal.ledger.campaign import Campaign
from astragal.ledger.errors import StorageError
from astragal.ledger.store import Holder
from astragal.result import Result, reading_spans, spell_result
from astragal.server import jobs, links
from astragal.server.pages import bbcode
from astragal.server.pages.web_addresses import linked
from astragal.server.refusals import log_failure
from astragal.sheets import SavedRoll, Sheet

_MOST_DICE_DRAWN = 30
_READING_LENGTH = 1000
_LINE_END = re.compile(r"\A[ \t]*\r?\n?")
_LIMIT_NAME = re.compile(r" \((?:see )?Limits\.\w+\)")
_EMPHASIS = re.compile(r"\[/?[bi]\]", re.IGNORECASE)
_LONGEST_ROW = 10_000

# Users' text may be emphasised, but it makes no link, picture or tag of its own.
_markdown = MarkdownIt("zero").enable(["emphasis", "backticks", "strikethrough", "link", "image"])
for _rule in ("link_open", "link_close", "image"):
    _markdown.add_render_rule(_rule, lambda *_: "")
_post_markdown = MarkdownIt("zero", {"breaks": True}).enable(
    ["emphasis", "backticks", "strikethrough", "escape", "newline", "blockquote", "fence", "code"]
)
_post_markdown.add_render_rule("text", lambda _, tokens, at, *__: linked(tokens[at].content))


def marked_up(row: str) -> Markup:
    return Markup(_markdown.renderInline(shorten(row, _LONGEST_ROW)))


def readers(me: Holder) -> dict[str, str]:
    """The names, by seats, of those to whom something private can be sent. A service has none."""
    invited = (member for member in me.campaign.members() if member.tokens > member.service_tokens)
    return {member.seat: member.player for member in invited if member.seat != me.seat}


@lru_cache(1024)
def takes_advantage(roll: SavedRoll, sheet: Sheet) -> bool:
    """Whether ``adv`` may follow a call of it."""
    needed = ", ".join(f"{name}: 1" for name, default, _ in roll.parameters if default is None)
    try:
        read(f"{roll.name}({needed}) adv", "native", jobs.LIMITS, sheet)
    except DiceError:
        return False
    return True


def link_mark(me: Holder) -> str:
    """What release 0.2.0 marked a player's drafts with. It tells a script nothing of the token."""
    return sha256(f"seat {me.token}".encode()).hexdigest()[:16]


def key_damage(campaign: Campaign) -> str | None:
    """What to tell players if a key file is damaged. Only the host's log names the file."""
    try:
        campaign.prover.keys()
    except StorageError as error:
        log_failure(error)
        return (
            "One of the server's key files is damaged or lost. You can read, but there are "
            "no new posts, rolls or receipts until the host restores it."
        )
    return None


def without_limit_names(message: str) -> str:
    """Only a program can raise a limit, so its name means nothing on a page."""
    return _LIMIT_NAME.sub("", message)


def body(post: Post, campaign: Campaign) -> Markup:
    """A post as HTML. A drawn row's emphasis would be escaped, so a random word holds its place."""
    word, rows = f"row{secrets.token_hex(12)}n", list[str]()

    def stand_in(row: str) -> str:
        rows.append(marked_up(row))
        return f"{word}{len(rows) - 1}x"

    def prepared(tag: Tag) -> Tag:
        shown = replace(annotated(tag), original=tag.original and prepared(tag.original))
        shown.link = links.receipt_if_possible(campaign, tag.number) if tag.number else None
        shown.error = tag.error and without_limit_names(tag.error)
        if tag.draws:
            shown.reading = [
                (text if role == "break" else stand_in(text), role) for text, role in shown.reading
            ]
        return shown

    pieces = tuple(piece if isinstance(piece, str) else prepared(piece) for piece in post.pieces)
    html = _spliced(replace(post, pieces=pieces, removed=tuple(map(prepared, post.removed))))
    return Markup(re.sub(f"{word}([0-9]+)x", lambda found: rows[int(found[1])], html))


def _spliced(post: Post) -> str:
    if post.markup != "bbcode":  # from a forum
        return post.splice(_post_markdown.render)
    pieces = tuple(
        _LINE_END.sub("", piece) if type(piece) is str and _ends_a_line(before) else piece
        for before, piece in zip(("", *post.pieces), post.pieces, strict=False)
    )
    return replace(post, pieces=pieces).splice(bbcode.to_html)


def _ends_a_line(piece: str | Tag) -> bool:
    if isinstance(piece, AsideMark):
        return True
    return isinstance(piece, Tag) and piece.inline is None and not stays_as_typed(piece)


def _every_tag(post: Post) -> Iterator[Tag]:
    for tag in *post.tags, *post.removed:
        yield from filter(None, (tag, tag.original))


def opening(post: Post) -> str:
    """Its first words, up to any mark that might hide the next ones."""
    line = _EMPHASIS.sub("", post.source).strip().partition("\n")[0]
    return shorten(re.split(r"\[|>!|\|\|", line)[0].strip(), 100)


def marks(post: Post) -> list[str]:
    """The signs of tampering or voiding, for a post's heading, where no spoiler can hide them."""
    found: set[str] = {tag.status for tag in _every_tag(post)}
    if any(annotated(tag).voided and tag.status != "quoted" for tag in _every_tag(post)):
        found.add("void")
    return [mark for mark in ("altered", "removed", "void") if mark in found]


def roll_numbers(post: Post, *, quoted: bool) -> list[int]:
    """The numbers of the rolls that a post quotes, or else of those that it made."""
    tags = (tag for tag in _every_tag(post) if (tag.status == "quoted") == quoted)
    return sorted({tag.number for tag in tags if tag.number})


def revealable(post: SavedPost, me: Holder) -> list[int]:
    """The rolls of a private message that are still hidden, if this reader may reveal them."""
    if not post.to or not (me.player == post.player or me.role == "gm"):
        return []
    numbers = roll_numbers(post, quoted=False)
    return [number for number in numbers if me.campaign.recorded(number).withheld]


def voidable(post: Post) -> list[int]:
    voided = {tag.number for tag in _every_tag(post) if annotated(tag).voided}
    return [number for number in roll_numbers(post, quoted=False) if number not in voided]


class Die(NamedTuple):
    sides: int
    face: str
    role: str
    counted: int
    """What it adds to a count of successes."""


def dice(result: Result | None) -> list[Die]:
    """The dice to picture: none, unless they are few and their faces are short."""
    faces = result.faces if result else ()
    if not result or len(faces) > _MOST_DICE_DRAWN or any(len(str(face)) > 3 for face in faces):
        return []
    return [
        Die(
            die.sides,
            str(die.face),
            _role(die.face, die.sides) if die.kept else "dropped",
            die.counted if die.kept else 0,
        )
        for die in result.dice
    ]


def _role(face: object, sides: int) -> str:
    return face_role(face, range(1, 21)) if sides == 20 else "plain"


def reading(roll: Result | RecordedRoll) -> list[Span]:
    if isinstance(roll, Result):
        return reading_spans(roll, "terminal", _READING_LENGTH)
    spans = roll.wording.spans("terminal", _READING_LENGTH)
    return [(without_limit_names(text), role) for text, role in spans] if roll.error else spans


def total(roll: Result | RecordedRoll) -> str:
    """The result to show in large type, or nothing if it is too long for that."""
    words = spell_result(roll) if isinstance(roll, Result) else roll.words
    return words if len(words) <= 24 else ""
