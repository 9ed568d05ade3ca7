"""The single values that can stand in for a column."""

from collections.abc import Callable

import numpy as np

from xai_audit.core.split import Split
from xai_audit.support.arrays import Array

BASELINES: dict[str, Callable[[Array], float]] = {
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "zero": lambda _: 0.0,
    "typical": lambda values: np.quantile(values, 0.5, method="lower"),
}


def baseline(split: Split, column: int, kind: str) -> float:
    """From the training rows. For an unordered column, every kind is its commonest level."""
    feature = split.schema.features[column]
    seen = split.reference.x[:, column]
    if feature.members:
        # A group's table of values opens with these.
        return list(BASELINES).index(kind)
    if not len(seen := seen[~np.isnan(seen)]):
        return np.nan
    if feature.unordered:
        return float(np.bincount(seen.astype(int)).argmax())
    return float(BASELINES[kind](seen))
