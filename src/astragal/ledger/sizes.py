"""Every reader pays to show what is recorded, so the service records less than the host may."""

from collections import Counter
from collections.abc import Iterable

from astragal.base.errors import LimitError
from astragal.base.limits import Limits
from astragal.forum.posts import TagRequest
from astragal.forum.tag_parser import ParsedTag, parse_tag
from astragal.language.nodes import Block, Expr, Results
from astragal.ledger.proofs.requests import Request, plan_of
from astragal.sheets import lines_to_show

LIMITS = Limits(characters=2_000)
_MOST_TERMS, _MOST_OF_A_SHEET = 10_000, 4_000
_MOST_DICE, _MOST_LINES = 20_000, 3_000


def check_roll(request: Request) -> None:
    """Judged from its notation alone: once dice are drawn, it is too late to refuse."""
    check_terms(request)
    if sum(map(len, lines_to_show(request.sheet))) > _MOST_OF_A_SHEET:
        limit = f"{_MOST_OF_A_SHEET:,} characters of saved rolls"
        raise LimitError(f"On this service a recorded roll uses at most {limit}.")


def check_terms(request: Request) -> None:
    checked = plan_of(request).checked
    terms = (checked.program.repeats or 1) * _terms(checked.root)
    if max(terms, checked.size if checked.definitions else 0) > _MOST_TERMS:
        limit = f"{_MOST_TERMS:,} terms, with its repeats and definitions written out"
        raise LimitError(f"On this service a recorded roll has at most {limit}.")


def _terms(node: Expr) -> int:
    is_a_term = not isinstance(node, Block | Results)
    return is_a_term + sum(use.times * _terms(use.node) for use in node.facts.uses)


def check_post(tags: Iterable[object], earlier: Iterable[tuple[str, str]], legacy: bool) -> None:
    """``earlier`` has the title and notation of each of its rolls, since a removed one is shown."""
    valid = (tag for tag in tags if isinstance(tag, TagRequest))
    asked = Counter((tag.title or "", tag.written.body) for tag in valid)
    dice = lines = 0
    for (_, body), times in (asked | Counter(earlier)).items():
        its_dice, its_lines = _largest(parse_tag(body, legacy))
        dice, lines = dice + times * its_dice, lines + times * its_lines
    if dice > _MOST_DICE or lines > _MOST_LINES:
        limit = f"{_MOST_DICE:,} dice in {_MOST_LINES:,} lines"
        raise LimitError(f"On this service a post has at most {limit}, with those it has removed.")


def _largest(tag: ParsedTag) -> tuple[int, int]:
    """The most dice and lines that a tag can come to."""
    dice = lines = 0
    for roll, *_ in tag.rolls:
        extra = roll.critical.repeats if roll.critical else 0
        shown = tag.repeats * (roll.times or 1) * (1 + extra)
        dice, lines = dice + shown * roll.count, lines + shown
    return dice, lines
