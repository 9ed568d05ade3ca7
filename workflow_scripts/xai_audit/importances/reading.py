"""Reading importances that another tool computed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from xai_audit.common.results import Overview
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.readers.cells import check_filled, read_columns
from xai_audit.readers.header import Dialect
from xai_audit.readers.places import place_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing
from xai_audit.support.files import unguard

KEYS = ["dataset", "method", "feature"]


def read_importances(paths: Sequence[Path], dialect: Dialect) -> tuple[list[Attribution], Overview]:
    frame = pd.concat(_read(path, dialect, KEYS) for path in paths)
    splits, methods, features = (list(frame[key].unique()) for key in KEYS)
    if len(features) < 2:
        raise InputError(f"{listing(paths)} has 1 feature, but an order takes at least 2.")
    values = _arranged(frame, listing(paths), dataset=splits, method=methods, feature=features)
    attributions = [
        Attribution(name, method, Explanation(values[row, column]))
        for column, method in enumerate(methods)
        for row, name in enumerate(splits)
    ]
    facts = {
        "Source": "Importances computed by another tool",
        "Features": f"{len(features):,}",
        "Data sets": f"{len(splits):,}: {listing(splits)}",
    }
    return attributions, Overview(features, facts, notes=[])


def values_for(
    path: Path, split: str, method: str | None, features: list[str]
) -> tuple[Array, bool]:
    """One method's values for one data set, and whether they are the same for all data sets."""
    frame = _read(path, Dialect(), ["feature"])
    if "method" in frame:
        methods = frame["method"].unique().tolist()
        if method not in methods and (method or len(methods) > 1):
            raise InputError(
                f"{path} holds the methods {listing(methods)}. Name one under `method`."
            )
        frame = frame[frame["method"] == (method or methods[0])]
    names = frame["dataset"].unique().tolist() if "dataset" in frame else [split]
    if len(names) > 1 and (frame := frame[frame["dataset"] == split]).empty:
        raise InputError(
            f"{path} has no values for the data set {split!r}, only for {listing(names)}."
        )
    return _arranged(frame, str(path), feature=features), len(names) == 1


def _read(path: Path, dialect: Dialect, required: list[str]) -> pd.DataFrame:
    frame = read_columns(path, dialect, required, ["value"], optional=KEYS)
    keys = [key for key in KEYS if key in frame]
    check_filled(frame, keys, "a name")
    frame[keys] = frame[keys].map(unguard)
    return frame


def _arranged(frame: pd.DataFrame, files: str, **axes: list[str]) -> Array:
    """The values, with an axis for each of these columns, in the order of the names given."""

    def in_words(key: Any) -> str:
        pairs = zip(axes, key, strict=True)
        return ", ".join(f"{axis.replace('dataset', 'data set')} {name!r}" for axis, name in pairs)

    given = pd.Series(frame["value"].to_numpy(), pd.MultiIndex.from_frame(frame[list(axes)]))
    if (repeated := frame.duplicated(list(axes))).any():
        key = given.index[repeated][0]
        raise InputError(f"{place_of(repeated)}: a second value for {in_words(key)}.")
    values = given.reindex(pd.MultiIndex.from_product(list(axes.values())))
    if values.hasnans:
        raise InputError(
            f"{files} has no value for {in_words(values.isna().idxmax())}. Every method needs a "
            "value for every feature in every data set; write 0 for an unused feature."
        )
    return values.to_numpy(copy=True).reshape([len(names) for names in axes.values()])
