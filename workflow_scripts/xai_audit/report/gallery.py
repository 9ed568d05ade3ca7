"""Images beside their maps and their masked versions."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from xai_audit.core.attribution import Attribution
from xai_audit.image.views import enlarged
from xai_audit.support.arrays import Array
from xai_audit.verdict.summary import Summary

# Viridis, coarsely.
_RAMP = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])


@dataclass(frozen=True)
class Exhibit:
    """Pictures are JPEG in Base64."""

    name: str
    explained: str
    predicted: str
    original: str
    by_method: dict[str, tuple[str, str, float]]
    """The map over the image, the masked image, and the prediction change."""


def exhibits(summary: Summary) -> list[Exhibit]:
    maps = summary.evidence.maps
    return [_exhibit(image, summary.distinct) for image in maps.gallery] if maps else []


def _exhibit(image: list[Attribution], methods: list[str]) -> Exhibit:
    seen = image[0].image
    assert seen is not None and seen.picture is not None
    pixels = np.asarray(Image.open(io.BytesIO(seen.picture)))
    by_method = {}
    for one in (attribution for attribution in image if attribution.method in methods):
        heat = enlarged(one.explanation.importance, pixels.shape[:2])
        colours = np.dstack([np.interp(heat, np.linspace(0, 1, len(_RAMP)), c) for c in _RAMP.T])
        over = 0.6 * colours + 0.4 * pixels.mean(axis=2, keepdims=True)
        by_method[one.method] = _jpeg(over), _jpeg(pixels * heat[..., None]), one.change
    return Exhibit(image[0].split, seen.explained[1], seen.predicted[1], _jpeg(pixels), by_method)


def _jpeg(pixels: Array) -> str:
    picture = Image.fromarray(pixels.round().astype(np.uint8))
    picture.thumbnail((224, 224))
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()
