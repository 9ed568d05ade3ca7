"""A small chart per feature, of how it moves the output."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xai_audit.core.attribution import Curve
from xai_audit.report.colours import PALETTE
from xai_audit.report.figures.canvas import LINE, Canvas, Scale, labels, width_of
from xai_audit.report.figures.charts import AXIS, DASHES, WIDE

ACROSS, HEIGHT = 2, 176
MOST_LEVELS = 10

type _Frame = tuple[float, float, float]
"""A panel's left, right and top."""


def curve_panels(panels: Mapping[str, Sequence[Curve]], named: bool) -> Canvas:
    """With `named`, each curve is another output, and gets a line of its own kind."""
    titles, first = labels(panels, 50), next(iter(panels.values()))
    levels = {name: _levels(curves) for name, curves in panels.items()}
    widest = max(width_of(labels(some[0])) for some in levels.values())
    width = max(WIDE / ACROSS, width_of(titles) + 20, widest + 220)
    canvas = Canvas(ACROSS * width, 0)
    top = _legend(canvas, first) if named else 0
    for number, (feature, curves) in enumerate(panels.items()):
        left, y = number % ACROSS * width, top + number // ACROSS * (HEIGHT + AXIS + 30) + 30
        canvas.text(left, y - 16, titles[number], font_weight=700)
        looks = [_look(line, len(curves), named) for line in range(len(curves))]
        if curves[0].kind == "level":
            _by_level(canvas, (left, left + width - 30, y), curves, looks, *levels[feature])
        else:
            _along_a_line(canvas, (left, left + width - 30, y), curves, looks)
        canvas.height = y + HEIGHT + AXIS
    return canvas


def _look(line: int, lines: int, named: bool) -> dict[str, Any]:
    if not named:
        return {"stroke": PALETTE[0], "opacity": max(0.3, lines**-0.3), "stroke_width": 1.3}
    turn, colour = divmod(line, len(PALETTE))
    return {"stroke": PALETTE[colour], "stroke_dasharray": DASHES[turn % len(DASHES)]}


def _legend(canvas: Canvas, curves: Sequence[Curve]) -> float:
    """Gives its height."""
    names = labels((curve.output for curve in curves), 50)
    width = width_of(names) + 40
    across = max(1, int(canvas.width // width))
    for line, name in enumerate(names):
        x, y = line % across * width, (line // across + 0.5) * LINE
        canvas.line([x, x + 20], y, **_look(line, len(names), True), stroke_width=2)
        canvas.text(x + 24, y, name)
    return y + LINE


def _effects(curve: Curve) -> dict[str, float]:
    missing = {} if curve.if_missing is None else {"(missing)": curve.if_missing}
    return dict(zip(curve.labels, curve.effects, strict=True)) | missing


def _levels(curves: Sequence[Curve]) -> tuple[list[str], int]:
    """Those at both ends, from the highest effect down, and how many lie between."""
    effects = [_effects(curve) for curve in curves if curve.kind == "level"]
    names = list(dict.fromkeys(name for own in effects for name in own))
    names.sort(key=lambda name: -np.mean([own[name] for own in effects if name in own]))
    if len(names) <= MOST_LEVELS + 1:
        return names, 0
    return names[: MOST_LEVELS // 2] + names[-MOST_LEVELS // 2 :], len(names) - MOST_LEVELS


def _by_level(
    canvas: Canvas,
    frame: _Frame,
    curves: Sequence[Curve],
    looks: list[dict[str, Any]],
    levels: list[str],
    between: int,
) -> None:
    left, right, top = frame
    lines: list[tuple[str | None, str]] = list(zip(levels, labels(levels), strict=True))
    if between:
        lines.insert(len(lines) // 2, (None, f"… {between:,} more"))
    left += width_of([words for _, words in lines]) + 14
    effects = list(map(_effects, curves))
    scale = Scale.of([0, *(list(own.values()) for own in effects)], left, right, 4)
    canvas.x_axis(scale, top, top + HEIGHT)
    canvas.line(scale(0), [top, top + HEIGHT], kind="soft")
    for number, (level, words) in enumerate(lines):
        y = top + (number + 0.5) * HEIGHT / len(lines)
        canvas.text(left - 10, y, words, "end", kind="soft" if level is None else "")
        for own, look in zip(effects, looks, strict=True):
            if level in own:
                canvas.add("circle", cx=scale(own[level]), cy=y, r=2.5, fill=look["stroke"], **look)


def _along_a_line(
    canvas: Canvas, frame: _Frame, curves: Sequence[Curve], looks: list[dict[str, Any]]
) -> None:
    left, right, top = frame
    missing = [curve.if_missing or 0 for curve in curves]
    up = Scale.of([0, missing, *(curve.effects for curve in curves)], top + HEIGHT, top)
    left += width_of([words for _, words in up.ticks]) + 8
    every = np.concatenate([curve.positions for curve in curves])
    if np.ptp(every) and np.abs(every).max() > 30 * max(1, np.median(np.abs(every))):
        across = Scale.logarithmic(every, left, right)
    else:
        # One data set's outlier would squeeze all the others' curves.
        across = Scale.of(np.median([c.positions[[0, -1]] for c in curves], axis=0), left, right)
    title = "" if curves[0].kind == "number" else "score with this value alone"
    canvas.x_axis(across, top, top + HEIGHT, title)
    canvas.y_axis(up, left, right)
    for curve, look in zip(curves, looks, strict=True):
        x = np.clip(curve.positions, across.low, across.high)
        canvas.line(across(x), up(np.interp(x, curve.positions, curve.effects)), **look)
        if curve.if_missing is not None:
            canvas.text(
                right + 6, up(curve.if_missing), "\N{MULTIPLICATION SIGN}", fill=look["stroke"]
            )
