"""What the bodies of many requests share."""

from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    model_validator,
)

from astragal.language.dialects import DIALECTS

_MOST_MEMBERS = 200


def _few(members: object) -> object:
    """Runs before pydantic, which would stall the server to describe a fault in every member."""
    if isinstance(members, dict | list) and len(members) > _MOST_MEMBERS:
        raise ValueError(f"it has more than {_MOST_MEMBERS} members")
    return members


FEW = BeforeValidator(_few)
Names = Annotated[list[str], FEW]
To = Annotated[Names, Field(description="Makes it private, to these players.")]
Character = Annotated[str, Field(description="A caption: whom the player speaks for.")]


class Body(BaseModel):
    """A member that is not known is refused, since it may be a misspelt one."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, body: object) -> object:
        if not isinstance(body := _few(body), dict):
            return body
        return {name: value for name, value in body.items() if value is not None}


class Dice(Body):
    notation: str = Field(examples=["2d20kh1+str"])
    dialect: str = Field("native", json_schema_extra={"enum": list(DIALECTS)})
    variables: Annotated[dict[str, StrictInt], FEW] = Field({}, examples=[{"str": 3}])


class Recorded(Body):
    player: str | None = Field(None, description="For a service: the player it acts for.")
    nonce: str = Field("", description="The player's own random text, which enters the seed.")


class RollOrDraw(Recorded):
    label: str = ""
    character: Character = ""
    secret: StrictBool = False
    blind: StrictBool = Field(False, description="Only game masters see it, until one reveals it.")
    to: To = []
    for_player: str | None = Field(None, description="For a game master: whose roll or hand it is.")
