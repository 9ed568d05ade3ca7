"""Training clones of a user's estimator."""

import re
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle
import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from xai_audit.core.cards import spell
from xai_audit.core.frames import frame_maker
from xai_audit.core.stand_ins import stand_in
from xai_audit.core.types import Array, Dataset, Model, Schema
from xai_audit.models.given.estimators import (
    clone_of,
    from_estimator,
    on_one_thread,
    parts_of,
    set_everywhere,
)
from xai_audit.models.given.loading import load_predictor
from xai_audit.models.given.model import StoredGiven, adapted, reading_of, trees_alone
from xai_audit.models.learner import Learner, Refit
from xai_audit.models.user_code import call_users

# Any learner but these is taken to be as slow as a random forest.
_QUICK = r"^(xgboost|lightgbm)\.|\.(linear_model|naive_bayes|discriminant_analysis)\.|HistGradient"
FOREST_COST = 15


class EstimatorLearner(Learner):
    # Its stack of rows is made whole, and as a DataFrame.
    large_cells = 15_000_000

    def __init__(self, source: dict[str, Any], seed: int) -> None:
        self._source, self._seed, self._template = source, seed, load_predictor(**source)
        self.thread_safe = self._template.thread_safe
        self._made = WeakKeyDictionary[Model, tuple[Any, Array, StoredGiven]]()

    def fit(self, schema: Schema, x: Array, y: Array, weight: Array | None = None) -> Model:
        estimator, frame = self._clone(schema), frame_maker(schema)(x)
        if type(estimator).__module__.startswith("catboost"):
            # It takes a missing level only as a word.
            frame = frame.assign(
                **{
                    f.name: frame[f.name].astype(object).map(spell)
                    for f in schema.features
                    if f.unordered
                }
            )
        # A class that these rows lack would shift the others' columns, so the first row stands in.
        absent = np.setdiff1d(np.arange(len(schema.classes)), y)
        rows = np.append(np.arange(len(x)), np.zeros(len(absent), dtype=int))
        labels = np.append(y, absent).astype(int if schema.classes else float)
        options = {} if weight is None else {_weight_parameter(estimator): weight[rows]}
        call_users(
            f"Training a clone of the model ({self._template.card.kind})",
            estimator.fit,
            frame.iloc[rows],
            labels,
            **options,
        )
        predictor = from_estimator(estimator)
        reading = reading_of(predictor, schema, x, None)
        model = adapted(predictor, schema, reading)
        self._made[model] = estimator, x, StoredGiven(self._source, schema, reading)
        return model

    def stored(self, model: Model) -> Any:
        estimator, x, record = self._made[model]
        found = trees_alone(model, record.schema, x) or replace(
            record, fitted=np.frombuffer(cloudpickle.dumps(estimator), dtype=np.uint8)
        )
        return replace(found, rows_seen=model.rows_seen)

    def cost(self, schema: Schema) -> int:
        estimator = self._template.estimator
        last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        if re.search(_QUICK, f"{type(last).__module__}.{type(last).__name__}"):
            return len(schema.outputs)
        return FOREST_COST

    def without(self, dataset: Dataset, whole: Model | None = None) -> Refit:
        """A dropped column becomes constant, since a pipeline asks for its columns by name."""
        columns = range(len(dataset.schema.features))
        return self.without_values(
            dataset, np.array([stand_in(dataset, c, "typical") for c in columns])
        )

    def _clone(self, schema: Schema) -> Any:
        def change(name: str, value: Any) -> Any:
            if name == "class_weight" and isinstance(value, dict):
                # A clone learns the classes by their position.
                known = {spell(label): share for label, share in value.items()}
                return {n: known.get(c, known.get(str(n), 1)) for n, c in enumerate(schema.classes)}
            return self._seed if name == "random_state" and value is None else None

        estimator = set_everywhere(on_one_thread(clone_of(self._template.estimator)), change)
        for part in list(parts_of(estimator)):
            _allow_for_folds(part)
        flags = [feature.name for feature in schema.features if feature.flag]
        if flags and isinstance(estimator, Pipeline) and len(estimator) > 1:
            own = [feature.name for feature in schema.features if not feature.flag]
            both = ColumnTransformer(
                [("own", estimator[:-1], own), ("flags", "passthrough", flags)]
            )
            return Pipeline([("with flags", both), estimator.steps[-1]])
        return estimator


def _allow_for_folds(part: Any) -> None:
    """A fold can lack a level, a level can be blanked, and there is no validation set."""
    kind = type(part).__name__
    if kind == "OneHotEncoder" and part.handle_unknown == "error":
        part.set_params(handle_unknown="ignore")
    elif kind == "OrdinalEncoder" and part.handle_unknown == "error":
        part.set_params(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
        )
    elif kind.startswith("XGB"):
        part.set_params(early_stopping_rounds=None)
    elif kind.startswith("CatBoost"):
        part.set_params(thread_count=1, allow_writing_files=False, use_best_model=False)
    elif kind.startswith("LGBM"):
        part.set_params(
            **{
                name: 0
                for name in part.get_params()
                if re.fullmatch("early_stopping(_rounds?)?|n_iter_no_change", name)
            }
        )


def _weight_parameter(estimator: Any) -> str:
    return (
        f"{estimator.steps[-1][0]}__sample_weight"
        if isinstance(estimator, Pipeline)
        else "sample_weight"
    )


def learner_for(settings: dict[str, Any], model: Model | None = None) -> EstimatorLearner:
    return EstimatorLearner(**settings)
