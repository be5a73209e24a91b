"""A campaign's transcript. Its route is of the API, but its HTML is made as the pages are."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Literal

from fastapi import Request, Response
from markupsafe import Markup
from pydantic import BaseModel

from astragal.forum import stylesheet
from astragal.ledger import transcripts
from astragal.ledger.campaign import Campaign
from astragal.ledger.people import Reader
from astragal.ledger.posts.stored import SavedPostJson
from astragal.ledger.rolls.recorded import RecordedRollJson
from astragal.server import links
from astragal.server.access import STREAM, Caller, reader_for
from astragal.server.api.routing import As, api_router, streamed, text_of
from astragal.server.pages.rendering import in_pieces
from astragal.server.service import Shared

router = api_router()

_STYLES = ("base.css", "rolls.css", "campaign.css")


class TranscriptItem(BaseModel):
    """It has one of these members. Its rolls have no links."""

    post: SavedPostJson | None = None
    roll: RecordedRollJson | None = None
    notice: str | None = None


class Transcript(BaseModel):
    campaign: str
    key: str
    reader: str | None
    items: list[TranscriptItem]


@router.get(
    "/transcript", response_model=Transcript, responses=text_of("text/html"), dependencies=[STREAM]
)
def transcript(
    request: Request,
    caller: Caller,
    service: Shared,
    format: Literal["json", "html"] = "json",
    reader: As = None,
) -> Response:
    """Every post, roll and notice that this token may see, oldest first, as one file."""
    campaign, me = caller.campaign, reader_for(caller, reader)
    if format == "html":
        pieces, media_type = as_html(campaign, me, links.site(request)), "text/html"
    else:
        pieces, media_type = transcripts.as_json(campaign, me), "application/json"
    return streamed(pieces, caller, service, media_type, f"transcript.{format}")


def as_html(campaign: Campaign, reader: Reader, site: str) -> Iterator[str]:
    """It needs no server and runs no script. Its links to receipts lead to the ``site``."""
    ours = ((files(__package__) / "static" / name).read_text("utf-8") for name in _STYLES)
    styles = Markup(stylesheet() + "".join(ours))
    passages = transcripts.passages(campaign, reader)
    return in_pieces(
        "transcript", campaign=campaign, reader=reader, site=site, styles=styles, passages=passages
    )
