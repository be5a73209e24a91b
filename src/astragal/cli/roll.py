"""``astragal roll``."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import click

from astragal.api import roll
from astragal.base.errors import DiceError, NotationError
from astragal.cli import options, recording
from astragal.cli.running import BAD_INPUT, Command, complain, echo_json, wants_colour, warn
from astragal.language.dialects import Dialect
from astragal.reports.rolls import result_json
from astragal.result import READING_LENGTH

if TYPE_CHECKING:
    from astragal.sheets import Sheet


@click.command("roll", cls=Command)
@click.argument("words", nargs=-1, metavar="[EXPR]")
@options.dialect
@options.variables
@options.sheet
@options.seed
@options.faces
@click.option("--markdown", is_flag=True, help="Write the reading in Markdown, for chat.")
@click.option(
    "--max-length",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Abbreviate long pools to fit N characters; 0 never does.  [default: {READING_LENGTH}]",
)
@recording.options
@recording.roll_options
@options.as_json
def command(
    words: tuple[str, ...],
    dialect: Dialect,
    pairs: tuple[str, ...],
    sheet: "Sheet | None",
    seed: int | None,
    faces: str | None,
    markdown: bool,
    max_length: int | None,
    as_json: bool,
    campaign: str | None,
    player: str,
    **asked: Any,
) -> int:
    """Roll dice and show each one.

    With no EXPR, or "-", it rolls each line of piped input, or opens a prompt. Put quotes around
    notation that has any of ( ) { } [ ] < > ! * ; # " so that the shell leaves it alone.

    \b
    Examples:
      astragal roll 2d20kh1 + 5
      astragal roll 6x 4d6kh3
      astragal roll 'd20+str >= 15' --var str=3
      astragal roll 'stealth adv' --sheet hero.txt
      astragal roll 4d6kh3 --faces 6,2,3,5
      astragal roll d20+5 --campaign moria --player Bo --label Stealth
    """
    chosen = click.get_current_context().get_parameter_source("dialect")
    if campaign is not None and chosen is click.core.ParameterSource.ENVIRONMENT:
        dialect = "native"  # what a record means must not depend on a setting
    source, variables = options.source_from(seed, faces), options.variables_from(pairs)
    roll_one = partial(roll, dialect=dialect, variables=variables, source=source, sheet=sheet)
    length = READING_LENGTH if max_length is None else max_length or None

    style: Literal["markdown", "terminal", "plain"]
    style = "markdown" if markdown else "terminal" if wants_colour() and not as_json else "plain"
    if sheet is not None and campaign is not None:
        advice = 'Set the campaign\'s own with "astragal campaign sheet".'
        raise DiceError(f"A recorded roll cannot use --sheet. {advice}")
    log = recording.campaign_for(
        campaign,
        needed={"--player": player},
        only_with=recording.by_option(asked),
        never_with={"--seed": seed, "--faces": faces},
    )
    if asked["idempotency_key"] is not None and words in ((), ("-",)):
        raise DiceError("An idempotency key belongs to one roll, so give that roll as an argument.")

    def attempt(text: str, last: bool = False) -> bool:
        if log:
            given = {name: value for name, value in asked.items() if value}
            recorded = log.roll(text, player=player, dialect=dialect, variables=variables, **given)
            recording.show(recorded, style, length, as_json)
            return True
        try:
            result = roll_one(text)
        except NotationError:
            if dialect != "strict":
                raise
            click.echo('{"error": "Invalid input"}' if as_json else "Invalid input")
            return False
        if last:
            options.check_all_used(source)
        if as_json:
            echo_json(result_json(result, style, length))
        elif dialect == "strict":
            click.echo(result.total)
        else:
            click.echo(result.render(style, max_length=length))
            warn(result.warnings)
        return True

    if words and words != ("-",):
        return 0 if attempt(" ".join(words), last=True) else BAD_INPUT
    if sys.stdin is None:
        raise DiceError("There is nothing to roll, and no input to read. Try: astragal roll 2d6")
    if sys.stdin.isatty():
        _prompt(attempt)
        return 0
    all_good = _roll_lines(attempt, skip_comments=dialect != "strict")
    options.check_all_used(source)
    return 0 if all_good else BAD_INPUT


def _roll_lines(attempt: Callable[[str], bool], skip_comments: bool) -> bool:
    """A bad line is reported, and does not stop the rest."""
    all_good = True
    with click.open_file("-", encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if skip_comments and line.lstrip()[:1] in ("", "#"):
                continue
            try:
                all_good &= attempt(line.rstrip("\r\n"))
            except DiceError as error:
                complain(error, f" on line {number}")
                all_good = False
    return all_good


def _prompt(attempt: Callable[[str], bool]) -> None:
    click.echo('Type dice, such as 2d6+1. Enter alone rolls them again; "quit" leaves.', err=True)
    for text in _typed_lines():
        try:
            attempt(text)
        except DiceError as error:
            complain(error)


def _typed_lines() -> Iterator[str]:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401, as importing it gives input() its history
    latest = ""
    while True:
        try:
            typed = input("roll> ").strip()
        except (EOFError, KeyboardInterrupt):
            click.echo()
            return
        if typed.lower() in ("quit", "exit", "q"):
            return
        if typed.lower() in ("help", "?"):
            click.echo("Examples: d20+5   2d20kh1   6x 4d6kh3   3d6!   8d10cs>=7   d20+5, 2d6+3")
        elif latest := typed or latest:
            yield latest
