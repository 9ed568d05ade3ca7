"""From a column's values to the numbers that trees split."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from xai_audit.core.split import Feature, Schema
from xai_audit.support.arrays import Array

type Conversion = Callable[[Array], Array]
type Conversions = dict[int, Conversion]
"""For the columns that need one."""


def converted(conversions: Conversions, x: Array) -> Array:
    x = x.astype(float) if conversions else x
    for column, convert in conversions.items():
        x[:, column] = convert(x[:, column])
    return x


def to_ranks(schema: Schema) -> Conversions:
    """XGBoost rounds to 32-bit floats. Where that would merge a column's values it gets their
    ranks, which trees split just as they would the values."""
    features = enumerate(schema.features)
    return {column: partial(_rank, f.ranks) for column, f in features if f.ranks is not None}


def to_the_librarys(schema: Schema, categories: dict[str, list[Any]]) -> Conversions:
    """As a user's model would get each column, given the levels that it knows."""
    steps = (_as_learned(f, categories.get(f.heading)) for f in schema.features)
    return {column: step for column, step in enumerate(steps) if step}


def _rank(distinct: Array, values: Array) -> Array:
    return np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values, "right") - 1)


def _as_learned(feature: Feature, known: list[Any] | None) -> Conversion | None:
    if (levels := feature.originals) is not None:
        position = {level: number for number, level in enumerate(known or [])}
        codes = np.array([position.get(one, np.nan) for one in levels] if known else levels, float)
        return lambda positions: codes[np.nan_to_num(positions, nan=-1).astype(int)]
    dtype = feature.dtype.lower()
    if dtype.startswith(("int", "uint", "bool")):
        return np.round
    return None if dtype == "float64" else lambda values: values.astype(dtype)
