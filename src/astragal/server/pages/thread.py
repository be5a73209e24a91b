"""A campaign's thread."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from astragal.forum import Post, Tag
from astragal.forum.asides import outside
from astragal.forum.scanning import scan, without_stamps
from astragal.language.dialects import DIALECTS
from astragal.ledger import feed
from astragal.ledger.transcripts import Passage, passage
from astragal.server.access import Caller
from astragal.server.api.posts import PostDraft, previewed
from astragal.server.api.routing import FARTHEST
from astragal.server.metering import Metered
from astragal.server.pages import bbcode, sheets
from astragal.server.pages.rendering import page
from astragal.server.refusals import Json
from astragal.server.service import Shared

router = APIRouter(prefix="/campaigns/{name}", route_class=Metered)

Position = Annotated[int | None, Query(ge=0, le=FARTHEST)]
_PAGE = 20  # items, going back
_AHEAD = 60  # items, going on
_CONTEXT = 2  # items above the one that a page opens at


def _first(most: int, items: Iterator[feed.Item]) -> tuple[list[feed.Item], bool]:
    """The first items that have a card of their own, and whether there are more."""
    found = list(islice((item for item in items if item.stands_alone), most + 1))
    return found[:most], len(found) > most


@router.get("")
def thread(
    me: Caller, at: Position = None, before: Position = None, for_player: str = ""
) -> Response:
    """It opens ``at`` a position, or ends ``before`` one, or else opens at what is unread.

    A game master who rolls ``for_player`` gets the buttons of that player's sheet.
    """
    campaign, size = me.campaign, me.campaign.size  # read before the items, so events miss nothing
    mark, pin = campaign.bookmarks.read_mark(me.reader), campaign.bookmarks.pinned()
    if at is None and before is None:
        at = mark.first_unread
    start = next(position for position in (at, before, size) if position is not None)
    following = campaign.feed.following(me.reader, start - 1)
    ahead, has_newer = _first(_AHEAD if before is None else 0, following)
    earlier = campaign.feed.thread(me.reader, start)
    behind, has_older = _first(max(_PAGE - len(ahead), _CONTEXT), earlier)
    items = [*reversed(behind), *ahead]
    sheet, saved_rolls = sheets.buttons(me, for_player)
    return page(
        "thread",
        me=me,
        items=[passage(campaign, item, me.reader) for item in items],
        older=items[0].position if has_older else None,
        newer=(items[-1].position + 1 if items else start) if has_newer else None,
        opens_at=ahead[0].position if ahead and at is not None else None,
        after=size - 1,
        mark=mark,
        pinned=pin and campaign.post(pin, reader=me.reader),
        dialects=DIALECTS,
        sheet=sheet,
        saved_rolls=saved_rolls,
        tables=campaign.table_infos(reader=me.reader),
    )


@router.get("/posts/{id}")
def thread_at_post(id: str, me: Caller) -> Response:
    me.campaign.post(id, reader=me.reader)  # which refuses a message that is for others
    return thread(me, at=me.campaign.feed.position_of(id))


@router.get("/parts/posts/{id}")
def post(id: str, me: Caller) -> Response:
    shown = me.campaign.post(id, reader=me.reader)
    return page("parts/item", me=me, item=Passage(me.campaign.feed.position_of(id), post=shown))


@router.get("/parts/posts/{id}/revisions/{revision}")
def earlier_text(id: str, revision: int, me: Caller) -> Response:
    shown = me.campaign.post(id, reader=me.reader, revision=revision)
    return page("parts/revision", me=me, post=shown)


@router.get("/parts/rolls/{number}")
def roll(number: int, me: Caller, alone: bool = False) -> Response:
    """A roll's card or, unless it is wanted ``alone``, that of the turn order that it is in."""
    shown = me.campaign.recorded(number, reader=me.reader)
    if shown.row["turn_order"] and not alone:
        whole = feed.Item(shown.position, turn_order=shown.row["turn_order"])
        return page("parts/item", me=me, item=passage(me.campaign, whole, me.reader))
    return page("parts/item", me=me, item=Passage(shown.position, roll=shown))


@router.get("/parts/notices/{number}")
def notice(number: Annotated[int, Path(ge=1, le=FARTHEST)], me: Caller) -> Response:
    return page("parts/item", me=me, item=Passage(number, notice=me.campaign.feed.notice(number)))


@router.get("/parts/posts/{id}/text")
def text(id: str, me: Caller) -> Response:
    """A post's text, to edit or to quote. Its author and readers are given by their seats."""
    post = me.campaign.post(id, reader=me.reader)
    to = me.campaign.feed.readers_of(id)
    quoted = (piece if isinstance(piece, str) else _quoted(piece) for piece in outside(post.pieces))
    return Json(
        {
            "source": post.source,
            "quotation": bbcode.quotation(post.player, "".join(quoted)),
            "revision": post.revision,
            "deleted": post.deleted,
            "by": post.seat,
            "to": to,
            "names": {seat: me.campaign.reader(seat).player for seat in (post.seat, *to)},
        }
    )


def _quoted(tag: Tag) -> str:
    """A stamp that stands for no roll is left out, or the quoter would be marked for it."""
    if tag.status != "altered" or tag.original:
        return tag.source
    return without_stamps(scan(tag.source)[0])


@router.post("/parts/posts/{id}/preview")
async def preview(id: str, draft: PostDraft, me: Caller, service: Shared) -> Response:
    def shown(post: Post) -> Response:
        return page("parts/preview", me=me, post=post)

    return await previewed(id, draft, me, None, service, shown)
