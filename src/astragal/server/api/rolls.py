"""Recorded rolls, draws and turn orders. Each is shown as the token's reader may see it."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field, StrictBool, StrictInt

from astragal.base.shapes import Described
from astragal.base.stack import processor_time
from astragal.ledger.rolls.recorded import RecordedRoll, RecordedRollJson
from astragal.ledger.store import Holder
from astragal.ledger.turn_orders import TurnOrder
from astragal.server import links
from astragal.server.access import Caller, reader_for
from astragal.server.api.bodies import Body, Dice, Names, Recorded, RollOrDraw
from astragal.server.api.routing import (
    SECONDS_FOR_A_PAGE,
    As,
    IdempotencyKey,
    Limit,
    Next,
    api_router,
    author,
)
from astragal.server.refusals import Json

router = api_router()


class LinkedRoll(RecordedRollJson):
    link: Annotated[str, Described("The path of the roll's receipt page, on this service.")]


def _shown(caller: Holder, roll: RecordedRoll) -> dict[str, object]:
    return roll.as_json() | {"link": links.receipt(caller.campaign, roll.number)}


class RollRequest(Dice, RollOrDraw):
    pass


@router.post("/rolls", response_model=LinkedRoll)
def record_roll(
    body: RollRequest, caller: Caller, idempotency_key: IdempotencyKey = None, by: As = None
) -> Response:
    """Roll and record. A roll whose dice lead to an error is recorded too, with its `error`."""
    asked, player = body.model_dump(exclude={"player"}), author(caller, body.player, by)
    made = caller.campaign.roll(**asked, player=player, idempotency_key=idempotency_key)
    return Json(_shown(caller, made))


class DrawRequest(RollOrDraw):
    table: str
    count: StrictInt = 1
    deck: StrictBool = Field(False, description="Makes it a deck first, if a game master asks.")


@router.post("/draws", response_model=LinkedRoll)
def draw(
    body: DrawRequest, caller: Caller, idempotency_key: IdempotencyKey = None, by: As = None
) -> Response:
    """Draw and record. It is a roll whose `draws` hold what was drawn. A deck deals into a hand."""
    asked, player = body.model_dump(exclude={"player"}), author(caller, body.player, by)
    made = caller.campaign.draw(**asked, player=player, idempotency_key=idempotency_key)
    return Json(_shown(caller, made))


class TurnOrderRequest(Recorded):
    """It takes a `notation`, which is rolled with each player's sheet, or else a `table`."""

    players: Names = Field([])
    characters: Names = Field([], description="The game master's own, such as The ogre.")
    notation: str = Field("", examples=["initiative"])
    table: str = ""
    label: str = ""


class Turns(BaseModel):
    rolls: list[LinkedRoll] = Field(description="In the order of their turns.")


@router.post("/turn-orders", response_model=Turns)
def roll_turn_order(
    body: TurnOrderRequest, caller: Caller, idempotency_key: IdempotencyKey = None, by: As = None
) -> Response:
    """For a game master: one public roll or card for each player and character, or none at all."""
    asked = TurnOrder(**body.model_dump(exclude={"player"}), idempotency_key=idempotency_key)
    rolls = caller.campaign.roll_turn_order(asked, by=author(caller, body.player, by))
    return Json({"rolls": [_shown(caller, roll) for roll in rolls]})


class Log(BaseModel):
    rolls: list[LinkedRoll]
    next: Next


@router.get("/rolls", response_model=Log)
def log(
    caller: Caller,
    after: Annotated[int, Query(ge=0, description="Start after the roll of this number.")] = 0,
    limit: Limit = 50,
    player: Annotated[str | None, Query(description="Only this player's rolls.")] = None,
    reader: As = None,
) -> Response:
    """A page of the log. One with huge rolls is shorter than `limit`: only `next` marks the end."""
    deadline = processor_time() + SECONDS_FOR_A_PAGE
    page: list[dict[str, object]] = []
    for roll in caller.campaign.log(reader=reader_for(caller, reader), player=player, after=after):
        if page and (len(page) == limit or processor_time() > deadline):
            return Json({"rolls": page, "next": page[-1]["number"]})
        page.append(_shown(caller, roll))
    return Json({"rolls": page, "next": None})


@router.get("/rolls/{number}", response_model=LinkedRoll)
def one_roll(number: int, caller: Caller, reader: As = None) -> Response:
    """A roll that the reader may not see is `withheld`."""
    return Json(_shown(caller, caller.campaign.recorded(number, reader=reader_for(caller, reader))))


@router.post("/rolls/{number}/reveal", response_model=LinkedRoll)
def reveal(number: int, caller: Caller, by: As = None) -> Response:
    """Make a secret or private roll public."""
    return Json(_shown(caller, caller.campaign.reveal(number, by=reader_for(caller, by))))


class Void(Body):
    reason: str = ""


@router.post("/rolls/{number}/void", response_model=LinkedRoll)
def void(number: int, caller: Caller, body: Void | None = None, by: As = None) -> Response:
    """For a game master: mark a roll as not counting."""
    reason = body.reason if body else ""
    voided = caller.campaign.void(number, by=reader_for(caller, by), reason=reason)
    return Json(_shown(caller, voided))
