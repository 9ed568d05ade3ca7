"""From a matrix of floats back to a DataFrame with the user's own columns and types."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.core.types import Array, Feature, Schema


def frame_maker(schema: Schema) -> Callable[[Array], pd.DataFrame]:
    columns = {feature.name: _decoder(feature) for feature in schema.features}
    return lambda x: pd.DataFrame(
        {name: decode(values) for (name, decode), values in zip(columns.items(), x.T, strict=True)}
    )


def _decoder(feature: Feature) -> Callable[[Array], Any]:
    dtype = pd.api.types.pandas_dtype(feature.dtype)
    if feature.levels is None:
        # A Series takes ten times as long to make, and only pandas' own types need one.
        typed: Any = np.asarray if isinstance(dtype, np.dtype) else pd.Series
        return lambda values: typed(values.round() if dtype.kind in "iub" else values).astype(dtype)
    *spelt, blank = feature.originals or [*feature.levels, None]
    levels = pd.Series(spelt if blank is None else [*spelt, blank]).astype(dtype).array
    missing = -1 if blank is None else len(spelt)

    def decode(codes: Array) -> Any:
        taken = levels.take(np.nan_to_num(codes, nan=missing).astype(int), allow_fill=True)
        return pd.Series(taken, dtype=object) if feature.dtype == "object" else taken

    return decode
