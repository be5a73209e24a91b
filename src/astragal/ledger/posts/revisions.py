"""Making a post's next revision: previewing it, saving it, or deleting the post."""

import datetime
import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from astragal.base.arguments import whole_number
from astragal.base.errors import LimitError
from astragal.forum import posts as forum
from astragal.forum.asides import asides_in, outside, refuse_any
from astragal.forum.model import Post
from astragal.forum.scanning import MOST_CHARACTERS, Markup, Written, checked_markup, scan
from astragal.ledger import sizes
from astragal.ledger.errors import Conflict, Forbidden, Stale
from astragal.ledger.log import Log, Owners, now
from astragal.ledger.people import People, Reader, Seat, as_readers, seats_in
from astragal.ledger.posts import asides
from astragal.ledger.posts.matching import DrawTag, Matching, kind_of, post_hash
from astragal.ledger.posts.new_rolls import PostRolls
from astragal.ledger.posts.stored import StoredPost
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import Request
from astragal.ledger.storage.schema import posts, revisions

_MOST_ROLLS = 1000  # over all of a post's revisions
_MOST_SERVED = 100  # of them from [roll] and [draw], on the service
_STAMP_ROOM = 20  # characters
_LATER_THAN_ANY = 2**62  # a position in the log, for an aside that is only previewed
_BY_A_MODERATOR = "A moderator's edit rolls nothing. Its author's next one will."


class Draft(NamedTuple):
    """A post or an edit, as it is to be saved. What is None stays as the post has it."""

    source: str
    author: Reader
    date: datetime.date | None = None
    markup: Markup | None = None
    moderator: Reader | None = None
    character: str | None = None
    nonce: str = ""
    keep_prose: bool = True

    @property
    def editor(self) -> Reader:
        return self.moderator or self.author


