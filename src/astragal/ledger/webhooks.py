"""A campaign's Discord webhook, and the posts that it has yet to be told of.

Only its id and token are kept, never a host, so nothing can be sent anywhere but to Discord.
"""

import re
from dataclasses import dataclass, field, fields

from sqlalchemy import ColumnElement, exists, select

from astragal.base.errors import DiceError
from astragal.ledger.people import HOST, Reader
from astragal.ledger.storage.schema import campaigns, players, posts, revisions
from astragal.ledger.storage.schema import discord_webhooks as webhooks
from astragal.ledger.storage.sessions import Sessions, Stored, ours
from astragal.ledger.text import as_text

_ADDRESS = re.compile(
    r"https://(?:canary\.|ptb\.)?discord(?:app)?\.com/api(?:/v[0-9]{1,2})?/webhooks"
    r"/(?P<id>[0-9]{1,20})/(?P<token>[\w-]{1,200})/?(?:\?thread_id=(?P<thread>[0-9]{1,20}))?",
    re.ASCII,
)
_ACTION = "sees or sets the webhook"
_SITE = re.compile(r"https?://[^\s<>]{1,200}")
# A forum's post may be on a private board, so only the campaign's own public ones are told.
_IS_UNANNOUNCED = (
    (posts.c.campaign == webhooks.c.campaign)
    & (posts.c.created >= webhooks.c.told)
    & posts.c.readers.is_(None)
    & posts.c.keeps_prose
    & ~webhooks.c.is_gone
)
WITH_UNANNOUNCED_POSTS = select(campaigns).join(webhooks).where(exists().where(_IS_UNANNOUNCED))
_IS_KEPT = exists().where(
    revisions.c.campaign == posts.c.campaign,
    revisions.c.post == posts.c.id,
    revisions.c.source.is_not(None),
)
_ITS_AUTHOR = (players.c.campaign == posts.c.campaign) & (players.c.seat == posts.c.seat)
_UNANNOUNCED = select(webhooks, posts.c.created, players.c.name, _IS_KEPT.label("is_kept"))
_UNANNOUNCED = _UNANNOUNCED.select_from(
    webhooks.join(posts, _IS_UNANNOUNCED).join(players, _ITS_AUTHOR)
)


@dataclass(frozen=True)
class Webhook:
    id: str
    token: str = field(repr=False)
    thread: str | None
    site: str
    """Where players reached the server when it was set."""
    told: int
    """The position in the log from which it has yet to be told of posts."""
    problem: str | None = None
    """Why the last message was not delivered."""
    is_gone: bool = False
    """Whether Discord no longer knows it, so that nothing more is sent."""


def as_json(webhook: Webhook | None) -> dict[str, object]:
    """Without its token, which lets anyone write in the channel."""
    return {
        "id": webhook and webhook.id,
        "active": bool(webhook and not webhook.is_gone),
        "problem": webhook and webhook.problem,
    }


def _webhook(row: Stored) -> Webhook:
    return Webhook(*(row[one.name] for one in fields(Webhook)))


class StoredWebhook:
    """The methods for announcing take no lock, or one busy campaign would hold up all others."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def get(self, *, by: Reader = HOST) -> Webhook | None:
        by.require_gm(_ACTION)
        with self._sessions.reading() as session:
            return next(map(_webhook, session.all(webhooks)), None)

    def set(self, address: str, site: str, *, by: Reader = HOST) -> None:
        """Only later posts are announced to it."""
        by.require_gm(_ACTION)
        if not (found := _ADDRESS.fullmatch(as_text(address, "A webhook's address").strip())):
            raise DiceError(
                "That is not a Discord webhook's address, which starts with "
                "https://discord.com/api/webhooks/. Copy it from the channel's Integrations."
            )
        if not (_SITE.fullmatch(site) and site.isprintable()):
            raise DiceError("The server's address must start with http:// or https://.")
        with self._sessions.writing() as session:
            told = session.locked_row["size"]
            session.delete(webhooks)
            session.insert(webhooks, **found.groupdict(), site=site, told=told, is_gone=False)

    def remove(self, *, by: Reader = HOST) -> None:
        by.require_gm(_ACTION)
        with self._sessions.writing() as session:
            session.delete(webhooks)

    def take_unannounced(self) -> tuple[Webhook, list[str]] | None:
        """The author of each new post. Of several servers that ask, only one gets them."""
        with self._sessions.reading() as session:
            rows = session.rows(_UNANNOUNCED.where(ours(webhooks)).order_by(posts.c.created))
        if not rows:
            return None
        webhook, authors = _webhook(rows[-1]), [row["name"] for row in rows if row["is_kept"]]
        is_free = webhooks.c.told == webhook.told
        is_taken = self._change(webhook, is_free, told=rows[-1]["created"] + 1)
        return (webhook, authors) if is_taken and authors else None

    def note(self, webhook: Webhook, problem: str | None, is_gone: bool) -> None:
        """Store how its last message fared."""
        self._change(webhook, problem=problem, is_gone=is_gone)

    def put_back(self, taken: Webhook) -> None:
        """Undoes `take_unannounced`, for posts that could not be told just now."""
        self._change(taken, told=taken.told)

    def _change(self, webhook: Webhook, *where: ColumnElement[bool], **values: object) -> bool:
        """False if another webhook has taken its place."""
        database, campaign_id, _ = self._sessions
        its_row = webhooks.update().filter_by(campaign=campaign_id, token=webhook.token)
        with database.writing() as connection:
            return bool(connection.execute(its_row.where(*where).values(values)).rowcount)
