"""Reads what a tag asks for, and finds every fault that can be found before a die is drawn."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from astragal.base.errors import DiceError, LimitError, NotationError
from astragal.base.limits import DEFAULT_LIMITS, exceeded
from astragal.base.sources import Scripted
from astragal.base.text import shorten
from astragal.forum.point_buy import SCORES, Arrays, arrays_for
from astragal.language.checks import Checked
from astragal.language.dialects import rpgcrossing_legacy
from astragal.language.dialects.rpgcrossing.grammar import read_roll
from astragal.language.dialects.rpgcrossing.records import Roll
from astragal.language.dialects.scanner import Scanner
from astragal.language.nodes import Program
from astragal.result import roll_plan
from astragal.rolling.plan import Plan

_MOST_DICE = 10_000
_MOST_LINES = 1_000
_MOST_WORDS = 100
_LONGEST_WORD = 200  # every line of a roll works it out and prints it
_MOST_POINT_BUYS = 5  # each has a table to build
_HIGHEST_SCORE = 30
_LONGEST_CACHED = 100

VERBS = {
    "idid": ("did", "did not"),
    "isucceed": ("succeed", "fail"),
    "isucceeds": ("succeeds", "fails"),
    "isucceeded": ("succeeded", "failed"),
    "isucceeding": ("succeeding", "failing"),
}
_TAG_OPERATOR = re.compile("|".join([*VERBS, "inum", "[0-9]+x"]))
_BUDGETS = {"EQ": (66, 72, 78, 84, 90), "PF": (10, 15, 20, 25), "3E": (15, 22, 28, 32), "4E": (22,)}
_RANDOM = ("3d6", "4d6kh3", "5d6kh3", "3d6rl1", "3d6rl2", "d10+8")
METHODS = {
    f"{system}stat{number}": f"6x3d6pb{system}{budget}mod"
    for system, budgets in _BUDGETS.items()
    for number, budget in enumerate(budgets, 1)
} | {f"rstat{number}": f"6x{dice}mod" for number, dice in enumerate(_RANDOM, 1)}
_METHOD_NAMES = {name.lower(): name for name in METHODS}
_QUOTES = '"“”„'
_SLIPS = (
    (r"\[/?[a-z]+(?:=[^][]*)?\]|[\u00ad\u200b\ufeff]", ""),  # what an editor adds
    (r"[,;.](?= |$)", ""),
    (r"[,;](?=[0-9]*d)", " "),
    (r"^([0-9]+) ?[x×] ", r"\1x "),
    (r" ?([-−–+*/×]) ?|(?<=[(d])(?<!mod) | (?=\))", r"\1"),
    (r"(?<!\S)([0-9]+) (?=d)", r"\1"),
    (r" (?=k[hml]|r[holc]|sm?c?[hl]|c[ix]|pb|(?:mod|t|g)\b)|(?<=stat) ", ""),
    (r"(?<=[0-9])k(?=[0-9])", "kh"),
    (r"(k[hl])(?![0-9])", r"\g<1>1"),
)
_MOST_REPAIRS = 3


class CompiledRoll(NamedTuple):
    """A roll that is ready to be made."""

    roll: Roll
    plan: Plan
    arrays: Arrays | None


class ParsedTag(NamedTuple):
    """What the body of a tag asks for."""

    rolls: tuple[CompiledRoll, ...]
    repeats: int = 1
    inline: str | None = None
    method: str | None = None
    warnings: tuple[str, ...] = ()


def read_title(head: str, kind: str, legacy: bool) -> str | None:
    """``head`` is what follows the tag's name. The old roller allows fewer characters."""
    if not head:
        return None
    if not head.startswith("="):
        title = head.strip().lstrip("=").strip()
        offer = f"[{kind}={title}]" if title else f"[{kind}]"
        raise NotationError(f"Only = and a title may follow [{kind}.", None, {offer: ""})
    title = head[1:].strip(" ")
    if len(title) > DEFAULT_LIMITS.characters:
        raise exceeded(DEFAULT_LIMITS, "characters")
    if legacy:
        rule = "letters, digits, spaces and - ' # : + / * _"
        if found := re.search(r"[^\w \-'#:+/*]", title):
            raise NotationError(f'The old roller\'s titles have only {rule}, not "{found[0]}".')
    elif len(title) > 1 and title[0] in _QUOTES and title[-1] in _QUOTES:
        title = title[1:-1]
    if not re.search(rf"[^\s'‘’{_QUOTES}]", title):
        raise NotationError("A title needs more than quotes and spaces.", None, {f"[{kind}]": ""})
    if len(f"{title}.".splitlines()) > 1 or re.search(r'[<>"&\[]', title):
        plain = " ".join(re.sub(r'[<>"\[]', "", title.replace("&", " and ")).split())
        cause = 'A title cannot hold a line break or any of < > " & [.'
        raise NotationError(cause, None, {f"[{kind}={plain}]": ""} if plain else {})
    return title.strip()


