"""Reports as charts of their chances."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from astragal.base.text import shorten
from astragal.display.charts import Chart, Series, chance_chart, chance_points, picture, places_of
from astragal.display.histogram import MOST_UNGROUPED, Bin, View
from astragal.reports.report import Report, bins_of, caveats, figures_of, panels, short_names

_MOST_ROWS = 20


def chart_of(
    reports: Sequence[Report], bars: Sequence[Bin], view: View, names: Sequence[str], length: int
) -> Chart:
    """``names`` are those of the series, and ``length`` is that of the labels."""
    series = []
    for colour, (name, report) in enumerate(zip(names, reports, strict=True)):
        points = chance_points(bars, report.distribution.weights, view, report.doubt)
        if report.rolls:
            points = [p and p._replace(rarity="", error=report.error(p.value)) for p in points]
        series.append(Series(name, points, colour, figures=figures_of(report)))
    is_one_roll = len({report.notation for report in reports}) == 1
    title = shorten(reports[0].notation.strip(), 70) if is_one_roll else ""
    return chance_chart(
        reports[0].title(70) if len(reports) == 1 else title, bars, series, view, length
    )


def drawn_chart(reports: Sequence[Report], view: View, length: int = 60, most: int = 64) -> Chart:
    """For a picture or a page, with names of this length, and ranges past ``most`` outcomes."""
    bars = bins_of(reports, most, MOST_UNGROUPED, view)
    if not places_of(bars, view):
        bars = bins_of(reports, _MOST_ROWS, view=view)
    names = short_names(reports, length) if len(reports) > 1 else [reports[0].title(length)]
    return chart_of(reports, bars, view, names, 24)


def plot_odds(reports: Sequence[Report], view: View, path: Path) -> None:
    charts = []
    for parts, shown in panels(reports, view):
        chart = drawn_chart(parts, shown, 70 if len(parts) == 1 else 32, most=160)
        measure = "Chance" if shown == "chance" else f"Chance of {chart.measure.lower()} this"
        measure = f"Estimated {measure.lower()}" if parts[0].rolls else measure
        charts.append(replace(chart, measure=measure))
    title = reports[0].title(70) if len(reports) == 1 and len(charts) > 1 else ""
    picture.draw(charts, path, caveats(reports), title)
