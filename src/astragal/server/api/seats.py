"""Starting a campaign, and who is in it: seats, their links and their names."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

from astragal.base.shapes import SeatJson
from astragal.ledger.errors import Forbidden
from astragal.ledger.people import Role
from astragal.ledger.store import Holder
from astragal.ledger.text import checked_name
from astragal.server import links
from astragal.server.access import VISIT, Caller, GameMaster
from astragal.server.api.bodies import Body
from astragal.server.api.routing import api_router
from astragal.server.service import Shared

router = api_router("/api/v1/campaigns")

_bearer = HTTPBearer(
    scheme_name="host", description="From `astragal host --service`.", auto_error=False
)


def _allowed_by_host(
    service: Shared, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    if not (given and service.host_tokens.accepts("service", given.credentials)):
        cause = 'This needs a token from "astragal host --service".'
        raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


class CampaignRequest(Body):
    name: str
    gm: str | None = Field(None, description="Its game master, for whom the service may act.")
    service: str = Field("forum", description="The name under which the service holds its token.")


class NewCampaign(BaseModel):
    name: str
    key: str
    token: str = Field(description="A service's token for it, which is shown only this once.")


@router.post("", dependencies=[VISIT, Depends(_allowed_by_host)])
def start_campaign(body: CampaignRequest, service: Shared) -> NewCampaign:
    """Start a campaign, and get a service's token for it."""
    holder = checked_name(body.service, "A service's name")
    campaign = service.ledger.create(body.name, gm=body.gm)
    token = campaign.invite(holder, role="service")
    return NewCampaign(name=campaign.name, key=campaign.key, token=token)


class Campaign(BaseModel):
    name: str
    key: str = Field(description="The fingerprint of the key that signs its log.")
    rolls: int
    player: str
    seat: SeatJson
    role: Role


@router.get("/{name}")
def about(caller: Caller) -> Campaign:
    """The campaign, and who the token stands for."""
    return Campaign(
        name=caller.campaign.name,
        key=caller.campaign.key,
        rolls=caller.campaign.rolls,
        player=caller.player,
        seat=caller.seat,
        role=caller.role,
    )


class Member(BaseModel):
    player: str
    seat: SeatJson
    gm: bool
    rolls: int
    tokens: int
    service_tokens: int


class Members(BaseModel):
    players: list[Member]


@router.get("/{name}/invitations")
def players(caller: GameMaster) -> Members:
    """For a game master: everyone in the campaign, and how many tokens each holds."""
    return Members(players=[Member(**member._asdict()) for member in caller.campaign.members()])


class Invitation(Body):
    player: str
    role: Role | None = Field(None, description="A seat keeps its role, unless this is `gm`.")


class Token(BaseModel):
    token: str
    url: str = Field(description="The invitation, for a browser.")
    player: str
    seat: SeatJson
    role: Role
    known: bool = Field(description="Whether it opens the seat of a name that was already known.")
    warnings: list[str] = Field(description="Such as that the seat's name is spelt otherwise.")


@router.post("/{name}/invitations")
def invite(body: Invitation, caller: GameMaster, request: Request) -> Token:
    """For a game master: make a token, which is shown only this once.

    It ends the seat's earlier tokens, and opens none of its earlier private messages or rolls.
    """
    is_known = caller.campaign.reader(body.player).seat is not None
    token = caller.campaign.invite(body.player, role=body.role, by=caller.reader)
    return _token(caller, request, body.player, token, is_known)


@router.post("/{name}/links")
def link_for_another_device(caller: Caller, request: Request) -> Token:
    """Make another token for the caller's own seat. It opens what the caller's does."""
    _refuse_service(caller)
    token = caller.campaign.invite(caller.seat, by=caller.reader, keep_others=True)
    return _token(caller, request, caller.seat, token, is_known=True)


def _token(caller: Holder, request: Request, who: str, token: str, is_known: bool) -> Token:
    invited = caller.campaign.reader(who)
    assert invited.player and invited.seat
    warning = f"This opens the seat of {invited.player}, who spells it otherwise."
    return Token(
        token=token,
        url=caller.campaign.invitation(links.site(request), token),
        player=invited.player,
        seat=invited.seat,
        role="gm" if invited.gm else "player",
        known=is_known,
        warnings=[warning] if who not in (invited.seat, invited.player) else [],
    )


class Revoked(BaseModel):
    revoked: int = Field(description="How many tokens were ended.")


@router.delete("/{name}/invitations/{player}")
def revoke(player: str, caller: GameMaster) -> Revoked:
    """For a game master: end all of a player's tokens, unless they are the last game master."""
    return Revoked(revoked=caller.campaign.revoke(player, by=caller.reader))


@router.delete("/{name}/links")
def end_other_links(caller: Caller) -> Revoked:
    """End every token of the caller's own seat but the one that asks."""
    _refuse_service(caller)
    return Revoked(revoked=caller.campaign.end_other_links(caller.reader, caller.token))


def _refuse_service(caller: Holder) -> None:
    if caller.role == "service":
        raise Forbidden("Only the host makes or ends a service's tokens.")


class NewName(Body):
    name: str


class Renamed(BaseModel):
    player: str


@router.post("/{name}/players/{player}/rename")
def rename(player: str, body: NewName, caller: Caller) -> Renamed:
    """For a game master or a service. The player keeps their tokens, rolls, posts and sheet."""
    caller.campaign.rename(player, body.name, by=caller.reader._replace(gm=caller.role != "player"))
    return Renamed(player=caller.campaign.reader(body.name).player or body.name)
