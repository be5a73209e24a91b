"""What each tag of a post shows to one reader."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace

from astragal.base.errors import DiceError
from astragal.base.limits import Limits
from astragal.base.sources import Seeded
from astragal.base.stack import processor_time
from astragal.base.text import shorten
from astragal.forum import posts as forum
from astragal.forum.asides import outside
from astragal.forum.model import Post
from astragal.forum.scanning import Markup, Written, scan
from astragal.forum.tag_parser import parse_tag
from astragal.forum.tags import AnnotatedTag, Tag
from astragal.ledger.people import Reader
from astragal.ledger.posts.asides import KnownAside
from astragal.ledger.posts.matching import DrawTag, Matching, kind_of, post_hash
from astragal.ledger.proofs import outcomes
from astragal.ledger.proofs.requests import REPLAY_LIMITS, sheet_of
from astragal.ledger.rolls import saved_readings
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.result import Result

PostedTags = Callable[[str], Container[tuple[str, object]]]
"""For a post's id, each unquoted tag in any of its revisions: its text unstamped, and its stamp."""

_ALTERED_LIMITS = Limits(characters=2_000, steps=10_000)  # it is rolled anew for every reader
_MOST_SECONDS = 0.05  # for a post's altered tags, and its rolls that have no saved reading


class PostView:
    """``quoted`` has the rolls that the post's quotes name, as the ``reader`` sees them."""

    def __init__(
        self,
        matching: Matching,
        reader: Reader,
        refusals: Mapping[int, str],
        quoted: Mapping[int, RecordedRoll],
        posted_tags: PostedTags,
        salt: bytes,
        markup: Markup,
    ) -> None:
        self._matching, self._reader, self._refusals = matching, reader, refusals
        self._quoted_rolls, self._posted_tags, self._markup = quoted, posted_tags, markup
        self._hashes = post_hash(outside(matching.pieces)), post_hash(matching.pieces, salt)
        self._deadline = processor_time() + _MOST_SECONDS

    def post(
        self,
        hidden: Sequence[KnownAside],
        warnings: Sequence[str],
        forecasts: Mapping[int, Tag] | None = None,
    ) -> Post:
        """``forecasts`` take the places of new tags, in a preview."""
        matching, pieces = self._matching, list[str | Tag]()
        gone = [roll.seen_by(self._reader) for roll in matching.unclaimed.values()]
        for piece, place, aside in self._placed(hidden):
            if aside is None:
                shown = piece if isinstance(piece, str) else (forecasts or {}).get(place)
                pieces.append(self._tag(place) if shown is None else shown)
            elif piece is aside.aside.start:
                pieces.append(aside.stand_in)
            elif isinstance(piece, Written) and place in matching.claims:
                roll = matching.claims[place].seen_by(self._reader)
                if roll.revealed:
                    pieces.append(self._recorded(roll, "From an aside: "))
                elif not roll.withheld:  # or moving a bad roll into an aside would hide it
                    gone.append(roll)
        removed = tuple(
            replace(self._recorded(roll, "Removed from the post. "), status="removed", inline=None)
            for roll in gone
        )
        post = Post(pieces=tuple(pieces), removed=removed, markup=self._markup)
        # A warning may be about text that is hidden.
        return replace(
            post, warnings=tuple(scan(post.source, self._markup)[1] if hidden else warnings)
        )

    def _placed(
        self, hidden: Sequence[KnownAside]
    ) -> Iterator[tuple[str | Written, int, KnownAside | None]]:
        """Each piece, with the number of tags up to it, and the hidden aside that it is in."""
        within, place = {at: one for one in hidden for at in one.aside.pieces}, 0
        for at, piece in enumerate(self._matching.pieces):
            place += isinstance(piece, Written)
            yield piece, place, within.get(at)

    def _tag(self, place: int) -> Tag:
        matching = self._matching
        tag, read = matching.tags[place], matching.read[place]
        if tag.quoted:
            return self._quoted(place)
        if place in matching.claims:
            return self._claimed(place, matching.claims[place].seen_by(self._reader))
        if not tag.stamp and place in self._refusals:
            return forum.refused(tag, read.title, self._refusals[place])
        if tag.stamp or isinstance(read, forum.TagRequest):
            return self._unproven(place, "This stamp is unknown, used twice, or from another post.")
        return read

    def _claimed(self, place: int, roll: RecordedRoll) -> Tag:
        tag, read = self._matching.tags[place], self._matching.read[place]
        if roll.withheld or roll.damaged:  # whether it is altered would tell what was rolled
            return replace(self._recorded(roll), source=tag.text, kind=tag.kind)
        if self._matching.is_unchanged(place, roll):
            shown = self._recorded(roll)
            if (roll.body.get("context") or roll.request.post_hash) not in self._hashes:
                shown.warnings += ("The text around this roll has changed since it was made.",)
            if roll.request.position != place:
                shown.warnings += (f"The order has changed: this was tag {roll.request.position}.",)
            return replace(shown, source=tag.text)
        edited = self._edited(read, roll) if isinstance(read, forum.TagRequest) else read
        original = replace(self._recorded(roll), inline=None)
        altered = replace(edited, status="altered", inline=None, original=original)
        return replace(altered, number=roll.number, player=roll.player, revision=original.revision)

    def _quoted(self, place: int) -> Tag:
        tag = self._matching.tags[place]
        if tag.stamp is None:
            return forum.quoted(tag)
        roll = self._quoted_rolls.get(tag.stamp[0])
        if roll is None or roll.stamp_check != tag.stamp[1]:
            return self._unproven(place, "This stamp is unknown.")
        if roll.withheld:  # whether the quote is faithful would tell the reader what was rolled
            return replace(
                _withheld(roll, "A quote of "), source=tag.text, kind=tag.kind, status="quoted"
            )
        if roll.damaged:
            return replace(self._recorded(roll), source=tag.text, status="quoted")
        post, is_unchanged = roll.request.post, self._matching.is_unchanged(place, roll)
        if not (post and (is_unchanged or (tag.unstamped, tag.stamp) in self._posted_tags(post))):
            return self._unproven(place, "This is not the roll that its stamp stands for.")
        shown = replace(self._recorded(roll, "Quoted: "), source=tag.text, status="quoted")
        if not is_unchanged:  # the quote is faithful, so the mark belongs to the roll's author
            had = tag.unstamped.removesuffix(f"[/{tag.kind}]")
            change = f'Altered by {roll.player}, whose post had "{had}".'
            shown.warnings += (f"{change} This is the roll that was recorded.",)
            shown.inline = None
        return shown

    def _unproven(self, place: int, why: str) -> Tag:
        read = self._matching.read[place]
        if isinstance(read, forum.TagRequest):
            return forum.without_result(read, why)
        return replace(read, status="altered")

    @property
    def _is_late(self) -> bool:
        return processor_time() > self._deadline

    def _recorded(self, roll: RecordedRoll, preface: str = "") -> Tag:
        if kind_of(roll.request) == "roll" and self._is_late and not saved_readings.saved(roll):
            roll.outcome = None  # so it shows its recorded dice and value, with no reading
        return as_recorded(roll, preface)

    def _edited(self, read: forum.TagRequest, roll: RecordedRoll) -> Tag:
        """An altered tag, rolled with the seed and the sheet of the roll whose stamp it has.

        A draw gets no result, which would be a look at a table that is not on the record.
        """
        kind = read.written.kind
        if kind == "draw" or roll.is_sheet_withheld or (kind == "roll" and self._is_late):
            return forum.without_result(read, "This is not what was recorded.")
        return forum.rolled(read, Seeded(roll.seed), sheet_of(roll.request.sheet), _ALTERED_LIMITS)


