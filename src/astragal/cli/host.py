"""``astragal host``."""

import click

from astragal.base.errors import DiceError
from astragal.base.text import printable
from astragal.cli import options
from astragal.cli.recording import ledger
from astragal.cli.running import Command, say
from astragal.cli.site import site
from astragal.server.host_tokens import HostTokens


@click.command("host", cls=Command)
@site
@click.option("--service", is_flag=True, help="Print a token with which a forum starts campaigns.")
@click.option("--reset", is_flag=True, help="First end every such link, browser and token.")
@options.as_json
def command(url: str, service: bool, reset: bool, as_json: bool) -> None:
    """Print a link to the host's page, where you start campaigns and invite game masters.

    \b
    Examples:
      astragal host
      astragal host --reset --url https://dice.example.org
    """
    if not url.startswith(("http://", "https://")):
        raise DiceError("The server's address starts with http:// or https://.")
    tokens = HostTokens(ledger())
    if reset:
        tokens.reset()
    if service:
        token = tokens.new("service")
        say(as_json, {"token": token}, f"Token: {token}\nIt can start campaigns, and nothing else.")
    else:
        link = tokens.link(url)
        words = f"Link: {printable(link)}\nIt works for an hour. Keep it to yourself."
        say(as_json, {"url": link}, words)
