"""The adapter for an XGBoost booster."""

import json
from functools import cached_property
from typing import Self

import numpy as np
import xgboost

from xai_audit.core.types import Array
from xai_audit.models.trees.forest import Forest
from xai_audit.models.trees.model import ForestModel


class BoostedModel(ForestModel):
    """XGBoost itself predicts, and its trees are read only for the shortcuts."""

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
