"""``astragal verify``."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from astragal.base.errors import DiceError
from astragal.cli import options
from astragal.cli.progress import progress
from astragal.cli.running import NEGATIVE_VERDICT, Command, say
from astragal.ledger import verify

_LONGEST_CHECKPOINT = 100_000  # bytes; an export has its checkpoint on its first line


@click.command("verify", cls=Command)
@click.argument("file")
@click.option("--key", metavar="FINGERPRINT", help="Accept only a log signed by this key.")
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Your invitation's link, or a checkpoint, receipt or export that you saved earlier. "
    "The log must extend it.",
)
@options.as_json
def command(file: str, key: str | None, checkpoint: str | None, as_json: bool) -> int:
    """Check a campaign's export, or a roll's receipt. It needs no database and no network.

    \b
    Examples:
      astragal verify export.jsonl
      astragal verify export.jsonl --checkpoint last-week.txt
      astragal campaign receipt moria 17 | astragal verify -
    """
    earlier = None if checkpoint is None else _earlier(checkpoint)
    if key is None and (in_link := re.search(r"#token=\w+&key=([0-9a-f]{64})", earlier or "")):
        key = in_link[1]
    size = 0 if file == "-" else Path(file).stat().st_size
    with click.open_file(file, "rb") as lines, progress(size, "Verifying") as advance:
        verdict = verify(_counting(lines, advance), key=key, checkpoint=earlier)
    names = ("ok", "problem", "campaign", "key", "entries", "rolls", "withheld")
    data = {name: getattr(verdict, name) for name in names}
    say(as_json, data | {"text": str(verdict)}, str(verdict))
    return 0 if verdict.ok else NEGATIVE_VERDICT


def _earlier(given: str) -> str:
    """A link holds a token, so no error may repeat it, as a missing file's would."""
    if not re.match(r"\s*https?://", given):
        with click.open_file(given, "rb") as file:
            start: bytes = file.read(_LONGEST_CHECKPOINT)
        return start.decode(json.detect_encoding(start), "replace")
    if "&checkpoint=" not in given:
        raise DiceError(
            "That link has no checkpoint. Put the whole link in quotes. If it is from an earlier "
            "version, it has only a key, which you can give with --key."
        )
    return given


def _counting(lines: Iterable[bytes], advance: Callable[[int], None]) -> Iterator[bytes]:
    for line in lines:
        advance(len(line))
        yield line
