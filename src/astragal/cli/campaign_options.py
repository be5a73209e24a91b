"""What the subcommands of ``astragal campaign`` share."""

import click

from astragal.base.text import shorten
from astragal.cli.recording import ledger
from astragal.ledger.campaign import Campaign
from astragal.ledger.people import Reader

named = click.argument(
    "campaign", metavar="NAME", callback=lambda _, __, name: ledger().campaign(name)
)
numbered = click.argument("number", type=int)
reader = click.option("--as", "reader", metavar="PLAYER", help="See what this player may see.")
actor = click.option("--as", "by", metavar="PLAYER", help="Who does it.  [default: the host]")
reason = click.option("--reason", default="", metavar="TEXT", help="Why. Everyone can read it.")


def as_read_by(campaign: Campaign, name: str | None) -> Reader:
    found = campaign.reader(name)
    if name is not None and found.player is None:
        stranger = f'Nobody in this campaign is called "{shorten(name)}"'
        click.echo(f"{stranger}, so this is what the public sees.", err=True)
    return found
