"""How far an explanation agrees with what people have marked."""

import numpy as np

from xai_audit.support.arrays import Array


def inside_of(values: Array, marked: Array | None) -> tuple[float, float]:
    """The share of its highest cells that are marked, and of its positive value."""
    if marked is None or not marked.any():
        return np.nan, np.nan
    positive = np.maximum(values, 0, dtype=float)
    return marked[values == values.max()].mean(), positive[marked].sum() / (positive.sum() or 1)
