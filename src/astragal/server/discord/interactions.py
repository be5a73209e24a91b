"""The parts that we read of what Discord sends."""

from typing import Annotated, NamedTuple

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from astragal.base.arguments import whole_number
from astragal.base.errors import DiceError
from astragal.ledger.quick_rolls import hiding_asked_by
from astragal.server.discord.api import ID

_PING, _COMMAND, _AUTOCOMPLETE = 1, 2, 4
_PRIVATE_THREAD = 12
_THREADS = 10, 11, _PRIVATE_THREAD
_ALWAYS_PRIVATE = ("campaign join", "campaign show", "sheet ", "hand see", "hand discard")
_Id = Annotated[str, Field(pattern=f"^{ID}$")]


class _Kind(BaseModel):
    type: int


class _Option(BaseModel):
    """A command, a subcommand or an argument."""

    name: str
    value: object = None
    focused: bool = False
    options: list["_Option"] = []


class User(BaseModel):
    id: _Id


class Interaction(BaseModel):
    id: _Id
    application_id: _Id
    token: str = Field(repr=False)
    data: _Option
    channel: _Id = Field(validation_alias=AliasChoices("channel_id", AliasPath("channel", "id")))
    user: User = Field(validation_alias=AliasChoices(AliasPath("member", "user"), "user"))
    channel_type: int = Field(0, validation_alias=AliasPath("channel", "type"))
    parent_id: _Id | None = Field(None, validation_alias=AliasPath("channel", "parent_id"))

    @property
    def parent(self) -> str | None:
        """The channel of a thread. Any other channel's ``parent_id`` is its category."""
        return self.parent_id if self.channel_type in _THREADS else None

    @property
    def is_in_private_thread(self) -> bool:
        return self.channel_type == _PRIVATE_THREAD


class Command(NamedTuple):
    name: str
    """With its subcommand, as in ``campaign join``."""
    options: dict[str, object]
    interaction: Interaction
    focused: str | None
    """The option that is being typed, if this only asks for completions."""

    def text(self, option: str, default: str = "") -> str:
        return str(self.options.get(option, default))

    def number(self, option: str, default: int = 0) -> int:
        return whole_number(self.options.get(option, default), f'"{option}"')

    def is_set(self, option: str) -> bool:
        return self.options.get(option) is True

    @property
    def idempotency_key(self) -> str:
        return f"discord-{self.interaction.id}"

    @property
    def is_blind(self) -> bool:
        return self.is_set("blind") or hiding_asked_by(self.text("dice")) == "blind"

    @property
    def is_private(self) -> bool:
        """Whoever sees an answer can also see what was typed, such as an invitation."""
        return (
            self.is_set("private")
            or self.name.startswith(_ALWAYS_PRIVATE)
            or hiding_asked_by(self.text("dice")) is not None
            or self.is_blind
        )


def read(body: bytes) -> Command | None:
    """None for a ping."""
    try:
        if (kind := _Kind.model_validate_json(body).type) == _PING:
            return None
        if kind not in (_COMMAND, _AUTOCOMPLETE):
            raise DiceError("Only pings, slash commands and their completions are answered.")
        interaction = Interaction.model_validate_json(body)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "JSON"
        raise DiceError(f"The interaction's {place} is missing or malformed.") from None
    name, options = interaction.data.name, interaction.data.options
    if options and options[0].value is None:
        name, options = f"{name} {options[0].name}", options[0].options
    focused = next((option.name for option in options if option.focused), "")
    values = {option.name: option.value for option in options}
    return Command(name, values, interaction, focused if kind == _AUTOCOMPLETE else None)
