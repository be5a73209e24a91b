"""``--output FILE``, since a shell's ``>`` may change the encoding, as PowerShell's does."""

import contextlib
import functools
import io
import shutil
import tempfile
from collections.abc import Callable

import click


def output_option(command: Callable[..., None]) -> Callable[..., None]:
    """Lets what a command prints go to a file, which a command that fails leaves as it was."""

    @click.option("--output", metavar="FILE", default="-", help="Write to this file, as UTF-8.")
    @functools.wraps(command)
    def redirected(output: str, **options: object) -> None:
        if output == "-":
            return command(**options)
        # Excel takes CSV for the legacy code page unless it starts with a byte-order mark.
        encoding = "utf-8-sig" if options.get("as_csv") else "utf-8"
        with tempfile.TemporaryFile() as spool:
            printed = io.TextIOWrapper(spool, encoding, errors="replace", newline="")
            with contextlib.redirect_stdout(printed):
                command(**options)
            printed.seek(0)
            with click.open_file(output, "wb") as file:
                shutil.copyfileobj(spool, file)
        return None

    return redirected
