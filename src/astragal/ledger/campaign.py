"""All that can be done in one campaign, for programs, the commands and the server alike.

A method here finds out who is asking and opens a session. The module that it calls has the rules.
"""

import contextlib
import datetime
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.forum.model import Post
from astragal.forum.scanning import Markup
from astragal.language.dialects import Dialect
from astragal.ledger import quick_rolls, roll_changes, seats, sheets, tallies
from astragal.ledger.bookmarks import Bookmarks
from astragal.ledger.discord import DiscordBindings
from astragal.ledger.feed import Feed
from astragal.ledger.keys import KeyFiles
from astragal.ledger.log import Log
from astragal.ledger.people import HOST, PUBLIC, Member, People, Reader, Role
from astragal.ledger.posts import revisions
from astragal.ledger.posts.previews import Previews
from astragal.ledger.posts.revisions import Draft
from astragal.ledger.posts.stored import SavedPost, StoredPost
from astragal.ledger.proofs import checkpoints
from astragal.ledger.prover import Prover
from astragal.ledger.recording import not_a_deck
from astragal.ledger.rolls.loading import ROLLS, one_roll, storable
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.sheets import SHARED, Sheets
from astragal.ledger.storage.sessions import Sessions, Stored
from astragal.ledger.tables import hands, listing
from astragal.ledger.tables.changes import Loaded, TableChanges, rotate
from astragal.ledger.tables.hands import Card
from astragal.ledger.tables.listing import RowInfo, TableInfo
from astragal.ledger.tables.loading import logged_tables
from astragal.ledger.tables.lookup import find as find_table
from astragal.ledger.text import (
    SEAT_ID,
    ascii_word,
    checked_character,
    checked_line,
    checked_name,
    encodable,
)
from astragal.ledger.turn_orders import TurnOrder
from astragal.ledger.upgrading import upgrade
from astragal.sheets import Sheet
from astragal.tables.collection import TableCollection, Tables, collection_of

if TYPE_CHECKING:
    from astragal.ledger.stats import PlayerStats

Who: TypeAlias = str | Reader | None
"""A player's name or seat id, or the reader that a token stands for, or None for the public."""


