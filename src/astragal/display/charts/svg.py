"""A chart as SVG. It is laid out in percent, so that a page can give it any width.

Here a float is a share in percent, and an int is pixels.
Its colours are attributes, which suit light and dark, and which a page's styles override.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import chain, pairwise
from textwrap import wrap

from astragal.display.charts import Chart, Series

_INK = "#7d7d7d"
_COLOURS = (
    *("#3d85c6", "#d9702e", "#5a9a32", "#9a62c0", "#b58900", "#1f9a90"),
    *("#d0508f", "#7078d8", "#2fb060", "#a0785a", "#808c99", "#28aad4"),
)
_WIDE, _NARROW = 66, 34  # characters of labels that fit under a chart
_WIDTH, _HEIGHT, _MARGIN, _LINE = 520, 200, 60, 18
_MOST_LABELLED = 8  # bars that have room for their figures
_CENTRED = {"text_anchor": "middle"}
_POINTED = {"class_": "column", "fill": "none"}  # an area for which a page shows the figures


def plot(chart: Chart) -> str:
    """One of a chart's panels, without its title or legend."""
    names = ", ".join(series.name for series in chart.series) or ", ".join(chart.labels)
    label = f"{chart.measure}: {names}. The figures follow in a table."
    shapes, height = _shapes(chart)
    kind = "columns" if chart.places else "bars"
    return _tag("svg", shapes, class_=kind, role="img", aria_label=label, height=height)


def document(charts: Sequence[Chart], notes: Sequence[str] = ()) -> str:
    """A file that needs no styles, with titles, legends and notes."""
    parts, y = [], 0
    for chart in chain.from_iterable(map(Chart.panels, charts)):
        shapes, height = _shapes(chart)
        heading = ": ".join(filter(None, [chart.measure, chart.title]))
        parts.append(_text(heading, _MARGIN, y + 16, font_weight="bold"))
        frame = {"x": _MARGIN, "y": y + 36, "width": _WIDTH, "height": height}
        parts.append(_tag("svg", shapes, overflow="visible", **frame))
        y += height + (76 if chart.places else 36)
        for series in filter(lambda series: series.name, chart.series):
            y += _LINE
            parts.append(_tag("circle", cx=_MARGIN + 6, cy=y - 4, r=5, fill=_colour(series)))
            parts.append(_text(series.name, _MARGIN + 18, y))
        y += _LINE
    for line in (line for note in notes for line in wrap(note, 85)):
        parts.append(_text(line, _MARGIN, y := y + _LINE))
    width, height = _WIDTH + 2 * _MARGIN, y + 8
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    style = {"font_family": "sans-serif", "font_size": 12, "fill": _INK}
    return _tag("svg", "".join(parts), xmlns="http://www.w3.org/2000/svg", **size, **style)


def _shapes(chart: Chart) -> tuple[str, int]:
    """The marks, and their height in pixels."""
    return ("".join(_columns(chart)), _HEIGHT) if chart.places else _rows(chart)


def _columns(chart: Chart) -> Iterator[str]:
    places = list(chart.places.values())
    gap = min(right - left for left, right in pairwise(places))
    extent = places[-1] - places[0] + gap
    low, high = _extremes(chart)
    step = _round_step((high - low) / 4)
    first, last = math.floor(low / step), math.ceil(high / step - 1e-9)

    def x_of(place: float) -> float:
        return 100 * (place - places[0] + gap / 2) / extent

    def y_of(value: float) -> float:
        return 100 * (last - value / step) / (last - first)

    xs = {at: x_of(place) for at, place in chart.places.items()}
    for line in range(first, last + 1):
        level, value = y_of(line * step), line * step
        name = f"{100 * value:.3g}%" if chart.series[0].is_chance else f"{value:.6g}"
        yield _tag("line", class_="grid", x2="100%", y1=level, y2=level, stroke=f"{_INK}40")
        # A long number runs on into the chart, since the margin would cut off its first digits.
        offset, anchor = (-8, "end") if len(name) <= 5 else (-44, "start")
        yield _text(name, offset, level, dy=4, text_anchor=anchor)
    for order, series in enumerate(chart.series):
        marks = [(at, x, y_of(point.value)) for at, x in xs.items() if (point := series.points[at])]
        if chart.as_lines:
            yield _group(series, _line(marks, series))
            continue
        width, bars = 84 * gap / extent / len(chart.series), []
        for at, middle, y in marks:
            x = middle + (order - len(chart.series) / 2) * width
            box = {"x": x, "y": y, "width": max(width, 0.3), "height": y_of(0) - y}
            bars.append(_bar(chart, series, at, **box))
            if len(places) * len(chart.series) <= _MOST_LABELLED and width > 10:
                bars.append(_text(_point_text(series, at), x + width / 2, y, dy=-4, **_CENTRED))
        yield _group(series, bars)
    for place, name, screens in _ticks(chart):
        yield _text(name, x_of(place), "100%", dy=18, class_=f"on-{screens}", **_CENTRED)
    yield _text(chart.axis, "50%", "100%", dy=36, **_CENTRED)
    edges = [0.0, *((left + right) / 2 for left, right in pairwise(xs.values())), 100]
    for at, (left, right) in zip(xs, pairwise(edges), strict=True):
        yield _tag("rect", data_at=at, x=left, y=0, width=right - left, height="100%", **_POINTED)


