"""Saliency maps: what a method draws one from, and what is kept of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError


@dataclass(frozen=True)
class View:
    """One image and its network. Arrays are by channel, row and column."""

    name: str
    """That of its file, within the study's folder."""
    pixels: Array
    """From 0 to 1, after the model's own resize and crop."""
    rng: np.random.Generator
    _masker: Any

    @property
    def model(self) -> Any:
        """The PyTorch module."""
        return self._masker.model.network.module

    @property
    def inputs(self) -> Any:
        """The image as `model` takes it: a normalised batch of one, on its device."""
        return self._masker.model.network.inputs(self.pixels[None]).contiguous()

    @property
    def target(self) -> int:
        """The number of the explained class."""
        return self._masker.explained

    @property
    def activations(self) -> Array:
        """Those of the target layer."""
        return self._masker.at_layer[0]

    @property
    def gradients(self) -> Array:
        """Of the explained class's logit, at that layer."""
        return self._masker.at_layer[1]

    @property
    def shape(self) -> tuple[int, ...]:
        """The layer's rows and columns, or 7 by 7 if there is none."""
        return self._masker.model.network.cells


@dataclass(frozen=True)
class ImageList:
    """The images of a study, in a seeded order."""

    folder: str
    names: list[str]
    labels: list[str] | None
    all_labels: list[str]
    """Also those of the images that were not sampled."""
    marks: dict[str, Array | str] = field(default_factory=dict)
    """By an image's name, its boxes or the file of its mask."""
    held: dict[str, Any] = field(default_factory=dict)
    """Images that are in memory: Pillow's, or pixels that need no transform."""


def as_map(given: Any, what: str, checked: bool = True) -> Array:
    """By row and column. Channels are summed, whether they come first or last."""
    try:
        values = np.asarray(given.detach().cpu().float() if hasattr(given, "detach") else given)
        values = values.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not an array of numbers.") from error
    if not values.size:
        raise InputError(f"{what} is empty.")
    values = values.squeeze() if values.ndim > 2 else values
    # An axis of two is more likely one of classes, whose sum would mean nothing.
    if values.ndim == 3 and (channels := [a for a in (0, 2) if values.shape[a] in (3, 4)]):
        values = values.sum(axis=channels[0])
    if values.ndim != 2:
        raise InputError(
            f"{what} has the shape {np.shape(given)}. It must have rows and columns, and at most "
            "channels besides. Of several classes, pick the explained one."
        )
    if checked and not np.isfinite(values).all():
        raise InputError(f"{what} holds NaN or an infinite value.")
    return values


def scaled(raw: Array) -> Array:
    """Without its negative part, from 0 to 1. A flat map becomes all zeros."""
    positive = np.maximum(np.nan_to_num(raw, posinf=0), 0).astype(np.float32)
    positive -= positive.min()
    return positive / (positive.max() + np.float32(1e-7))


def resized(values: Array, shape: tuple[int, ...]) -> Array:
    from PIL import Image

    picture = Image.fromarray(values.astype(np.float32))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def enlarged(small: Array, shape: tuple[int, ...]) -> Array:
    return scaled(resized(small, shape))


def similarities(first: Array, second: Array) -> Array:
    """Pearson's correlation of each map of one stack with each of another; 0 for a flat map."""

    def unit(maps: Array) -> Array:
        flat = maps.reshape(len(maps), -1).astype(float)
        centred = flat - flat.mean(axis=1, keepdims=True)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)

    return unit(first) @ unit(second).T


def smooth_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """As coarse as a ResNet's last layer, since finer noise is easily filled in from around it."""
    return enlarged(rng.random(np.minimum(shape, 7)), shape)
