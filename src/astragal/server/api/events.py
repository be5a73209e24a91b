"""Server-sent events. They are read from the log, so any server sees what any other took."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Literal

from fastapi import Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from astragal.ledger.errors import StorageError
from astragal.ledger.people import Reader
from astragal.ledger.seats import token_hash
from astragal.ledger.store import Holder, State
from astragal.server.access import STREAM, Caller, reader_for
from astragal.server.api.routing import FARTHEST, As, api_router, text_of
from astragal.server.listener import News, news_of
from astragal.server.metering import paced
from astragal.server.service import Service, Shared

router = api_router()

_MEDIA_TYPE = "text/event-stream"
_RETRY, _KEEP_ALIVE, _LIFE = 0.5, 15, 300  # seconds
_MOST_AT_ONCE = 200  # entries, for a stream that is catching up


class Event(BaseModel):
    """Each event of the stream."""

    event: Literal["roll", "post", "shuffle", "notice"]
    id: str
    data: str = Field(description="JSON: a roll's `number`, a post's `id`, or a `position`.")


class _UntilShutdown(StreamingResponse):
    """A server that stops cancels its open streams, which is no fault to put in its log."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        except asyncio.CancelledError:
            await send({"type": "http.response.body"})


@router.get(
    "/events", response_class=Response, responses=text_of(_MEDIA_TYPE, Event), dependencies=[STREAM]
)
def events(
    request: Request,
    caller: Caller,
    service: Shared,
    after: Annotated[int | None, Query(ge=0, le=FARTHEST, description="An event's id.")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=FARTHEST)] = None,
    reader: As = None,
) -> Response:
    """Names each post and roll that is new or changed, from now or from after an event.

    The stream stays open for a client that accepts `text/event-stream`.
    """
    newest = caller.campaign.size - 1
    # An id from before a restore may lie beyond the log.
    start = min(newest, next(at for at in (last_event_id, after, newest) if at is not None))
    life = _LIFE if _MEDIA_TYPE in request.headers.get("accept", "") else 0
    for_page = "authorization" not in request.headers
    stream = _stream(service, caller, reader_for(caller, reader), start, life, for_page)
    return _UntilShutdown(stream, media_type=_MEDIA_TYPE, headers={"X-Accel-Buffering": "no"})


async def _stream(
    service: Service,
    caller: Holder,
    reader: Reader,
    after: int,
    life: float,
    for_page: bool,
) -> AsyncIterator[str]:
    """Passes on what the listener publishes. It reads the log itself only to start or catch up."""
    end, hashed = time.monotonic() + life, token_hash(caller.token)
    with service.listener.subscribed(caller.campaign, caller.campaign.size - 1) as topic:
        yield f"retry: 1000\nid: {after}\n\n"
        known, is_behind = None, True
        while True:
            superseded, news, state = topic.superseded, topic.news, topic.state
            if is_behind or after < news.changes.after or hashed not in state.token_hashes:
                try:
                    read = partial(_read, service, caller, after)
                    news, state, is_behind = await paced(caller.seat, service.throttle, read)
                except StorageError:  # a browser does not reconnect after a 503
                    if time.monotonic() >= end:
                        return
                    await asyncio.sleep(_RETRY)
                    continue
                if hashed not in state.token_hashes:
                    return
            is_renamed = news.has_renaming and after < news.changes.reached
            if text := news.events(reader, after):
                yield text
            unlogged = state.token_hashes, state.pinned
            if for_page and (is_renamed or known not in (None, unlogged)):
                yield "event: refresh\ndata: {}\n\n"
            after, known = max(after, news.changes.reached), unlogged
            if time.monotonic() >= end and (life or not is_behind):
                return
            while not (is_behind or superseded.is_set() or time.monotonic() >= end):
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_KEEP_ALIVE):
                        await superseded.wait()
                    break
                yield ": still here\n\n"


def _read(service: Service, caller: Holder, after: int) -> tuple[News, State, bool]:
    """The next changes, the campaign's state, and whether there are more changes."""
    state = service.ledger.states([caller.campaign.id])[caller.campaign.id]
    news = news_of(caller.campaign, after, state, _MOST_AT_ONCE)
    return news, state, bool(news.changes.rows) and news.changes.reached < state.position
