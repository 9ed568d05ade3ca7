"""Training with XGBoost, and retraining without columns at a fraction of a refit's cost."""

import json
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import xgboost

from xai_audit.common.learner import COARSEST_RATE, LargeTable, Learner, Refit, quicker_boosting
from xai_audit.core.model import Model
from xai_audit.core.split import Schema, Split
from xai_audit.support.arrays import Array
from xai_audit.support.progress import Progress
from xai_audit.table.boosted.matrices import MergedRows, matrix_of, matrix_of_large
from xai_audit.table.boosted.model import BoostedModel
from xai_audit.table.trees.conversions import converted, to_ranks

_OBJECTIVES = {
    "binary": "binary:logistic",
    "multiclass": "multi:softprob",
    "regression": "reg:squarederror",
}
# XGBoost lifts a weight of 0 to 1e-6, so beside weights of 1 such a column is sometimes drawn.
_CERTAIN = 1e30
# The second is for more than WIDE columns times classes.
FEW_BINS, FEWEST_BINS, WIDE = 32, 16, 200


class BoostedLearner(Learner):
    def __init__(self, n_estimators: int, max_bin: int = 256, **parameters: Any) -> None:
        self._rounds = n_estimators
        self._bins = max_bin
        self._parameters = parameters
        shares = [v for k, v in parameters.items() if k.startswith(("subsample", "colsample"))]
        # Every shortcut here needs each tree to see all rows and all columns.
        self._samples = any(share < 1 for share in shares)
        self.ignores_redundant_columns = not self._samples

    def fit(self, schema: Schema, x: Array, y: Array, weight: Array | None = None) -> BoostedModel:
        matrix = matrix_of(schema, x, y, self._bins, weight=weight)
        return BoostedModel(self._train(schema, matrix), to_ranks(schema))

    def fit_large(self, table: LargeTable) -> BoostedModel:
        matrix = matrix_of_large(table, self._bins, merge=not self._samples)
        booster = self._train(table.schema, matrix, progress=Progress(self._rounds, "trees"))
        return BoostedModel(booster, to_ranks(table.schema))

    def cost(self, schema: Schema) -> int:
        return len(schema.outputs)

    def thrifty(self, split: Split) -> tuple[Self, list[str]]:
        """Every node tries every bin, so on all but long tables bins cost more than rows."""
        own = self._parameters.get("learning_rate", COARSEST_RATE)
        rounds, rate = quicker_boosting(self._rounds, own)
        pairs = zip(split.train.x.T, split.schema.features, strict=True)
        few = FEW_BINS if split.train.x.shape[1] * self.cost(split.schema) <= WIDE else FEWEST_BINS
        finer = any(len(np.unique(column)) > few for column, f in pairs if not f.unordered)
        bins = min(self._bins, few) if finer else self._bins
        corners = [f"{rounds} rounds at a rate of {rate:.2g}"] * (rounds < self._rounds)
        corners += [f"{bins} bins per column"] * (bins < self._bins)
        return type(self)(rounds, bins, **self._parameters | {"learning_rate": rate}), corners

    def without(self, split: Split, whole: Model | None = None) -> Refit:
        """Bins and merges the rows once, and keeps the trees that precede a dropped column."""
        if self._samples or not isinstance(whole, BoostedModel):
            return super().without(split)
        schema, train = split.schema, split.train
        rows = MergedRows(schema, train.x, train.y, self._bins, train.weight)
        first_tree = whole.forest.first_uses(len(schema.features))
        first_round = first_tree * self._rounds // len(whole.forest.roots)
        config = json.loads(whole.booster.save_config())
        intercept = config["learner"]["learner_model_param"]["base_score"]
        own = threading.local()
        slicing = threading.Lock()

        def refit(dropped: Sequence[int]) -> Callable[[Array], Array]:
            unchanged = int(first_round[list(dropped)].min())
            if unchanged == self._rounds:
                return whole.predict
            with slicing:
                start = whole.booster[:unchanged] if unchanged else None
            if not hasattr(own, "matrix"):
                own.matrix = rows.matrix()
            share = _leave_out(own.matrix, dropped)
            booster = self._train(
                schema, own.matrix, start, base_score=intercept, colsample_bytree=share
            )
            return partial(_margins, schema, booster)

        return refit

    def _train(
        self,
        schema: Schema,
        matrix: xgboost.DMatrix,
        start: xgboost.Booster | None = None,
        progress: Progress | None = None,
        **overrides: Any,
    ) -> xgboost.Booster:
        parameters = {
            **self._parameters,
            **overrides,
            "objective": _OBJECTIVES[schema.task],
            "max_bin": self._bins,
            "nthread": 1,
        }
        if schema.task == "multiclass":
            parameters["num_class"] = len(schema.classes)
        booster = xgboost.Booster(parameters, [matrix], model_file=start)
        for number in range(start.num_boosted_rounds() if start else 0, self._rounds):
            booster.update(matrix, number)
            if progress:
                progress.advance()
        return booster.reset()


def _margins(schema: Schema, booster: xgboost.Booster, x: Array) -> Array:
    """For a model that is asked too little to be worth copying."""
    rows = np.ascontiguousarray(converted(to_ranks(schema), x), dtype=np.float32)
    return booster.inplace_predict(rows, predict_type="margin").reshape(len(x), -1).astype(float)


def _leave_out(matrix: xgboost.DMatrix, dropped: Sequence[int]) -> float:
    """Weigh the columns, and give the share at which XGBoost's sampling draws just the others."""
    weights = np.full(matrix.num_col(), _CERTAIN, dtype=np.float32)
    weights[list(dropped)] = 0
    matrix.set_info(feature_weights=weights)
    return (np.count_nonzero(weights) + 0.5) / len(weights)
