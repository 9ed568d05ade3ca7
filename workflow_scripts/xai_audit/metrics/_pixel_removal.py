"""Deleting and inserting pixels in the order of a map, in equal areas for every map."""

from collections.abc import Callable, Sequence

import numpy as np

from xai_audit.core.images import MappedImage, Memo, enlarged, smooth_noise
from xai_audit.core.scores import log_odds
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array
from xai_audit.metrics._road import NOISE, impute


def areas(steps: int) -> Array:
    """ROAD cannot remove all pixels, so the ends are left out."""
    return np.arange(1, steps + 1) / (steps + 1)


def removal_curves(
    logits_of: Callable[[Sequence[Array]], Array],
    pixels: Array,
    image: MappedImage,
    memo: Memo,
    *,
    steps: int,
    random_maps: int,
    seed: int,
) -> Array:
    """By map, deletion or insertion, and step: the absolute change of the class's log-odds.

    The methods' maps are followed by the random ones.
    """
    size = pixels.shape[1:]
    rng = stream(seed, "removal", image.name)
    # A map's flat parts go in a smooth random order. Scattered pixels would simply be filled in.
    ties = smooth_noise(size, rng)
    noise = rng.normal(0, NOISE, pixels.shape).astype(np.float32)
    chance = [smooth_noise(image.maps.shape[1:], rng) for _ in range(random_maps)]

    def outputs(images: Sequence[Array]) -> Array:
        return log_odds(logits_of(images))[:, image.explained]

    def curves(maps: list[Array]) -> Array:
        whole = outputs([pixels])
        found = []
        for one in maps:
            order = np.argsort(
                -(enlarged(one, size) + 1e-7 * ties.astype(float)), axis=None, kind="stable"
            )
            place = np.empty(order.size)
            place[order] = np.arange(0.5, order.size) / order.size
            tops = [(place < area).reshape(size) for area in areas(steps)]
            masks = [*tops, *(~top for top in tops)]
            found.append(outputs([impute(pixels, mask) + noise * mask for mask in masks]))
        return np.abs(np.array(found) - whole).reshape(len(maps), 2, steps)

    return memo.scores(image.name, np.array([*image.maps, *chance]), curves)[0]
