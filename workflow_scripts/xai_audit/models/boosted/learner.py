"""Training with XGBoost, and retraining without columns at a fraction of a refit's cost."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import xgboost

from xai_audit.core.parallel import thread_map
from xai_audit.core.progress import Progress
from xai_audit.core.types import Array, Dataset, Model, Schema
from xai_audit.models.boosted.matrices import MergedRows, matrix_of, matrix_of_large
from xai_audit.models.boosted.model import BoostedModel
from xai_audit.models.boosted.stored import StoredModel
from xai_audit.models.learner import LargeTable, Learner

_OBJECTIVES = {
    "binary": "binary:logistic",
    "multiclass": "multi:softprob",
    "regression": "reg:squarederror",
}
# XGBoost lifts a weight of 0 to 1e-6, so beside weights of 1 such a column is sometimes drawn.
_CERTAIN = 1e30


class BoostedLearner(Learner):
    def __init__(self, n_estimators: int, max_bin: int = 256, **parameters: Any) -> None:
        self._rounds, self._bins, self._parameters = n_estimators, max_bin, parameters
        shares = [v for k, v in parameters.items() if k.startswith(("subsample", "colsample"))]
        # Every shortcut here needs each tree to see all rows and all columns.
        self._samples = any(share < 1 for share in shares)
        self.ignores_redundant_columns = not self._samples

    def fit(self, schema: Schema, x: Array, y: Array, weight: Array | None = None) -> BoostedModel:
        return self._train(schema, matrix_of(schema, x, y, self._bins, weight=weight))

    def stored(self, model: Model) -> StoredModel:
        return StoredModel.of(model)

    def fit_large(self, table: LargeTable) -> BoostedModel:
        matrix = matrix_of_large(table, self._bins, merge=not self._samples)
        return self._train(table.schema, matrix, progress=Progress(self._rounds, "trees"))

    def predict_without(
        self, dataset: Dataset, model: Model, drops: Sequence[Sequence[int]], threads: int = 1
    ) -> list[Array]:
        """Bins and merges the rows once, and keeps the trees that precede a dropped column."""
        if self._samples or not isinstance(model, BoostedModel):
            return super().predict_without(dataset, model, drops, threads)
        schema, train = dataset.schema, dataset.train
        rows, intercept = (
            MergedRows(schema, train.x, train.y, self._bins, train.weight),
            model.intercept,
        )
        progress, own = Progress(len(drops), "retrainings"), threading.local()
        # Slices are cut before the threads start, since a booster is not safe to share.
        unchanged = [int(model.first_use[list(dropped)].min()) for dropped in drops]
        starts = [model.booster[:rounds] if rounds else None for rounds in unchanged]

        def retrain(number: int) -> Array:
            start, dropped = starts[number], drops[number]
            if start is not None and unchanged[number] == self._rounds:
                retrained = BoostedModel(start)
            else:
                if not hasattr(own, "matrix"):
                    own.matrix = rows.matrix()
                retrained = self._train(
                    schema,
                    own.matrix,
                    start,
                    base_score=intercept,
                    colsample_bytree=_leave_out(own.matrix, dropped),
                )
            progress.advance()
            return retrained.predict(dataset.judge.x)

        return thread_map(retrain, range(len(drops)), threads)

    def _train(
        self,
        schema: Schema,
        matrix: xgboost.DMatrix,
        start: xgboost.Booster | None = None,
        progress: Progress | None = None,
        **overrides: Any,
    ) -> BoostedModel:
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
        return BoostedModel(booster.reset())


def _leave_out(matrix: xgboost.DMatrix, dropped: Sequence[int]) -> float:
    """Weigh the columns, and give the share at which XGBoost's sampling draws just the others."""
    weights = np.full(matrix.num_col(), _CERTAIN, dtype=np.float32)
    weights[list(dropped)] = 0
    matrix.set_info(feature_weights=weights)
    return (np.count_nonzero(weights) + 0.5) / len(weights)
