"""The adapter for an XGBoost booster."""

import json
from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np
import xgboost

from xai_audit.core.model import Attribution
from xai_audit.core.types import Array
from xai_audit.models.trees.forest import Forest
from xai_audit.models.trees.model import ForestModel

# In predictions by one tree: up to here, XGBoost is done before its trees would have been read.
LITTLE_WORK = 3_000_000
TREE_SHAP_COST = 400
MANY_TREES = 250


class BoostedModel(ForestModel):
    """XGBoost itself answers, unless the work is worth reading its trees for."""

    predicts_by_library = True

    def __init__(self, booster: xgboost.Booster) -> None:
        booster.set_param({"nthread": 1})
        self.booster = booster
        self.width = booster.num_features()

    @classmethod
    def from_bytes(cls, content: Array) -> Self:
        return cls(xgboost.Booster(model_file=bytearray(content)))

    def to_bytes(self) -> Array:
        return np.frombuffer(self.booster.save_raw(), dtype=np.uint8)

    @property
    def intercept(self) -> str:
        """As XGBoost's `base_score` takes it."""
        config = json.loads(self.booster.save_config())
        return config["learner"]["learner_model_param"]["base_score"]

    @cached_property
    def forest(self) -> Forest:  # type: ignore[override]
        return Forest.of_xgboost(self.booster)

    @cached_property
    def first_use(self) -> Array:
        """Per column, the first boosting round that splits on it, or else the number of rounds."""
        rounds = self.booster.num_boosted_rounds()
        return self.forest.first_uses(self.width) * rounds // len(self.forest.roots)

    def predict(self, x: Array) -> Array:
        margins = self.booster.inplace_predict(
            np.ascontiguousarray(x, dtype=np.float32), predict_type="margin"
        )
        return margins.reshape(len(x), -1).astype(np.float64)

    def predict_often(self, x: Array) -> Array:
        return ForestModel.predict(self, x) + self._offset if self._is_slow else self.predict(x)

    @cached_property
    def rows_worth_a_shortcut(self) -> int:  # type: ignore[override]
        return LITTLE_WORK // self._trees

    @cached_property
    def _trees(self) -> int:
        return self.booster.num_boosted_rounds() * self.predict(np.zeros((1, self.width))).size

    @cached_property
    def _offset(self) -> Array:
        """For a few objectives, Treelite starts the sum from another base than XGBoost."""
        row = np.zeros((1, self.width))
        return self.predict(row) - ForestModel.predict(self, row)

    @cached_property
    def _is_slow(self) -> bool:
        """XGBoost takes four times as long over a split by levels."""
        return self._trees > MANY_TREES or "c" in (self.booster.feature_types or [])

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> Attribution:
        # XGBoost cannot explain a tree that has a value for every class in each leaf.
        with suppress(xgboost.core.XGBoostError):
            if len(x) * TREE_SHAP_COST <= self.rows_worth_a_shortcut:
                matrix = xgboost.DMatrix(x, feature_types=self.booster.feature_types, nthread=1)
                every = self.booster.predict(matrix, pred_contribs=True, strict_shape=True)
                own = every[np.arange(len(x)), outputs].astype(float)
                return Attribution(own[:, :-1], own[:, -1])
        return super().tree_shap(x, outputs, threads)
