"""From a table's cells to a schema and a matrix of floats."""

import re

import numpy as np
import pandas as pd

from xai_audit.core.errors import InputError, count
from xai_audit.core.types import Array, Feature
from xai_audit.data.header import is_unnamed
from xai_audit.data.table_files import place_of

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*"
_DATE = (
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T]\d.*)?"
)
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|index|key|uid|nr|no)$|^(id[\W_]|unnamed|row.?n))|[a-z](Id|ID)$"
)
LARGEST_VALUE = float(np.finfo(np.float32).max) / 4


def encode_features(
    frame: pd.DataFrame, categorical: list[str]
) -> tuple[list[Feature], Array, list[str]]:
    """The features, their matrix, and a note on each column that was left out."""
    features, columns, notes = [], [], []
    for name, column in frame.items():
        if reason := None if name in categorical else reason_to_leave_out(column):
            notes.append(f"Column {name!r} was left out: {reason}.")
            continue
        if column.dtype.kind == "f":
            levels = None
            values = finite(column)
        else:
            codes, uniques = pd.factorize(column, sort=True)
            levels = list(uniques)
            values = np.where(codes < 0, np.nan, codes)
        features.append(Feature(str(name), levels, constant=column.nunique(dropna=False) == 1))
        columns.append(values)
    if len(features) < 2 or all(feature.constant for feature in features):
        raise InputError(
            f"The table has {count(len(features), 'feature')}, but ordering them takes at least "
            f"2, not all constant. {' '.join(notes)}".strip()
        )
    return features, np.column_stack(columns), notes


def reason_to_leave_out(column: pd.Series) -> str | None:
    if is_unnamed(column.name) and column.is_unique:
        return "it has no name and looks like a row index"
    if column.dtype.kind == "f":
        if _IDENTIFIER.search(str(column.name)) and column.is_unique and not (column % 1).any():
            return "it is named like an identifier, and its values all differ. Rename it to keep it"
        return None
    distinct = column.dropna().unique()
    if len(distinct) and pd.Series(distinct[:1000], dtype=str).str.fullmatch(_DATE).all():
        return "it holds dates. To split by them, name it under `time`"
    if len(distinct) > max(20, column.count() / 2):
        return (
            "most of its values differ, as with an identifier, a date or free text. "
            "List it under `categorical` to keep it"
        )
    return None


def finite(column: pd.Series) -> Array:
    if (too_large := column.abs() > LARGEST_VALUE).any():
        raise InputError(
            f"{place_of(too_large)}: column {column.name!r} holds {column[too_large].iloc[0]}. "
            f"Values must be finite and within ±{LARGEST_VALUE:.0e}."
        )
    return column.to_numpy(dtype=float)
