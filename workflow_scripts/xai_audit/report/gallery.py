"""Images beside their maps and their masked versions."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from xai_audit.core.images import MappedImage, enlarged
from xai_audit.core.types import Array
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
    if maps is None:
        return []
    shown = [m for m in summary.evidence.real or maps.methods if m not in summary.verdict.repeats]

    def exhibit(image: MappedImage) -> Exhibit:
        assert image.picture is not None
        pixels = np.asarray(Image.open(io.BytesIO(image.picture.tobytes())))
        by_method = {}
        for method in shown:
            number = maps.methods.index(method)
            heat = enlarged(image.maps[number], pixels.shape[:2])
            colours = np.dstack(
                [np.interp(heat, np.linspace(0, 1, len(_RAMP)), c) for c in _RAMP.T]
            )
            over = 0.6 * colours + 0.4 * pixels.mean(axis=2, keepdims=True)
            by_method[method] = _jpeg(over), _jpeg(pixels * heat[..., None]), image.changes[number]
        explained, predicted = (
            maps.class_names[str(n)] for n in (image.explained, image.predicted)
        )
        return Exhibit(image.name, explained, predicted, _jpeg(pixels), by_method)

    return list(map(exhibit, maps.gallery))


def _jpeg(pixels: Array) -> str:
    picture = Image.fromarray(pixels.round().astype(np.uint8))
    picture.thumbnail((224, 224))
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()
