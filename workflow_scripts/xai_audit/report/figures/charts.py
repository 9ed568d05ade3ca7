"""The kinds of chart, which know nothing of studies."""

import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, SymmetricalLogLocator

from xai_audit.core.attribution import Curve
from xai_audit.report.captions import Caption
from xai_audit.report.colours import GREY, INK, PALETTE
from xai_audit.support.arrays import Array
from xai_audit.verdict.intervals import Estimate

type Drawn = Iterator[tuple[Caption, Figure]]

WIDE, NARROW = 9.0, 4.5
MARKERS = "osD^vP<>Xh"
LONGEST_LABEL = 32
MOST_NAMED_LEVELS = 10
STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "xai-audit",
    # Users' names are text, also where they hold dollar signs.
    "text.parse_math": False,
}


def svg(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return file.getvalue()


def label(name: str) -> str:
    """A name that fits beside an axis. The middle is cut, since names often differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def bars(
    estimates: Mapping[str, Estimate], colours: Mapping[str, str], axis: str, origin: float = 0
) -> Figure:
    """One bar per method from `origin`, with its interval."""
    figure, axes = _one(NARROW, 0.9 + 0.26 * len(estimates))
    for row, (name, found) in enumerate(estimates.items()):
        if np.isnan(found.value):
            axes.text(origin, row, " undefined", va="center", color=GREY)
            continue
        axes.barh(row, found.value - origin, left=origin, height=0.7, color=colours[name])
        axes.plot([found.low, found.high], [row, row], color=INK, linewidth=1, marker="|")
    axes.axvline(origin, color=GREY, linewidth=0.8)
    _name_rows(axes, list(estimates))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel(axis)
    return figure


def violins(samples: Mapping[str, Array], colours: Mapping[str, str], axis: str) -> Figure:
    figure, axes = _one(NARROW, 0.9 + 0.38 * len(samples))
    for row, (name, values) in enumerate(samples.items()):
        if not len(values := values[np.isfinite(values)]):
            continue
        if np.ptp(values) > 1e-9:
            # Quantiles are quicker to draw. The last percent can lie far out, and is left off.
            shown = np.quantile(values, np.linspace(0, 0.99, 500)) if len(values) > 500 else values
            shape = axes.violinplot(
                [shown], [row], orientation="horizontal", widths=0.85, showextrema=False
            )
            for body in shape["bodies"]:  # type: ignore[attr-defined]
                body.set(facecolor=colours[name], alpha=0.8)
        axes.plot(values.mean(), row, "o", markersize=5, color="white", markeredgecolor=INK)
    _name_rows(axes, list(samples))
    axes.set_xlabel(axis)
    return figure


def lines(
    steps: Array,
    series: Mapping[str, Array],
    band: Array | None,
    bold: Collection[str],
    colours: Mapping[str, str],
    x: str,
    y: str,
) -> Figure:
    """One line per method, over a band between two more."""
    figure, axes = _one(WIDE, max(3.2, 0.22 * len(series)))
    if band is not None:
        axes.fill_between(steps, *band, color=GREY, alpha=0.25, linewidth=0)
    for number, (name, values) in enumerate(series.items()):
        look: dict[str, Any] = (
            {"linewidth": 2.2, "zorder": 3} if name in bold else {"linewidth": 0.9}
        )
        marker = MARKERS[number % len(MARKERS)]
        axes.plot(steps, values, color=colours[name], marker=marker, markersize=4, **look)
    axes.set_xticks(steps, [f"{step:.3g}" if step < 1 else step for step in steps.tolist()])
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlabel=x, ylabel=y)
    figure.legend(axes.lines, list(map(label, series)), loc="outside right upper")
    return figure


def heat_map(
    values: Array, rows: Sequence[str], columns: Sequence[str], limit: float, written: str
) -> Figure:
    """Blue up to `limit` and red down to its negative, with each value in the format `written`."""
    figure, axes = _one(WIDE, 1.2 + 0.26 * len(rows))
    axes.pcolormesh(
        np.arange(len(columns) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        values,
        cmap="RdBu",
        vmin=-limit,
        vmax=limit,
        edgecolors="white",
        linewidth=0.5,
    )
    size = 8 if len(columns) <= 14 else 6
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(value) > 0.6 * limit else INK
        text = "" if np.isnan(value) else format(value, written)
        axes.text(
            column, row, text, ha="center", va="center", color=colour, size=size, in_layout=False
        )
    _name_rows(axes, rows)
    names = list(map(label, columns))
    slanted = max(map(len, names)) * len(names) > 85
    slant: dict[str, Any] = (
        {"rotation": 35, "ha": "left", "rotation_mode": "anchor"} if slanted else {}
    )
    axes.set_xticks(range(len(names)), names, **slant)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure


def bar_panels(
    panels: Mapping[str, Array], rows: Sequence[str], colours: Mapping[str, str]
) -> Figure:
    """A small bar chart per method, over the same rows."""
    figure, grid = _grid(len(panels), across=4, height=0.7 + 0.16 * len(rows))
    for axes, (name, values) in zip(grid, panels.items(), strict=True):
        axes.barh(range(len(rows)), values, color=colours.get(name, INK))
        axes.set(title=label(name), ylim=(len(rows) - 0.5, -0.5), yticks=[])
        if (place := axes.get_subplotspec()) and place.is_first_col():
            _name_rows(axes, rows)
        axes.xaxis.set_major_locator(MaxNLocator(2))
        axes.tick_params(labelsize=8)
    return figure


def curve_panels(panels: Mapping[str, Sequence[Curve]], named: bool) -> Figure:
    """A small chart per feature. With `named`, each curve is another output, and gets a colour."""
    figure, grid = _grid(len(panels), across=3, height=2.3)
    for axes, (feature, curves) in zip(grid, panels.items(), strict=True):
        lines = _draw_curves(axes, curves, named)
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_title(label(feature))
        axes.tick_params(labelsize=7)
    if named and len(curves) <= len(PALETTE):
        names = [label(curve.output) for curve in curves]
        figure.legend(lines, names, loc="outside upper center", ncols=5, fontsize=8)
    return figure


def _draw_curves(axes: Axes, curves: Sequence[Curve], named: bool) -> list[Line2D]:
    kind, lines = curves[0].kind, []
    levels = list(dict.fromkeys(name for curve in curves for name in curve.labels))
    by_name = kind == "level" and len(levels) <= MOST_NAMED_LEVELS
    for number, curve in enumerate(curves):
        colour = PALETTE[number % len(PALETTE) if named else 0]
        look: dict[str, Any] = {"color": colour, "markersize": 3, "linewidth": 1}
        look["alpha"] = 1 if named else max(0.3, len(curves) ** -0.3)
        x = [levels.index(name) for name in curve.labels] if by_name else curve.positions
        line = "-" if kind == "number" else ".-"
        lines += axes.plot(x, curve.effects, "o" if by_name else line, **look)
        if curve.if_missing is not None:
            axes.plot(
                1,
                curve.if_missing,
                "x",
                transform=axes.get_yaxis_transform(),
                clip_on=False,
                **look,
            )
    sizes = np.abs(np.concatenate([curve.positions for curve in curves]))
    if by_name:
        axes.set_xticks(
            range(len(levels)), [label(name)[:14] for name in levels], rotation=30, ha="right"
        )
    elif kind != "number":
        axes.set_xlabel("score with this value alone", size=8)
    elif sizes.max() > 30 * max(1, np.median(sizes)):
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_locator(
            SymmetricalLogLocator(base=10 ** max(1, len(f"{sizes.max():.0f}") // 3), linthresh=1)
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(left=min(curve.positions[0] for curve in curves))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        # One data set's outlier would squeeze all the others' curves.
        low, high = np.median([curve.positions[[0, -1]] for curve in curves], axis=0)
        if low < high:
            axes.set_xlim(low - (high - low) / 20, high + (high - low) / 20)
    return lines


def _one(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def _grid(panels: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    down = -(-panels // across)
    figure = Figure(figsize=(WIDE, height * down), layout="constrained")
    cells = figure.add_gridspec(down, -(-panels // down))
    return figure, [figure.add_subplot(cells[number]) for number in range(panels)]


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(map(label, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
