"""The type of an array, and grouping its rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]


def equal_rows(x: Array) -> tuple[Array, Array]:
    """The first row of each group of equal rows, and each row's group. NaN equals NaN.

    Groups are numbered by their content, so the order of the rows does not matter.
    """
    # Rows are compared as bytes, so zero and NaN must each have one spelling.
    canonical = np.ascontiguousarray(x + 0.0)
    canonical[np.isnan(canonical)] = np.nan
    as_bytes = canonical.view(np.dtype((np.void, canonical.strides[0]))).ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first, group


def connected(size: int, first: ArrayLike, second: ArrayLike) -> Array:
    """A group for each of `size` things, which each of `first` shares with its `second`."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(np.size(first), bool), (first, second)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1]
