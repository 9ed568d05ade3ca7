"""ROAD's imputation (Rong and others, 2022): each removed pixel is a weighted mean of its
neighbours. Multigrid solves that system in a fraction of a sparse factorisation's time."""

from dataclasses import dataclass

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.compiling import compiled

NOISE = 0.01
# Of the last step, on a scale from 0 to 1. That is well under the noise.
TOLERANCE = 1e-3
MOST_STEPS = 100


def impute(pixels: Array, removed: Array) -> Array:
    """By channel, row and column. The weights are 1/6 for a side and 1/12 for a corner."""
    if removed.all():
        raise ValueError("ROAD needs a pixel that is kept")
    levels = _levels(removed)
    x = np.where(removed, pixels[:, ~removed].mean(axis=1)[:, None, None], pixels).astype(
        np.float32
    )
    residual = -levels[0].apply(x)
    direction = np.zeros_like(x)
    before = 1.0
    # Conjugate gradients, with one multigrid cycle as the preconditioner.
    for _ in range(MOST_STEPS):
        guess = _cycle(levels, residual)
        if (size := float(np.vdot(residual, guess))) <= 1e-12:
            break
        direction = guess + (size / before) * direction
        before = size
        image = levels[0].apply(direction)
        length = size / float(np.vdot(direction, image))
        x += length * direction
        residual -= length * image
        if length * np.abs(direction).max() < TOLERANCE:
            break
    return x


@dataclass(frozen=True)
class _Level:
    unknown: Array
    weight: Array
    """Of each cell's neighbours within the image, and of itself."""
    inverse_diagonal: Array

    def apply(self, x: Array) -> Array:
        return _stencil(np.ascontiguousarray(x), self.unknown, self.weight)


@compiled
def _stencil(x: Array, unknown: Array, weight: Array) -> Array:
    """The weighted cell less its blur, where it is unknown. The blur is by 1, 2, 1 in both
    directions, with nothing beyond the edges."""
    channels, rows, columns = x.shape
    result, down = np.empty_like(x), np.zeros(columns + 2, x.dtype)
    for channel in range(channels):
        for row in range(rows):
            line, out = x[channel, row], result[channel, row]
            for column in range(columns):
                down[column + 1] = line[column] + line[column]
            for other in (row - 1, row + 1):
                if 0 <= other < rows:
                    beside = x[channel, other]
                    for column in range(columns):
                        down[column + 1] += beside[column]
            own, wanted = weight[row], unknown[row]
            for column in range(columns):
                blur = down[column] + down[column + 1] + down[column + 1] + down[column + 2]
                out[column] = (own[column] * line[column] - blur) * wanted[column]
    return result


def _levels(unknown: Array) -> list[_Level]:
    """A coarse cell is unknown only if all four of its cells are."""
    levels = list[_Level]()
    while not levels or (unknown.any() and min(unknown.shape) > 1):
        ones = np.ones(unknown.shape, np.float32)
        # A cell's weight is the blur of ones there.
        weight = -_stencil(ones[None], ones, 0 * ones)[0]
        mask = unknown.astype(np.float32)
        levels.append(_Level(mask, weight, mask / (weight - 4)))
        unknown = _sum_of_four(~unknown * 1) == 0
    return levels


def _cycle(levels: list[_Level], residual: Array) -> Array:
    level, (rows, columns) = levels[0], residual.shape[-2:]
    x = level.inverse_diagonal * residual
    if len(levels) > 1:
        coarse = _cycle(levels[1:], _sum_of_four(residual - level.apply(x)))
        x += coarse.repeat(2, axis=-1).repeat(2, axis=-2)[..., :rows, :columns]
    x += level.inverse_diagonal * (residual - level.apply(x))
    return x


def _sum_of_four(x: Array) -> Array:
    rows = x[..., ::2, :].copy()
    rows[..., : x.shape[-2] // 2, :] += x[..., 1::2, :]
    cells = rows[..., ::2].copy()
    cells[..., : x.shape[-1] // 2] += rows[..., 1::2]
    return cells
