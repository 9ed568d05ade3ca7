"""The adapter for a user's model of a table."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from xai_audit.core.cards import probed_rows
from xai_audit.core.errors import InputError
from xai_audit.core.frames import frame_maker
from xai_audit.core.model import Attribution, Model, TreeModel
from xai_audit.core.parallel import thread_map
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array, Feature, Schema
from xai_audit.models.boosted.model import BoostedModel
from xai_audit.models.given.copies import CopiedTrees
from xai_audit.models.given.predictor import Predictor, Scale
from xai_audit.models.given.reading import Reading


class GivenModel(Model):
    def __init__(self, predictor: Predictor, schema: Schema, reading: Reading) -> None:
        self.predictor = predictor
        self.reading = reading
        self.width = len(schema.features)
        self.schema = schema

    @cached_property
    def _frame(self) -> Callable[[Array], Any]:
        return frame_maker(self.schema)

    def predict(self, x: Array) -> Array:
        return self.reading.raw(self.predictor.answers(self._frame(x)))


class GivenTrees(GivenModel, TreeModel):
    def __init__(self, predictor: Predictor, schema: Schema, reading: Reading) -> None:
        super().__init__(predictor, schema, reading)
        self.shap_scale = predictor.shap_scale

    def shap_cost(self, background_rows: int = 0) -> int:
        return self.predictor.shap_cost

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> Attribution:
        explain, safe = self.predictor.tree_shap, self.predictor.thread_safe
        assert explain is not None
        parts = np.array_split(x, min(len(x), max(threads, len(x) // 2000)))
        every = np.concatenate(
            thread_map(lambda p: explain(self._frame(p)), parts, threads if safe else 1)
        )
        if every.shape[1] == 2:
            # Two classes have one output: the second's probability, or its logit less the first's.
            every = np.diff(every, axis=1) if self.reading.scale == "margin" else every[:, 1:]
        own = every[np.arange(len(x)), outputs].astype(float)
        return Attribution(own[:, :-1], own[:, -1])


def as_given(
    predictor: Predictor, schema: Schema, x: Array, scale: Scale | None
) -> tuple[Model, Reading]:
    """The model, and how its answers are read."""
    asked = adapted(predictor, schema, x, scale)
    model = quickest(asked, x)
    model.given = True
    return model, asked.reading


def adapted(predictor: Predictor, schema: Schema, x: Array, scale: Scale | None) -> GivenModel:
    reading = reading_of(predictor, schema, x, scale)
    return (GivenTrees if predictor.card.trees else GivenModel)(predictor, schema, reading)


def reading_of(predictor: Predictor, schema: Schema, x: Array, scale: Scale | None) -> Reading:
    answers = predictor.answers(frame_maker(schema)(x[probed_rows(len(x))]))
    return Reading.of(answers, schema, scale or predictor.scale)


def quickest(model: GivenModel, x: Array) -> Model:
    """A copy of the model's trees if that is seen to give its answers, and else the model.

    It does not where a library applies a link, or takes zero for missing.
    """
    if model.predictor.forest is None:
        return model
    from treelite import TreeliteError

    trial = _trial_rows(model.schema, x)
    try:
        copy = _copy_of(model)
        expected, found = model.predict(trial), copy.predict_often(trial)
    except TreeliteError, InputError, MemoryError, NotImplementedError, ValueError:
        return model
    same = found.shape == expected.shape and np.abs(found - expected).max() <= 1e-5 * np.ptp(
        expected
    )
    return copy if same else model


def _copy_of(model: GivenModel) -> Model:
    predictor, features = model.predictor, model.schema.features
    if predictor.card.xgboost and not any(feature.unordered for feature in features):
        (booster := predictor.booster.copy()).feature_names = None
        return BoostedModel(booster)
    assert predictor.forest is not None
    codes = [_codes(feature, predictor.card.categories.get(feature.name)) for feature in features]
    dtypes = [feature.dtype for feature in features]
    return CopiedTrees(predictor.forest(), model.reading, dtypes, codes, predictor.shap_scale)


def _codes(feature: Feature, known: list[Any] | None) -> Array | None:
    if feature.originals is None:
        return None
    if not known:
        return np.array(feature.originals, dtype=float)
    position = {level: number for number, level in enumerate(known)}
    return np.array([position.get(level, np.nan) for level in feature.originals])


def _trial_rows(schema: Schema, x: Array) -> Array:
    """Real rows, and the same with what methods put in: other values, zeros and missing ones."""
    rng = stream(0, "trial rows")
    real = x[probed_rows(len(x))]
    changed = rng.permuted(real, axis=0)
    for column, feature in enumerate(schema.features):
        special = range(len(feature.levels)) if feature.levels else [0]
        special = [*special, *feature.exact[0][[0, -1]]] if feature.exact else special
        some = rng.random(len(real)) < 0.2
        gaps = [np.nan] * len(special) * bool(np.isnan(x[:, column]).any())
        changed[some, column] = rng.choice([*special, *gaps], some.sum())
    return np.vstack([real, changed])
