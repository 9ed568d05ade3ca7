"""Drawing in SVG, which takes Matplotlib many times as long, and in one theme only."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self
from xml.etree import ElementTree

import numpy as np

from xai_audit.support.arrays import Array

FONT, LINE = 12, 22
LONGEST_LABEL = 34
_STYLE = """
svg { color: #1d2430; background: #fff; --soft: #5b6472; --grid: #e3e6eb; --paper: #fff; }
@media (prefers-color-scheme: dark) {
  svg { color: #e4e8ee; background: #14181f; --soft: #a0a9b7; --grid: #303743; --paper: #14181f; }
}
.soft { color: var(--soft, #5b6472); } .grid { color: var(--grid, #e3e6eb); }
.hollow { fill: var(--paper, #fff); }
"""


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
        font = {"font-family": "system-ui, sans-serif", "font-size": str(FONT)}
        self._root.attrib |= font | {"fill": "currentColor"}
        self.add("style").text = _STYLE

    def add(self, tag: str, kind: str = "", **given: Any) -> ElementTree.Element:
        """`kind` is a class of the style sheet."""
        attributes = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.5g}"
            for name, value in given.items()
        }
        return ElementTree.SubElement(
            self._root, tag, attributes | ({"class": kind} if kind else {})
        )

    def text(self, x: float, y: float, words: str, anchor: str = "start", **look: Any) -> None:
        """`y` is the middle of the line."""
        printable = "".join(letter if letter.isprintable() else " " for letter in words)
        self.add("text", x=x, y=y + FONT / 3, text_anchor=anchor, **look).text = printable

    def line(self, x: Any, y: Any, stroke: str = "currentColor", **look: Any) -> None:
        """Through these points. Those that are undefined are left out."""
        points = np.column_stack(np.broadcast_arrays(x, y))
        spelt = " ".join(f"{a:.1f},{b:.1f}" for a, b in points[np.isfinite(points).all(axis=1)])
        self.add("polyline", **{"points": spelt, "stroke": stroke, "fill": "none"} | look)

    def box(self, left: float, right: float, middle: float, height: float, **look: Any) -> None:
        width = abs(right - left)
        self.add(
            "rect", x=min(left, right), y=middle - height / 2, width=width, height=height, **look
        )

    def x_axis(self, scale: Scale, top: float, bottom: float, title: str = "") -> None:
        end = -math.inf
        for tick, words in scale.ticks:
            x, half = scale(tick), width_of([words]) / 2
            if x - half > end:
                self.line(x, [top, bottom], kind="grid")
                self.text(x, bottom + 11, words, "middle", kind="soft")
                end = x + half + 4
        self.text((scale.start + scale.end) / 2, bottom + 29, title, "middle", kind="soft")

    def y_axis(self, scale: Scale, left: float, right: float) -> None:
        for tick, words in scale.ticks:
            self.line([left, right], scale(tick), kind="grid" if tick else "soft")
            self.text(left - 5, scale(tick), words, "end", kind="soft")

    def svg(self) -> bytes:
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        self._root.attrib |= {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
        return ElementTree.tostring(self._root, encoding="utf-8")


@dataclass(frozen=True)
class Scale:
    """From values between `low` and `high` to places between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: list[tuple[float, str]]
    warp: Callable[[Any], Any] = np.asarray

    @classmethod
    def of(cls, values: Iterable[Any], start: float, end: float, steps: int = 5) -> Self:
        """That spans these numbers or arrays, with round ticks at most so many steps apart."""
        every = np.concatenate([[], *map(np.ravel, values)])
        known = every[np.isfinite(every)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        if high - low <= 1e-9 * abs(high):
            low, high = low - (abs(low) or 1) / 2, high + (abs(low) or 1) / 2
        power = 10.0 ** math.floor(math.log10((high - low) / steps))
        step = next(m * power for m in (1, 2, 5, 10) if m * power * steps >= high - low)
        ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        ticks = (
            ticks
            if len(ticks) > 1
            else step * np.unique(np.arange(math.floor(low / step), math.ceil(high / step) + 1))
        )
        low, high = min(low, ticks[0]), max(high, ticks[-1])
        return cls(low, high, start, end, [(tick, _spell(tick)) for tick in ticks])

    @classmethod
    def logarithmic(cls, values: Array, start: float, end: float) -> Self:
        """It is linear near zero, and so takes either sign."""
        powers = 10.0 ** np.arange(math.ceil(math.log10(np.abs(values).max())))
        low, high = values.min(), values.max()
        ticks = [(t, _spell(t)) for t in (*-powers[::-1], 0, *powers) if low <= t <= high]
        return cls(low, high, start, end, ticks, np.arcsinh)

    def __call__(self, values: Any) -> Any:
        low, high = self.warp(self.low), self.warp(self.high)
        return self.start + (self.warp(values) - low) / (high - low) * (self.end - self.start)


def labels(names: Iterable[str], most: int = LONGEST_LABEL) -> list[str]:
    """Long names lose their middle, unless two would then read alike."""
    names, half = list(names), most // 2
    short = [name if len(name) <= most else f"{name[:half]}…{name[1 - half :]}" for name in names]
    return [cut if short.count(cut) == 1 else name for name, cut in zip(names, short, strict=True)]


def width_of(lines: Sequence[str]) -> float:
    """Of the longest, in the widest of the usual fonts."""

    def ems(letter: str) -> float:
        if letter in "mwMW%…" or unicodedata.east_asian_width(letter) in "WF":
            return 1
        return 0.38 if letter in "fijlrt .,:-()" else 0.75 if letter.isupper() else 0.64

    return FONT * max((sum(map(ems, line)) for line in lines), default=0)


def _spell(tick: float) -> str:
    return (
        f"{tick:z,.10g}"
        if abs(tick) < 1e6
        else f"{tick:.8g}".replace("e+0", "e").replace("e+", "e")
    )
