"""A mixture of two Gaussians in the plane, as scikit-learn fits it, for many sets of points at
once. That library takes several times as long, as the benchmark `mixtures` shows."""

import numpy as np

from xai_audit.support.arrays import Array

TOLERANCE = 1e-3
MOST_STEPS = 100
VARIANCE_FLOOR = 1e-6


def first_centres(points: Array, rng: np.random.Generator) -> Array:
    """By set, centre and axis: a random point, and one drawn by its squared distance from that."""
    sets = np.arange(len(points))
    first = points[sets, rng.integers(points.shape[1])]
    reach = np.cumsum(((points - first[:, None]) ** 2).sum(axis=2), axis=1)
    second = points[sets, (reach >= rng.random() * reach[:, -1:]).argmax(axis=1)]
    return np.stack([first, second], axis=1)


def fit_two(points: Array, centres: Array) -> tuple[Array, Array]:
    """By set and component, the means and the share of the points that each is likeliest for."""
    by_axis = np.moveaxis(points, 2, 0)[:, :, None]
    distances = ((by_axis - np.moveaxis(centres, 2, 0)[..., None]) ** 2).sum(axis=0)
    belonging = (distances.argmin(axis=1, keepdims=True) == [[0], [1]]).astype(float)
    means = np.zeros((2, len(points), 2, 1))
    likelihood, change = np.full((2, len(points)), np.inf)
    moving = np.arange(len(points))
    for _ in range(MOST_STEPS):
        means[:, moving], densities = _step(by_axis[:, moving], belonging[moving])
        total = np.logaddexp(densities[:, :1], densities[:, 1:])
        belonging[moving] = np.exp(densities - total)
        # A set takes one more step after the one that has hardly changed its likelihood.
        unsettled = change[moving] >= TOLERANCE
        change[moving] = np.abs(total.mean(axis=(1, 2)) - likelihood[moving])
        likelihood[moving] = total.mean(axis=(1, 2))
        if not len(moving := moving[unsettled]):
            break
    second = (belonging[:, 1] > belonging[:, 0]).mean(axis=1)
    return np.moveaxis(means[..., 0], 0, 2), np.column_stack([1 - second, second])


def _step(by_axis: Array, belonging: Array) -> tuple[Array, Array]:
    """The means that these weights give, and each point's weighted log-density, up to a
    constant."""
    sizes = belonging.sum(axis=2, keepdims=True) + 1e-15

    def mean(values: Array) -> Array:
        return (values * belonging).sum(axis=-1, keepdims=True) / sizes

    means = mean(by_axis)
    x, y = by_axis - means
    xx = mean(x * x) + VARIANCE_FLOOR
    yy = mean(y * y) + VARIANCE_FLOOR
    xy = mean(x * y)
    determinant = xx * yy - xy**2
    squares = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant
    return means, np.log(sizes) - (np.log(determinant) + squares) / 2
