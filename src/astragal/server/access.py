"""Who is asking: by a bearer token, or by the cookie that an invitation became."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from hashlib import sha256
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from astragal.ledger.errors import Forbidden
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.store import Holder
from astragal.ledger.text import folded_name
from astragal.server import links
from astragal.server.metering import paid_for
from astragal.server.service import Service, Shared, service_of
from astragal.server.throttle import address_of

COOKIE_PREFIX = "astragal-"
SEAT_HEADER = "astragal-seat"
"""In it a page names the seat that it was drawn for, then "/" and the campaign's id."""
_YEAR = 365 * 24 * 3600
_WHOM_TO_ASK = "Ask your game master for a new link. A game master asks the host."
_LOCKED_OUT = f"That link or token is unknown, revoked or replaced. {_WHOM_TO_ASK}"


def _folded(campaign: str) -> str:
    return " ".join(campaign.split()).casefold()


def cookie_name(campaign: str) -> str:
    """Each campaign has a cookie of its own, so that a browser can be in several."""
    return COOKIE_PREFIX + sha256(_folded(campaign).encode(errors="replace")).hexdigest()[:16]


def set_cookie(request: Request, response: Response, name: str, token: str, seconds: int) -> None:
    secure = request.url.scheme == "https" or links.site(request).startswith("https:")
    response.set_cookie(name, token, seconds, secure=secure, httponly=True, samesite="lax")


def remember(request: Request, response: Response, holder: Holder) -> None:
    set_cookie(request, response, cookie_name(holder.campaign.name), holder.token, _YEAR)


def require_same_origin(request: Request) -> None:
    """A browser says where a request comes from, and no page can make it lie."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin", "")
    try:
        ours = (
            site == "same-origin"
            if site
            else urlsplit(origin).netloc == request.headers.get("host")
        )
    except ValueError:
        ours = False
    if not ours:
        raise Forbidden("This request did not come from one of this site's own pages.")


FROM_OUR_PAGES = Depends(require_same_origin)


def require_same_seat(request: Request, holder: Holder) -> None:
    """Tabs share one cookie, so another tab may have changed seats since this page was drawn."""
    seat, _, campaign_id = request.headers.get(SEAT_HEADER, "").partition("/")
    if campaign_id and campaign_id != holder.campaign.id:
        raise Forbidden(
            "This page's campaign has been deleted, and another has its name. "
            "Reload the page to go on in that one."
        )
    if seat and seat != holder.seat:
        raise Forbidden(
            f"This page is out of date: the browser is now {holder.player}. "
            "Reload the page to go on, or open your own invitation again."
        )


def authenticate(request: Request, service: Service, token: str | None) -> Holder:
    holder = service.ledger.holder(token) if token else None
    if holder is None:
        service.throttle.admit(address_of(request))
        cause = _LOCKED_OUT if token else "This needs a token or an invitation. " + _WHOM_TO_ASK
        raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
    return holder


def _is_change(request: Request) -> bool:
    return request.method not in ("GET", "HEAD") and request.scope["path"].startswith("/api/")


@asynccontextmanager
async def _admitted(request: Request, service: Service, holder: Holder) -> AsyncIterator[None]:
    """Waits for a turn, and charges it to the seat, since a player can make many tokens.

    Its changes are metered apart from its reading, which therefore never holds one up. A campaign's
    changes take turns anyway, and wait here so as to leave the threads to other campaigns.
    """
    who = (holder.seat, "changes") if _is_change(request) else holder.seat
    is_preview = request.method == "POST" and request.scope["path"].endswith("/preview")
    writes = _is_change(request) and not is_preview
    async with (
        paid_for(who, service.throttle, service.requests),
        service.changes.taken(holder.campaign.id) if writes else nullcontext(),
    ):
        service.throttle.admit(who)
        yield


class _Token(HTTPBearer):
    """Finds, admits and checks the caller in one dependency, since each one slows every roll."""

    async def __call__(self, request: Request, name: str) -> AsyncIterator[Holder]:  # type: ignore[override]
        service, bearer = await service_of(request), await super().__call__(request)
        token = bearer.credentials if bearer else request.cookies.get(cookie_name(name))
        if token and not bearer and request.method not in ("GET", "HEAD"):
            require_same_origin(request)
        async with service.requests.taken((_is_change(request), token or address_of(request))):
            if service.ledger.database.reads_at_once:  # sooner than a thread could be woken
                holder = authenticate(request, service, token)
            else:
                holder = await run_in_threadpool(authenticate, request, service, token)
            async with _admitted(request, service, holder):
                if _folded(name) != _folded(holder.campaign.name):
                    raise Forbidden("That token is for another campaign.")
                require_same_seat(request, holder)
                yield holder


_caller = _Token(scheme_name="token", description="From an invitation.", auto_error=False)
Caller = Annotated[Holder, Depends(_caller, scope="function")]
"""The holder of a token for the campaign that the path calls ``name``."""


async def _game_master(caller: Caller) -> Holder:
    if caller.role != "gm":
        raise Forbidden("Only a game master may do this.")
    return caller


GameMaster = Annotated[Holder, Depends(_game_master)]


async def _visit(request: Request, service: Shared) -> AsyncIterator[None]:
    async with paid_for(who := address_of(request), service.throttle, service.requests):
        service.throttle.admit(who)
        yield


VISIT = Depends(_visit, scope="function")
"""For a route that needs no token: the visitor's address pays for it."""


async def _until_sent() -> AsyncIterator[AsyncExitStack]:
    async with AsyncExitStack() as held:
        yield held


async def _stream(
    caller: Caller, service: Shared, held: Annotated[AsyncExitStack, Depends(_until_sent)]
) -> None:
    await held.enter_async_context(service.streams.taken(caller.seat))


STREAM = Depends(_stream)
"""For a route that streams: it counts as open until its last byte is sent."""


def actor_for(caller: Holder, player: str | None) -> Reader:
    """The token decides the player. Only a service's may name another."""
    if player is None or player == caller.seat or folded_name(player) == folded_name(caller.player):
        return caller.reader
    if caller.role != "service":
        raise Forbidden("Only a service's token may name another player.")
    return caller.campaign.actor(player)


def reader_for(caller: Holder, player: str | None) -> Reader:
    """Someone who has yet to take part sees what the public sees."""
    actor = actor_for(caller, player)
    return actor if actor.seat else PUBLIC
