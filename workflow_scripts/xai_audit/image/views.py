"""Saliency maps: what a method draws one from, and what is kept of it."""

from dataclasses import dataclass

import numpy as np

from xai_audit.support.arrays import Array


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
