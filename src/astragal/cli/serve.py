"""``astragal serve``."""

import os
import socket
import threading
import time

import click

from astragal.base.errors import DiceError
from astragal.base.text import printable
from astragal.cli import options
from astragal.cli.running import Command, say
from astragal.cli.site import note_served
from astragal.ledger import StorageError
from astragal.ledger.store import Ledger
from astragal.server.host_tokens import HostTokens

_FIRST_STEPS = """\
There are no campaigns yet. Open this link to start one, and keep it to yourself:
  {link}
It works for an hour. "astragal host" prints a new one."""
# Longer than a proxy keeps an idle connection, which for Caddy is two minutes. If the server closed
# it first, a request that was on its way would get a 502.
KEEP_ALIVE = 150  # seconds


@click.command("serve", cls=Command)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Server processes."
)
@options.as_json
def command(host: str, port: int, workers: int, as_json: bool) -> None:
    """Serve the pages, the HTTP API and Discord's commands.

    \b
    Examples:
      astragal serve
      astragal serve --host 0.0.0.0 --port 8080 --workers 4
    """
    try:
        import uvicorn

        from astragal.server.app import create_app
    except ModuleNotFoundError:
        raise DiceError("The service needs an extra: pip install 'astragal[server]'") from None
    create_app()  # so that a bad setting is refused here, and not in each server process
    port = _free_port(host, port)
    threading.Thread(target=_announce, args=(host, port, as_json), daemon=True).start()
    uvicorn.run(
        "astragal.server.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,  # a receipt's address is as good as a key to it
        log_level="warning",
        timeout_keep_alive=KEEP_ALIVE,
        timeout_graceful_shutdown=2,  # event streams would otherwise hold it up
    )


def _free_port(host: str, port: int) -> int:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as trial:
            return int(trial.getsockname()[1])
    except (OSError, UnicodeError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DiceError(f"Cannot listen on {host}, port {port}: {cause}.") from None


def _site(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(host: str, port: int, as_json: bool) -> None:
    """Print the address once it takes connections, since a script may use it at once."""
    own_address = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while True:
        try:
            socket.create_connection((own_address, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.02)
    site, for_links = _site(host, port), os.getenv("ASTRAGAL_URL") or _site(own_address, port)
    with Ledger() as ledger:
        note_served(ledger.home, for_links)
        say(as_json, {"url": site}, printable(f"Astragal is serving at {site}"))
        try:
            if not ledger.campaigns() and not as_json:
                link = HostTokens(ledger).link(for_links)
                click.echo(_FIRST_STEPS.format(link=printable(link)))
        except StorageError as error:
            click.echo(f"Warning: {error} Campaigns answer 503 until it can be used.", err=True)
