"""What every command shares: arguments that start with a minus, output, and exit statuses."""

import io
import os
import sys
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

import click

from astragal.base.errors import DiceError
from astragal.base.text import printable

NEGATIVE_VERDICT = 1
BAD_INPUT = 2
_CLOSED_PIPE = 141  # as if killed by SIGPIPE; click's own 1 would read as a verdict


class Command(click.Command):
    """A command for which ``-1d6+10`` is notation, not an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {
            spelling: not option.is_flag
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for spelling in (*option.opts, *option.secondary_opts)
        }
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for arg in rest:
            if arg == "--":
                words += rest
            elif takes_value.get(arg):
                if (value := next(rest, None)) is None:
                    ctx.fail(f"Option '{arg}' requires an argument.")
                options += [arg, value]
            elif arg in takes_value or (arg.startswith("--") and arg[2:4].isalpha()):
                options.append(arg)
            else:
                words.append(arg)
        return super().parse_args(ctx, [*options, "--", *words])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            sys.stdout = io.StringIO()
            return _CLOSED_PIPE


class Commands(click.Group):
    """Its subcommands are of our kind, and are listed in the order that they were added."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def run(command: click.Command, name: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        # Without windows_expand_args=False, click would read 2d6*3 as a file pattern there.
        status = command.main(prog_name=name, standalone_mode=False, windows_expand_args=False)
    except DiceError as error:
        complain(error)
        status = BAD_INPUT
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        click.echo("\n".join(map(printable, usage.getvalue().splitlines())), err=True)
        status = BAD_INPUT
    except click.Abort:
        status = 130
    except OSError as error:
        place = f"{printable(str(error.filename))}: " if error.filename else ""
        click.echo(f"Error: {place}{error.strerror or error}.", err=True)
        sys.stdout = io.StringIO()  # if output is what failed, flushing it at exit would fail again
        status = BAD_INPUT
    sys.exit(status)


def read_text(path: str, most: int = -1) -> str:
    """Up to ``most`` characters of a file, or of standard input for "-", with its line ends."""
    try:
        with click.open_file(path, "rb") as file:
            return io.TextIOWrapper(file, encoding="utf-8-sig", newline="").read(most)
    except UnicodeError:
        raise DiceError(f"{printable(path)} is not UTF-8 text. Save it as UTF-8.") from None


def complain(error: DiceError, place: str = "") -> None:
    click.echo(f"Error{place}: {error}", err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        click.echo(f"Warning: {printable(warning)}", err=True)


def wants_colour() -> bool:
    return sys.stdout is not None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def fixed_point(number: Fraction, places: int) -> str:
    """Rounded exactly, since a float would make up the last digits of a huge number."""
    return f"{Decimal(f'{round(number * 10**places)}e-{places}'):f}"


def say(as_json: bool, data: object, words: str) -> None:
    if as_json:
        echo_json(data)
    else:
        click.echo(words)


def echo_json(data: object) -> None:
    import json

    click.echo(json.dumps(data, default=_fraction))


def echo_csv(rows: Iterable[Iterable[object]]) -> None:
    import csv

    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
    sys.stdout.flush()


def _fraction(value: object) -> str:
    assert isinstance(value, Fraction)
    # By way of Decimal, since Python will not print an int of more than 4,300 digits.
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")
