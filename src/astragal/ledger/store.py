"""A host's campaigns. Programs, the commands and the server all come in by this door."""

import contextlib
import os
import secrets
from pathlib import Path
from typing import IO, NamedTuple, Self

from platformdirs import user_data_path
from sqlalchemy import Executable, bindparam, exc, select

from astragal.base.text import shorten
from astragal.ledger import backups, keys
from astragal.ledger.campaign import Campaign
from astragal.ledger.errors import Conflict, NotFound, StorageError
from astragal.ledger.log import Log
from astragal.ledger.people import Reader
from astragal.ledger.seats import HOLDERS, reader_of, token_hash
from astragal.ledger.storage import schema
from astragal.ledger.storage.database import Database
from astragal.ledger.storage.schema import campaigns, entries, players, tokens
from astragal.ledger.storage.sessions import Session, Sessions, Stored
from astragal.ledger.text import checked_name
from astragal.ledger.upgrading import upgrade
from astragal.ledger.webhooks import WITH_UNANNOUNCED_POSTS

_EMPTY_LOG = {"size": 0, "peaks": b"", "last_leaf": b"", "rolls": 0, "is_upgraded": False}
_WITH_TOKENS_AND_PIN = campaigns.outerjoin(tokens).outerjoin(
    schema.pins, schema.pins.c.campaign == campaigns.c.id
)
_HOLDER = HOLDERS.add_columns(campaigns).join(campaigns, campaigns.c.id == tokens.c.campaign)
_HOLDER = _HOLDER.where(tokens.c.hash == bindparam("hash"))


class State(NamedTuple):
    """Enough of a campaign to tell whether it has changed."""

    position: int
    """Of its last entry."""
    token_hashes: set[bytes]
    pinned: str | None = None


class Holder:
    """Whom a token stands for."""

    def __init__(self, campaign: Campaign, reader: Reader, token: str) -> None:
        assert reader.player and reader.seat and reader.role
        self.campaign, self.reader, self.token = campaign, reader, token
        self.player, self.seat, self.role = reader.player, reader.seat, reader.role


