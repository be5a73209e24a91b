"""``astragal games``."""

import shutil
import textwrap

import click

from astragal import sheets
from astragal.cli import options
from astragal.cli.running import Command, echo_json
from astragal.display.tabular import aligned


@click.command("games", cls=Command)
@click.argument("name", required=False, metavar="[GAME]")
@options.as_json
def command(name: str | None, as_json: bool) -> None:
    """List the games that come with Astragal, or the rolls of one.

    \b
    Examples:
      astragal games
      astragal games blades
      astragal odds 'action(2)' --sheet blades
    """
    names = [name.lower()] if name else sheets.games()
    if as_json:
        echo_json(_described(names[0]) if name else {"games": list(map(_described, names))})
    elif name:
        _list_rolls(names[0])
    else:
        for line in aligned([(game, _title(game)) for game in names], left=2):
            click.echo(line.rstrip())
        click.echo("\nFor the rolls of one: astragal games GAME")


def _title(game: str) -> str:
    return sheets.texts_of(sheets.game(game))[0].partition("\n")[0].lstrip("# ")


def _described(game: str) -> dict[str, object]:
    rolls = [
        {
            "name": roll.name,
            "parameters": [each.name for each in roll.parameters],
            "call": roll.call,
            "help": roll.comment,
        }
        for roll in sheets.saved_rolls(sheets.game(game))
    ]
    return {"name": game, "title": _title(game), "rolls": rolls}


def _list_rolls(game: str) -> None:
    width = max(shutil.get_terminal_size().columns - 4, 40)
    click.echo(f"{_title(game)}\n")
    for roll in sheets.saved_rolls(sheets.game(game)):
        click.echo(roll.call)
        click.echo(textwrap.indent(textwrap.fill(roll.comment, width), "    "))
    click.echo(f"\nTo use them, add --sheet {game} to astragal roll or astragal odds.")
