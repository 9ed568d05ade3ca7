"""The images that the recommended method explains worst and best, with their maps."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from xai_audit.image.views import enlarged, resized
from xai_audit.report.ranked_rows import Ranked, ranked_rows
from xai_audit.support.arrays import Array
from xai_audit.verdict.summary import Summary

AT_EACH_END = 3
# Viridis, coarsely.
_RAMP = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])


@dataclass(frozen=True)
class Exhibit:
    """Pictures are JPEG in Base64."""

    row: Ranked
    end: str
    """`worst`, `best`, or nothing if there is no verdict."""
    original: str
    masked: str
    """Multiplied by the first method's map."""
    maps: dict[str, str]
    """Over the image. The controls follow the first method."""


def exhibits(summary: Summary) -> list[Exhibit]:
    if summary.evidence.unit != "image":
        return []
    rows = [row for row in ranked_rows(summary) if row.seen.picture]
    rows = [row for row in rows if row.scores] or rows
    some = min(AT_EACH_END, len(rows) // 2)
    ends = [("worst", row) for row in rows[: max(1, some)]]
    ends += [("best", row) for row in rows[::-1][:some]]
    first, controls = next(iter(rows[0].by_method)), summary.evidence.controls
    shown = [first, *controls, *(m for m in rows[0].by_method if m in summary.distinct)]
    return [_exhibit(row, end * bool(row.scores), shown) for end, row in ends]


def _exhibit(row: Ranked, end: str, methods: list[str]) -> Exhibit:
    assert row.seen.picture is not None
    pixels = np.asarray(Image.open(io.BytesIO(row.seen.picture)))
    cells = {method: row.by_method[method].explanation.importance for method in methods}
    maps = {}
    for method, values in cells.items():
        heat = resized((values - values.min()) / (np.ptp(values) or 1), pixels.shape[:2])
        colours = np.dstack([np.interp(heat, np.linspace(0, 1, len(_RAMP)), c) for c in _RAMP.T])
        maps[method] = _jpeg(0.6 * colours + 0.4 * pixels.mean(axis=2, keepdims=True))
    masked = pixels * enlarged(cells[methods[0]], pixels.shape[:2])[..., None]
    return Exhibit(row, end, _jpeg(pixels), _jpeg(masked), maps)


def _jpeg(pixels: Array) -> str:
    picture = Image.fromarray(pixels.round().astype(np.uint8))
    picture.thumbnail((224, 224))
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()
