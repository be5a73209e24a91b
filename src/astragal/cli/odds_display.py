"""Odds laid out for a terminal: a histogram for one roll, and columns for several."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap

from rich.cells import cell_len

from astragal.base.text import printable
from astragal.display.charts import row_labels, terminal
from astragal.display.histogram import MOST_UNGROUPED, VIEW_NAMES, Bin, View
from astragal.display.numbers import percent
from astragal.display.tabular import GAP, clip, folded
from astragal.reports import means
from astragal.reports.charts import chart_of
from astragal.reports.contests import Contest, contests
from astragal.reports.report import Report, bins_of, caveats, figures_of, panels, short_names

_LONG_SWEEP = 6


def display(
    reports: Sequence[Report], view: View, with_contests: bool = True, work: int = 1
) -> str:
    page, blocks = _Page(), []
    if len(reports) == 1 and len(reports[0].parts) > 1:
        blocks.append(page.wrapped(reports[0].title(page.width)))
    for parts, shown in panels(reports, view):
        if len(parts) == 1:
            blocks += [page.statistics(parts[0]), page.histogram(parts, shown)]
        else:
            names = page.names(parts)
            blocks += [page.summary(parts, names), page.histogram(parts, shown, names)]
    blocks += [page.joint(report) for report in reports if len(report.parts) > 1]
    if with_contests:
        blocks.append(page.contests(contests(reports, work)))
    notes = caveats(reports)
    if page.is_binned:
        notes.append("For every outcome, use --csv or --json.")
    if len({tuple(report.variables.items()) for report in reports}) > _LONG_SWEEP:
        notes.append("For a row for each value of the sweep, use --means.")
    return page.joined(blocks, notes)


def display_means(reports: Sequence[Report]) -> str:
    page, blocks = _Page(), []
    curves, notes = means.curves_of(reports)
    for chart in means.charts(curves, min(page.width // 2, 36)):
        across = f" by {chart.axis}" if chart.axis else ""
        heading = chart.measure + across + (f": {chart.title}" if chart.title else "")
        blocks.append([*page.wrapped(heading), *terminal.table(chart, page.width)])
    return page.joined(blocks, caveats(reports) + notes)


class _Page:
    """Each method gives a block of lines that fit the window."""

    def __init__(self) -> None:
        width, height = shutil.get_terminal_size((80, 48))
        self.width, self.rows = max(width - 1, 29), min(max(height - 8, 22), 60)
        self.is_binned = False

    def joined(self, blocks: list[list[str]], notes: Sequence[str]) -> str:
        blocks = [*blocks, [line for note in notes for line in self.wrapped(note)]]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def wrapped(self, text: str) -> list[str]:
        return [clip(line, self.width) for line in wrap(text, self.width)]

    def statistics(self, report: Report) -> list[str]:
        title = clip(report.title(self.width), self.width)
        figures = ", ".join(f"{name.lower()} {text}" for name, text in figures_of(report).items())
        prefix = "estimated " if figures and report.rolls else ""
        return [title, *self.wrapped(prefix + figures)]

    def histogram(
        self, reports: Sequence[Report], view: View, names: Sequence[str] = ("",)
    ) -> list[str]:
        bars = self._bins(reports, self.rows, MOST_UNGROUPED, view)
        chart = chart_of(reports, bars, view, names, self.width // 3)
        if reports[0].rolls:
            measure = "Estimate" if view == "chance" else f"{VIEW_NAMES[view]} (est.)"
            chart = replace(chart, measure=measure)
        return terminal.histogram(chart, self.width)

    def names(self, reports: Sequence[Report]) -> list[str]:
        """Column headings: numbers, if the rolls' own names are too long."""
        names = short_names(reports, 100)
        if {"", "#1"}.isdisjoint(names) and max(map(cell_len, names)) <= min(18, self.width // 3):
            return names
        return [f"#{place}" for place in range(1, len(reports) + 1)]

    def summary(self, reports: Sequence[Report], names: list[str]) -> list[str]:
        lines = []
        if names[0] == "#1":
            titles = short_names(reports, self.width - 6)
            lines = [f"{name}  {title}" for name, title in zip(names, titles, strict=True)]
        if len({report.notation for report in reports}) == 1 and reports[0].setting:
            lines.insert(0, clip(printable(reports[0].notation), self.width))
        figures = {name: figures_of(odds) for name, odds in zip(names, reports, strict=True)}
        if rows := [[name, *own.values()] for name, own in figures.items() if own]:
            header = ["Estimated" if reports[0].rolls else "", *max(figures.values(), key=len)]
            lines += ([""] if lines else []) + folded([header, *rows], self.width, left=1)
        return lines

    def joint(self, report: Report) -> list[str]:
        """Two results make a grid. More make a list."""
        title = clip(f"Together: {report.title(self.width - 10)}", self.width)
        if len(report.parts) > 2:
            return [title, *self.histogram([report], "chance")]
        down = self._bins(report.parts[:1], self.rows)
        room = self.width - max(map(cell_len, self._row_names(down)))
        across = self._bins(report.parts[1:], room // (terminal.CELL + len(GAP)), 12)
        row_of, column_of = (
            {outcome: place for place, bar in enumerate(bars) for outcome in bar.outcomes}
            for bars in (down, across)
        )
        grid = [[0] * len(across) for _ in down]
        for (first, second), ways in report.distribution.weights.items():
            grid[row_of[first]][column_of[second]] += ways
        rows = [["", *self._row_names(across)]]
        for name, row in zip(self._row_names(down), grid, strict=True):
            cells = [percent(ways, report.total) if ways else "" for ways in row]
            rows.append([name, *cells])
        names = report.names or [None, None]
        first, second = names[0] or "The first result", names[1] or "the second"
        key = self.wrapped(printable(f"{first} runs down, and {second} across."))
        return [title, *key, *folded(rows, self.width)]

    def contests(self, pairings: Sequence[Contest]) -> list[str]:
        if not pairings:
            return []
        estimated = bool(pairings[0].first.rolls)
        rows = [["", "Wins", "Ties", "Loses", *(["Error"] if estimated else [])]]
        room = max((self.width - len(rows[0][1:]) * (terminal.CELL + len(GAP)) - 4) // 2, 8)
        sides = list(dict.fromkeys(side for pair in pairings for side in (pair.first, pair.second)))
        names = dict(zip(sides, short_names(sides, room), strict=True))
        for contest in pairings:
            first, second, *counts = contest
            pair = f"{names[first]} vs {names[second]}"
            chances = [percent(ways, contest.total) for ways in counts]
            rows.append([pair, *chances, *([terminal.margin(contest.error)] if estimated else [])])
        return folded(rows, self.width, left=1)

    def _bins(
        self, reports: Sequence[Report], most: int, ungrouped: int = 0, view: View = "chance"
    ) -> list[Bin]:
        bars = bins_of(reports, most, ungrouped, view)
        self.is_binned |= any(len(bar.outcomes) > 1 for bar in bars)
        return bars

    def _row_names(self, bars: Sequence[Bin]) -> list[str]:
        return row_labels(bars, "chance", self.width // 3)
