"""Values per row that another tool computed, matched to the study's rows and features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from xai_audit.core.split import Rows, Split
from xai_audit.readers.cells import read_cells
from xai_audit.readers.header import Dialect, is_unnamed, name_key, read_header
from xai_audit.readers.levels import tidy
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, UnmatchedRowsError, count, listing
from xai_audit.support.files import own_column, unguard

OWN_COLUMNS = ("dataset", "row", "class", "prediction", "base")
"""Those of rows.csv, which is read like any other such file."""


@dataclass(frozen=True)
class RowValues:
    source: str
    """Its name in an error."""
    frames: Sequence[pd.DataFrame]
    """One, or one per class."""

    def about(self, split: Split, rows: Rows) -> tuple[Array, Array | None]:
        """The values and the bases of these rows, about the class in their `y`."""
        schema, frame, named = split.schema, self.frames[0], own_column("class", split.schema.names)
        columns, at = self.match(split, rows)
        classes = np.ones(len(rows), int) if schema.task == "binary" else rows.y
        if len(self.frames) > 1:
            every = np.array([self._numbers(one, columns, at, rows) for one in self.frames])
            values = every[classes.astype(int), np.arange(len(rows))]
        else:
            values = self._numbers(frame, columns, at, rows)
            if named in frame and schema.classes:
                classes = self._classes(frame[named].iloc[at], schema.classes, rows)
        if schema.task == "binary":
            values *= np.where(classes == rows.y, 1, -1)[:, None]
        width = len(schema.features)
        return values[:, :width], values[:, width] if len(columns) > width else None

    def match(self, split: Split, rows: Rows) -> tuple[list[str], Array]:
        """The features' columns with any for the base, and the rows' positions."""
        schema, frame = split.schema, self.frames[0]
        if (outputs := len(self.frames)) not in (1, classes := len(schema.classes)):
            model = f"has {classes} classes" if classes else "predicts one number"
            raise InputError(f"{self.source} is about {outputs} outputs, but the model {model}.")
        own = {name: own_column(name, schema.names) for name in OWN_COLUMNS}
        key = split.names and split.names.column
        key = key if key and key in frame and key not in schema.names else own["row"]
        columns = self._columns(schema.names, [*own.values(), key])
        columns += [own["base"]] * (own["base"] in frame)
        return columns, self._positions(split, rows, key, own["dataset"])

    def _columns(self, features: list[str], others: list[str]) -> list[str]:
        """Each feature's, which may be spelt a little differently."""
        names = [str(n) for n in self.frames[0] if n not in others and not is_unnamed(n)]
        loose = {name_key(name): name for name in names if name not in features}
        found = {f: f if f in names else loose.get(name_key(f)) for f in features}
        lacking = [feature for feature, name in found.items() if name is None]
        unknown = [name for name in names if name not in found.values()]
        faults = [f"has no column for {listing(map(repr, lacking))}"] * bool(lacking)
        faults += [f"has columns that are no features: {listing(map(repr, unknown))}"] * bool(
            unknown
        )
        if faults:
            raise InputError(f"{self.source} {', and '.join(faults)}.")
        return list(filter(None, found.values()))

    def _positions(self, split: Split, rows: Rows, key: str, dataset: str) -> Array:
        frame, table = self.frames[0], split.names
        if key not in frame:
            return self._in_order(split, rows, key)
        own = np.arange(len(frame))
        if dataset in frame:
            own = own[_names(frame[dataset]) == _names([split.name])[0]]
        given = _names(frame[key].iloc[own])
        # A file that names the data sets need hold only the rows that each of them explains.
        needed = _names(table.held_out if table and dataset not in frame else rows.ids)
        known = _names(table.ids) if table and table.every == 1 else given
        faults = {
            "more than one line for": given[given.duplicated()].unique(),
            "no values for": needed[~needed.isin(given)],
            "values for what is not in the data:": given[~given.isin(known)],
        }
        told = [f"{what} {key} {listing(ids, 5)}" for what, ids in faults.items() if len(ids)]
        if told:
            raise UnmatchedRowsError(f"{self.source} has {'; and '.join(told)}.")
        return own[given.get_indexer(_names(rows.ids))]

    def _in_order(self, split: Split, rows: Rows, key: str) -> Array:
        size, table = len(self.frames[0]), split.names
        if table is None:
            raise InputError(f"{self.source} needs the column {key!r}, with each row's name.")
        at, tested = pd.Index(table.ids).get_indexer(pd.Index(rows.ids)), table.first_test_row
        if -(-size // table.every) == len(table.ids):
            return at * table.every
        if tested is not None and size == len(table.ids) - tested and table.every == 1:
            return at - tested
        named = f"the column {table.column!r}" if table.column else "a column that `id` names"
        raise InputError(
            f"{self.source} has {count(size, 'row')}, but the data has {len(table.ids):,}. It "
            f"needs one for each, in the same order, or else {named}."
        )

    def _numbers(self, frame: pd.DataFrame, columns: list[str], at: Array, rows: Rows) -> Array:
        cells = frame.iloc[at][columns]
        values = cells.apply(pd.to_numeric, errors="coerce").to_numpy(float, True, np.nan)
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            raise InputError(
                f"{self.source} needs a finite number for {columns[column]!r} in the row "
                f"{rows.ids[row]}, but has {str(cells.iat[row, column])!r}."
            )
        return values

    def _classes(self, column: pd.Series, names: list[str], rows: Rows) -> Array:
        """Values about one of two classes tell those about the other. Of more, they do not."""
        found = _names(names).get_indexer(_names(column))
        for row in np.flatnonzero(found < 0 if len(names) == 2 else found != rows.y)[:1]:
            raise InputError(
                f"{self.source} explains the class {column.iloc[row]!r} in the row "
                f"{rows.ids[row]}, but the study explains {names[int(rows.y[row])]!r} there. "
                "See `toward`."
            )
        return found


def read_row_values(path: Path, split: Split) -> RowValues | None:
    """None for a file of overall values."""
    key = split.names and split.names.column
    return _read(path, path.stat().st_ctime_ns, tuple(split.schema.names), key)


@lru_cache(maxsize=1)
def _read(path: Path, version: int, features: tuple[str, ...], key: str | None) -> RowValues | None:
    def header_with(*required: str) -> list[str]:
        return read_header(path, Dialect(), required).names

    try:
        overall = {name_key(name) for name in header_with("feature", "value")}
    except InputError:
        overall = set()
    if overall and not overall >= set(map(name_key, features)):
        return None
    try:
        names = header_with(required := features[0])
    except InputError:
        names, required = header_with(), ""
    keys = [key, *(own_column(name, features) for name in ("dataset", "row", "class"))]
    present = {name_key(name) for name in names if name not in features}
    texts = [name for name in keys if name and name_key(name) in present]
    frame = read_cells(path, Dialect(), list(filter(None, [required])), verbatim=texts)
    return RowValues(str(path), [frame.rename(columns=unguard)])


def _names(values: Sequence[str] | Array | pd.Series) -> pd.Index:
    """As text, whether a file holds 7, 7.0 or "7"."""
    text = tidy(pd.Series(values), []).fillna("").map(unguard)
    # Between columns of pandas' own text type, `isin` takes many times as long.
    return pd.Index(text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True), dtype=object)
