"""The pages that list a campaign's players and its tables."""

from contextlib import suppress

from fastapi import APIRouter, Response

from astragal.ledger.errors import NotFound
from astragal.server.access import Caller, GameMaster
from astragal.server.metering import Metered
from astragal.server.pages.rendering import page
from astragal.server.refusals import Json

router = APIRouter(prefix="/campaigns/{name}", route_class=Metered)


@router.get("/tables")
def tables(me: Caller, table: str = "") -> Response:
    """Lists the tables, and the rows of one ``table`` unless that has been removed."""
    rows = []
    with suppress(NotFound):
        rows = me.campaign.table_rows(table, reader=me.reader) if table else []
    listed = me.campaign.table_infos(reader=me.reader)
    return page("campaign-tables", me=me, tables=listed, opened=table, rows=rows)


@router.get("/players")
def players(me: Caller) -> Response:
    """Lists the players, apart from names that were only ever sent a private message."""
    listed = [one for one in me.campaign.members() if one.tokens or one.rolls or one.gm]
    return page("players", me=me, players=listed)


@router.get("/parts/seat")
def seat(me: GameMaster, player: str) -> Response:
    """Whom an invitation for this name would be for. A newcomer has no ``seat``."""
    invited = me.campaign.actor(player)
    return Json({"name": invited.player, "seat": invited.seat})
