"""Rows that come after an audit, in the form of those that were audited."""

from dataclasses import replace

import numpy as np
import pandas as pd

from xai_audit.core.split import Feature, Schema
from xai_audit.readers.columns import LONG, settled
from xai_audit.readers.levels import bare, distinct_of, name_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing
from xai_audit.table.cards import TableCard
from xai_audit.table.frames import frame_maker


def encoded(
    frame: pd.DataFrame, schema: Schema, like: Array, card: TableCard | None
) -> tuple[Schema, Array]:
    """`like` is an audited row. For a fitted model, which has a `card`, the schema grows by what
    only the new rows hold."""
    columns = {str(label).strip(): column for label, column in frame.items()}
    names = [f.name if f.name in columns else str(f.heading) for f in schema.features]
    if lacking := [name for name in names if name not in columns]:
        raise InputError(f"`X_new` lacks these columns: {listing(lacking)}.")
    if frame.empty:
        raise InputError("`X_new` has no rows.")
    features, x = [], np.empty((len(frame), len(names)))
    for number, (feature, name) in enumerate(zip(schema.features, names, strict=True)):
        column = settled(columns[name])
        found = _levels(column, feature, card) if feature.unordered else _numbers(column, feature)
        feature, x[:, number] = found
        same = np.array_equal(found[1], np.full(len(x), like[number]), equal_nan=True)
        features.append(feature if same or not card else replace(feature, constant=False))
    return replace(schema, features=features), x


def _levels(column: pd.Series, feature: Feature, card: TableCard | None) -> tuple[Feature, Array]:
    assert feature.levels is not None and feature.originals is not None
    codes, values, texts = distinct_of(column)
    known = {name_of(value): number for number, value in enumerate(feature.originals[:-1])}
    known = {level: number for number, level in enumerate(feature.levels)} | known
    texts = texts if card else bare(texts)
    if new := [number for number, text in enumerate(texts) if text not in known]:
        if not card:
            raise InputError(
                f"The model has not learned {listing(texts[new])} in {feature.name!r}."
            )
        known |= {text: number for number, text in enumerate(texts[new], len(feature.levels))}
        dtype, added = feature.full_dtype, values[new].tolist()
        # Trees take a level that they have not learned as missing.
        learned = card.trees and card.categories.get(feature.heading)
        if isinstance(dtype, pd.CategoricalDtype) and not learned:
            dtype = pd.CategoricalDtype(dtype.categories.union(added, sort=False), dtype.ordered)
        levels, originals = [*feature.levels, *texts[new]], [*feature.originals[:-1], *added, None]
        feature = replace(feature, levels=levels, originals=originals, full_dtype=dtype)
    return feature, np.array([*map(known.__getitem__, texts), np.nan])[codes]


def _numbers(column: pd.Series, feature: Feature) -> tuple[Feature, Array]:
    x = pd.to_numeric(column, errors="coerce").to_numpy(float, True, np.nan)
    held = np.zeros(len(x), bool)
    if feature.exact:
        at = pd.Index(feature.exact[1]).get_indexer(pd.Index(column))
        held = at >= 0
        x[held] = feature.exact[0][at[held]]
    rounded = np.abs(x) >= (np.inf if column.dtype.kind == "f" else LONG)
    if (odd := column.notna().to_numpy() & (np.isnan(x) | rounded) & ~held).any():
        raise InputError(
            f"`X_new` has {column[odd].iloc[0]!r} in {feature.name!r}, which takes finite numbers "
            "of up to 15 digits."
        )
    # A column of whole numbers must not round a fraction, or lose a gap.
    with np.errstate(invalid="ignore"):
        back = frame_maker(Schema([feature], "regression"))(x[:, None]).iloc[:, 0]
    fits = held.any() or np.allclose(back.to_numpy(float, na_value=np.nan), x, 1e-6, 0, True)
    return feature if fits else replace(feature, dtype="float64"), x