def parse_tag(body: str, legacy: bool) -> ParsedTag:
    if len(body) > DEFAULT_LIMITS.characters:
        raise exceeded(DEFAULT_LIMITS, "characters")
    try:
        return (_parse_cached if len(body) <= _LONGEST_CACHED else _parse)(body, legacy)
    except NotationError as error:
        error.suggestions = _suggestions(body, legacy)
        raise


def _suggestions(body: str, legacy: bool) -> dict[str, str]:
    """Undo the common slips, then follow what the errors offer. At most one spelling results."""
    purpose = ""
    for slip, repair in _SLIPS:
        body = re.sub(slip, repair, body, flags=re.IGNORECASE)
    for _ in range(_MOST_REPAIRS):
        try:
            _parse(body, legacy)
        except DiceError as error:
            if not error.suggestions:
                break
            spelling, purpose = next(iter(error.suggestions.items()))
            before, _, after = f" {body} ".partition(f" {error.text or body} ")
            body = f"{before} {spelling} {after}".strip()
        else:
            return {body: purpose}
    return {}


def check_size(dice: int, lines: int) -> None:
    if dice > _MOST_DICE:
        raise LimitError(f"A tag rolls at most {_MOST_DICE:,} dice.")
    if lines > _MOST_LINES:
        raise LimitError(f"A tag shows at most {_MOST_LINES:,} lines.")


def _parse(body: str, legacy: bool) -> ParsedTag:
    if not body:
        raise NotationError("This tag has nothing to roll.", None, {"d20": "for example"})
    words = body.split()
    if len(words) > _MOST_WORDS or max(map(len, words)) > _LONGEST_WORD:
        limit = f"{_MOST_WORDS} words, of at most {_LONGEST_WORD} characters each"
        raise LimitError(f"A tag has at most {limit}.")
    if legacy:
        rolls = rpgcrossing_legacy.read_rolls(body, DEFAULT_LIMITS)
        return _checked(ParsedTag(tuple(map(_compile, rolls))))
    folded = Scanner(body, DEFAULT_LIMITS).folded.split()
    if any(re.search(r"stat[0-9]*$", word) for word in folded):
        return _method(folded)
    if sum("pb" in word for word in folded) > _MOST_POINT_BUYS:
        raise LimitError(
            f"A tag has at most {_MOST_POINT_BUYS} point buys. Repeat one with 2x to 9x."
        )
    operator, *rest = folded
    if not _TAG_OPERATOR.fullmatch(operator):
        return _checked(ParsedTag(_parse_rolls(words)))
    if not rest:
        raise NotationError(f"{operator} needs a roll after it, as in {operator} d20+5sh15.")
    if operator.startswith("i"):
        return _checked(_inline(operator, _parse_rolls(words[1:])))
    if not 1 <= (repeats := int(operator[:-1])) <= 9:
        offers = {operator + words[1]: "to repeat one roll"} if len(rest) == 1 else {}
        raise NotationError("A whole tag is repeated 1 to 9 times.", None, offers)
    return _checked(ParsedTag(_parse_rolls(words[1:]), repeats))


_parse_cached = lru_cache(maxsize=1024)(_parse)


