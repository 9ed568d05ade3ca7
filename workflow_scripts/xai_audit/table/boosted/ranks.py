"""XGBoost rounds to 32-bit floats. Where that would merge a column's values it gets their ranks,
which trees split just as they would the values."""

import numpy as np

from xai_audit.core.split import Schema
from xai_audit.support.arrays import Array

type Ranks = dict[int, Array]


def ranks_of(schema: Schema) -> Ranks:
    return {column: f.ranks for column, f in enumerate(schema.features) if f.ranks is not None}


def ranked(ranks: Ranks, x: Array, column: int | None = None) -> Array:
    """Rows, or values of one column."""
    if column is not None:
        if column not in ranks:
            return x
        return np.where(np.isnan(x), np.nan, np.searchsorted(ranks[column], x, "right") - 1)
    x = x.astype(float) if ranks else x
    for column in ranks:
        x[:, column] = ranked(ranks, x[:, column], column)
    return x
