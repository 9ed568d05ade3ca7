"""The type of an array, and finding its equal rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
