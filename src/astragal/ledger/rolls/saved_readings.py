"""A ``[roll]`` tag's reading is saved when it is rolled, so that showing a post replays nothing."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from astragal.display.styles import Span
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.result import READING_LENGTH

_DIGEST = 32  # bytes


class TagReading(NamedTuple):
    spans: Sequence[Span]
    error: str | None
    warnings: tuple[str, ...]
    has_result: bool
    words: str = ""
    """Its result, as people read it."""

    @classmethod
    def of(cls, roll: RecordedRoll) -> "TagReading":
        spans = roll.wording.spans("terminal", READING_LENGTH)
        return cls(spans, roll.error, roll.warnings, roll.shown_result is not None, roll.words)


def to_save(roll: RecordedRoll) -> bytes:
    """No hash of the log covers it, so it starts with its own."""
    data = json.dumps(TagReading.of(roll)).encode()
    return _digest(roll, data) + data


def saved(roll: RecordedRoll) -> TagReading | None:
    """None if it has none, or that is damaged, or would show more than the reader may see."""
    stored: bytes = roll.row["reading"] or b""
    digest, data = stored[:_DIGEST], stored[_DIGEST:]
    if not roll.body or roll.is_sheet_withheld or digest != _digest(roll, data):
        return None
    spans, error, warnings, *rest = json.loads(data)
    return TagReading([(text, role) for text, role in spans], error, tuple(warnings), *rest)


def _digest(roll: RecordedRoll, data: bytes) -> bytes:
    return sha256(roll.row["header"] + data).digest()
