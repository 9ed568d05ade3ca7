"""From a matrix of floats back to a DataFrame with the user's own columns and types."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.core.split import Feature, Schema
from xai_audit.support.arrays import Array


def frame_maker(schema: Schema) -> Callable[[Array], pd.DataFrame]:
    names = [f.heading for f in schema.features]
    decoders = [_levels(f) if f.unordered else _numbers(f) for f in schema.features]
    return lambda x: pd.DataFrame(
        {name: decode(values) for name, decode, values in zip(names, decoders, x.T, strict=True)}
    )


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """pandas would turn a categorical column into text where the two differ in their levels."""
    types = {
        name: pd.CategoricalDtype(
            dtype.categories.union(second[name].dropna().unique().tolist(), sort=False),
            dtype.ordered,
        )
        for name, dtype in first.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype != second.dtypes.get(name, dtype)
    }
    return pd.concat([first.astype(types), second.astype(types)])


def _numbers(feature: Feature) -> Callable[[Array], Any]:
    dtype = pd.api.types.pandas_dtype(feature.dtype)

    def decode(values: Array) -> Any:
        numbers = values if dtype.kind == "f" else values.round()
        if feature.exact:
            floats, exact = feature.exact
            at = np.searchsorted(floats, values).clip(max=len(floats) - 1)
            found = floats[at] == values
            between = values if isinstance(exact[0], Decimal) else numbers
            others: Any = np.where(found | np.isnan(values), 0, between)
            # An array of objects holds Python's whole numbers, or decimals.
            as_saved = (
                np.frompyfunc(type(exact[0]), 1, 1) if exact.dtype == object else exact.dtype.type
            )
            numbers = np.where(found, exact[at], as_saved(others))
        elif dtype.kind in "bO":
            numbers = numbers > 0
        # A Series takes ten times as long to make, and only pandas' own types need one.
        if isinstance(dtype, np.dtype) and dtype.kind != "O" and not feature.exact:
            return numbers.astype(dtype)
        return _with_gaps(pd.Series(numbers).astype(dtype).mask(np.isnan(values)), feature)

    return decode


def _levels(feature: Feature) -> Callable[[Array], Any]:
    values = pd.Series(
        feature.originals[:-1] if feature.originals else feature.levels, dtype=object
    )
    dtype: Any = feature.full_dtype or (feature.dtype if feature.originals else "str")
    if isinstance(dtype, pd.CategoricalDtype):
        values = values.where(values.isin(dtype.categories))
    levels = values.astype(dtype).array

    def decode(codes: Array) -> Any:
        taken = levels.take(np.nan_to_num(codes, nan=-1).astype(int), allow_fill=True)
        is_object = feature.dtype == "object"
        return _with_gaps(pd.Series(taken, dtype=object), feature) if is_object else taken

    return decode


def _with_gaps(column: pd.Series, feature: Feature) -> pd.Series:
    if column.dtype != object:
        return column
    cells = column.to_numpy(copy=True)
    cells[column.isna()] = feature.gaps[0]
    return pd.Series(cells, dtype=object)
