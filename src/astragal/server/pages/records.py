"""A campaign's rolls and proofs, and its statistics."""

import re
from typing import Annotated
from unicodedata import normalize
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from astragal.ledger import RecordedRoll, stats
from astragal.ledger.errors import NotFound
from astragal.ledger.rolls.search import RollSearch
from astragal.ledger.store import Holder
from astragal.server.access import Caller
from astragal.server.api.routing import FARTHEST
from astragal.server.metering import Metered
from astragal.server.pages.rendering import page

router = APIRouter(prefix="/campaigns/{name}", route_class=Metered)

_PAGE = 20
_NUMBER = re.compile(r"#? ?([0-9]{1,18})")


class Search(BaseModel):
    """The query of the page's address. A roll must match all of it."""

    player: str = ""
    label: str = ""
    saved_roll: str = ""
    table: str = ""
    character: str = ""
    number: str = ""
    before: int = Field(FARTHEST, ge=0, le=FARTHEST)

    @property
    def filters(self) -> dict[str, str]:
        typed = self.model_dump(exclude={"before"})
        tidy = {name: normalize("NFC", " ".join(text.split())) for name, text in typed.items()}
        return {name: text for name, text in tidy.items() if text}

    def query(self, **paging: int) -> str:
        return "?" + urlencode(self.filters | paging)


@router.get("/records")
def records(me: Caller, search: Annotated[Search, Query()]) -> Response:
    players = [
        member.player
        for member in me.campaign.members()
        if member.rolls or member.tokens > member.service_tokens
    ]
    rolls, older = _found(me, search)
    return page(
        "records",
        me=me,
        search=search,
        players=players,
        rolls=rolls,
        older=older,
        is_past=search.before < FARTHEST,
    )


def _found(me: Holder, search: Search) -> tuple[list[RecordedRoll], int | None]:
    """A page of rolls, and the ``before`` of the next page if there may be one."""
    filters = search.filters
    number, player = filters.pop("number", ""), filters.pop("player", "")
    seats = {"": ""} | {member.player.casefold(): member.seat for member in me.campaign.members()}
    if (seat := seats.get(player.casefold())) is None:
        return [], None
    wanted = RollSearch(me.reader, seat, **filters)
    if number:
        return [roll for roll in _numbered(me, number) if wanted.matches(roll.row)], None
    return me.campaign.feed.find_rolls(me.reader, wanted.matches, before=search.before, most=_PAGE)


def _numbered(me: Holder, typed: str) -> list[RecordedRoll]:
    number = _NUMBER.fullmatch(typed.replace(",", ""))
    try:
        return [me.campaign.recorded(int(number[1]), reader=me.reader)] if number else []
    except NotFound:
        return []


@router.get("/statistics")
def statistics(me: Caller) -> Response:
    found = me.campaign.statistics(me.reader)
    return page("statistics", me=me, statistics=found, caveat=stats.CAVEAT)
