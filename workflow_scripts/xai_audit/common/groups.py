"""Columns that the user has declared a group, seen as one feature."""

from dataclasses import replace
from typing import Any

import numpy as np

from xai_audit.common.baselines import BASELINES, baseline
from xai_audit.core.model import Model
from xai_audit.core.split import Feature, Schema, Split
from xai_audit.support.arrays import Array, equal_rows


class _Grouped(Model):
    """A group's value is a position in a table of its members' values."""

    def __init__(self, model: Model, units: list[list[int]], tables: dict[int, Array]) -> None:
        self._model = model
        self._units = units
        self._tables = tables
        self.cost = model.cost

    def predict(self, x: Array) -> Array:
        flat = np.empty((len(x), sum(map(len, self._units))))
        for unit, columns in enumerate(self._units):
            table = self._tables.get(unit)
            flat[:, columns] = x[:, [unit]] if table is None else table[x[:, unit].astype(int)]
        return self._model.predict(flat)


def grouped(split: Split, model: Model) -> tuple[Split, Model]:
    schema = split.schema
    parts = [split.train, split.explain, split.judge]
    parts += [] if split.background is None else [split.background]
    if not schema.groups:
        return split, model
    flat = np.vstack([rows.x for rows in parts])
    x = flat[:, [columns[0] for columns in schema.units.values()]]
    features = []
    tables = {}
    for unit, (name, columns) in enumerate(schema.units.items()):
        members = [schema.features[column] for column in columns]
        if name not in schema.groups:
            features += members
            continue
        first, code = equal_rows(flat[:, columns])
        special = [[baseline(split, column, kind) for column in columns] for kind in BASELINES]
        tables[unit] = np.vstack([special, flat[first][:, columns]])
        x[:, unit] = len(special) + code
        features.append(Feature(name, [], all(m.constant for m in members), len(members)))
    pieces = np.split(x, np.cumsum([len(rows) for rows in parts])[:-1])
    rows = (replace(part, x=piece) for part, piece in zip(parts, pieces, strict=True))
    own: dict[str, Any] = dict(zip(("train", "explain", "judge", "background"), rows, strict=False))
    merged = replace(split, schema=replace(schema, features=features, groups={}), **own)
    return merged, _Grouped(model, list(schema.units.values()), tables)


def summed(schema: Schema, values: Array) -> Array:
    """From values by column, on the last axis, to values by feature or group."""
    return np.stack([values[..., columns].sum(axis=-1) for columns in schema.units.values()], -1)
