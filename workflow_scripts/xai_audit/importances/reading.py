"""Reading importances that another tool computed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from xai_audit.common.results import Overview
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.readers.cells import read_cells
from xai_audit.readers.header import Dialect, read_header
from xai_audit.readers.places import place_at, place_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing
from xai_audit.support.files import unguard

KEYS = ["dataset", "method", "feature"]


def read_importances(paths: Sequence[Path], dialect: Dialect) -> tuple[list[Attribution], Overview]:
    frame = pd.concat(_read(path, dialect) for path in paths)
    if len(repeated := frame[frame.duplicated(KEYS)]):
        key = tuple(repeated[KEYS].iloc[0])
        raise InputError(f"{place_at(repeated.index, 0)}: a second value for {_describe(key)}.")
    splits, methods, features = (list(frame[key].unique()) for key in KEYS)
    if len(features) < 2:
        raise InputError(f"{listing(paths)} has 1 feature, but an order takes at least 2.")
    given = dict(zip(zip(*(frame[key] for key in KEYS), strict=True), frame["value"], strict=True))
    try:
        attributions = [
            Attribution(
                name, method, Explanation(np.array([given[name, method, f] for f in features]))
            )
            for method in methods
            for name in splits
        ]
    except KeyError as gap:
        raise InputError(
            f"{listing(paths)} has no value for {_describe(gap.args[0])}. Every method needs a "
            "value for every feature in every data set; write 0 for an unused feature."
        ) from gap
    facts = {
        "Source": "Importances computed by another tool",
        "Features": f"{len(features):,}",
        "Data sets": f"{len(splits):,}: {listing(splits)}",
    }
    return attributions, Overview(features, facts, notes=[])


def _read(path: Path, dialect: Dialect, keys: list[str] = KEYS) -> pd.DataFrame:
    columns = [*keys, "value"]
    frame = read_cells(path, dialect, columns, verbatim=keys, only_named=True)[columns]
    frame["value"] = pd.to_numeric(frame["value"], errors="coerce").astype(float)
    frame["value"] = frame["value"].replace([np.inf, -np.inf], np.nan)
    for name, column in frame.items():
        if column.isna().any():
            what = "a finite number" if name == "value" else "a name"
            raise InputError(f"{place_of(column.isna())}: column {name!r} needs {what}.")
    frame[keys] = frame[keys].map(unguard)
    return frame


def _describe(key: tuple[str, ...]) -> str:
    return "data set {!r}, method {!r}, feature {!r}".format(*key)


def values_for(
    path: Path, split: str, method: str | None, features: list[str]
) -> tuple[Array, bool]:
    """One method's values for one data set, and whether they are the same for all data sets."""
    present = [name.casefold() for name in read_header(path, Dialect(), ["feature", "value"]).names]
    keys = [key for key in KEYS if key in present]
    frame = _read(path, Dialect(), keys)
    if "method" in keys:
        methods = frame["method"].unique().tolist()
        if method not in methods and (method or len(methods) > 1):
            raise InputError(
                f"{path} holds the methods {listing(methods)}. Name one under `method`."
            )
        frame = frame[frame["method"] == (method or methods[0])]
    if "dataset" in keys:
        names = frame["dataset"].unique().tolist()
        if split not in names and len(names) > 1:
            raise InputError(
                f"{path} has no values for the data set {split!r}, only for {listing(names)}."
            )
        frame = frame[frame["dataset"] == split] if len(names) > 1 else frame
    if (repeated := frame["feature"].duplicated()).any():
        raise InputError(f"{place_of(repeated)}: a second value for this feature.")
    values = dict(zip(frame["feature"], frame["value"], strict=True))
    if lacking := [feature for feature in features if feature not in values]:
        raise InputError(
            f"{path} has no value for {listing(lacking)}. Write 0 for an unused feature."
        )
    general = "dataset" not in keys or len(names) == 1
    return np.array([values[feature] for feature in features], dtype=float), general
