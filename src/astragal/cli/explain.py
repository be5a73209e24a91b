"""``astragal explain``."""

import click

from astragal.cli import options
from astragal.cli.running import Command, echo_json, warn
from astragal.explaining.explanation import explain
from astragal.sheets import Sheet


@click.command("explain", cls=Command)
@click.argument("words", nargs=-1, required=True, metavar="EXPR")
@options.dialect
@options.variables
@options.sheet
@options.as_json
def command(
    words: tuple[str, ...], dialect: str, pairs: tuple[str, ...], sheet: Sheet | None, as_json: bool
) -> None:
    """Say what a roll does, and how other rollers would read it.

    \b
    Examples:
      astragal explain 4d6kh3
      astragal explain '4d6>5' --dialect roll20
      astragal explain d20+str --var str=3
    """
    explanation = explain(" ".join(words), dialect, options.variables_from(pairs), sheet=sheet)
    if as_json:
        echo_json(explanation.as_json())
    else:
        click.echo(str(explanation))
        warn(explanation.meaning.checked.warnings)
