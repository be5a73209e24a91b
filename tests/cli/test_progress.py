import io
import sys

import pytest

from astragal.cli import progress as bars


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_only_long_work_on_a_terminal_shows(monkeypatch, capsys, terminal, delay, shown):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(bars, "_DELAY", delay)
    monkeypatch.setenv("TERM", "xterm")
    with bars.progress(10, "Rolling [/red]") as advance:
        advance(5)
        print("a result")
    assert "Rolling [/red]" in screen.getvalue() if shown else not screen.getvalue()
    assert capsys.readouterr().out == "a result\n"
