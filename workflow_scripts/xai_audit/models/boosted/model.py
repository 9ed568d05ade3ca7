"""The adapter for an XGBoost booster."""

import json
from collections.abc import Callable
from functools import cached_property, partial
from typing import Self

import numpy as np
import xgboost

from xai_audit.core.parallel import thread_map
from xai_audit.core.types import Array, Attribution, TreeModel, Variation
from xai_audit.models.boosted import leaves, sieve
from xai_audit.models.boosted.forest import Tree, trees_of

# Below this many rows, laying out the leaves costs more than XGBoost's own walk.
FEWEST_ROWS_FOR_TABLES = 300


class BoostedModel(TreeModel):
    def __init__(self, booster: xgboost.Booster) -> None:
        booster.set_param({"nthread": 1})
        self.booster, self.width = booster, booster.num_features()

    @classmethod
    def from_bytes(cls, content: Array) -> Self:
        return cls(xgboost.Booster(model_file=bytearray(content)))

    def to_bytes(self) -> Array:
        return np.frombuffer(self.booster.save_raw(), dtype=np.uint8)

    @property
    def intercept(self) -> str:
        """As XGBoost's `base_score` takes it."""
        return json.loads(self.booster.save_config())["learner"]["learner_model_param"][
            "base_score"
        ]

    @cached_property
    def trees(self) -> list[Tree]:
        return trees_of(self.booster)

    @cached_property
    def first_use(self) -> Array:
        """Per column, the first boosting round that splits on it, or else the number of rounds."""
        rounds = self.booster.num_boosted_rounds()
        first = np.full(self.width, rounds)
        for number, tree in enumerate(self.trees):
            np.minimum.at(first, tree.column[tree.splits], number * rounds // len(self.trees))
        return first

    def predict(self, x: Array) -> Array:
        margins = self.booster.inplace_predict(
            np.ascontiguousarray(x, dtype=np.float32), predict_type="margin"
        )
        return margins.reshape(len(x), -1).astype(np.float64)

    def shortcut_around(self, rows: Array, outputs: Array) -> Variation | None:
        return (
            sieve.Sieve(self.trees, rows, outputs).vary
            if sieve.pays(self.trees, len(rows))
            else None
        )

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> Attribution:
        values = np.empty(x.shape)
        for output in np.unique(outputs):
            rows = outputs == output
            values[rows] = self._tree_shap(x[rows], int(output), threads)
        return Attribution(values, self._walk(x[:1])[0, outputs, -1])

    def shapley_against(self, background: Array) -> Callable[[Array, int], Array] | None:
        if any(tree.output for tree in self.trees) or not (layout := leaves.lay_out(self.trees)):
            return None
        return partial(leaves.attribute, layout, leaves.interventional(layout, background))

    def _tree_shap(self, x: Array, output: int, threads: int) -> Array:
        trees = [tree for tree in self.trees if tree.output == output]
        # XGBoost explains every class of every row, so with more classes the tables pay sooner.
        if len(x) * len(self.trees) >= FEWEST_ROWS_FOR_TABLES * len(trees) and (
            layout := leaves.lay_out(trees)
        ):
            return leaves.attribute(layout, leaves.path_dependent(layout), x, threads)
        parts = np.array_split(x, min(len(x), max(threads, len(x) // 1000)))
        return np.concatenate(thread_map(lambda x: self._walk(x)[:, output, :-1], parts, threads))

    def _walk(self, x: Array) -> Array:
        """XGBoost's own TreeSHAP, by row, output and column. The last column is the base."""
        matrix = xgboost.DMatrix(x, feature_types=self.booster.feature_types, nthread=1)
        return self.booster.predict(matrix, pred_contribs=True, strict_shape=True)
