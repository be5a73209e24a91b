"""The routes that need no token and record nothing."""

from fastapi import Response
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
from astragal.server.api.routing import api_router, in_worker
from astragal.server.refusals import Json
from astragal.server.service import Shared
from astragal.sheets import games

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

    def job(self) -> jobs.Job:
        sheet = jobs.sheet_of(self.game, self.sheet)
        return jobs.Job(self.notation, self.dialect, self.variables, sheet)


@router.post("/api/v1/roll", response_model=RollJson, dependencies=[VISIT])
def roll(body: Notation) -> Response:
    """Answers as `astragal roll --json` does."""
    return Json(result_json(body.job().roll()))


class OddsRequest(Notation):
    depth: StrictInt | None = Field(None, ge=0, description="The most dice that one die may add.")


@in_worker(router, "/api/v1/odds", exports.OddsJson)
def odds(body: OddsRequest) -> Response:
    """Answers as `astragal odds --json` does."""
    found = body.job().odds(body.depth)
    jobs.check_size([found], "odds")
    return Response("".join(exports.json_pieces(found)), media_type=Json.media_type)


@in_worker(router, "/api/v1/advise", ChoicesJson)
def advise(body: Notation) -> Response:
    """Answers as `astragal advise --json` does."""
    found = body.job().advice()
    means = (option.mean for each in found for option in each.options)
    jobs.check_bytes(sum(100 + mean.denominator.bit_length() * 0.6 for mean in means), "advise")
    return Json(advice_json(found))


class AnyDiceRequest(Body):
    program: str = Field(examples=["output [highest 3 of 4d6]"])


class AnyDiceOutputs(BaseModel):
    outputs: list[outputs.OutputJson]


@in_worker(router, "/api/v1/anydice", AnyDiceOutputs)
def anydice(body: AnyDiceRequest) -> Response:
    """Answers with a list of what `astragal anydice --json` prints."""
    found = jobs.anydice_reports(body.program)
    jobs.check_size(found, "anydice")
    listed = exports.array_pieces(map(outputs.json_pieces, found))
    return Response("".join(exports.object_pieces({"outputs": listed})), media_type=Json.media_type)


@in_worker(router, "/api/v1/preview", PostJson)
def preview(body: Draft) -> Response:
    """Answers as `astragal post --preview --json` does."""
    return Json(preview_post(body.source, date=body.date, markup=body.markup or "bbcode").as_json())
