"""``astragal restore``."""

import shutil
import tempfile

import click

from astragal.base.text import printable
from astragal.cli import options
from astragal.cli.backup import json_of, summary, verdict
from astragal.cli.recording import ledger
from astragal.cli.running import Command, say

_NEXT_STEPS = """\
Each campaign has a new dice key, so no lost roll will come again.
A deck that has cards out deals only in public until it is shuffled.
What happened after the backup is gone, so:
  - revoke again whoever you revoked since, and erase again what you erased;
  - tell your players, and give them a new checkpoint."""


@click.command("restore", cls=Command)
@click.argument("file")
@click.option("--accept-damage", is_flag=True, help="Restore a damaged backup as it is.")
@options.as_json
def command(file: str, accept_damage: bool, as_json: bool) -> int:
    """Put a backup into a database that has no campaigns. It overwrites nothing.

    FILE may come from SQLite or PostgreSQL, and from any earlier version. "-" is standard input.

    Example: astragal restore sunday.zip
    """
    with click.open_file(file, "rb") as given, tempfile.TemporaryFile() as spool:
        if not given.seekable():  # a zip file is read from its end
            shutil.copyfileobj(given, spool)
        contents = ledger().restore(
            given if given.seekable() else spool, accept_damage=accept_damage
        )
    restored = f"Restored {summary(contents)}, as of {printable(contents.time)}."
    say(as_json, json_of(contents), f"{restored}\n{_NEXT_STEPS}")
    return verdict(contents)