def _method(words: list[str]) -> ParsedTag:
    name = next((_METHOD_NAMES[word] for word in words if word in _METHOD_NAMES), None)
    if name is None:
        known = "EQstat1-5, PFstat1-4, 3Estat1-4, 4Estat1 and rstat1-6"
        raise NotationError(f'"{shorten(" ".join(words))}" is not a method. They are {known}.')
    if len(words) > 1:
        spelt_out = " ".join(METHODS.get(_METHOD_NAMES.get(word, ""), word) for word in words)
        raise NotationError("A method stands alone in its tag.", None, {spelt_out: ""})
    return ParsedTag(_parse_rolls([METHODS[name]]), method=name)


def _inline(operator: str, rolls: tuple[CompiledRoll, ...]) -> ParsedTag:
    roll = rolls[0].roll
    if roll.point_buy:
        raise NotationError(f"A point buy has no single result for {operator} to show.")
    if operator in VERBS and not roll.success:
        raise NotationError(f"{operator} needs a test to judge the roll by, as in d20+4sh10.")
    if operator in VERBS and (roll.times or roll.critical):
        raise NotationError(f"{operator} judges one roll, so it takes no Nx, cx or ci.")
    ignored = ("An inline tag makes only its first roll.",) if len(rolls) > 1 else ()
    return ParsedTag(rolls[:1], inline=operator, warnings=ignored)


def _parse_rolls(words: list[str]) -> tuple[CompiledRoll, ...]:
    rolls: list[CompiledRoll] = []
    for word in words:
        try:
            if rolls and word[0] in "+-−–":
                raise NotationError("A space starts a new roll, so a roll has no spaces in it.")
            if _TAG_OPERATOR.fullmatch(word.lower()):
                raise NotationError("A tag has one operator, and it comes first.")
            rolls.append(_compile(read_roll(word, DEFAULT_LIMITS)))
        except DiceError as error:
            error.text = word
            raise
    return tuple(rolls)


def _compile(roll: Roll) -> CompiledRoll:
    if roll.point_buy and (roll.success or roll.critical or roll.running):
        warnings = (*roll.warnings, "s, c and t do nothing beside a point buy.")
        roll = replace(roll, success=None, critical=None, running=False, warnings=warnings)
    plan = Plan(Checked(roll.program(), DEFAULT_LIMITS), roll.notation)
    if roll.point_buy or roll.modifier:
        if roll.times != SCORES:
            cause = "pb and mod are for six ability scores, so the roll starts with 6x."
            raise NotationError(cause, None, {f"6x{roll.notation}": ""})
        if any(total > _HIGHEST_SCORE for total in end_totals(roll)):
            raise NotationError(f"pb and mod are for rolls that come to {_HIGHEST_SCORE} at most.")
    return CompiledRoll(roll, plan, arrays_for(roll, plan.checked) if roll.point_buy else None)


def end_totals(roll: Roll) -> Iterator[int]:
    """The totals with every die at its lowest and at its highest, less any that fails."""
    for natural in roll.ends:
        with contextlib.suppress(DiceError):
            checked = Checked(Program((roll.total_of(natural),)), DEFAULT_LIMITS)
            yield roll_plan(Plan(checked, roll.notation), Scripted([])).total


def _checked(tag: ParsedTag) -> ParsedTag:
    """Refuse a tag that is sure to be too large, and warn of links that have no effect."""
    rolls = [compiled.roll for compiled in tag.rolls]
    certain = [roll for roll in rolls if not roll.groupie] * tag.repeats
    check_size(
        dice=sum(roll.count * (roll.times or 1) for roll in certain),
        lines=sum(1 if roll.point_buy else roll.times or 1 for roll in certain),
    )
    warnings, tested, critical = list(tag.warnings), False, False
    for roll in rolls:
        warnings += roll.warnings
        if roll.groupie and not tested:
            warnings.append(f"{roll.notation} follows no roll with a test (s), so it always rolls.")
        if roll.critical and roll.critical.inherited and not critical:
            warnings.append(f"{roll.notation} follows no cx roll, so it is never a critical.")
        tested = tested if roll.groupie else roll.success is not None
        critical = critical or bool(roll.critical and not roll.critical.inherited)
    return tag._replace(warnings=tuple(dict.fromkeys(warnings)))
