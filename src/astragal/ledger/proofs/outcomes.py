"""From a request and its seed to the dice and the result. This may not change."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from astragal.base.errors import DiceError, LimitError
from astragal.base.limits import Limits
from astragal.forum.execute import execute
from astragal.forum.lines import Line
from astragal.forum.tag_parser import parse_tag
from astragal.language.nodes import Face
from astragal.ledger.errors import StorageError
from astragal.ledger.proofs.draws import RecordingSource
from astragal.ledger.proofs.encoding import ENCODER, Fields, encode
from astragal.ledger.proofs.requests import LIMITS, REPLAY_LIMITS, Request, plan_of
from astragal.ledger.proofs.table_draws import Drawing, Drawn, MissingTable, TableSet, named
from astragal.result import Result, roll_plan

FAULT = {"error": "fault"}
"""The result when the host's program broke down, as by running out of memory. No replay has it."""
# A loop's length is not known until it runs, so showing a roll gives up on a long one.
_READING_LIMITS = replace(LIMITS, steps=10_000)
_MOST_RESULT_BYTES = 250_000


class Outcome(NamedTuple):
    draws: list[str]
    result: Result | None = None
    lines: tuple[Line, ...] = ()
    """In place of a result, for a dice tag."""
    rows: Sequence[Drawn] = ()
    """In place of a result, for a draw from a table."""
    places: Sequence[int] = ()
    """In place of a result, for a deal."""
    error: Exception | None = None
    faces: Sequence[Face] = ()
    """Those that led to the error, where there is neither a result nor a line."""

    def recorded(self) -> Fields:
        """A body's ``result``."""
        if self.result:
            return {"value": self.result.value, "faces": self.result.faces}
        if self.rows:
            return {"rows": [drawn._asdict() for drawn in self.rows]}
        if self.places:
            return {"places": self.places}
        names = ("faces", "total", "running", "successes")
        lines = [{name: getattr(line, name) for name in names} for line in self.lines]
        result: Fields = {"lines": lines} if lines else {}
        if isinstance(self.error, DiceError):
            return result | {"error": "limit" if isinstance(self.error, LimitError) else "dice"}
        return FAULT if self.error else result

    def agrees_with(self, body: Fields) -> bool:
        """Whether it drew the stored dice, and came to the stored result."""
        return (self.draws, encode(self.recorded())) == (body["draws"], encode(body["result"]))


Attempt: TypeAlias = Callable[[RecordingSource], Outcome]


def prepare(
    request: Request, limits: Limits = LIMITS, table_set: TableSet | None = None
) -> Attempt:
    """Raises what is wrong with a request before any die is drawn. A draw needs a ``table_set``."""
    if request.is_dice_tag:
        tag = parse_tag(request.notation, request.is_legacy)

        def roll_tag(source: RecordingSource) -> Outcome:
            lines, error = execute(tag, source)
            return Outcome(source.draws(), lines=lines, error=error)

        return roll_tag
    if table_set:
        table = named(table_set.tables, request.notation)

        def draw(source: RecordingSource) -> Outcome:
            out = request.out if request.dialect == "deck" else None
            drawing = Drawing(table_set, source, is_replay=limits is REPLAY_LIMITS)
            rows = drawing.draw(table, request.draw_count, out)
            return _within_size(Outcome(source.draws(), rows=rows))

        return draw
    plan, variables = plan_of(request, limits), request.values

    def roll(source: RecordingSource) -> Outcome:
        result = roll_plan(plan, source, variables)
        outcome = Outcome(source.draws(), result)
        return outcome if request.algorithm == 1 or _is_small(result) else _within_size(outcome)

    return roll


def perform(attempt: Attempt, seed: bytes, stored: Iterable[str] | None = None) -> Outcome:
    """What goes wrong is part of the outcome: to refuse now would give a free reroll."""
    source = RecordingSource(seed, stored)
    try:
        return attempt(source)
    except (StorageError, MissingTable):
        raise
    except DiceError as error:
        faces = () if _is_too_large(source.faces) else source.faces
        return Outcome(source.draws(), error=error, faces=faces)
    except Exception as fault:
        return Outcome([], error=fault)


def _is_small(result: Result) -> bool:
    """Whether it is a few whole numbers, which have at most 101 digits each."""
    numbers = (result.value, *result.faces)
    return len(numbers) < 1000 and set(map(type, numbers)) == {int}


def _within_size(outcome: Outcome) -> Outcome:
    if _is_too_large(outcome.recorded()):
        limit = f"{_MOST_RESULT_BYTES:,} bytes, which is the limit for a record"
        raise LimitError(f"Its result and its faces fill more than {limit}.")
    return outcome


def _is_too_large(data: object) -> bool:
    sizes = accumulate(map(len, ENCODER.iterencode(data)))
    return any(size > _MOST_RESULT_BYTES for size in sizes)


def roll_anew(request: Request, seed: bytes) -> tuple[Outcome, bool]:
    """The outcome, and whether it is brief enough that readers will rebuild it."""
    with suppress(LimitError):
        if not _is_long(outcome := perform(prepare(request, _READING_LIMITS), seed)):
            return outcome, True
    return perform(prepare(request), seed), False


def rebuild(request: Request, body: Fields) -> Outcome | None:
    """Roll a stored request from its stored draws, unless that takes too many steps."""
    limits = replay_limits(body) if request.algorithm == 1 else _READING_LIMITS
    outcome = perform(prepare(request, limits), b"", body["draws"])
    return None if request.algorithm > 1 and _is_long(outcome) else outcome


def _is_long(outcome: Outcome) -> bool:
    return isinstance(outcome.error, LimitError) and outcome.error.limit == "steps"


def met_a_limit(body: Fields) -> bool:
    return bool(body["result"].get("error") == "limit")


def replay_limits(body: Fields) -> Limits:
    return LIMITS if met_a_limit(body) else REPLAY_LIMITS
