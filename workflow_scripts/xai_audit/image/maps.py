"""What the summaries need to know of all images' maps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xai_audit.core.attribution import Attribution
from xai_audit.image.views import similarities
from xai_audit.support.arrays import Array

GALLERY_IMAGES = 6


@dataclass(frozen=True)
class Mapped:
    """Arrays are by image, and then by method."""

    similarity: Array
    degenerate: Array
    gaps: Array
    """By method and method, the largest difference of their maps on any image."""
    gallery: list[list[Attribution]]
    facts: dict[str, str]
    right: int
    """How many images have no label other than the predicted class."""
    majority: int
    """How many have the commonest label; 0 without labels."""

    @classmethod
    def of(cls, attributions: Sequence[Attribution], controls: Collection[str]) -> Self:
        images = _by_image(attributions)
        stacks = list(map(_maps, images))
        seen = [image[0].image for image in images if image[0].image]
        right = sum(one.label in (None, one.predicted[0]) for one in seen)
        majority = max(Counter(one.label for one in seen).values()) * (seen[0].label is not None)
        facts = {"Layer": seen[0].layer}
        if majority:
            facts["Accuracy"] = (
                f"{right / len(seen):.1%} of these images, against "
                f"{majority / len(seen):.1%} for the majority class"
            )
        pictured = [image for image, one in zip(images, seen, strict=True) if one.picture]
        return cls(
            np.array([similarities(maps, maps) for maps in stacks]),
            np.array([~maps.any(axis=(1, 2)) for maps in stacks]),
            np.max([np.abs(maps[:, None] - maps).max(axis=(2, 3)) for maps in stacks], axis=0),
            _most_disputed(pictured, controls),
            facts,
            right,
            majority,
        )


def with_few_pictures(
    attributions: list[Attribution], controls: Collection[str]
) -> list[Attribution]:
    """Only those stay that the gallery could show."""
    images = _by_image([attribution for attribution in attributions if attribution.image])
    shown = {image[0].split for image in _most_disputed(images, controls)}
    return [
        replace(f, image=replace(f.image, picture=None)) if f.image and f.split not in shown else f
        for f in attributions
    ]


def _by_image(attributions: Sequence[Attribution]) -> list[list[Attribution]]:
    images = defaultdict(list)
    for attribution in attributions:
        images[attribution.split].append(attribution)
    return list(images.values())


def _maps(image: Sequence[Attribution]) -> Array:
    return np.array([attribution.explanation.importance for attribution in image])


def _most_disputed(
    images: list[list[Attribution]], controls: Collection[str]
) -> list[list[Attribution]]:
    """Led by the image whose maps are least alike. Controls do not count."""

    def likeness(image: list[Attribution]) -> float:
        maps = _maps(
            [attribution for attribution in image if attribution.method not in controls] or image
        )
        return similarities(maps, maps).mean()

    return sorted(images, key=likeness)[:GALLERY_IMAGES]
