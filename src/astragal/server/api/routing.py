"""What the routes share: their router, their usual parameters, and ways to answer."""

from collections.abc import AsyncIterator, Callable, Iterator
from inspect import signature
from itertools import islice
from typing import Annotated, TypeVar

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.types import Send

from astragal.base.errors import DiceError
from astragal.ledger.errors import StorageError
from astragal.ledger.people import Reader
from astragal.ledger.store import Holder
from astragal.server.access import actor_for
from astragal.server.metering import Metered, paced
from astragal.server.refusals import Json, Problem, log_failure
from astragal.server.service import Service, Shared
from astragal.server.throttle import address_of

B = TypeVar("B", bound=BaseModel)

FARTHEST = 2**62  # past any position in a log, yet within what a database can hold
As = Annotated[str | None, Query(alias="as", description="For a service: the player it acts for.")]
IdempotencyKey = Annotated[str | None, Header(description="Makes a retry safe.")]
IfMatch = Annotated[str | None, Header(description="The ETag of the version that this replaces.")]
Limit = Annotated[int, Query(ge=1, le=200)]
Next = Annotated[int | None, Field(description="The `after` of the next page; null on the last.")]
JSON_LINES = "application/x-ndjson"
SECONDS_FOR_A_PAGE = 0.2  # of processor time


def api_router(prefix: str = "/api/v1/campaigns/{name}", tag: str = "Campaigns") -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=Metered,
        default_response_class=Json,
        responses={
            "4XX": {"model": Problem, "description": "Refused"},
            503: {"model": Problem, "description": "Unavailable just now"},
        },
    )


def in_worker(
    router: APIRouter, path: str, response_model: type | None = None
) -> Callable[[Callable[[B], Response]], Callable[[B], Response]]:
    """As ``router.post``, for a slow function of a body, which runs at the visitor's cost."""

    def register(job: Callable[[B], Response]) -> Callable[[B], Response]:
        async def route(body: B, request: Request, service: Shared) -> Response:
            return await service.workers.run(address_of(request), job, body)

        (parameter,) = signature(job).parameters.values()
        route.__annotations__["body"] = parameter.annotation
        name, about = job.__name__, job.__doc__
        router.post(path, name=name, description=about, response_model=response_model)(route)
        return job  # a worker finds it by its name

    return register


def text_of(
    media_type: str, each: type[BaseModel] | None = None
) -> dict[int | str, dict[str, object]]:
    """The ``responses`` of a route that does not answer in JSON."""
    schema = each.model_json_schema() if each else {"type": "string"}
    return {200: {"content": {media_type: {"schema": schema}}}}


def author(caller: Holder, in_body: str | None, in_query: str | None) -> Reader:
    """Whom a request acts for. A service may name the player in its body or in its query."""
    if in_body is not None and in_query not in (None, in_body):
        raise DiceError('"player" and "as" name different players.')
    return actor_for(caller, in_query if in_body is None else in_body)


def download(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{filename}"'}


class _Download(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        try:
            await super().stream_response(send)
        except StorageError as error:  # left unfinished, so that the client sees it break off
            log_failure(error)


def streamed(
    pieces: Iterator[str], caller: Holder, service: Service, media_type: str, filename: str
) -> Response:
    """A file to save, which is made while it is sent, at the caller's cost."""

    def some() -> bytes:  # since each piece of a stream costs a switch of threads
        return "".join(islice(pieces, 50)).encode(errors="replace")

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await paced(caller.seat, service.throttle, some):
            yield chunk

    return _Download(chunks(), media_type=media_type, headers=download(filename))
