"""Rolls, odds and errors as Discord's Markdown, within its limit."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from astragal.base.errors import DiceError, LimitError
from astragal.base.text import counted, escape_markdown, printable, shorten
from astragal.display.histogram import heights
from astragal.display.numbers import percent
from astragal.display.tabular import aligned
from astragal.ledger import Card, RecordedRoll
from astragal.reports.report import Report, bins_of, caveats
from astragal.result import Result
from astragal.server.jobs import Job

_LONGEST = 2000
_ROOMS = (2000, 1700, 1000, 400, 100)  # for a reading, which shares the message with its caption
_ROWS = (30, 20, 12, 5)
_BAR = 12
_MOST_WARNINGS = 2
_LIST_MARK = re.compile(r"^( *)(?=[-+] )|^( *\d+)(?=[.)] )", re.MULTILINE)


class Answer(NamedTuple):
    content: str
    is_private: bool = False
    """Whether it is for its asker alone, even though the command did not say so."""


def payload(content: str) -> dict[str, object]:
    return {"content": content, "allowed_mentions": {"parse": []}}


def plain(text: str) -> str:
    return escape_markdown(printable(text))


def _unlisted(markdown: str) -> str:
    """At the start of a line, a minus would be shown as a bullet."""
    return _LIST_MARK.sub(lambda found: found[0] + "\\", markdown)


def _code(lines: Iterable[str]) -> str:
    """Nothing can be escaped in a block, so a zero-width space keeps backticks from ending it."""
    return "```\n" + re.sub("[`@]", "\\g<0>\u200b", "\n".join(lines)) + "\n```"


def length(text: str) -> int:
    """Counted in UTF-16, which is the longest way that Discord might count."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _first_to_fit(drafts: Iterable[str]) -> str | None:
    return next((draft for draft in drafts if length(draft) <= _LONGEST), None)


def _reading(write: Callable[[int], str]) -> str | None:
    return _first_to_fit(_unlisted(write(room)) for room in _ROOMS)


def _warnings(warnings: Sequence[str]) -> list[str]:
    return [f"Warning: {plain(shorten(warning, 300))}" for warning in warnings[:_MOST_WARNINGS]]


def rolled(result: Result) -> str:
    notes = _warnings(result.warnings)
    message = _reading(lambda room: "\n".join([result.render("markdown", max_length=room), *notes]))
    if message is None:
        raise LimitError(f"The result is longer than Discord's {_LONGEST:,} characters.")
    return message


def recorded(roll: RecordedRoll, receipt: str) -> str:
    link = f"\n[Receipt](<{receipt}>)"  # the angle brackets keep Discord from previewing it
    message = _reading(lambda room: roll.wording.indented("markdown", room) + link)
    return message or f"{plain(roll.caption)}. The result is too long to show here.{link}"


def refused(error: DiceError) -> str:
    cause = _unlisted(plain(shorten(error.message, 600)))
    place = str(error).split("\n")[1:]
    return _first_to_fit([f"{cause}\n{_code(place)}"] if place else []) or cause


def sheets(texts: Mapping[str, str]) -> str:
    """Sheets, by their titles."""

    def shown(title: str, text: str, room: int) -> str:
        if not (text := text.strip()):
            return f"{title} is empty."
        rest = "\nThe rest is on the campaign's Sheets page." if text[room:] else ""
        return f"{title}:\n{_code(map(printable, text[:room].splitlines()))}{rest}"

    drafts = ("\n".join(shown(*each, room) for each in texts.items()) for room in _ROOMS)
    return _first_to_fit(drafts) or "It is too long to show here."


def cards(heading: str, held: Sequence[Card]) -> str:
    def line(card: Card, room: int) -> str:
        text = shorten(card.text or "A card that you may not see", room)
        notes = filter(None, (card.deck and shorten(card.deck, 30), "shown" if card.shown else ""))
        return f"`{card.id}` {plain(text)}{''.join(f' · {plain(note)}' for note in notes)}"

    def draft(room: int, most: int) -> str:
        rest = [f"And {counted(len(held) - most, 'more card')}."] if held[most:] else []
        return "\n".join([plain(heading), *(line(card, room) for card in held[:most]), *rest])

    drafts = [*(draft(room, 100) for room in _ROOMS), *(draft(30, most) for most in _ROWS)]
    return _first_to_fit(drafts) or plain(heading)


def shown_cards(player: str, shown: Sequence[Card]) -> str:
    """It leaves out the name of their deck, which may be hidden from the channel."""
    heading = f"{player} shows {counted(len(shown), 'card')}."
    return cards(heading, [replace(card, deck=None, shown=False) for card in shown])


def odds(job: Job, secret_names: Set[str]) -> Answer:
    """For a worker. It is private if it would give away any of the sheet's ``secret_names``."""
    report = job.odds()
    notes = caveats([report]) + (["Each result is shown alone."] if len(report.parts) > 1 else [])
    notes += _warnings(report.warnings)
    message = _first_to_fit(
        "\n".join([*(_chart(part, rows) for part in report.parts), *notes]) for rows in _ROWS
    )
    if message is None:
        raise LimitError(
            'These odds do not fit in a message. Ask for less, or use "astragal odds".'
        )
    return Answer(message, is_private=not secret_names.isdisjoint(job.checked.called))


def _chart(report: Report, most_rows: int) -> str:
    weights = report.distribution.weights
    bars = bins_of([report], most_rows)
    sizes = heights(bars, weights)
    table = [
        ["", *(bar.label if bar.span else shorten(bar.label, 24) for bar in bars)],
        ["Chance", *(percent(ways, report.total) for ways in sizes)],
    ]
    title = f"**{plain(report.title(100))}**"
    if report.is_numeric and all(bar.span for bar in bars):
        upwards = heights(bars, weights, "at_least")
        table.append(["At least", *(percent(ways, report.total) for ways in upwards)])
        mean = report.distribution.mean
        title += f": mean {Decimal(mean.numerator) / mean.denominator:.6g}"
    drawn = ["", *("█" * round(_BAR * ways / max(sizes)) for ways in sizes)]
    lines = aligned(list(zip(*table, strict=True)), gap=" ")
    rows = (f"{line} {bar}".rstrip() for line, bar in zip(lines, drawn, strict=True))
    return f"{title}\n{_code(rows)}"
