"""Hiding a part of the input, and seeing what the output loses."""

from collections.abc import Iterator
from itertools import batched, product
from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.core.attribution import Explanation
from xai_audit.image.masker import PixelMasker
from xai_audit.image.views import resized
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import Game
from xai_audit.support.arrays import Array

CELLS, MASKS = 7, 2000
MASKS_AT_A_TIME = 128


@method(Family.MASKING, ["words", "image"], passes=(2 * CELLS - 1) ** 2, takes_view=False)
def occlusion(case: Case, *, cells: Annotated[int, Interval(ge=2, le=100)] = CELLS) -> Explanation:
    """The drop in output without each word, or under a patch that slides by half its size. `cells`
    is how many patches span the image."""
    if not isinstance(masker := case.masker, PixelMasker):
        game = Game(case)
        kept = ~np.eye(game.size + 1, game.size, dtype=bool)[:, None]
        drops = game.play(case.rows(len(kept)), kept, lambda worth: worth[:, -1] - worth[:, :-1, 0])
        return Explanation.from_rows(game.widen(drops))
    windows = list(product(*(_slides(side, cells) for side in masker.size)))

    def without(window: tuple[slice, ...]) -> Array:
        (kept := np.ones(masker.size, np.float32))[window] = 0
        return kept

    total, times = np.zeros((2, *masker.size))
    for some in batched(windows, MASKS_AT_A_TIME, strict=False):
        outputs = masker.faded(case.evaluator, np.array(list(map(without, some))))
        for window, output in zip(some, outputs, strict=True):
            total[window] += masker.output - output
            times[window] += 1
    return Explanation(total / times)


@method(Family.MASKING, ["image"], passes=MASKS, takes_view=False)
def rise(
    case: Case,
    *,
    masks: Annotated[int, Interval(ge=10, le=100_000)] = MASKS,
    cells: Annotated[int, Interval(ge=2, le=100)] = CELLS,
) -> Explanation:
    """The mean of random smooth masks, each weighted by the output under it."""
    masker, rng = case.masker, case.rng()
    assert isinstance(masker, PixelMasker)
    height, width = masker.size
    tall, wide = -(-height // cells), -(-width // cells)

    def draw(_: int) -> Array:
        whole = resized(rng.random((cells, cells)) < 0.5, ((cells + 1) * tall, (cells + 1) * wide))
        top, left = rng.integers([tall, wide])
        return whole[top : top + height, left : left + width]

    weighted, plain, mean = np.zeros(masker.size), np.zeros(masker.size), 0.0
    for some in batched(range(masks), MASKS_AT_A_TIME, strict=False):
        kept = np.array(list(map(draw, some)))
        outputs = masker.faded(case.evaluator, kept)
        weighted += np.tensordot(outputs, kept, 1)
        plain += kept.sum(axis=0)
        mean += outputs.sum() / masks
    # Without the mean output, a pixel that chance has kept more often gains nothing by that.
    return Explanation((weighted - mean * plain) / (masks / 2))


def _slides(side: int, cells: int) -> Iterator[slice]:
    patch = -(-side // cells)
    stride = max(1, patch // 2)
    return (slice(start, start + patch) for start in range(0, side - patch + stride, stride))