class Ledger:
    """A host's campaigns. Close it when you are done, or use it in a ``with``.

    Args:
        home: The folder of the key files. By default ``ASTRAGAL_HOME``, or the user's data folder.
        url: The database. By default ``ASTRAGAL_DATABASE_URL``, or SQLite in ``home``.
        size_limit: Whether to refuse rolls and posts that are costly to show, as the server does.

    Raises:
        StorageError: The URL is wrong. Any method raises it if the database cannot be used.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        url: str | None = None,
        size_limit: bool = False,
    ) -> None:
        folder = (
            home or os.environ.get("ASTRAGAL_HOME") or user_data_path("astragal", appauthor=False)
        )
        self.home = Path(folder).expanduser().absolute()
        self.database = Database(url or os.environ.get("ASTRAGAL_DATABASE_URL"), self.home)
        self._key_files, self._size_limit = keys.KeyFiles(self.home), size_limit

    def create(self, name: str, *, gm: str | None = None) -> Campaign:
        """Start a campaign. The first one makes the key files.

        Args:
            name: Up to 64 characters, with no ``/``.
            gm: Its game master, who sees secret rolls.

        Returns:
            The new campaign.

        Raises:
            DiceError: The name is taken, or cannot be used.
        """
        name, id = checked_name(name, "A campaign's name"), secrets.token_hex(16)
        # If there are campaigns, missing keys have been lost, and new ones would hide that.
        if not self._rows(select(campaigns.c.id).limit(1)):
            keys.create_missing(self.home)
        own = keys.load(self.home)
        row = {"id": id, "name": name, "folded": name.casefold(), "public_key": own.public}
        row |= {"master_check": keys.master_check(own.master, id)}
        with self.database.writing() as connection:
            try:
                connection.execute(campaigns.insert(), row | _EMPTY_LOG)
            except exc.IntegrityError:
                raise Conflict(f'There is already a campaign called "{name}".') from None
            with Log(session := Session(connection, id).locked(), own.master) as log:
                log.append("campaign", {"id": id, "name": name, "key": own.public.hex()})
                upgrade(log)
                if gm is not None:
                    log.people.save(log.people.enrol(gm)._replace(gm=True))
            session.flush()
        return self.campaign(name)

    def delete(self, campaign: Campaign) -> None:
        """A later campaign of the same name has another id, and so shares nothing with this one."""
        sessions = Sessions(self.database, campaign.id)
        with contextlib.suppress(NotFound), sessions.writing() as session:  # it may have gone
            session.erases = True
            for table in reversed(schema.metadata.sorted_tables):
                if "campaign" in table.c or table is campaigns:
                    session.delete(table)
        if self.database.is_sqlite:
            self.database.campaign_locks.forget(campaign.id)

    def back_up(self, file: IO[bytes]) -> backups.Contents:
        return backups.write(file, self.database, self.home)

    def restore(self, file: IO[bytes], *, accept_damage: bool = False) -> backups.Contents:
        return backups.restore(file, self.database, self.home, accept_damage=accept_damage)

    def _rows(self, query: Executable, **parameters: object) -> list[Stored]:
        with self.database.reading() as connection:
            return list(connection.execute(query, parameters).mappings().all())

    def _opened(self, row: Stored) -> Campaign:
        sessions = Sessions(self.database, row["id"], self._size_limit)
        campaign = Campaign(row, sessions, self._key_files)
        with contextlib.suppress(StorageError):  # without its keys it can still be read
            campaign.upgrade()
        return campaign

    def campaign(self, name: str) -> Campaign:
        """Look a campaign up.

        Args:
            name: Its name, in any case.

        Returns:
            The campaign.

        Raises:
            NotFound: There is none of that name.
        """
        folded = checked_name(name, "A campaign's name").casefold()
        if rows := self._rows(select(campaigns).filter_by(folded=folded)):
            return self._opened(rows[0])
        raise NotFound(
            f'There is no campaign "{shorten(name)}". "astragal campaign list" shows them.'
        )

    def campaigns(self) -> list[Campaign]:
        """List the campaigns.

        Returns:
            All of them, by name.
        """
        return list(map(self._opened, self._rows(select(campaigns).order_by("folded"))))

    def holder(self, token: str) -> Holder | None:
        rows = self._rows(_HOLDER, hash=token_hash(token))
        return Holder(self._opened(rows[0]), reader_of(rows[0]), token) if rows else None

    def campaign_of_channel(self, channel: str) -> Campaign | None:
        bound = schema.discord_channels
        rows = self._rows(select(campaigns).join(bound).where(bound.c.id == channel))
        return self._opened(rows[0]) if rows else None

    def with_unannounced_posts(self) -> list[Campaign]:
        """Those whose webhook has yet to be told of a post."""
        return list(map(self._opened, self._rows(WITH_UNANNOUNCED_POSTS)))

    def earlier_roll(self, discord_user: str, key: str) -> tuple[Campaign, int] | None:
        """The campaign and number of the roll that this user has made with this key, if any."""
        theirs = select(schema.discord_users.c.campaign).filter_by(id=discord_user)
        # Naming every player lets the index of idempotency keys serve.
        anyone = select(players.c.seat).where(players.c.campaign.in_(theirs))
        query = select(campaigns, entries.c.number).join(entries).filter_by(idempotency_key=key)
        query = query.where(entries.c.campaign.in_(theirs), entries.c.seat.in_(anyone))
        rows = self._rows(query.order_by(entries.c.position))
        return (self._opened(rows[0]), rows[0]["number"]) if rows else None

    def states(self, campaign_ids: list[str]) -> dict[str, State]:
        query = select(campaigns.c.id, campaigns.c.size, tokens.c.hash, schema.pins.c.post)
        query = query.select_from(_WITH_TOKENS_AND_PIN)
        found: dict[str, State] = {}
        for row in self._rows(query.where(campaigns.c.id.in_(campaign_ids))):
            state = found.setdefault(row["id"], State(row["size"] - 1, set(), row["post"]))
            state.token_hashes.add(row["hash"])
        return {id: found.get(id, State(-1, set())) for id in campaign_ids}  # if it was deleted

    def close(self) -> None:
        """Close the connections to the database."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
