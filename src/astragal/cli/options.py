"""Options that several commands take."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from astragal.base.errors import DiceError, LimitError, advise
from astragal.base.limits import DEFAULT_LIMITS, Limits
from astragal.base.sources import SYSTEM, Scripted, Seeded, Source
from astragal.base.text import counted, shorten
from astragal.base.typed_numbers import swept_values, typed_number
from astragal.language.dialects import DIALECTS
from astragal.language.dialects.native.words import is_reserved

if TYPE_CHECKING:
    from astragal.sheets import Sheet

F = TypeVar("F", bound=Callable[..., object])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _sheet_from(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> "Sheet | None":
    if not names:
        return None
    from astragal.sheets import Sheet

    first, *later = map(Sheet.load, names)
    return sum(later, first)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one line per result.")
dialect = click.option(
    "--dialect",
    type=click.Choice(DIALECTS, case_sensitive=False),
    default="native",
    envvar="ASTRAGAL_DIALECT",
    show_default=True,
    show_envvar=True,
    help="Whose notation to read.",
)
variables = click.option(
    "--var", "pairs", multiple=True, metavar="NAME=N", help="Give a name a value."
)
sheet = click.option(
    "--sheet",
    multiple=True,
    metavar="FILE|GAME",
    callback=_sheet_from,
    help="Use the saved rolls of a file or a game. A later sheet hides an earlier one.",
)
seed = click.option("--seed", type=int, metavar="N", help="Draw the same dice each time.")
faces = click.option(
    "--faces", metavar="6,2,3", help="Use dice that you rolled yourself, in draw order."
)
work = click.option(
    "--work",
    type=click.IntRange(1, 10**6),
    default=1,
    metavar="N",
    help="Allow exact odds N times the usual work, which is several seconds and up to 1.5 GB.",
)


@contextmanager
def more_work(times: int, instead: str = "", usual: Limits = DEFAULT_LIMITS) -> Iterator[Limits]:
    """The limits that ``--work`` gives. A refusal for work then speaks of the command's options."""
    try:
        yield replace(usual, work=usual.work * times)
    except LimitError as error:
        if error.limit == "work":
            advise(error, f"To allow ten times as much, use --work {10 * times}. {instead}".strip())
        raise


def source_from(seed: int | None, faces: str | None) -> Source:
    if faces is None:
        return SYSTEM if seed is None else Seeded(seed)
    if seed is not None:
        raise DiceError("--seed and --faces both choose the dice. Give one of them.")
    written = [face.strip() for face in faces.strip(", ").split(",")] if faces.strip() else []
    return Scripted(face if (number := typed_number(face)) is None else number for face in written)


def check_one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise DiceError("--csv and --json are two formats. Give one, not both.")


def check_all_used(source: Source) -> None:
    if isinstance(source, Scripted) and source.remaining:
        raise DiceError(f"Too many faces: {counted(source.remaining, 'face')} left over.")


def _assignments(pairs: Iterable[str]) -> dict[str, str]:
    """The ``NAME=VALUE`` arguments of ``--var``."""
    values: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise DiceError(f'--var takes a name and a value, as in str=3, not "{shorten(pair)}".')
        if is_reserved(name.casefold()):
            raise DiceError(f'"{shorten(name)}" is part of the notation, so it cannot be a name.')
        if values.setdefault(name.casefold(), value) != value:
            raise DiceError(f'--var gives "{shorten(name)}" two values.')
    return values


def variables_from(pairs: Iterable[str]) -> dict[str, int]:
    numbers = {}
    for name, value in _assignments(pairs).items():
        if (number := typed_number(value)) is None:
            raise DiceError(
                f'--var {shorten(name)} must be a whole number, not "{shorten(value)}".'
            )
        numbers[name] = number
    return numbers


def sweeps_from(pairs: Iterable[str], most: int) -> dict[str, list[int]]:
    """The values of each ``--var``, where it may have several: ``n=1..10`` or ``n=2,4,8``."""
    return {
        name: swept_values(written, f"--var {shorten(name)}", most)
        for name, written in _assignments(pairs).items()
    }


def sides_or_notation(word: str) -> str:
    """Where a command takes either, a bare number is a die with that many sides."""
    sides = typed_number(word)
    if sides is None:
        if not any(map(str.isalpha, word)) and any(map(str.isdigit, word)):
            example = "Give a whole number of sides, as in 20, or dice, as in d20+5."
            raise DiceError(f'"{shorten(word)}" rolls no die. {example}')
        return word
    if sides < 1:
        raise DiceError(f"A die needs at least 1 side, not {shorten(word)}.")
    return f"d{sides}"
