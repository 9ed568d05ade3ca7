"""Saliency maps: what a method draws one from, and what is kept of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from xai_audit.core.results import Effort
from xai_audit.core.types import Array

# Maps that are this close, from 0 to 1, are one map.
SAME_MAP = 1e-5
GALLERY_IMAGES = 6


@dataclass(frozen=True)
class View:
    """One image at the target layer, by channel, row and column."""

    activations: Array
    gradients: Array
    """Of the explained class's logit."""
    rng: np.random.Generator

    @property
    def shape(self) -> tuple[int, ...]:
        return self.activations.shape[1:]


@dataclass(frozen=True)
class ImageList:
    """The images of a study, in a seeded order."""

    folder: str
    names: list[str]
    labels: list[str] | None
    all_labels: list[str]
    """Also those of the images that were not sampled."""
    digest: str = ""


@dataclass(frozen=True)
class MappedImage:
    name: str
    explained: int
    predicted: int
    logit: float
    maps: Array
    """By method, from 0 to 1, at the layer's resolution."""
    masked_logits: Array
    picture: Array | None = None
    """The bytes of a JPEG of what the model saw, for the few images that may be shown."""

    @property
    def changes(self) -> Array:
        """Huang's prediction change, in percent."""
        return 100 * np.abs(self.masked_logits - self.logit) / (abs(self.logit) or np.nan)


@dataclass(frozen=True)
class Shard:
    methods: list[str]
    images: list[MappedImage]
    class_names: dict[str, str]
    """By the class's number."""
    layer: str
    effort: Effort
    """What any one method would take alone: the shared pass, and one for its map."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Mapped:
    """What the summaries need of all shards. Arrays are by image, and then by method."""

    names: list[str]
    methods: list[str]
    changes: Array
    similarity: Array
    degenerate: Array
    gaps: Array
    """By method and method, the largest difference of their maps on any image."""
    gallery: list[MappedImage]
    class_names: dict[str, str]
    facts: dict[str, str]
    right: int
    """How many images have the explained class as the predicted one."""
    majority: int
    """How many have the commonest label; 0 without labels."""


def scaled(raw: Array) -> Array:
    """Without its negative part, from 0 to 1. A flat map becomes all zeros."""
    positive = np.maximum(np.nan_to_num(raw, posinf=0), 0).astype(np.float32)
    positive -= positive.min()
    return positive / (positive.max() + np.float32(1e-7))


def enlarged(small: Array, shape: tuple[int, ...]) -> Array:
    from PIL import Image

    resized = Image.fromarray(small.astype(np.float32)).resize(
        (shape[1], shape[0]), Image.Resampling.BILINEAR
    )
    return scaled(np.asarray(resized))


def similarities(first: Array, second: Array) -> Array:
    """Pearson's correlation of each map of one stack with each of another; 0 for a flat map."""

    def unit(maps: Array) -> Array:
        centred = maps.reshape(len(maps), -1) - maps.mean(axis=(1, 2), dtype=float)[:, None]
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)

    return unit(first) @ unit(second).T


def smooth_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """As coarse as a ResNet's last layer, since finer noise is easily filled in from around it."""
    return enlarged(rng.random(np.minimum(shape, 7)), shape)


class Memo:
    """What each map of each image has scored, so that an equal map is never scored again."""

    def __init__(self, known: dict[str, list[Array]] | None = None) -> None:
        self.known = known or {}

    def scores(
        self, image: str, maps: Array, score: Callable[[list[Array]], Array]
    ) -> tuple[Array, list[bool]]:
        """Each map's score, and whether it is the first of its equals."""
        seen, values = map(list, self.known.get(image, ([], [])))
        positions = []
        before = len(seen)
        for one in maps:
            equal = (n for n, other in enumerate(seen) if np.abs(one - other).max() <= SAME_MAP)
            positions.append(next(equal, len(seen)))
            if positions[-1] == len(seen):
                seen.append(one)
        if len(seen) > before:
            values += list(score(seen[before:]))
        self.known[image] = [np.array(seen), np.array(values)]
        is_first = [positions.index(position) == n for n, position in enumerate(positions)]
        return np.array(values)[positions], is_first


def most_disputed(images: Sequence[MappedImage], real: Sequence[bool]) -> list[MappedImage]:
    """Those for the gallery, led by the one whose maps are least alike. Controls do not count."""
    counted = np.array(real) if any(real) else slice(None)
    alike = sorted(images, key=lambda i: similarities(i.maps[counted], i.maps[counted]).mean())
    return alike[:GALLERY_IMAGES]
