"""The kinds of chart that compare methods. They know nothing of studies."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from xai_audit.report.captions import Caption
from xai_audit.report.colours import GREY, PALETTE
from xai_audit.report.figures.canvas import FONT, LINE, Canvas, Scale, labels, width_of
from xai_audit.support.arrays import Array
from xai_audit.verdict.intervals import Estimate

type Drawn = Iterator[tuple[Caption, Canvas]]

WIDE, NARROW = 900, 440
AXIS = 40
"""The height of an axis with its title."""
DASHES = ("none", "6 3", "2 2")


def bars(
    estimates: Mapping[str, Estimate], colours: Mapping[str, str], axis: str, origin: float = 0
) -> Canvas:
    """One bar per method from `origin`, with its interval."""
    ends = [origin, *([found.low, found.value, found.high] for found in estimates.values())]
    canvas, scale, middles = _rows(list(estimates), ends, axis, LINE)
    for y, (name, found) in zip(middles, estimates.items(), strict=True):
        if np.isnan(found.value):
            canvas.text(scale.start, y, "undefined", kind="soft")
        else:
            canvas.box(scale(origin), scale(found.value), y, 0.7 * LINE, fill=colours[name])
            canvas.line(scale([found.low, found.high]), y)
    return canvas


def violins(samples: Mapping[str, Array], colours: Mapping[str, str], axis: str) -> Canvas:
    known = {name: values[np.isfinite(values)] for name, values in samples.items()}
    # Quantiles are quicker to draw. The last percent can lie far out, and is left off.
    shown = [
        np.quantile(v, np.linspace(0, 0.99, 500)) if len(v) > 500 else v for v in known.values()
    ]
    means = [values.mean() if len(values) else np.nan for values in known.values()]
    canvas, scale, middles = _rows(list(known), [*shown, means], axis, 30)
    for y, name, values, mean in zip(middles, known, shown, means, strict=True):
        if len(values) and np.ptp(values) > 1e-9:
            grid = np.linspace(values.min(), values.max(), 40)
            # By Scott's rule.
            gaps = (grid[:, None] - values) / (values.std() * len(values) ** -0.2)
            density = np.exp(-(gaps**2) / 2).sum(axis=1)
            outline = 13 * np.append(density, -density[::-1]) / density.max()
            canvas.line(scale(np.append(grid, grid[::-1])), y + outline, "none", fill=colours[name])
        if len(values):
            canvas.add("circle", "hollow", cx=scale(mean), cy=y, r=3.5, stroke="currentColor")
    return canvas


def lines(
    steps: Array,
    series: Mapping[str, Array],
    band: Array | None,
    bold: Collection[str],
    colours: Mapping[str, str],
    x: str,
    y: str,
) -> Canvas:
    """One line per method, over a band between two more. Each is named beside its end."""
    names, top = labels(series), 30
    bottom = top + max(260, 16 * len(series))
    up = Scale.of([*series.values(), [] if band is None else band], bottom, top)
    left = width_of([words for _, words in up.ticks]) + 10
    canvas = Canvas(max(WIDE, 500 + width_of(names)), bottom + AXIS)
    right = canvas.width - 1.15 * width_of(names) - 40
    ticks = [(step, f"{step:.3g}") for step in steps.tolist()]
    across = replace(Scale.of([steps], left, right), ticks=ticks)
    canvas.text(0, 10, y, kind="soft")
    canvas.x_axis(across, top, bottom, x)
    canvas.y_axis(up, left, right)
    if band is not None:
        outline = across(np.append(steps, steps[::-1])), up(np.append(band[0], band[1][::-1]))
        canvas.line(*outline, "none", fill=GREY, opacity=0.25)
    ends = up(np.nan_to_num([values[-1] for values in series.values()], nan=up.low))
    for number, (y_name, (name, values)) in enumerate(
        zip(_apart(ends, bottom), series.items(), strict=True)
    ):
        dashes = "none" if name in bold else DASHES[number % len(DASHES)]
        look = {"stroke_width": 2.6 if name in bold else 1.2, "stroke_dasharray": dashes}
        canvas.line(across(steps), up(values), colours[name], **look)
        canvas.add("circle", cx=across(steps[-1]), cy=ends[number], r=2.5, fill=colours[name])
        canvas.line(
            [right + 5, right + 20, right + 32],
            [ends[number], y_name, y_name],
            colours[name],
            **look,
        )
        canvas.text(right + 36, y_name, names[number], font_weight=700 if name in bold else 400)
    return canvas


def heat_map(
    values: Array, rows: Sequence[str], columns: Sequence[str], limit: float, written: str
) -> Canvas:
    """Blue up to `limit` and orange down to its negative, each value in the format `written`."""
    rows, columns = labels(rows), labels(columns)
    left, top = width_of(rows) + 8, 0.71 * width_of(columns) + 20
    spare = 0.71 * width_of(columns[-2:])
    cell = np.clip((WIDE - left - spare) / len(columns), 42, 90)
    canvas = Canvas(left + cell * len(columns) + spare, top + LINE * len(rows))
    x = left + cell * np.arange(len(columns) + 1)
    y = [top + LINE * (row + 0.5) for row in range(len(rows))]
    for middle, name in zip(x + cell / 2, columns, strict=False):
        canvas.text(middle, top - 8, name, transform=f"rotate(-45 {middle:.0f} {top - 8:.0f})")
    for middle, name in zip(y, rows, strict=True):
        canvas.text(left - 6, middle, name, "end")
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            look = {
                "fill": "#3d9be0" if value > 0 else PALETTE[1],
                "opacity": 0.75 * abs(value) / limit,
            }
            canvas.box(x[column], x[column + 1] - 1, y[row], LINE - 1, **look)
            canvas.text(x[column] + cell / 2, y[row], format(value, written), "middle")
    return canvas


def bar_panels(
    panels: Mapping[str, Array], rows: Sequence[str], colours: Mapping[str, str], across: int = 4
) -> Canvas:
    """A small bar chart per method, over the same rows."""
    rows, titles = labels(rows), labels(panels, 26)
    left, height = width_of(rows) + 10, 16 * len(rows) + 60
    width = max((WIDE - left) / across, width_of(titles) + 10)
    canvas = Canvas(left + across * width, height * -(-len(panels) // across))
    for number, (name, values) in enumerate(panels.items()):
        start, top = left + number % across * width, number // across * height + LINE
        scale = Scale.of([0, values], start, start + width - 30, 3)
        canvas.text(start, top - FONT, titles[number])
        canvas.x_axis(scale, top, top + 16 * len(rows))
        for y, row, value in zip(itertools.count(top + 8, 16), rows, values, strict=False):
            canvas.box(scale(0), scale(value), y, 12, fill=colours.get(name, "currentColor"))
            if not number % across:
                canvas.text(left - 8, y, row, "end")
    return canvas


def _rows(
    names: list[str], spanned: list[object], axis: str, height: int
) -> tuple[Canvas, Scale, Array]:
    """A chart with a named row for each, its scale, and the rows' middles."""
    names = labels(names)
    left, bottom = width_of(names) + 14, height * len(names)
    canvas = Canvas(max(NARROW, left + 260), bottom + AXIS)
    scale, middles = (
        Scale.of(spanned, left, canvas.width - 24, 4),
        np.arange(height / 2, bottom, height),
    )
    canvas.x_axis(scale, 0, bottom, axis)
    for y, name in zip(middles, names, strict=True):
        canvas.text(left - 10, y, name, "end")
    return canvas, scale, middles


def _apart(places: Array, bottom: float, gap: int = 15) -> Array:
    """In the same order, and as near as leaves each a line of its own."""
    order, room = np.argsort(places, kind="stable"), gap * np.arange(len(places))
    moved = np.empty(len(places))
    moved[order] = np.minimum(np.maximum.accumulate(places[order] - room), bottom - room[-1]) + room
    return moved