class Revision:
    """A draft, checked against its post: which rolls it keeps, and which tags it would roll.

    Only `save` draws or writes. ``readers`` are those of a new post. ``position`` is the
    size of the log.
    """

    def __init__(
        self,
        post: StoredPost,
        draft: Draft,
        people: People,
        readers: Sequence[Seat] = (),
        position: int = _LATER_THAN_ANY,
    ) -> None:
        self._post, self._draft, self._people = post, draft, people
        author = draft.author
        self._author = people.known(author.seat) if author.seat else Seat("", author.player or "")
        self._readers = [*map(people.known, seats_in(post.row["readers"]))] if post.row else readers
        self._markup = checked_markup(draft.markup or post.markup)
        self._salt = post.salt or secrets.token_bytes(16)
        # An edit keeps the roller that the post began with.
        self._legacy = bool(post.row["legacy"]) if post.row else forum.is_legacy(draft.date)
        had = post.body.get("character", "")
        self._character = had if draft.character is None else draft.character
        self._read_text(position)
        self._matching = Matching(self._pieces, post.own_rolls(), self._legacy)
        self._new = self._new_rolls()

    def _read_text(self, position: int) -> None:
        post, self._source = self._post, self._draft.source
        self._earlier = post.asides_in(post.scanned(post.source)[0]) if post.source else []
        self._pieces, self._warnings = scan(self._source, self._markup)
        if not self._draft.keep_prose:
            refuse_any(self._pieces, "the forum keeps the post's text")
        if self._draft.moderator and post.has_hidden_from(self._draft.moderator):
            self._refuse_guesses(self._draft.moderator)
        self._source, put_back = asides.restored(self._pieces, self._earlier)
        if put_back:
            self._pieces, self._warnings = scan(self._source, self._markup)
            asides.check_restored(self._pieces, put_back)
        audiences = []
        for aside in asides_in(self._pieces):
            text = asides.text_in(aside, self._pieces)
            audiences.append(asides.audience_of(aside, text, self._earlier, self._people, position))
            if self._readers:
                asides.check_within(audiences[-1], aside, [self._author, *self._readers])
        self._asides = asides.known_asides(self._pieces, audiences, self._salt)

    def _refuse_guesses(self, editor: Reader) -> None:
        """Or an editor could guess at a hidden aside or tag, and see whether the guess matched."""
        readable = self._post.scanned(self._post.shown_to(editor).source)[0]
        if _asides_and_tags(self._pieces) - _asides_and_tags(readable):
            raise Forbidden(
                "This post has an aside that you cannot read, so you cannot add or change an aside "
                "or a tag. You can edit its other text, or take them out."
            )

    def _new_rolls(self) -> PostRolls:
        post, draft, matching = self._post, self._draft, self._matching
        new = PostRolls(post.session, draft.author, self._author, self._bases())
        for place, read in matching.unrolled():
            if not isinstance(read, forum.TagRequest):
                if not draft.moderator:  # who may not see the author's sheet
                    new.add_invalid(place, matching.tags[place], read)
            elif draft.moderator:  # who must not roll in the author's name
                new.refusals[place] = _BY_A_MODERATOR
            else:
                new.add(place, read)
        return new

    def _bases(self) -> dict[int, tuple[Request, Owners]]:
        """For each tag's place, the `_base` of the aside that it is in, or else of the post."""
        of_post, of_asides = self._base(None), dict[int, tuple[Request, Owners]]()
        for known in self._asides:
            of_asides |= dict.fromkeys(known.aside.pieces, self._base(known.audience))
        tags = (at for at, piece in enumerate(self._pieces) if isinstance(piece, Written))
        return {place: of_asides.get(at, of_post) for place, at in enumerate(tags, 1)}

    def _base(self, audience: asides.Audience | None) -> tuple[Request, Owners]:
        """What the tags for these readers have in common.

        A hidden roll may be revealed, so its post's hash is salted, or the text could be guessed.
        """
        readers = self._readers
        if audience:
            readers = [self._people.known(seat) for seat in set(audience.seats.values())]
        is_hidden = bool(audience or readers)
        request = Request(
            player=self._author.name,
            dialect="rpgcrossing-legacy" if self._legacy else "rpgcrossing",
            post=self._post.id,
            post_hash="" if is_hidden else post_hash(outside(self._pieces)),
            visibility=audience.visibility if audience else "private" if readers else "public",
            to=sorted(seat.name for seat in readers),
            nonce=self._draft.nonce,
            character=self._character,
        )
        context = post_hash(self._pieces, self._salt) if is_hidden else ""
        revision = self._post.row.get("revision", 0) + 1
        return request, Owners(self._author, readers, revision=revision, context=context)

    def forecaster(self) -> Callable[[], Post]:
        """The slow half of a preview, which needs no database and can go to another process."""
        self._check_size()
        sheet = self._new.sheet if self._new.ready else None
        return partial(forum.forecast_post, self._source, self._legacy, self._markup, sheet)

    def previewed(self, forecast: Post) -> Post:
        """What saving would show its editor. Only its new tags are taken from ``forecast``."""
        editor, foreseen = self._draft.editor, dict(enumerate(forecast.tags, 1))
        forecasts = {
            place: forum.with_forecasts(tag, DrawTag.read(tag.written.body).forecast)
            if tag.written.kind == "draw"
            else foreseen[place]
            for place, tag in self._new.ready.items()
            if place in foreseen and foreseen[place].source == tag.written.text
        }
        unseen = {
            one.text for one in self._earlier if not one.audience.includes(editor, self._author.id)
        }
        hidden = [one for one in self._asides if one.text in unseen]
        view = self._post.view(self._matching, editor, self._new.refusals, self._markup)
        return view.post(hidden, self._warnings, forecasts)

    def save(self, log: Log, base: int | None) -> str:
        """Roll the new tags and log the revision. Gives its text, with the stamps."""
        post, draft, matching, new = self._post, self._draft, self._matching, self._new
        if self._is_repeat():
            return matching.stamped()
        _check_base(post, base)
        self._check_size()
        if len(matching.own) + len(new.ready) > _MOST_ROLLS:
            raise LimitError(
                f"A post has at most {_MOST_ROLLS:,} rolls, with those that were removed."
            )
        if len(matching.stamped()) + _STAMP_ROOM * len(new.ready) > MOST_CHARACTERS:
            raise LimitError(f"A post has at most {MOST_CHARACTERS:,} characters, with its stamps.")
        matching.claims.update(new.roll(log))
        if post.row and not draft.keep_prose:
            _erase(post, "source", "refusals")
        first = {"seat": self._author.id, "readers": as_readers(seat.id for seat in self._readers)}
        post.row = first | {"legacy": self._legacy, "revision": 0} | post.row
        post.row |= {"salt": self._salt, "keeps_prose": draft.keep_prose}
        source = matching.stamped()
        logged = {"markup": self._markup, "character": self._character}
        logged["source_hash"] = post.hash_of(source, bool(self._asides))
        saved = {
            "source": source.encode() if draft.keep_prose else None,
            "refusals": json.dumps(list(new.refusals.items())) if new.refusals else None,
            "asides": asides.to_save([one.audience for one in self._asides]),
        }
        _append(log, post, draft.moderator and draft.moderator.player, logged, saved)
        return source

    def _is_repeat(self) -> bool:
        post, had = self._post, self._post.body
        # In a post from before there were [roll] tags, sending one again unchanged rolls nothing.
        if not had or (self._new.ready and "markup" in had):
            return False
        return (
            had["source_hash"] == post.hash_of(self._matching.stamped(), bool(self._asides))
            and post.row["keeps_prose"] == self._draft.keep_prose
            and (post.markup, had.get("character", "")) == (self._markup, self._character)
            and not post.is_deleted
        )

    def _check_size(self) -> None:
        if not self._post.session.size_limit:
            return
        matching = self._matching
        asked = [roll.request for roll in matching.own if not roll.damaged]
        earlier = [(one.label, one.notation) for one in asked if kind_of(one) == "dice"]
        dice = (matching.read[place] for place, tag in matching.tags.items() if tag.kind == "dice")
        sizes.check_post(dice, earlier, matching.legacy)
        added = sum(tag.written.kind != "dice" for tag in self._new.ready.values())
        if len(asked) - len(earlier) + added > _MOST_SERVED:
            limit = f"{_MOST_SERVED} [roll] and [draw] tags, with those it has removed"
            raise LimitError(f"On this service a post has at most {limit}.")