def _line(marks: Sequence[tuple[int, float, float]], series: Series) -> Iterator[str]:
    for (at, x1, y1), (following, x2, y2) in pairwise(marks):
        if following == at + 1:
            yield _tag("line", stroke=_colour(series), stroke_width=2, x1=x1, y1=y1, x2=x2, y2=y2)
    for at, x, y in marks:
        if _point_text(series, at):
            yield _tag("circle", cx=x, cy=y, r=3 if len(marks) < 30 else "1.5")


def _ticks(chart: Chart) -> list[tuple[float, str, str]]:
    """Each tick's place, its name, and the screens that have room for it: "all" or "wide"."""
    places = list(chart.places.values())
    low, high = places[0], places[-1]
    size = max(len(f"{end:.10g}") for end in (low, high)) + 1
    gap = min(right - left for left, right in pairwise(places))
    own = [(place, chart.labels[at], "all") for at, place in chart.places.items()]
    if (max(len(name) for _, name, _ in own) + 1) * (high - low + gap) / gap <= _NARROW:
        return own
    step = _round_step(max((high - low) * max(size + 1, 4) / _WIDE, gap), (1, 2, 5, 10))
    every = math.ceil((high - low) * size / _NARROW / step)
    ticks = []
    for count in range(math.ceil(low / step), math.floor(high / step) + 1):
        name = f"{count * step:.10g}"
        to_edge = (min(count * step - low + gap / 2, high - count * step + gap / 2)) / (high - low)
        if len(name) / 2 <= to_edge * _NARROW + 2:  # cut off by the edge, 600 would read as 60
            ticks.append((count * step, name, "wide" if count % every else "all"))
    return ticks


def _rows(chart: Chart) -> tuple[str, int]:
    """Each label stands above its bars, where it has the whole width."""
    low, high = _extremes(chart)
    scale, has_figures = 78 / (high - low), len(chart.series) <= _MOST_LABELLED
    thickness = 16 if has_figures else 4
    pitch = _LINE + 6 + thickness * len(chart.series)
    shapes = [_text(label, 0, at * pitch + 13) for at, label in enumerate(chart.labels)]
    for order, series in enumerate(chart.series):
        bars = []
        for at, point in enumerate(series.points):
            if point:
                y = at * pitch + _LINE + order * thickness
                start, end = ((edge - low) * scale for edge in sorted((0, point.value)))
                box = {"x": start, "y": y, "width": end - start, "height": thickness - 2}
                bars.append(_bar(chart, series, at, **box))
                bars += [_text(point.text, end, y + 11, dx=5)] if has_figures else []
        shapes.append(_group(series, bars))
    area = {"x": 0, "width": "100%", "height": pitch, **_POINTED}
    shapes += [_tag("rect", data_at=at, y=at * pitch, **area) for at in range(len(chart.labels))]
    return "".join(shapes), pitch * len(chart.labels)


def _extremes(chart: Chart) -> tuple[float, float]:
    """The two ends of the scale, which always takes in 0."""
    values = [0, *(point.value for series in chart.series for point in series.points if point)]
    return min(values), max(values) if any(values) else 1


def _round_step(least: float, digits: Sequence[float] = (1, 2, 2.5, 5, 10)) -> float:
    """The first round number that is at least this large."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in digits if power * digit >= least * (1 - 1e-9))


def _bar(chart: Chart, series: Series, at: int, **box: object) -> str:
    tip = _tag("title", escape(f"{chart.labels[at]}: {_point_text(series, at) or '0%'}"))
    return _tag("rect", tip, **box)


def _point_text(series: Series, at: int) -> str:
    point = series.points[at]
    return point.text if point else ""


def _group(series: Series, marks: Iterable[str]) -> str:
    named = {
        "class_": f"series colour-{series.colour % len(_COLOURS)}",
        "data_series": series.colour,
    }
    return _tag("g", "".join(marks), **named, fill=_colour(series))


def _colour(series: Series) -> str:
    return _COLOURS[series.colour % len(_COLOURS)]


def _text(text: str, x: object, y: object, **attributes: object) -> str:
    return _tag("text", escape(text), x=x, y=y, **attributes)


def _tag(name: str, content: str = "", /, **attributes: object) -> str:
    written = ""
    for key, value in attributes.items():
        text = f"{value:.2f}%" if type(value) is float else escape(str(value))
        written += f' {key.strip("_").replace("_", "-")}="{text}"'
    return f"<{name}{written}>{content}</{name}>"
