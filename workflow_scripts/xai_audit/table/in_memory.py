"""From the arguments of `audit()` to the settings of a table study."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.readers.limits import check_size
from xai_audit.settings.sources import Live
from xai_audit.support.errors import InputError, listing
from xai_audit.table.frames import stacked
from xai_audit.table.given.loading import predictor_of
from xai_audit.table.recipe import ROLES

_FOR_FILES = {"data", "decimal", "encoding", "every", "header", "sheet"}


@dataclass(frozen=True)
class InMemory:
    frame: pd.DataFrame
    """The rows of `X` with their labels, and then any test rows."""
    index: pd.Index
    """That of the rows which are explained: of `X`, or else of the test rows."""
    first_test_row: int | None = None
    background: pd.DataFrame | None = None


def as_settings(
    model: Any, x: Any, y: Any, background: Any, settings: dict[str, Any]
) -> dict[str, Any]:
    if unfit := sorted(_FOR_FILES & set(settings)):
        raise InputError(f"{listing(unfit)}: this setting is for files, and `X` is in memory.")
    names = None
    if isinstance(model, str | Path):
        model = str(model)
    else:
        predictor = predictor_of(model, "The model")
        if predictor.card.is_function and not _has_columns(x):
            # It gets rows in the form in which they were given.
            predictor = replace(predictor, predict=_of_matrices(model, x))
        model, names = Live(predictor), predictor.card.columns
    settings = {name: plain(value) for name, value in settings.items()}
    if isinstance(y, str):
        y, settings = None, settings | {"target": y}
    frame = frame_of(x, "X", names, key := settings.get("id"))
    if isinstance(beside := settings.get("subgroups"), dict | pd.Series | pd.DataFrame):
        columns = {beside.name or "subgroup": beside} if isinstance(beside, pd.Series) else beside
        for name, levels in columns.items():
            if name in frame or "test" in settings:
                raise InputError(f"subgroups: make {name!r} a column of all rows, and name it.")
            frame = _with_labels(frame, levels, str(name), "X")
        settings["subgroups"] = list(map(str, columns))
        settings["ignore"] = [
            *np.atleast_1d(settings.get("ignore", [])).tolist(),
            *settings["subgroups"],
        ]
    if (y := _readable(y)) is not None:
        if "target" in settings:
            raise InputError("Give the labels as `y`, or name their column as `target`: not both.")
        settings["target"] = _name_for_labels(y, frame)
        frame = _with_labels(frame, y, settings["target"], "X")
    table = InMemory(frame, frame.index)
    if (test := settings.get("test")) is not None:
        rows, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        tested = frame_of(rows, "test", names, key)
        if labels is not None:
            if "target" not in settings:
                raise InputError("`test` has labels, so `X` needs its own as `y`.")
            tested = _with_labels(tested, _readable(labels), settings["target"], "test")
        table = InMemory(stacked(frame, _like(frame, tested, "test")), tested.index, len(frame))
        settings["test"] = [Live(test)]
    if background is not None:
        roles = [*map(settings.get, ROLES), *np.atleast_1d(settings.get("subgroups", []))]
        spared = [
            name for name in frame if name in (*roles, *np.atleast_1d(settings.get("ignore", [])))
        ]
        rows = frame_of(background, "background", names)
        rows = rows.copy(deep=False)
        for name in set(spared) - set(rows):
            rows[name] = frame[name].iloc[0]
        table = replace(table, background=_like(frame, rows, "background"))
    if words := settings.get("missing"):
        frames = {"frame": table.frame, "background": table.background}
        masked: dict[str, Any] = {
            name: rows.mask(rows.isin(np.atleast_1d(words)))
            for name, rows in frames.items()
            if rows is not None
        }
        table = replace(table, **masked)
    return settings | {"data": [Live(table)], "model": model}


def _of_matrices(function: Callable[[Any], Any], like: Any) -> Callable[[pd.DataFrame], Any]:
    if hasattr(like, "new_tensor"):
        return lambda frame: function(like.new_tensor(frame.to_numpy())).detach().cpu()
    form = type(like) if hasattr(like, "toarray") else np.array
    return lambda frame: function(form(frame.to_numpy()))


def _readable(given: Any) -> Any:
    """NumPy reads no tensor that is on a GPU, has a gradient, or is in bfloat16."""
    if not hasattr(given, "new_tensor"):
        return given
    tensor = given.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor


def plain(value: Any) -> Any:
    """A setting as YAML would give it."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.generic | pd.Index) or (
        isinstance(value, np.ndarray) and value.ndim < 2
    ):
        return value.tolist()
    is_list = isinstance(value, list | tuple) and not any(
        hasattr(item, "__array__") for item in value
    )
    return list(map(plain, value)) if is_list else value


