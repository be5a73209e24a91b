"""A campaign's posts."""

import datetime
import re
from collections.abc import Callable
from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, BeforeValidator, Field

from astragal.base.errors import DiceError
from astragal.base.stack import processor_time
from astragal.forum import Post
from astragal.forum.model import PostJson
from astragal.forum.scanning import Markup
from astragal.ledger import SavedPost
from astragal.ledger.campaign import Campaign
from astragal.ledger.errors import Forbidden, NotFound, Stale
from astragal.ledger.people import Reader
from astragal.ledger.posts.stored import SavedPostJson
from astragal.ledger.store import Holder
from astragal.server import links
from astragal.server.access import Caller, actor_for, reader_for
from astragal.server.api.bodies import Body, Character, Recorded, To
from astragal.server.api.routing import (
    FARTHEST,
    SECONDS_FOR_A_PAGE,
    As,
    IfMatch,
    Limit,
    Next,
    api_router,
    author,
)
from astragal.server.metering import paced
from astragal.server.refusals import Json
from astragal.server.service import Service, Shared

router = api_router()

_MODERATOR = "For a service: the moderator who does this to another's post."


def _day(written: object) -> datetime.date:
    """Pydantic would take a number for a time in 1970, and so choose the old roller."""
    try:
        return datetime.date.fromisoformat(written if isinstance(written, str) else "")
    except ValueError:
        raise ValueError("a date is written as in 2010-04-29") from None


_Date = Annotated[datetime.date, BeforeValidator(_day)]


class Draft(Body):
    source: str = Field(examples=["I leap. [roll=Jump]d20+4[/roll]"])
    markup: Markup | None = Field(None, description="By default bbcode, or what the post has.")
    date: _Date | None = Field(None, description="Before 2010-04-29, the old roller.")


class PostDraft(Draft, Recorded):
    character: Character | None = None
    moderator: str | None = Field(None, description=_MODERATOR)


class PostRequest(PostDraft):
    to: To = Field([])


@router.put("/posts/{id}", response_model=SavedPostJson)
def save_post(
    id: str, body: PostRequest, caller: Caller, if_match: IfMatch = None, by: As = None
) -> Response:
    """Save a post or an edit of it. Repeating the request rolls nothing again."""
    campaign, player = caller.campaign, _author(id, body, caller, by)
    if not body.source.strip():
        raise DiceError("A post cannot be blank. To take one away, delete it.")
    if if_match == "*":
        try:
            campaign.post(id, reader=player)
        except NotFound as error:
            raise Stale(error.message) from None
    asked = body.model_dump(exclude={"player"})
    saved = campaign.save_post(id, **asked, player=player, revision=_revision(if_match))
    return _answer(campaign, saved)


@router.post("/posts/{id}/preview", response_model=PostJson)
async def preview_post(
    id: str, body: PostDraft, caller: Caller, service: Shared, by: As = None
) -> Response:
    """What saving would show, with the author's sheet and the post's earlier rolls."""
    return await previewed(
        id, body, caller, by, service, lambda post: Json(_with_links(caller.campaign, post))
    )


async def previewed(
    id: str,
    body: PostDraft,
    caller: Holder,
    by: str | None,
    service: Service,
    shown: Callable[[Post], Response],
) -> Response:
    """Previews a draft. A worker finds its odds, between two steps that read the campaign."""
    campaign, who = caller.campaign, (caller.seat, service.throttle)
    asked = body.model_dump(exclude={"player"})
    draft = await paced(*who, lambda: campaign.draft(**asked, player=_author(id, body, caller, by)))
    job = await paced(*who, lambda: campaign.previews.forecaster(id, draft))
    forecast = await service.workers.run(caller.seat, job)
    return await paced(*who, lambda: shown(campaign.previews.previewed(id, draft, forecast)))


class Posts(BaseModel):
    posts: list[SavedPostJson]
    next: Next


@router.get("/posts", response_model=Posts)
def posts(
    caller: Caller,
    after: Annotated[int, Query(ge=0, le=FARTHEST, description="The last page's `next`.")] = 0,
    limit: Limit = 50,
    reader: As = None,
) -> Response:
    """A page of the thread's posts, oldest first. It may be short: only `next` marks the end."""
    campaign, me = caller.campaign, reader_for(caller, reader)
    deadline = processor_time() + SECONDS_FOR_A_PAGE
    page: list[dict[str, object]] = []
    reached = None
    for item in campaign.feed.following(me, after):
        if reached and ((item.post and len(page) == limit) or processor_time() > deadline):
            return Json({"posts": page, "next": reached})
        if item.post:
            page.append(_with_links(campaign, campaign.post(item.post, reader=me)))
        reached = item.position
    return Json({"posts": page, "next": None})


@router.get("/posts/{id}", response_model=SavedPostJson)
def one_post(
    id: str,
    caller: Caller,
    revision: Annotated[int | None, Query(description="An earlier one, from 1.")] = None,
    reader: As = None,
) -> Response:
    """A private message that is for others is not found."""
    found = caller.campaign.post(id, reader=reader_for(caller, reader), revision=revision)
    return _answer(caller.campaign, found)


@router.delete("/posts/{id}", response_model=SavedPostJson)
def delete_post(
    id: str,
    caller: Caller,
    if_match: IfMatch = None,
    by: As = None,
    moderator: Annotated[str | None, Query(description=_MODERATOR)] = None,
) -> Response:
    """For its author or a game master. Its rolls stay, as `removed`."""
    _check_moderator(caller, moderator)
    deleted = caller.campaign.delete_post(
        id,
        player=actor_for(caller, by if moderator is None else moderator),
        revision=_revision(if_match),
        moderator=moderator is not None,
    )
    return _answer(caller.campaign, deleted)


def _check_moderator(caller: Holder, moderator: str | None) -> None:
    if moderator is not None and caller.role != "service":
        raise Forbidden("Only a service's token may name a moderator.")


def _author(id: str, body: PostDraft, caller: Holder, by: str | None) -> Reader:
    _check_moderator(caller, body.moderator)
    if body.moderator is not None and body.player is None and by is None:
        by = caller.campaign.author_of(id)
    return author(caller, body.player, by)


def _answer(campaign: Campaign, post: SavedPost) -> Response:
    return Json(_with_links(campaign, post), headers={"ETag": f'"{post.revision}"'})


def _with_links(campaign: Campaign, post: Post) -> dict[str, object]:
    data = post.as_json()
    for tag in *data["tags"], *data["removed"]:
        for one in filter(None, (tag, tag["original"])):
            one["link"] = one["number"] and links.receipt_if_possible(campaign, one["number"])
    return data


def _revision(if_match: str | None) -> int | None:
    if if_match is None or if_match == "*":
        return None
    # A proxy that compresses the answer weakens its ETag.
    if not (found := re.fullmatch(r'(?:W/)?"?([0-9]{1,18})"?', if_match)):
        raise Stale('If-Match names no revision. It takes an ETag, such as "2".')
    return int(found[1])
