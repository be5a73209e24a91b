"""The page on which sheets are edited, and the buttons that they make in the thread."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from fastapi import APIRouter, Response
from pydantic import BaseModel

from astragal.api import read
from astragal.base.errors import DiceError
from astragal.ledger.errors import Forbidden, StorageError
from astragal.ledger.store import Holder
from astragal.server import jobs
from astragal.server.access import Caller
from astragal.server.api.rolls import RollRequest
from astragal.server.api.sheets import version_of
from astragal.server.metering import Metered
from astragal.server.pages.refusals import for_visitors, place_in_sheet
from astragal.server.pages.rendering import page
from astragal.server.refusals import Json
from astragal.sheets import SavedRoll, Sheet, games, saved_rolls

router = APIRouter(prefix="/campaigns/{name}", route_class=Metered)

_MOST_WARNINGS = 5


class Typed(BaseModel):
    text: str
    shared: bool


@router.get("/sheets")
def sheets(me: Caller) -> Response:
    campaign = me.campaign
    players = [member.player for member in campaign.members()] if me.role == "gm" else []
    texts = {player: campaign.sheet(player, by=me.reader) for player in {me.player, *players}}
    return page(
        "sheets",
        me=me,
        own=texts.pop(me.player),
        shared=campaign.sheet(by=me.reader),
        others={player: texts[player] for player in players if texts.get(player)},
        games=games(),
        version_of=version_of,
    )


@router.post("/parts/sheet-check")
def check(typed: Typed, me: Caller) -> Response:
    try:
        me.campaign.check_sheet(typed.text, player=None if typed.shared else me.player)
    except StorageError:
        raise
    except DiceError as error:
        return Json({"error": for_visitors(error).message, "at": place_in_sheet(typed.text, error)})
    if typed.shared:  # whose rolls may well leave a name for each player's sheet to give
        return Json({"warnings": []})
    own = Sheet(typed.text)
    both = Sheet(me.campaign.sheet(by=me.reader)) + own
    return Json({"warnings": list(islice(_undefined_names(own, both), _MOST_WARNINGS))})


def _undefined_names(own: Sheet, both: Sheet) -> Iterator[str]:
    for roll in saved_rolls(own):
        with suppress(DiceError):  # one that takes arguments is known only when it is called
            checked = read(f"{roll.name}()", "native", None, both)
            yield from (f'{roll.name}: No line gives "{name}".' for name in checked.variables)


@router.get("/parts/variables")
def variables(me: Caller, typed: str = "") -> Response:
    return Json(jobs.typed_variables(typed))


@router.post("/parts/unknown-names")
def unknown_names(asked: RollRequest, me: Caller) -> Response:
    """The names in a roll that still need a value."""
    sheet = me.campaign.sheet_for(_owner(me, asked.for_player))
    checked = read(asked.notation, asked.dialect, jobs.LIMITS, sheet)
    known = {*asked.variables, *checked.program.defaults}
    return Json([name for name in checked.variables if name not in known])


def _owner(me: Holder, for_player: str | None) -> str:
    """Whose sheet a roll would use."""
    if for_player and not me.reader.gm:
        raise Forbidden("Only a game master rolls for another player.")
    return for_player or me.seat


def buttons(me: Holder, for_player: str) -> tuple[Sheet | None, list[SavedRoll]]:
    """A sheet, and its rolls that get buttons. The player's own come before a game's dozens."""
    if not (sheet := me.campaign.sheet_for(owner := _owner(me, for_player))):
        return None, []
    own = {roll.name for roll in saved_rolls(Sheet(me.campaign.sheet(owner, by=me.reader)))}
    return sheet, sorted(jobs.rolls_with_dice(sheet), key=lambda roll: roll.name not in own)
