"""The `attributions` of `audit()`: arrays, DataFrames or shap's explanations."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.importances.rows import RowValues
from xai_audit.settings.base import can_name_a_file
from xai_audit.support.errors import InputError, listing
from xai_audit.support.files import own_column


def named(attributions: Any) -> dict[str, tuple[str, Any]]:
    """By each one's name, what an error calls it, and its values."""
    if not isinstance(attributions, Mapping):
        raise InputError('attributions: give each a name, as in {"vendor": values}.')
    if odd := [n for n in attributions if not (isinstance(n, str) and can_name_a_file(n))]:
        raise InputError(
            f"attributions: {odd[0]!r} cannot name a method. Use letters, digits and . _ + -"
        )
    return {name: (f"attributions[{name!r}]", given) for name, given in attributions.items()}


def given_values(
    attributions: Any, features: list[str], x: pd.DataFrame, index: pd.Index, key: str | None
) -> dict[str, RowValues]:
    """`index` is that of the rows which they are for, and `key` the column that names those."""
    found = {}
    for name, (source, given) in named(attributions).items():
        frames = (
            [
                _aligned(
                    given.to_pandas() if hasattr(given, "to_pandas") else given, index, key, source
                )
            ]
            if hasattr(given, "columns")
            else _frames(given, features, list(map(str, x)), source)
        )
        found[name] = RowValues(
            source, [f.rename(columns=lambda c: str(c).strip()) for f in frames]
        )
    return found


def _aligned(frame: pd.DataFrame, index: pd.Index, key: str | None, source: str) -> pd.DataFrame:
    if twice := frame.columns[frame.columns.duplicated()].tolist():
        raise InputError(f"{source} has more than one column named {listing(twice)}.")
    if key is not None and (key in frame or frame.index.name == key):
        return frame if key in frame else frame.reset_index()
    counted = frame.index.equals(pd.RangeIndex(len(frame)))
    same_rows = len(frame) == len(index) and frame.index.isin(index).all()
    if frame.index.equals(index) or (counted and not same_rows):
        return frame
    if same_rows and not counted and frame.index.is_unique:
        return frame.loc[index]
    if same_rows:
        raise InputError(
            f"{source} and `X` have the same index in different orders. Sort them alike, or give "
            "the values as an array if they go by position."
        )
    odd = frame.index.symmetric_difference(index, sort=False)
    raise InputError(f"The index of {source} and that of `X` differ in {listing(odd, 5)}.")


def _frames(given: Any, features: list[str], columns: list[str], source: str) -> list[pd.DataFrame]:
    """One for each class that it has values about."""
    is_shaps = hasattr(given, "base_values")
    values = given.values if is_shaps else given
    if isinstance(values, list) and values and np.ndim(values[0]) == 2:
        values = np.dstack(values)
    try:
        values = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} cannot be read as numbers: {error}") from error
    names = given.feature_names if is_shaps else None
    # shap makes up names for the columns of a matrix.
    if names is None or list(names) == [f"Feature {n}" for n in range(len(names))]:
        names = features
        if [c for c in columns if c in features] != [f for f in features if f in columns]:
            raise InputError(
                f"{source} has no column names, and `X` has its columns in another order than the "
                "model. Give a DataFrame."
            )
    if values.ndim not in (2, 3) or values.shape[1] != len(names):
        raise InputError(
            f"{source} has the shape {values.shape}, but needs a row for each row of `X`, and a "
            f"column for each of the {len(features)} features: {listing(features)}."
        )
    by_class = np.atleast_3d(values)
    frames = [pd.DataFrame(one, columns=list(names)) for one in np.moveaxis(by_class, 2, 0)]
    if is_shaps and given.base_values is not None:
        bases = np.reshape(given.base_values, (-1, len(frames)))
        for frame, base in zip(frames, bases.T, strict=True):
            frame[own_column("base", features)] = np.broadcast_to(base, len(frame))
    return frames
