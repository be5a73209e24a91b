"""A bar on standard error for work that keeps someone waiting."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Work that is over within this many seconds shows nothing.
_DELAY = 0.5


@contextmanager
def progress(total: int, description: str) -> Iterator[Callable[[int], None]]:
    """Yields ``advance(n)``. The bar shows only on a terminal, and is gone when the work is."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # Left to itself, rich would send what is printed meanwhile to standard error.
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(escape(description), total=total)
    due = time.monotonic() + _DELAY

    def advance(steps: int) -> None:
        bar.advance(task, steps)
        if not bar.live.is_started and not bar.finished and time.monotonic() >= due:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
