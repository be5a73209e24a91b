"""Which campaign a command is given in, and by whom."""

from contextlib import suppress
from typing import NamedTuple

from astragal.ledger.campaign import Campaign
from astragal.ledger.errors import Forbidden, NotFound, StorageError
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.store import Ledger
from astragal.server import jobs
from astragal.server.discord.interactions import Command
from astragal.server.discord.sheet_lines import own_lines
from astragal.sheets import Sheet


class Seating(NamedTuple):
    campaign: Campaign
    user: str
    is_inherited: bool = False
    """Whether this is a thread that is bound only through its channel."""

    @property
    def reader(self) -> Reader:
        return self.campaign.discord.reader(self.user) or PUBLIC

    @property
    def player(self) -> Reader:
        if player := self.campaign.discord.reader(self.user):
            return player
        if self.campaign.discord.once_joined(self.user):
            raise Forbidden(
                "The invitation that you joined with was revoked or replaced. Use /campaign join "
                "with your newest link, or ask a game master for one."
            )
        raise Forbidden(
            "This channel's rolls are recorded, so you need a seat. Ask a game master for an "
            "invitation, and use /campaign join."
        )


def find(command: Command, ledger: Ledger) -> Seating | None:
    interaction = command.interaction
    if campaign := ledger.campaign_of_channel(interaction.channel):
        return Seating(campaign, interaction.user.id)
    if interaction.parent and (campaign := ledger.campaign_of_channel(interaction.parent)):
        return Seating(campaign, interaction.user.id, is_inherited=True)
    return None


def required(command: Command, ledger: Ledger) -> Seating:
    if (seating := find(command, ledger)) is None:
        raise NotFound("That needs a channel that is bound to a campaign. See /campaign bind.")
    return seating


def sheet_for(command: Command, ledger: Ledger) -> tuple[Sheet | None, set[str]]:
    """The sheet of the chosen game or else of the user, and its names that only a GM may see."""
    if game := command.text("game"):
        return jobs.sheet_of(game), set()
    with suppress(StorageError):  # odds need no database
        if seating := find(command, ledger):
            campaign, me = seating.campaign, seating.reader
            owner = campaign.reader(command.text("for")) if me.gm and command.text("for") else me
            secret = campaign.sheet(owner.seat) if owner.gm else ""
            return campaign.sheet_for(owner), set(own_lines(secret))
    return None, set()
