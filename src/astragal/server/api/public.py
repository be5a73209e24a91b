"""The routes that need no token and record nothing. Workers make the slow answers, as text."""

import json

from fastapi import Request, Response
from pydantic import BaseModel, Field, StrictInt

from astragal.forum import preview_post
from astragal.forum.model import PostJson
from astragal.reports import exports, outputs
from astragal.reports.advice import ChoicesJson, advice_json
from astragal.reports.rolls import RollJson, result_json
from astragal.server import jobs
from astragal.server.access import VISIT
from astragal.server.api.bodies import Body, Dice
from astragal.server.api.posts import Draft
from astragal.server.api.routing import api_router
from astragal.server.refusals import Json
from astragal.server.service import Shared
from astragal.server.throttle import address_of
from astragal.sheets import Sheet, games

router = api_router("", "Open to all")


class Health(BaseModel):
    ok: bool


@router.get("/healthz")
def health(service: Shared) -> Health:
    """200 when the database can be read and written, and 503 when it cannot."""
    service.ledger.database.check_health()
    return Health(ok=True)


class Notation(Dice):
    game: str = Field(
        "",
        description="A game whose rolls it may call.",
        json_schema_extra={"enum": ["", *games()]},
    )
    sheet: str = Field(
        "",
        max_length=jobs.PROGRAM_LIMITS.characters,
        description="Saved rolls, as text. They hide those of the game.",
        examples=["stealth = d20 + 3"],
    )

    def question(self) -> tuple[str, str, dict[str, int], Sheet | None]:
        return self.notation, self.dialect, self.variables, jobs.sheet_of(self.game, self.sheet)


@router.post("/api/v1/roll", response_model=RollJson, dependencies=[VISIT])
def roll(body: Notation) -> Response:
    """Answers as `astragal roll --json` does."""
    return Json(result_json(jobs.rolled(*body.question())))


class OddsRequest(Notation):
    depth: StrictInt | None = Field(None, ge=0, description="The most dice that one die may add.")


@router.post("/api/v1/odds", response_model=exports.OddsJson)
async def odds(body: OddsRequest, request: Request, service: Shared) -> Response:
    """Answers as `astragal odds --json` does."""
    return _as_json(await service.workers.run(address_of(request), _odds, body))


def _odds(body: OddsRequest) -> str:
    found = jobs.report(*body.question(), depth=body.depth)
    jobs.check_size([found], "odds")
    return "".join(exports.json_pieces(found))


@router.post("/api/v1/advise", response_model=ChoicesJson)
async def advise(body: Notation, request: Request, service: Shared) -> Response:
    """Answers as `astragal advise --json` does."""
    return _as_json(await service.workers.run(address_of(request), _advice, body))


def _advice(body: Notation) -> str:
    found = jobs.best_options(*body.question())
    means = (option.mean for each in found for option in each.options)
    jobs.check_bytes(sum(100 + mean.denominator.bit_length() * 0.6 for mean in means), "advise")
    return json.dumps(advice_json(found))


class AnyDiceRequest(Body):
    program: str = Field(examples=["output [highest 3 of 4d6]"])


class AnyDiceOutputs(BaseModel):
    outputs: list[outputs.OutputJson]


@router.post("/api/v1/anydice", response_model=AnyDiceOutputs)
async def anydice(body: AnyDiceRequest, request: Request, service: Shared) -> Response:
    """Answers with a list of what `astragal anydice --json` prints."""
    return _as_json(await service.workers.run(address_of(request), _outputs, body.program))


def _outputs(program: str) -> str:
    found = jobs.anydice_reports(program)
    jobs.check_size(found, "anydice")
    listed = exports.array_pieces(map(outputs.json_pieces, found))
    return "".join(exports.object_pieces({"outputs": listed}))


@router.post("/api/v1/preview", response_model=PostJson)
async def preview(body: Draft, request: Request, service: Shared) -> Response:
    """Answers as `astragal post --preview --json` does."""
    return _as_json(await service.workers.run(address_of(request), _preview, body))


def _preview(body: Draft) -> str:
    post = preview_post(body.source, date=body.date, markup=body.markup or "bbcode")
    return json.dumps(post.as_json())


def _as_json(text: str) -> Response:
    return Response(text, media_type=Json.media_type)
