"""A stored post or private message, as one reader sees it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated

from sqlalchemy import Executable, bindparam, select

from astragal.base.arguments import whole_number
from astragal.base.errors import DiceError
from astragal.base.shapes import Described, SeatJson
from astragal.base.text import shorten
from astragal.forum.model import Post, PostJson
from astragal.forum.scanning import Markup, scan
from astragal.ledger import records
from astragal.ledger.errors import NotFound
from astragal.ledger.people import PUBLIC, People, Reader, seats_in, unrestricted
from astragal.ledger.posts import asides
from astragal.ledger.posts.asides import KnownAside, Pieces
from astragal.ledger.posts.matching import Matching
from astragal.ledger.posts.showing import PostView, as_recorded
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.rolls.loading import load_rolls, numbered_rolls
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.schema import entries, posts, revisions
from astragal.ledger.storage.sessions import Session, Stored, ours
from astragal.ledger.text import as_text

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,99}")

_OWN = select(entries).where(ours(entries), entries.c.post == bindparam("post"))
_SAVES, _ROLLS = _OWN.where(entries.c.number.is_(None)), _OWN.where(entries.c.number.is_not(None))
_ASIDES = select(revisions.c.asides).where(ours(revisions), revisions.c.post == bindparam("post"))


class SavedPostJson(PostJson):
    id: str
    player: str
    seat: SeatJson
    time: str
    revision: int
    deleted: bool
    by: Annotated[str | None, Described("The moderator or game master who made this revision.")]
    character: str | None
    to: list[str]


@dataclass(frozen=True, kw_only=True, eq=False)
class SavedPost(Post):
    """A post in a campaign, as one reader sees it.

    Attributes:
        id: Its id.
        player: Its author's name.
        seat: The id of its author's seat.
        to: The readers of a private message, besides its author. Empty if it is public.
        time: When it was first saved, in UTC, as in ``2026-01-31T18:00:00Z``.
        revision: 1 when it is new, and one more for each edit or deletion.
        deleted: Whether its prose is gone. Its rolls are then in `removed`.
        by: Who made this revision, if a moderator edited it or a game master removed it.
        character: Whom its author speaks as, if anyone.
    """

    id: str
    player: str
    seat: str
    to: tuple[str, ...]
    time: str
    revision: int
    deleted: bool
    by: str | None = None
    character: str | None = None

    def as_json(self) -> Fields:
        """The post as JSON data.

        Returns:
            The members of `Post.as_json`, and the attributes above.
        """
        return SavedPostJson.of(self, **super().as_json())


class StoredPost:
    """One revision of a post, by default the latest.

    ``row`` joins the columns of the post, of that revision and of the entry that logs it. It is
    empty if there is no such post.
    """

    def __init__(self, session: Session, post_id: str) -> None:
        if not _ID.fullmatch(as_text(post_id, "A post's id")):
            rule = "1 to 100 ASCII letters, digits and _ . : -, and starts with a letter or a digit"
            raise DiceError(f'A post\'s id has {rule}, unlike "{shorten(post_id)}".')
        self.session, self.id = session, post_id
        self.row: Fields = dict(session.first(posts, id=post_id) or {})
        if self.row:
            self._load(self.row["revision"], session.one(entries, position=self.row["changed"]))

    def _load(self, revision: int, entry: Stored) -> None:
        self.row |= self.session.one(revisions, post=self.id, revision=revision)
        self.note_entry(entry)

    def note_entry(self, entry: Stored) -> None:
        """Take in the entry that logs this revision."""
        self.row |= {name: entry[name] for name in ("header", "body", "hashes")}
        self.row["changed"] = entry["position"]

    def _entries(self, query: Executable, post_id: str) -> list[Stored]:
        """Sorted here, since an ORDER BY would make SQLite scan the whole log."""
        return sorted(self.session.rows(query, post=post_id), key=lambda row: row["position"])

    def go_back_to(self, revision: int) -> None:
        if not 1 <= (revision := whole_number(revision, "A revision")) <= self.row["revision"]:
            raise NotFound(f'The post "{self.id}" has no revision {shorten(str(revision))}.')
        self._load(revision, self._entries(_SAVES, self.id)[revision - 1])

    @property
    def source(self) -> str | None:
        source: bytes | None = self.row.get("source")
        return None if source is None else source.decode(errors="replace")

    @property
    def header(self) -> Fields:
        return records.header_of(self.row) if "header" in self.row else {}

    @property
    def body(self) -> Fields:
        return records.body_of(self.row) if "header" in self.row else {}

    @property
    def is_deleted(self) -> bool:
        if self.row["keeps_prose"]:
            return self.source is None
        return self.body.get("source_hash") is None

    @property
    def is_kept_by_forum(self) -> bool:
        """Whether a forum keeps its prose, and so decides who moderates it."""
        return bool(self.row) and not self.row["keeps_prose"]

    @property
    def salt(self) -> bytes:
        return self.row.get("salt") or b""

    def hash_of(self, source: str, has_asides: bool) -> str:
        return records.source_hash(source.encode(), self.salt if has_asides else b"")

    def scanned(self, source: str) -> tuple[Pieces, list[str]]:
        """Read as it was when saved. Its asides are found even if its entry is damaged."""
        has_asides = bool(self.row["asides"]) or self.header.get("algorithm", 0) >= 3
        markup = self.body.get("markup", "bbcode" if has_asides else None)
        return scan(source, markup, has_asides=has_asides)

    def asides_in(self, pieces: Pieces) -> list[KnownAside]:
        return asides.known_asides(pieces, asides.audiences_in(self.row["asides"]), self.salt)

    def has_hidden_from(self, reader: Reader) -> bool:
        """Whether any of its revisions has an aside that is not for this reader."""
        saved = self.session.rows(_ASIDES, post=self.id)
        audiences = [one for row in saved for one in asides.audiences_in(row["asides"])]
        return not all(one.includes(reader, self.row["seat"]) for one in audiences)

    @property
    def _refusals(self) -> dict[int, str]:
        with suppress(ValueError, TypeError):  # no hash covers them, so they may be damaged
            return {int(place): str(why) for place, why in json.loads(self.row["refusals"] or "[]")}
        return {}

    def own_rolls(self) -> list[RecordedRoll]:
        """Only up to the revision that was read, in case another is being saved."""
        if not self.row:
            return []
        rolls = self._entries(_ROLLS, self.id)
        earlier = [row for row in rolls if row["position"] < self.row["changed"]]
        return load_rolls(self.session, earlier, unrestricted(self.row["seat"]))

    def require(self, reader: Reader | None) -> None:
        """Refuse unless it exists for this reader. None is the host, who may know of any post."""
        if not self.row or (reader and not reader.sees_post(self.row)):
            raise NotFound(f'There is no post "{self.id}" for you to see.')

    def shown_to(self, reader: Reader, source: str | None = None) -> SavedPost:
        """``source`` is a forum's own copy, of a post whose prose is not kept."""
        self.require(reader)
        row, body, by = self.row, self.body, self.header.get("by")
        source = self.source if row["keeps_prose"] or self.is_deleted else source
        if source is None and not self.is_deleted:
            rolls = (roll.seen_by(reader) for roll in self.own_rolls())
            shown = Post(pieces=tuple(map(as_recorded, rolls)))
        else:
            pieces, warnings = self.scanned(source or "")
            matching = Matching(pieces, self.own_rolls(), row["legacy"])
            known = self.asides_in(pieces)
            hidden = [one for one in known if not one.audience.includes(reader, row["seat"])]
            shown = self.view(matching, reader, self._refusals, self.markup).post(hidden, warnings)
        warnings = list(shown.warnings)
        if source is not None and body.get("source_hash") != self.hash_of(source, row["asides"]):
            differs = "This is not the text that was recorded."
            warnings.append(records.damage("This post") if row["keeps_prose"] else differs)
        if by:
            warnings.append(f"{'Removed' if self.is_deleted else 'Last edited'} by {by}.")
        readers = seats_in(row["readers"])
        names = People(self.session).names([row["seat"], *readers])
        return SavedPost(
            pieces=shown.pieces,
            removed=shown.removed,
            warnings=tuple(warnings),
            id=self.id,
            player=names.get(row["seat"], ""),
            seat=row["seat"],
            to=tuple(sorted(names.get(seat, seat) for seat in readers)),
            time=row["time"],
            revision=row["revision"],
            deleted=self.is_deleted,
            markup=self.markup,
            by=by,
            character=body.get("character"),
        )

    def as_answer(self, editor: Reader, source: str | None = None) -> SavedPost:
        """What a change gives back. A forum shows that to all the post's readers."""
        return self.shown_to(editor._replace(gm=False) if self.row["readers"] else PUBLIC, source)

    @property
    def markup(self) -> Markup:
        markup: Markup = self.body.get("markup", "bbcode")
        return markup

    def view(
        self, matching: Matching, reader: Reader, refusals: Mapping[int, str], markup: Markup
    ) -> PostView:
        rolls = numbered_rolls(self.session, matching.quoted_numbers(), reader)
        quoted = {roll.number: roll for roll in rolls}
        posted_tags = cache(self._posted_tags)
        return PostView(matching, reader, refusals, quoted, posted_tags, self.salt, markup)

    def _posted_tags(self, post_id: str) -> set[tuple[str, object]]:
        bodies = map(records.body_of, self._entries(_SAVES, post_id))
        markups = {body.get("revision"): body.get("markup") for body in bodies}
        saved = self.session.all(revisions, post=post_id)
        return {
            (tag.unstamped, tag.stamp)
            for row in saved
            if row["source"]
            for tag in scan(row["source"].decode(errors="replace"), markups.get(row["revision"]))[0]
            if not isinstance(tag, str) and not tag.quoted
        }
