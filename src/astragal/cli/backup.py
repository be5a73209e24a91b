"""``astragal backup``."""

import os
import sys
from pathlib import Path

import click

from astragal.base.errors import DiceError
from astragal.base.text import counted, printable
from astragal.cli import options
from astragal.cli.recording import ledger
from astragal.cli.running import NEGATIVE_VERDICT, Command, say
from astragal.ledger.backups import Contents, is_backup
from astragal.ledger.scratch import scratch_folder, sync_folder

_KEEP_IT_PRIVATE = "Keep it private: it holds the keys, and every hidden roll and message."


@click.command("backup", cls=Command)
@click.argument("file")
@options.as_json
def command(file: str, as_json: bool) -> int:
    """Save every campaign and the keys in one file. The server may be running.

    FILE replaces an earlier backup, but no other file. "-" is standard output. A damaged ledger is
    saved only under a new name, and the exit status is then 1.

    Example: astragal backup sunday.zip
    """
    if file == "-":
        if as_json or sys.stdout.isatty():
            raise DiceError('"-" sends the backup to a file or a pipe, with no --json.')
        contents = ledger().back_up(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return verdict(contents)
    contents = _save(Path(file))
    what = "the damaged ledger as it is" if contents.damage else summary(contents)
    say(as_json, json_of(contents), f"Saved {what} in {printable(file)}.\n{_KEEP_IT_PRIVATE}")
    return verdict(contents)


def summary(contents: Contents) -> str:
    rolls = sum(contents.rolls.values())
    return f"{counted(len(contents.rolls), 'campaign')} with {counted(rolls, 'roll')}"


def json_of(contents: Contents) -> dict[str, object]:
    campaigns = [{"name": name, "rolls": rolls} for name, rolls in contents.rolls.items()]
    return {"time": contents.time, "campaigns": campaigns, "damage": contents.damage}


def verdict(contents: Contents) -> int:
    if not contents.damage:
        return 0
    click.echo(f"This backup is damaged. {contents.faults} Keep your earlier ones.", err=True)
    return NEGATIVE_VERDICT


def _save(path: Path) -> Contents:
    """The file appears whole, and for its owner alone. A failure leaves the last backup."""
    shown, path = printable(str(path)), Path(os.path.realpath(path))
    if path.exists() and not (path.is_file() and (is_backup(path) or not path.stat().st_size)):
        raise DiceError(f"{shown} exists, and is not a backup. Give the name of a new file.")
    try:
        with scratch_folder(path.parent) as folder:
            (unfinished := folder / "backup").touch(0o600)
            with unfinished.open("wb") as file:
                contents = ledger().back_up(file)
                file.flush()
                os.fsync(file.fileno())
            if contents.damage and is_backup(path):
                raise DiceError(
                    f"The ledger is damaged, so {shown} was not replaced. {contents.faults} "
                    "To save the ledger as it is, give the name of a new file."
                )
            unfinished.replace(path)
            sync_folder(path.parent)
    except OSError as error:
        raise DiceError(f"Cannot write {shown}: {error.strerror}.") from None
    return contents
