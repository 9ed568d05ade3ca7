"""From a table's cells to a schema and a matrix of floats."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from xai_audit.core.cards import spell
from xai_audit.core.errors import InputError, count, listing
from xai_audit.core.scores import SCORES
from xai_audit.core.types import Array, Feature, Task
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
MOST_INFERRED_CLASSES = 20
MOST_CLASSES = 1000
LARGEST_VALUE = float(np.finfo(np.float32).max) / 4


def encode_target(
    labels: pd.Series, task: Literal["classification", "regression"] | None, score: str | None
) -> tuple[Task, list[str], Array]:
    name = labels.name
    values, codes = np.unique(labels.to_numpy(), return_inverse=True)
    numeric = labels.dtype.kind == "f"
    if len(values) < 2:
        raise InputError(
            f"The target {name!r} has only one class or value, {spell(values[0])!r}. "
            "There is nothing to learn."
        )
    if task is None and score is not None:
        task = "regression" if "regression" in SCORES[score].tasks else "classification"
    if task is None and numeric and len(values) > 2:
        few_whole = len(values) <= MOST_INFERRED_CLASSES and not np.any(values % 1)
        task = "classification" if few_whole else "regression"
    if task == "regression":
        if not numeric:
            raise InputError(
                f"Regression needs a numeric target, but {name!r} holds text: {listing(values, 5)}."
            )
        return "regression", [], _finite(labels)
    if len(values) > min(MOST_CLASSES, max(2, len(labels) / 2)):
        raise InputError(
            f"The target {name!r} has {len(values):,} classes in {len(labels):,} rows. The limit "
            f"is {MOST_CLASSES:,}, with 2 rows each on average. If it is a quantity, set "
            "`task: regression` and a score that fits."
        )
    found: Task = "binary" if len(values) == 2 else "multiclass"
    return found, [spell(value) for value in values], codes.astype(float)


def in_workable_units(y: Array, name: str) -> tuple[Array, list[str]]:
    """XGBoost has 32-bit floats and a fixed floor on a split's gain, so it would learn nothing from
    a target of tiny or huge spread, or one far from zero."""
    spread, middle = y.std(), float(np.sort(y)[len(y) // 2])
    shift = middle if abs(middle) > 1e4 * spread else 0
    power = 0 if 1e-2 <= spread <= 1e12 else -int(np.floor(np.log10(spread)))
    if not shift and not power:
        return y, []
    unit = (f"({name} - {shift:.15g})" if shift else name) + (f" * 1e{power}" if power else "")
    return (y - shift) * 10.0**power, [f"The model, scores and importances are in units of {unit}."]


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
            levels, values = None, _finite(column)
        else:
            codes, uniques = pd.factorize(column, sort=True)
            levels, values = list(uniques), np.where(codes < 0, np.nan, codes)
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
    if (
        column.dtype.kind != "f"
        and pd.Series(column.dropna().unique()[:1000], dtype=str).str.fullmatch(_DATE).all()
        and column.notna().any()
    ):
        return "it holds dates. To split by them, name it under `time`"
    if (
        column.dtype.kind == "f"
        and _IDENTIFIER.search(str(column.name))
        and column.is_unique
        and not (column % 1).any()
    ):
        return "it is named like an identifier, and its values all differ. Rename it to keep it"
    if column.dtype.kind != "f" and column.nunique() > max(20, column.count() / 2):
        return (
            "most of its values differ, as with an identifier, a date or free text. "
            "List it under `categorical` to keep it"
        )
    return None


def _finite(column: pd.Series) -> Array:
    if (too_large := column.abs() > LARGEST_VALUE).any():
        raise InputError(
            f"{place_of(too_large)}: column {column.name!r} holds {column[too_large].iloc[0]}. "
            f"Values must be finite and within ±{LARGEST_VALUE:.0e}."
        )
    return column.to_numpy(dtype=float)