class _ResultOnDemand(Result):
    """Replayed on first use, since showing a post needs only its saved reading."""

    __slots__ = ("_result", "_roll")

    def __init__(self, roll: RecordedRoll) -> None:
        self._roll, self._result = roll, list[Result]()

    def __getattr__(self, name: str) -> object:
        if not self._result:
            attempt = outcomes.prepare(self._roll.request, REPLAY_LIMITS)
            self._result += filter(None, [outcomes.perform(attempt, self._roll.seed).result])
        return getattr(self._result[0], name)


def _withheld(roll: RecordedRoll, preface: str) -> AnnotatedTag:
    tag = AnnotatedTag(source="", status="genuine", number=roll.number, player=roll.player)
    tag.record = f"{preface}{roll.caption}, which you may not see."
    return tag


def as_recorded(roll: RecordedRoll, preface: str = "") -> Tag:
    if roll.withheld:
        return _withheld(roll, preface)
    asked, written = roll.request, _as_written(roll)
    outcome = roll.outcome if written.kind == "dice" else None
    if outcome and isinstance(outcome.error, DiceError | None):
        parsed = parse_tag(asked.notation, asked.is_legacy)
        request = forum.TagRequest(written, asked.label or None, parsed)
        tag = forum.with_lines(request, outcome.lines, outcome.error)
    else:
        tag = AnnotatedTag(source=written.text, status="genuine", title=asked.label or None)
        reading = (saved := saved_readings.saved(roll)) or saved_readings.TagReading.of(roll)
        tag.kind, tag.error, tag.warnings = written.kind, reading.error, reading.warnings
        if tag.error and not roll.damaged:
            tag.error = f"{shorten(asked.notation, 200)}: {tag.error}"
        if tag.kind == "dice":
            tag.lines = roll.lines
        elif not tag.error:
            tag.reading, tag.draws = reading.spans, roll.draws
            if tag.kind == "roll":
                tag.value = roll.value
                if saved and saved.has_result:
                    tag.result, tag.words = _ResultOnDemand(roll), saved.words
                elif not saved:
                    tag.result = roll.shown_result
    tag.status = "failed" if tag.error else "genuine"
    tag.number, tag.player, tag.revision = roll.number, roll.player, roll.body.get("revision")
    added = "" if tag.revision in (1, None) else f", added in revision {tag.revision}"
    tag.record = f"{preface}{roll.caption}{added}"
    if roll.voided:
        tag.voided = True
        tag.inline, tag.warnings = None, (*tag.warnings, "A game master has voided this roll.")
    return tag


def _as_written(roll: RecordedRoll) -> Written:
    asked, kind = roll.request, kind_of(roll.request)
    head = f'="{asked.label}"' if asked.label else ""
    body = asked.notation
    if kind == "draw":
        body = str(DrawTag(asked.notation, asked.draw_count, asked.dialect == "deck"))
    text = f"[{kind}{head}]{body} @{roll.number}-{roll.stamp_check}[/{kind}]"
    return Written(text, kind, head, body, (roll.number, roll.stamp_check), False)
