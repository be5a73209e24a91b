"""What a player checks the host with: receipts, exports and checkpoints."""

from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from astragal.server.access import STREAM, Caller, reader_for
from astragal.server.api.routing import (
    FARTHEST,
    JSON_LINES,
    As,
    api_router,
    download,
    streamed,
    text_of,
)
from astragal.server.service import Shared

router = api_router()


@router.get("/rolls/{number}/receipt", response_class=Response, responses=text_of(JSON_LINES))
def receipt(number: int, caller: Caller, reader: As = None) -> Response:
    """The proof of one roll, for `astragal verify`."""
    proof = caller.campaign.receipt(number, reader=reader_for(caller, reader))
    return Response(proof, media_type=JSON_LINES, headers=download(f"roll-{number}.jsonl"))


@router.get(
    "/export", response_class=Response, responses=text_of(JSON_LINES), dependencies=[STREAM]
)
def export(caller: Caller, service: Shared, reader: As = None) -> Response:
    """The whole log, with the bodies that this token may see."""
    lines = caller.campaign.export(reader=reader_for(caller, reader))
    return streamed(lines, caller, service, JSON_LINES, "export.jsonl")


@router.get("/checkpoint", response_class=Response, responses=text_of("text/plain"))
def checkpoint(caller: Caller) -> Response:
    """The log's signed state, to hold the host to later."""
    return PlainTextResponse(caller.campaign.checkpoint())


class Consistency(BaseModel):
    checkpoint: str = Field(description="The latest, as a signed note.")
    public_key: str = Field(description="In hex. Its SHA-256 is the campaign's `key`.")
    proof: list[str] | None = Field(description="In hex. Null for a size of 0 or past the log's.")
    intact: bool = Field(description="Whether the stored entries lately led to the checkpoint.")


@router.get("/consistency")
def consistency(
    caller: Caller,
    service: Shared,
    size: Annotated[int, Query(ge=0, le=FARTHEST, description="Of an earlier checkpoint.")] = 0,
) -> Consistency:
    """The latest checkpoint, and RFC 6962's proof that it extends the log's first entries."""
    latest, proof = caller.campaign.prover.consistency(size)
    return Consistency(
        checkpoint=latest,
        public_key=caller.campaign.public_key.hex(),
        proof=None if proof is None else [node.hex() for node in proof],
        intact=service.audits.passes(caller.campaign),
    )
