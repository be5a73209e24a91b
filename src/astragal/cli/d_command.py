"""The ``d`` command in full: notation, options and errors."""

import click

from astragal.api import roll
from astragal.base.text import printable
from astragal.cli import options
from astragal.cli.running import Command, echo_json
from astragal.display.reading import spell
from astragal.language.dialects import Dialect
from astragal.reports.rolls import result_json


@click.command("d", cls=Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("words", nargs=-1, metavar="[SIDES or EXPR]...")
@options.dialect
@options.seed
@options.faces
@options.as_json
def command(
    words: tuple[str, ...], dialect: Dialect, seed: int | None, faces: str | None, as_json: bool
) -> None:
    """Print one bare result for each argument; with none, roll a d6.

    \b
    Examples:
      d
      d 20
      d 6 6 8
      d 2d6+1 4d6kh3
    """
    source = options.source_from(seed, faces)
    results = [
        roll(options.sides_or_notation(word), dialect=dialect, source=source)
        for word in words or ["6"]
    ]
    options.check_all_used(source)
    for result in results:
        if as_json:
            echo_json(result_json(result))
        else:
            click.echo(printable(spell(result.value)))
