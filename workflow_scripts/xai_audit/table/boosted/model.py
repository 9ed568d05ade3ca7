"""The adapter for an XGBoost booster."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.table.boosted.ranks import Ranks, ranked
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.model import ForestModel

if TYPE_CHECKING:
    import xgboost


class BoostedModel(ForestModel):
    """Its copy of the trees gives XGBoost's very numbers. So once it has been pickled it needs
    XGBoost, which takes over a second to import, only to be trained further."""

    def __init__(self, booster: xgboost.Booster, ranks: Ranks | None = None) -> None:
        booster.set_param({"nthread": 1})
        self.booster = booster
        self.ranks = ranks or {}
        self.width = booster.num_features()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"content": self.content, "forest": self.forest}

    @cached_property
    def booster(self) -> xgboost.Booster:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.content))

    @cached_property
    def content(self) -> bytes:
        """In XGBoost's own format."""
        return bytes(self.booster.save_raw())

    @cached_property
    def forest(self) -> Forest:  # type: ignore[override]
        return Forest.of_xgboost(self.booster)

    @property
    def intercept(self) -> str:
        """As XGBoost's `base_score` takes it."""
        config = json.loads(self.booster.save_config())
        return config["learner"]["learner_model_param"]["base_score"]

    @cached_property
    def first_use(self) -> Array:
        """Per column, the first boosting round that splits on it, or else the number of rounds."""
        rounds = self.booster.num_boosted_rounds()
        return self.forest.first_uses(self.width) * rounds // len(self.forest.roots)

    def numbers(self, x: Array, column: int | None = None) -> Array:
        return super().numbers(ranked(self.ranks, x, column))

    def predict(self, x: Array) -> Array:
        """A model that was just trained may be asked only once, so its trees are not read."""
        if "booster" not in vars(self):
            return self.predict_often(x)
        margins = self.booster.inplace_predict(
            np.ascontiguousarray(ranked(self.ranks, x), dtype=np.float32), predict_type="margin"
        )
        return margins.reshape(len(x), -1).astype(np.float64)

    def predict_often(self, x: Array) -> Array:
        # A sweep rounds as it reads, which spares a wide table two copies.
        rows = (
            np.require(ranked(self.ranks, x), float, ["C", "W"])
            if self._sweeps
            else self.numbers(x)
        )
        return self.raw(self._walk(rows, keep_leaves=False)[0])