def _has_columns(rows: Any) -> bool:
    return hasattr(rows, "columns") or isinstance(rows, dict)


def frame_of(rows: Any, argument: str, names: list[str] | None, key: Any = None) -> pd.DataFrame:
    """The index becomes a column too, if `key` is its name."""
    if len(shape := getattr(rows, "shape", ())) == 2:
        check_size(f"`{argument}`", *shape)
    if isinstance(rows, pd.DataFrame) and key and rows.index.name == key and key not in rows:
        rows = rows.assign(**{key: rows.index})
    if getattr(getattr(rows, "columns", None), "nlevels", 1) > 1:
        raise InputError(f"`{argument}` has several levels of column names. Give each one name.")
    try:
        if _has_columns(rows):
            return rows.to_pandas() if hasattr(rows, "to_pandas") else pd.DataFrame(rows)
        matrix = np.asarray(rows.toarray() if hasattr(rows, "toarray") else _readable(rows))
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"`{argument}` cannot be read as a table: {error}") from error
    if matrix.ndim != 2:
        raise InputError(
            f"`{argument}` must be a DataFrame or a matrix with a row per case, but is a "
            f"{type(rows).__name__} of the shape {matrix.shape}."
        )
    if names and len(names) != matrix.shape[1]:
        raise InputError(
            f"The model takes {len(names)} columns, but `{argument}` has {matrix.shape[1]}."
        )
    columns = names or [f"x{number}" for number in range(matrix.shape[1])]
    return pd.DataFrame(matrix, columns=columns).infer_objects()


def _name_for_labels(y: Any, frame: pd.DataFrame) -> str:
    """Their own, if they have one. A column of `X` under it must hold the same labels."""
    name = y.name if isinstance(getattr(y, "name", None), str) else "y"
    while name in frame and frame[name].tolist() != np.ravel(y).tolist():
        name += "_"
    return name


def _with_labels(frame: pd.DataFrame, y: Any, name: str, argument: str) -> pd.DataFrame:
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if np.shape(y) not in ((len(frame),), (len(frame), 1)):
        raise InputError(
            f"`{argument}` has {len(frame):,} rows and needs a label for each, but the labels "
            f"have the shape {tuple(np.shape(y))}."
        )
    if not isinstance(y, pd.Series):
        return frame.assign(**{name: pd.Series(np.ravel(y)).infer_objects().array})
    if not y.index.equals(frame.index) and set(y.index) == set(frame.index):
        raise InputError(
            f"`{argument}` and its labels have the same index in different orders. Sort them "
            "alike, or give the labels as an array if they go by position."
        )
    return frame.assign(**{name: y.array})


def _like(frame: pd.DataFrame, rows: pd.DataFrame, argument: str) -> pd.DataFrame:
    if lacking := [name for name in frame if name not in rows]:
        raise InputError(f"`{argument}` lacks these columns of `X`: {listing(lacking)}.")
    if rows.empty:
        raise InputError(f"`{argument}` has no rows.")
    return rows[frame.columns]