class Campaign:
    """A log of rolls and posts that only grows. A `Ledger` gives it.

    Any method raises `StorageError` if the database or the key files cannot be used, and
    `DiceError` for a name or other text that cannot be recorded. Players' names ignore case, and
    the id of a `seat` may stand for a name.

    Attributes:
        name: As it was first spelt.
        key: The fingerprint of the key that signs its log.
    """

    def __init__(self, row: Stored, sessions: Sessions, key_files: KeyFiles) -> None:
        self._sessions = sessions
        self._is_upgraded: bool = row["is_upgraded"]
        self.id: str = row["id"]
        self.name: str = row["name"]
        self.rolls: int = row["rolls"]  # this and the size are as of when it was looked up
        self.size: int = row["size"]
        self.public_key: bytes = row["public_key"]
        self.key = checkpoints.fingerprint(self.public_key)
        self.feed = Feed(sessions)
        self.bookmarks = Bookmarks(sessions, self.feed)
        self.discord = DiscordBindings(sessions)
        self.previews = Previews(sessions)
        self.prover = Prover(row, sessions, key_files)

    def __repr__(self) -> str:
        return f"<Campaign {self.name!r}>"

    @contextlib.contextmanager
    def _appending(self) -> Iterator[Log]:
        self.upgrade()
        master = self.prover.keys().master
        with self._sessions.writing() as session, Log(session, master) as log:
            yield log
        tallies.keep_up(self._sessions, session.locked_row["rolls"], log.rolls)

    def upgrade(self) -> None:
        """Bring its log to the current algorithm, if that has not been done."""
        if not self._is_upgraded:
            master = self.prover.keys().master
            with self._sessions.writing() as session, Log(session, master) as log:
                if not session.locked_row["is_upgraded"]:
                    upgrade(log)
            self._is_upgraded, self.size = True, log.size

    def reader(self, who: Who, otherwise: Reader = PUBLIC) -> Reader:
        """Whoever has that name or seat. An unknown name sees what the public sees."""
        if who is None or isinstance(who, Reader):
            return who or otherwise
        with self._sessions.reading() as session:
            seat = People(session).find(who)
        return seat.reader if seat else PUBLIC

    def actor(self, who: str | Reader) -> Reader:
        """As `reader`, but an unknown name is kept, so that it can join by acting."""
        if isinstance(who, Reader):
            return who
        with self._sessions.reading() as session:
            people = People(session)
            seat = people.known(who) if SEAT_ID.fullmatch(checked_name(who)) else people.find(who)
        return seat.reader if seat else Reader(checked_name(who))

    def _game_master(self, who: Who, action: str) -> Reader:
        return self.reader(who, HOST).require_gm(action)

    # Rolls

    def roll(
        self,
        notation: str,
        *,
        player: str | Reader,
        dialect: Dialect = "native",
        variables: Mapping[str, int] | None = None,
        label: str = "",
        secret: bool = False,
        to: Iterable[str] = (),
        nonce: str = "",
        idempotency_key: str | None = None,
        blind: bool = False,
        character: str = "",
        for_player: str | None = None,
    ) -> RecordedRoll:
        """Roll and record. The notation may call the player's sheet and the shared one.

        Args:
            notation: The dice, such as ``d20+str``.
            player: Who rolls. A new name joins the campaign.
            dialect: Whose notation it is: "native", "avrae", "roll20", "foundry" and so on.
            variables: The values of the notation's names.
            label: What the roll is for.
            secret: Whether only its player and the game masters see it.
            to: The only other players who see it, to make it private.
            nonce: The player's own random text, so that the host cannot know the roll beforehand.
            idempotency_key: Makes a retry safe: the same key and request give the same roll.
            blind: Whether only the game masters see it. It comes back `withheld` for others.
            character: Whom the player is rolling as. It is a caption, and grants nothing.
            for_player: For a game master: the absent player whose sheet to roll with.

        Returns:
            The roll. One whose dice lead to an error is recorded too, with its `error`.

        Raises:
            DiceError: The notation is wrong, or the key is another request's. Nothing is recorded.
        """
        asked = quick_rolls.RollOptions(
            player, label, character, for_player, secret, blind, to, nonce, idempotency_key
        )
        recording = quick_rolls.NewRoll(notation, dialect, variables, asked)
        recording.check(self._sessions)
        with self._appending() as log:
            return recording.record(log)

    def roll_turn_order(self, asked: TurnOrder, *, by: Reader) -> list[RecordedRoll]:
        with self._appending() as log:
            first = asked.record(log, by)
        return self.feed.turn_order(first, by._replace(gm=False))

    def recorded(self, number: int, *, reader: Who = None) -> RecordedRoll:
        """Look a roll up.

        Args:
            number: The roll's number.
            reader: The player who is looking. By default, the public.

        Returns:
            The roll, which is `withheld` if the reader may not see it.

        Raises:
            NotFound: There is no such roll.
        """
        reader = self.reader(reader)
        with self._sessions.reading() as session:
            return one_roll(session, number, reader)

    def log(
        self, *, reader: Who = None, player: str | None = None, after: int = 0
    ) -> Iterator[RecordedRoll]:
        """Go through the rolls in order.

        Args:
            reader: The player who is looking. By default, the public.
            player: Whose rolls. By default, everyone's.
            after: The number of the last roll to skip.

        Returns:
            The rolls, read as they are asked for.

        Raises:
            NotFound: There is no such ``player``.
        """
        reader, query = self.reader(reader), ROLLS
        if player is not None:
            with self._sessions.reading() as session:
                query = query.filter_by(seat=People(session).known(player).id)
        pages = self._sessions.pages(query, "number", storable(after))
        return (roll for rows in pages for roll in self.feed.rolls(rows, reader))

    def reveal(self, number: int, *, by: Who = None) -> RecordedRoll:
        """Make a secret, private or blind roll public.

        Args:
            number: The roll's number.
            by: Who does it. By default the host, as a game master.

        Returns:
            The roll.

        Raises:
            NotFound: There is no such roll.
            Forbidden: They cannot see it, or are neither its player nor a game master.
        """
        by = self.reader(by, HOST)
        with self._appending() as log:
            roll_changes.reveal(log, number, by)
        return self.recorded(number)

    def void(self, number: int, *, by: Who = None, reason: str = "") -> RecordedRoll:
        """Mark a roll as not counting. It stays in the log.

        Args:
            number: The roll's number.
            by: Who does it. By default the host, as a game master.
            reason: Why. Everyone can read it.

        Returns:
            The roll.

        Raises:
            NotFound: There is no such roll.
            Forbidden: They are not a game master.
        """
        by = self._game_master(by, "voids a roll")
        with self._appending() as log:
            roll_changes.void(log, number, by, reason)
        return self.recorded(number, reader=by)

    def rotate(self, *, reason: str = "") -> None:
        """Log a new key for the dice, in case the host's secrets have leaked.

        Args:
            reason: Why. Everyone can read it.
        """
        with self._appending() as log:
            rotate(log, checked_line(reason, "A reason", 200))

    def statistics(self, reader: Who = None) -> "list[PlayerStats]":
        from astragal.ledger.stats import statistics  # which loads FLINT

        return statistics(tallies.faces_seen_by(self._sessions, self.reader(reader)))

    # Sheets. With no player, it is the shared one.

    def sheet(self, player: str | None = None, *, by: Who = None) -> str:
        """Read a sheet of saved rolls.

        Args:
            player: Whose. By default, the one that all share.
            by: Who is looking. By default the host, as a game master.

        Returns:
            Its text, which is empty if it was never set.

        Raises:
            Forbidden: It is another player's.
        """
        owner = self._sheet_owner(player, by)
        with self._sessions.reading() as session:
            return "" if owner is None else Sheets(session).text(owner)

    def sheet_for(self, player: Who) -> Sheet | None:
        """All that a player may call."""
        owner = self.reader(player).seat or SHARED
        with self._sessions.reading() as session:
            return Sheets(session).of(owner)

    def check_sheet(self, text: str, *, player: str | None = None) -> str:
        """The text as it would be stored."""
        return sheets.checked_text(text, "" if player is None else self.sheet())

    def set_sheet(
        self, text: str, *, player: str | None = None, by: Who = None, expected: str | None = None
    ) -> None:
        """Replace a sheet of saved rolls. No earlier roll changes.

        Args:
            text: Lines such as ``stealth = d20 + dex``, up to 20,000 characters.
            player: Whose. By default, the one that all share. A player's lines hide its lines.
            by: Who does it. By default the host, as a game master.
            expected: The text that you read and changed. Give it, so that no other edit is lost.

        Raises:
            Forbidden: It is not theirs, and they are not a game master.
            Conflict: The sheet is no longer ``expected``. Read it and try again.
            DiceError: A line is wrong. The old sheet stays.
        """
        if player is None:
            self._game_master(by, "sets the shared sheet")
        self._sheet_owner(player, by)
        text = self.check_sheet(text, player=player)
        with self._appending() as log:
            owner = SHARED if player is None else log.people.enrol(player).id
            Sheets(log.session).save(owner, text, expected)

    def _sheet_owner(self, player: str | None, by: Who) -> str | None:
        return sheets.owner_of(
            None if player is None else self.actor(player), self.reader(by, HOST)
        )

    # Tables and decks

    @contextlib.contextmanager
    def _changing_tables(self, who: Who, action: str) -> Iterator[TableChanges]:
        by = self._game_master(who, action)
        with self._appending() as log:
            yield TableChanges(log, by)

    def load_tables(
        self,
        tables: Tables | TableCollection,
        *,
        public: bool = False,
        deck: bool = False,
        replace: bool = True,
        by: Who = None,
    ) -> Loaded:
        """Put random tables in the log, in place of any with the same names.

        Args:
            tables: What `astragal.tables.load` or `astragal.tables.loads` gave.
            public: Whether every player may read them and draw, or only the game masters.
            deck: Whether they are decks, apart from those that another of them draws from.
            replace: Whether they may replace tables that have other rows.
            by: Who does it. By default the host, as a game master.

        Returns:
            Their ``names``, and any ``warnings`` for whoever loaded them.

        Raises:
            DiceError: One has a fault, or may not replace its namesake. None is loaded.
        """
        by = self._game_master(by, "loads tables")
        collection = tables if isinstance(tables, TableCollection) else collection_of(tables)
        new = logged_tables(collection.with_open_references())
        with self._appending() as log:
            return TableChanges(log, by).load(new, bool(public), bool(deck), replace)

    def change_table(
        self, table: str, *, public: bool | None = None, deck: bool | None = None, by: Who = None
    ) -> list[str]:
        """Switch a table between public and hidden, or make it a deck or no longer one.

        Args:
            table: Its name, in any case.
            public: Whether players may read it and draw. Rows that were public stay in exports.
            deck: Whether what is drawn stays out until a `shuffle`.
            by: Who does it. By default the host, as a game master.

        Returns:
            Any warnings for whoever changed it.

        Raises:
            NotFound: There is no such table.
            Conflict: It has cards out.
        """
        with self._changing_tables(by, "changes a table") as tables:
            return tables.change(table, public, deck)

    def remove_table(self, table: str, *, by: Who = None) -> None:
        """Its rows stay in the log, for the draws that were made from it."""
        with self._changing_tables(by, "removes a table") as tables:
            tables.remove(table)

    def shuffle(self, table: str, *, by: Who = None) -> int:
        """Put a deck's cards back, and log that.

        Args:
            table: Its name, in any case.
            by: Who does it. By default the host, as a game master.

        Returns:
            How many cards went back.

        Raises:
            NotFound: There is no such table.
            Forbidden: They are not a game master.
        """
        with self._changing_tables(by, "shuffles a deck") as tables:
            return tables.shuffle(table)

    def open_shuffle(self, table: str, *, by: Who = None) -> None:
        """Prove that a deck's last finished shuffle was the whole deck. That shows its hands.

        Args:
            table: Its name, in any case.
            by: Who does it. By default the host, as a game master.

        Raises:
            Conflict: The deck has not been shuffled since it was first dealt from.
            Forbidden: They are not a game master.
        """
        with self._changing_tables(by, "opens a shuffle") as tables:
            tables.open_shuffle(table)

    def tables(self, *, reader: Who = None) -> list[str]:
        """List the tables, with the decks that come with Astragal.

        Args:
            reader: The player who is looking. By default, the public.

        Returns:
            The names of those that the reader may draw from.
        """
        return [table.name for table in self.table_infos(reader=reader)]

    def table_infos(self, *, reader: Who = None) -> list[TableInfo]:
        reader = self.reader(reader)
        with self._sessions.reading() as session:
            return listing.listed(session, reader)

    def table_rows(self, table: str, *, reader: Who = None) -> list[RowInfo]:
        reader = self.reader(reader)
        with self._sessions.reading() as session:
            return listing.rows(session, table, reader)

    def draw(
        self,
        table: str,
        *,
        player: str | Reader,
        count: int = 1,
        deck: bool = False,
        label: str = "",
        secret: bool = False,
        blind: bool = False,
        character: str = "",
        nonce: str = "",
        idempotency_key: str | None = None,
        to: Iterable[str] = (),
        for_player: str | None = None,
    ) -> RecordedRoll:
        """Draw from a table, and record it as a roll. From a deck, that deals into a `hand`.

        Args:
            table: Its name, in any case.
            player: Who draws.
            count: How many rows, up to 100.
            deck: Whether to make the table a deck first, if it is not one.
            label: What the draw is for.
            secret: Whether only its player and the game masters see it.
            blind: Whether only the game masters see it.
            character: Whom the player is drawing as.
            nonce: The player's own random text, so that the host cannot know the draw beforehand.
            idempotency_key: Makes a retry safe: the same key and request give the same draw.
            to: The only other players who see it. A game master who names one deals to that one.
            for_player: For a game master: the player whom she draws for, who sees a secret draw.

        Returns:
            The roll, whose `RecordedRoll.draws` are the rows' texts.

        Raises:
            NotFound: There is no such table for this player.
            Conflict: The deck has too few cards left. Nothing is recorded.
        """
        asked = quick_rolls.RollOptions(
            player, label, character, for_player, secret, blind, to, nonce, idempotency_key
        )
        recording = quick_rolls.NewDraw(table, count, asked)
        if deck:
            by = self.actor(player)
            with self._sessions.reading() as session:
                found = find_table(session, table, by)
            if found.deck is None:
                if by.role and not by.gm:
                    raise not_a_deck(found)
                self.change_table(table, deck=True, by=by if by.gm else HOST)
        with self._appending() as log:
            return recording.record(log)

    def hand(self, player: str | Reader) -> list[Card]:
        """List the cards that a player holds.

        Args:
            player: Whose. They are as that player sees them, so show them to nobody else.

        Returns:
            The cards, in the order that they were dealt.
        """
        reader = self.reader(player)
        with self._sessions.reading() as session:
            return hands.hand(session, reader)

    def show_cards(self, cards: Iterable[str], *, player: str | Reader) -> list[Card]:
        """Show everyone some of a hand. The cards stay in it.

        Args:
            cards: Each by its `Card.id` or its text.
            player: Who holds them.

        Returns:
            Those cards.

        Raises:
            NotFound: The player holds no such card.
        """
        by = self.reader(player)
        with self._appending() as log:
            return hands.show(log, cards, by)

    def discard(self, cards: Iterable[str], *, player: str | Reader) -> list[Card]:
        """Take cards out of a hand. Those that were hidden stay so.

        Args:
            cards: Each by its `Card.id` or its text.
            player: Who holds them.

        Returns:
            Those cards.

        Raises:
            NotFound: The player holds no such card.
        """
        by = self.reader(player)
        with self._appending() as log:
            return hands.discard(log, cards, by)

    # Posts

    def draft(
        self,
        source: str,
        player: Who,
        date: datetime.date | None = None,
        markup: Markup | None = None,
        moderator: str | None = None,
        character: str | None = None,
        nonce: str = "",
        keep_prose: bool = True,
    ) -> Draft:
        """The caller must have checked that the ``moderator`` is one."""
        if not isinstance(date, datetime.date | None):
            raise DiceError(f"A post's date must be a datetime.date, not {shorten(repr(date))}.")
        author = PUBLIC if player is None else self.actor(player)
        editor = author if moderator is None else self.actor(moderator)
        return Draft(
            source=encodable(source, "A post"),
            author=author,
            date=date,
            markup=markup,
            moderator=None if editor.player == author.player else editor,
            character=character and checked_character(character),
            nonce=ascii_word(nonce, "A nonce"),
            keep_prose=keep_prose,
        )

    def save_post(
        self,
        id: str,
        source: str,
        *,
        player: str | Reader,
        to: Iterable[str] = (),
        date: datetime.date | None = None,
        revision: int | None = None,
        nonce: str = "",
        markup: Markup | None = None,
        moderator: str | None = None,
        character: str | None = None,
        keep_prose: bool = True,
    ) -> SavedPost:
        """Save a post or an edit of it, and roll its new tags. Repeating it rolls nothing again.

        Args:
            id: Which post: up to 100 ASCII letters, digits and ``_ . : -``.
            source: The post as typed.
            player: Its author.
            to: The only other players who see it, to make it a private message.
            date: When it was written. Before 29 April 2010, the old roller's rules apply.
            revision: The revision that this builds on, or 0 if the post must be new.
            nonce: The author's own random text, which enters each seed.
            markup: ``bbcode`` or ``markdown``. By default as it was, or ``bbcode`` if it is new.
            moderator: Who is editing, if not its author. Their edit rolls nothing.
            character: Whom its author speaks as. By default, as it was.
            keep_prose: False for a forum that keeps the text. The campaign then has only the rolls.

        Returns:
            The post as the public sees it, or a private message as its author does.

        Raises:
            Forbidden: The post is someone else's, or a game master removed it.
            LimitError: It is too long, or has too many rolls.
            Conflict: Another revision came between, or the edit changes ``to``.
            DiceError: An aside is unclosed, or names nobody in the campaign.
        """
        author = self.actor(player)
        draft = self.draft(source, author, date, markup, moderator, character, nonce, keep_prose)
        with self._appending() as log:
            post, seat = StoredPost(log.session, id), log.people.enrol(draft.author)
            draft = draft._replace(author=draft.author._replace(player=seat.name, seat=seat.id))
            stamped = revisions.save(log, post, draft, to, revision)
        editor = draft.author if post.is_kept_by_forum else draft.editor
        with self._sessions.reading() as post.session:  # this revision, even if another follows
            shown = post.as_answer(editor, stamped)
            warnings = People(post.session).warnings_about(shown.to)
        return replace(shown, warnings=shown.warnings + warnings)

    def delete_post(
        self, id: str, *, player: str | Reader, revision: int | None = None, moderator: bool = False
    ) -> SavedPost:
        """Delete a post's prose, in every revision.

        Args:
            id: Which post.
            player: Its author, or a game master. The log says who removed another's post.
            revision: The revision that this builds on.
            moderator: Whether ``player`` is a forum's moderator, who may do as a game master.

        Returns:
            The post, whose rolls are now in `removed`.

        Raises:
            NotFound: There is no such post for this player to see.
            Forbidden: They may not delete it.
            Conflict: Another revision came between.
        """
        by = self.actor(player)
        with self._appending() as log:
            post = StoredPost(log.session, id)
            revisions.delete(log, post, by, revision, moderator)
        reader = self.reader(post.row["seat"]) if moderator and post.is_kept_by_forum else by
        with self._sessions.reading() as post.session:
            return post.as_answer(reader)

    def forget_prose(self, id: str) -> None:
        """Erase a post's text and keep the post, as if it had been saved without ``keep_prose``.

        Args:
            id: Which post.

        Raises:
            NotFound: There is no such post.
            Conflict: It has asides.
        """
        with self._appending() as log:
            revisions.forget_prose(StoredPost(log.session, id))

    def erase_post(self, id: str) -> None:
        """For a host: delete any post's prose, even that of a private message.

        Args:
            id: Which post.

        Raises:
            NotFound: There is no such post.
        """
        with self._appending() as log:
            revisions.delete(log, StoredPost(log.session, id), None)

    def post(
        self, id: str, *, reader: Who = None, revision: int | None = None, source: str | None = None
    ) -> SavedPost:
        """Look a post up.

        Args:
            id: Which post.
            reader: The player who is looking. By default, the public.
            revision: Which one. By default, the latest.
            source: The forum's own copy of its text, if it was saved without ``keep_prose``.

        Returns:
            The post, without the asides that are for others.

        Raises:
            NotFound: There is no such post, or it is a private message for others.
        """
        reader = self.reader(reader)
        with self._sessions.reading() as session:
            (post := StoredPost(session, id)).require(reader)
            if revision is not None:
                post.go_back_to(revision)
            return post.shown_to(reader, source)

    def preview_post(
        self,
        id: str | None,
        source: str,
        *,
        player: Who,
        date: datetime.date | None = None,
        markup: Markup | None = None,
        moderator: str | None = None,
        keep_prose: bool = True,
    ) -> Post:
        """Show what `save_post` would, with a forecast for each new tag. Nothing is recorded.

        Args:
            id: Which post is being edited, or None for a new one.
            source: The post as typed.
            player: Its author.
            date: As for `save_post`.
            markup: As for `save_post`.
            moderator: As for `save_post`.
            keep_prose: As for `save_post`.

        Returns:
            The post as its editor sees it, which is for their eyes alone.

        Raises:
            Forbidden: The post is someone else's, or a game master removed it.
            LimitError: It is too long, or has too many tags.
        """
        id = secrets.token_hex(16) if id is None else id
        draft = self.draft(source, player, date, markup, moderator, keep_prose=keep_prose)
        return self.previews.previewed(id, draft, self.previews.forecaster(id, draft)())

    def author_of(self, id: str) -> str | None:
        """Find who wrote a post, even a private one.

        Args:
            id: Which post.

        Returns:
            Their seat's id, or None if there is no such post.
        """
        with self._sessions.reading() as session:
            return StoredPost(session, id).row.get("seat")

    # Proofs

    def checkpoint(self) -> str:
        """Sign the state of the log.

        Returns:
            Five lines, with which `verify` holds later exports to the same history.
        """
        return self.prover.consistency(0).checkpoint

    def export(self, *, reader: Who = None) -> Iterator[str]:
        """Prove the whole log, as it is now.

        Args:
            reader: The player whose hidden rolls it shows. By default, nobody's.

        Returns:
            The lines of a file for `verify`, each with its line end.
        """
        return self.prover.export(self.reader(reader))

    def receipt(self, number: int, *, reader: Who = None) -> str:
        """Prove one roll.

        Args:
            number: The roll's number.
            reader: The player who is looking. By default, the public.

        Returns:
            The text of a file for `verify`.

        Raises:
            NotFound: There is no such roll.
        """
        return self.prover.receipt(number, self.reader(reader))

    # People

    def members(self) -> list[Member]:
        with self._sessions.reading() as session:
            return People(session).members()

    def seat(self, account: str, name: str, *, adopt: bool = False) -> str:
        """Find or make the seat of a forum's user, which nobody gets by taking their name.

        Args:
            account: The forum's own id for the user, never reused: up to 200 ASCII characters.
            name: What they are called now. If another seat has that name, a number is added.
            adopt: Whether a new account takes the seat of that name, if no other account has it.

        Returns:
            The seat's id, to give wherever a player is named.
        """
        if not ascii_word(account, "An account"):
            raise DiceError("An account cannot be empty.")
        with self._sessions.reading() as session:
            if (known := People(session).of_account(account)) and known.name == name:
                return known.id
        with self._appending() as log:
            return seats.of_account(log, account, name, adopt).id

    def invite(
        self, player: str, *, role: Role | None = None, by: Who = None, keep_others: bool = False
    ) -> str:
        """Let someone use the server. That ends their earlier tokens, and is logged.

        Args:
            player: Whom the token stands for.
            role: ``gm``, or ``service`` for a forum that acts for anyone. By default, their own.
            by: Who does it. By default the host, as a game master.
            keep_others: Whether their earlier tokens stay, if they make this one themselves.

        Returns:
            A new token. Only its hash is kept.
        """
        by = self.reader(by, HOST)
        with self._appending() as log:
            return seats.invite(log, player, role, by, keep_others)

    def invitation(self, site: str, token: str) -> str:
        """A browser never sends what follows the #, so the token reaches no log on the way."""
        checkpoint = checkpoints.for_invitation(self.checkpoint())
        return f"{site.rstrip('/')}/join#token={token}&key={self.key}&checkpoint={checkpoint}"

    def revoke(self, player: str, *, by: Who = None) -> int:
        """End a player's tokens, and their being a game master.

        Args:
            player: Whose.
            by: Who does it. By default the host, as a game master.

        Returns:
            How many tokens were ended.

        Raises:
            NotFound: There is no such player.
        """
        by = self._game_master(by, "ends a player's links")
        with self._appending() as log:
            return seats.revoke(log, player, by)

    def end_other_links(self, by: Reader, kept: str) -> int:
        with self._appending() as log:
            return seats.end_others(log, by, kept)

    def rename(self, player: str, name: str, *, by: Who = None) -> None:
        """Give a player another name, in the log. Their posts, secrets, sheet and tokens follow.

        Args:
            player: Their name now, which anyone may then take.
            name: The new one.
            by: Who does it. By default the host, as a game master.

        Raises:
            NotFound: There is no such player.
            Conflict: Someone else has that name.
        """
        by = self._game_master(by, "renames a player")
        with self._appending() as log:
            seats.rename(log, log.people.known(player), name, by.player)

    def reader_warnings(self, readers: Iterable[str]) -> tuple[str, ...]:
        with self._sessions.reading() as session:
            return People(session).warnings_about(readers)
