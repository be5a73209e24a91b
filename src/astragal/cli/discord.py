"""``astragal discord``."""

import re

import click

from astragal.base.errors import DiceError
from astragal.base.text import printable, shorten
from astragal.cli import options
from astragal.cli.campaign_options import named
from astragal.cli.recording import ledger
from astragal.cli.running import Commands, say, warn
from astragal.cli.site import site
from astragal.ledger import webhooks
from astragal.ledger.campaign import Campaign
from astragal.server.discord.api import ID, Api, Refused
from astragal.server.discord.definitions import commands

_NO_USER_INSTALL = (
    "/roll will not be offered in direct messages between people. For that, tick User Install "
    "on the app's Installation page, and register again."
)


@click.group("discord", cls=Commands)
def command() -> None:
    """Set up the slash commands that "astragal serve" answers.

    \b
    Examples:
      astragal discord register
      astragal discord bind moria 1187340029581234567
    """


def _channel(_: object, __: object, typed: str) -> str:
    found = re.fullmatch(rf"(?:https://\S+/channels/[\w@]+/)?({ID})", typed.strip())
    if found is None:
        raise DiceError(f'A channel is given by its id or its link, unlike "{shorten(typed)}".')
    return found[1]


channel = click.argument("channel", callback=_channel)


@command.command()
@options.as_json
def register(as_json: bool) -> None:
    """Give your Discord app its commands, in place of any that it has.

    Set ASTRAGAL_DISCORD_APPLICATION_ID and ASTRAGAL_DISCORD_BOT_TOKEN first.

    Example: astragal discord register
    """
    try:
        Api().register(registered := commands(for_users=True))
    except Refused as refusal:
        if "integration_types" not in refusal.fields:
            raise
        Api().register(registered := commands(for_users=False))
        warn([_NO_USER_INSTALL])
    names = [str(entry["name"]) for entry in registered]
    say(as_json, {"commands": names}, f"Registered /{', /'.join(names)}.")


@command.command()
@named
@channel
@options.as_json
def bind(campaign: Campaign, channel: str, as_json: bool) -> None:
    """Record a channel's rolls in a campaign. CHANNEL is its id or its link.

    Example: astragal discord bind moria 1187340029581234567
    """
    campaign.discord.bind(channel)
    words = f'Rolls in channel {channel} are now recorded in "{campaign.name}".'
    say(as_json, {"channel": channel, "campaign": campaign.name}, words)


@command.command()
@channel
@options.as_json
def unbind(channel: str, as_json: bool) -> None:
    """Stop recording a channel's rolls.

    Example: astragal discord unbind 1187340029581234567
    """
    if (campaign := ledger().campaign_of_channel(channel)) is None:
        raise DiceError(f"Channel {channel} is not bound to a campaign.")
    campaign.discord.unbind(channel)
    words = f'Rolls in channel {channel} are no longer recorded in "{campaign.name}".'
    say(as_json, {"channel": channel, "campaign": campaign.name}, words)


@command.command()
@named
@click.argument("address", required=False)
@click.option("--remove", is_flag=True, help="Tell no channel.")
@site
@options.as_json
def webhook(campaign: Campaign, address: str | None, remove: bool, url: str, as_json: bool) -> None:
    """Have the server tell a channel who has posted. With no ADDRESS, show how that is going.

    Example: astragal discord webhook moria https://discord.com/api/webhooks/ID/TOKEN
    """
    if address is not None and remove:
        raise DiceError("Give an ADDRESS or --remove, not both.")
    if address is not None:
        campaign.discord.webhook.set(address, url)
    if remove:
        campaign.discord.webhook.remove()
    words = "No channel is told of posts."
    if found := campaign.discord.webhook.get():
        state = "no longer works" if found.is_gone else "is told of each public post"
        words = f"Webhook {found.id} {state}."
        if found.problem:
            words += f"\nThe last message was not delivered. {printable(found.problem)}"
    say(as_json, webhooks.as_json(found), words)
