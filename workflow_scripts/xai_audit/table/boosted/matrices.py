"""XGBoost's binned training matrices."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import xgboost

from xai_audit.common.learner import Block, LargeTable
from xai_audit.core.split import Schema
from xai_audit.support.arrays import Array, equal_rows
from xai_audit.table.trees.conversions import converted, to_ranks


def matrix_of(
    schema: Schema, x: Array, y: Array | None, bins: int, **options: Any
) -> xgboost.QuantileDMatrix:
    return xgboost.QuantileDMatrix(
        np.ascontiguousarray(converted(to_ranks(schema), x), dtype=np.float32),
        y,
        feature_types=_feature_types(schema),
        enable_categorical=True,
        max_bin=bins,
        nthread=1,
        **options,
    )


class MergedRows:
    """Training rows in which those of the same bins and label are merged into weights.

    Every weight is a power of two, since only those scale a gradient without rounding it. So the
    trees come out as they would from all rows, to the last bit.
    """

    def __init__(
        self, schema: Schema, x: Array, y: Array, bins: int, weight: Array | None = None
    ) -> None:
        self._schema, self._bins = schema, bins
        self._whole = matrix_of(schema, x, y, bins, weight=weight)
        if weight is not None:
            self._block = Block(x, y, weight)
            return
        first, group = equal_rows(np.column_stack([_binned(schema, self._whole, x), y]))
        times = np.bincount(group)[:, None]
        merged, bit = np.nonzero(times >> np.arange(int(times.max()).bit_length()) & 1)
        self._block = Block(x[first[merged]], y[first[merged]], 2.0**bit)

    def matrix(self) -> xgboost.QuantileDMatrix:
        rows = self._block
        return matrix_of(
            self._schema, rows.x, rows.y, self._bins, weight=rows.weight, ref=self._whole
        )


def matrix_of_large(table: LargeTable, bins: int, merge: bool) -> xgboost.QuantileDMatrix:
    """Bin the table a block at a time, with the bins that XGBoost would find on all of it.

    Those come from a small sketch, which holds for each column only the values at its edges.
    """
    if table.is_sample:
        # Its rows seldom repeat, and its bins are a matter of chance in any case.
        return _matrix_of_blocks(table.schema, table.blocks, bins, None)
    edges = [_edges(table, column, bins) for column in range(len(table.schema.features))]
    sketch = np.full((max(map(len, edges)), len(edges)), np.nan)
    for column, values in enumerate(edges):
        sketch[: len(values), column] = values
    reference = matrix_of(table.schema, sketch, None, bins)
    blocks = table.merged(partial(_binned, table.schema, reference)) if merge else table.blocks
    return _matrix_of_blocks(table.schema, blocks, bins, reference)


def _matrix_of_blocks(
    schema: Schema, blocks: Callable[[], Iterator[Block]], bins: int, reference: Any
) -> xgboost.QuantileDMatrix:
    feed = _Feed(blocks, schema)
    return xgboost.QuantileDMatrix(
        feed, ref=reference, enable_categorical=True, max_bin=bins, nthread=1
    )


def _edges(table: LargeTable, column: int, bins: int) -> Array:
    distinct = table.distinct(column)
    if len(distinct) <= bins or table.schema.features[column].unordered:
        return distinct
    alone = matrix_of(table.schema.select([column]), table.column(column)[:, None], None, bins)
    inner_cuts = alone.get_quantile_cut()[1][1:-1]
    if (ranks := table.schema.features[column].ranks) is not None:
        inner_cuts = ranks[inner_cuts.astype(int)]
    return np.concatenate([distinct[:1], inner_cuts, distinct[-1:]])


def _binned(schema: Schema, matrix: xgboost.QuantileDMatrix, x: Array) -> Array:
    starts, cuts = matrix.get_quantile_cut()
    labels = converted(to_ranks(schema), x).astype(np.float32)
    for column, feature in enumerate(schema.features):
        if not feature.unordered:
            values = labels[:, column]
            edges = cuts[starts[column] : starts[column + 1]]
            values[:] = np.where(np.isnan(values), np.nan, np.searchsorted(edges, values, "right"))
    return labels


def _feature_types(schema: Schema) -> list[str] | None:
    types = ["c" if feature.unordered else "q" for feature in schema.features]
    # XGBoost compares the list at every round, which takes a twentieth of a small fit.
    return types if "c" in types else None


class _Feed(xgboost.DataIter):
    def __init__(self, blocks: Callable[[], Iterator[Block]], schema: Schema) -> None:
        super().__init__()
        self._blocks, self._feature_types = blocks, _feature_types(schema)
        self._ranks = to_ranks(schema)
        self.reset()

    def reset(self) -> None:
        self._pending = self._blocks()

    def next(self, input_data: Callable[..., Any]) -> bool:
        block = next(self._pending, None)
        if block is not None:
            x = converted(self._ranks, block.x)
            input_data(
                data=x, label=block.y, weight=block.weight, feature_types=self._feature_types
            )
        return block is not None