def _asides_and_tags(pieces: asides.Pieces) -> Counter[str]:
    tags = Counter(one.text for one in pieces if isinstance(one, Written) and not one.quoted)
    return tags + Counter(asides.text_in(aside, pieces) for aside in asides_in(pieces))


def check_editor(post: StoredPost, draft: Draft) -> None:
    """This check comes first, since any other refusal would tell something about the post."""
    if draft.moderator or (post.row and post.row["seat"] == draft.author.seat):
        post.require(None if draft.moderator and post.is_kept_by_forum else draft.editor)
    if post.row and post.row["seat"] != draft.author.seat:
        raise Forbidden(f'The post "{post.id}" is someone else\'s, and only its author edits it.')
    # An edit's outcome would tell whether it had guessed the aside, or a roll in it.
    if post.row and draft.editor.since > post.row["created"] and post.has_hidden_from(draft.editor):
        raise Forbidden("This post has an aside from before your link, so you cannot edit it.")
    if (by := post.header.get("by")) and post.is_deleted and not draft.moderator:
        raise Forbidden(f"{by} removed this post, so it cannot be edited.")


def save(log: Log, post: StoredPost, draft: Draft, to: Iterable[str], base: int | None) -> str:
    check_editor(post, draft)
    readers = log.people.readers(to, draft.author)
    if readers and post.row and as_readers(seat.id for seat in readers) != post.row["readers"]:
        raise Conflict("An edit cannot change who a post is for.")
    return Revision(post, draft, log.people, readers, log.size).save(log, base)


def delete(
    log: Log, post: StoredPost, by: Reader | None, base: int | None = None, moderator: bool = False
) -> None:
    """The prose of every revision goes, and its rolls stay. With no ``by``, the host does it."""
    post.require(None if moderator and post.is_kept_by_forum else by)
    is_author = by is not None and by.seat == post.row["seat"]
    if by and not (is_author or by.gm or moderator):
        raise Forbidden("Only its author or a game master deletes a post.")
    if post.is_deleted:
        return
    _check_base(post, base)
    _erase(post, "source", "refusals")
    logged = {name: post.body.get(name) for name in ("markup", "character")} | {"source_hash": None}
    saved = dict.fromkeys(["source", "refusals", "asides"])
    _append(log, post, by.player if by and not is_author else None, logged, saved)


def forget_prose(post: StoredPost) -> None:
    """From now on the forum keeps its text. Nothing that is logged changes."""
    post.require(None)
    if post.row["asides"]:
        raise Conflict(f'The post "{post.id}" has asides, which only the campaign can keep.')
    _erase(post, "source")
    post.session.update(posts, {"id": post.id}, keeps_prose=False)


def _erase(post: StoredPost, *columns: str) -> None:
    """Empty these columns in every revision."""
    post.session.update(revisions, {"post": post.id}, **dict.fromkeys(columns))
    post.session.erases |= post.row["keeps_prose"]


def _check_base(post: StoredPost, base: int | None) -> None:
    latest = post.row.get("revision", 0)
    if base is not None and whole_number(base, "A revision") != latest:
        raise Stale(f"This builds on revision {base}, but the latest is {latest}.")


def _append(log: Log, post: StoredPost, by: str | None, logged: Fields, saved: Fields) -> None:
    """``logged`` goes into the log, and ``saved`` into the revision's row."""
    row, revision = post.row, post.row["revision"] + 1
    header = {"player": log.people.known(row["seat"]).name}
    header |= {"visibility": "private" if row["readers"] else "public"} | ({"by": by} if by else {})
    # The salt keeps a short message from being guessed from the hash of its body.
    body = {"post": post.id, "revision": revision, "salt": secrets.token_hex(16)}
    body |= {name: value for name, value in logged.items() if value or name == "source_hash"}
    entry = log.append("post", header, body, post=post.id, seat=row["seat"], readers=row["readers"])
    changes = {"revision": revision, "changed": entry["position"]}
    changes |= {name: row[name] for name in ("salt", "keeps_prose")}
    if revision == 1:
        row |= changes | {"id": post.id, "time": now(), "created": entry["position"]}
        log.session.insert(posts, **row)
    else:
        log.session.update(posts, {"id": post.id}, **changes)
    log.session.insert(revisions, post=post.id, revision=revision, **saved)
    row |= changes | saved
    post.note_entry(entry)
