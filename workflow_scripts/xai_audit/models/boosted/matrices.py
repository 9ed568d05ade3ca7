"""XGBoost's binned training matrices."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xgboost

from xai_audit.core.types import Array, Schema
from xai_audit.models.learner import Block, LargeTable


def matrix_of(schema: Schema, x: Array, y: Array | None, bins: int) -> xgboost.QuantileDMatrix:
    return xgboost.QuantileDMatrix(
        np.ascontiguousarray(x, dtype=np.float32),
        y,
        feature_types=_feature_types(schema),
        enable_categorical=True,
        max_bin=bins,
        nthread=1,
    )


def matrix_of_large(
    table: LargeTable, blocks: Callable[[], Iterator[Block]], bins: int
) -> xgboost.QuantileDMatrix:
    """Bin `blocks` one at a time, with the bins that XGBoost would find on the whole table.

    Those come from a small stand-in, which holds for each column only the values at its edges.
    """
    edges = [_edges(table, column, bins) for column in range(len(table.schema.features))]
    stand_in = np.full((max(map(len, edges)), len(edges)), np.nan)
    for column, values in enumerate(edges):
        stand_in[: len(values), column] = values
    return xgboost.QuantileDMatrix(
        _Feed(blocks, _feature_types(table.schema)),
        ref=matrix_of(table.schema, stand_in, None, bins),
        enable_categorical=True,
        max_bin=bins,
        nthread=1,
    )


def _edges(table: LargeTable, column: int, bins: int) -> Array:
    distinct = table.distinct(column)
    if len(distinct) <= bins or table.schema.features[column].unordered:
        return distinct
    alone = matrix_of(table.schema.select([column]), table.column(column)[:, None], None, bins)
    inner_cuts = alone.get_quantile_cut()[1][1:-1]
    return np.concatenate([distinct[:1], inner_cuts, distinct[-1:]])


def _feature_types(schema: Schema) -> list[str]:
    return ["c" if feature.unordered else "q" for feature in schema.features]


class _Feed(xgboost.DataIter):
    def __init__(self, blocks: Callable[[], Iterator[Block]], feature_types: list[str]) -> None:
        super().__init__()
        self._blocks, self._feature_types = blocks, feature_types
        self.reset()

    def reset(self) -> None:
        self._pending = self._blocks()

    def next(self, input_data: Callable[..., Any]) -> bool:
        block = next(self._pending, None)
        if block is not None:
            input_data(
                data=block.x, label=block.y, weight=block.weight, feature_types=self._feature_types
            )
        return block is not None
