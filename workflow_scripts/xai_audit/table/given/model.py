"""The adapter for a user's model of a table."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from xai_audit.common.scores import predicted_class
from xai_audit.core.model import Model, TreeModel, TreeShap
from xai_audit.core.split import Schema
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.parallel import thread_map
from xai_audit.support.seeds import stream
from xai_audit.support.user_code import call_users
from xai_audit.table.boosted.model import BoostedModel
from xai_audit.table.cards import probed_rows
from xai_audit.table.frames import frame_maker
from xai_audit.table.given.origins import origins
from xai_audit.table.given.predictor import Predictor, Scale
from xai_audit.table.given.reading import Reading, labels_in
from xai_audit.table.trees.conversions import to_the_librarys
from xai_audit.table.trees.model import ForestModel, explained_sums

ADDED_ROWS = 8


class GivenModel(Model):
    def __init__(self, predictor: Predictor, schema: Schema, reading: Reading) -> None:
        self.predictor = predictor
        self.reading = reading
        self.schema = schema
        self.judged_by_labels = bool(reading.labels or reading.threshold)

    @cached_property
    def _frame(self) -> Callable[[Array], Any]:
        return frame_maker(self.schema)

    def predict(self, x: Array) -> Array:
        answers = self.predictor.answers(self._frame(x), decided=bool(self.reading.labels))
        return self.reading.raw(answers)


class GivenTrees(GivenModel, TreeModel):
    """Explained by its library. Making one checks that the values add up."""

    def __init__(self, model: GivenModel, x: Array) -> None:
        predictor = model.predictor
        super().__init__(predictor, model.schema, model.reading)
        self.shap_scale = predictor.shap_scale
        self._origins = np.arange(x.shape[1])
        if predictor.transform:
            self._origins = origins(self._input, predictor.front, self.schema, x)
        rows = x[:: -(-len(x) // ADDED_ROWS)]
        sums, answers = self._explain(rows).sum(axis=2), predictor.answers(self._frame(rows))
        adds_up = np.allclose(sums, answers, rtol=0, atol=1e-4 * np.abs(answers).max() + 1e-6)
        if not (predictor.linked or adds_up):
            raise InputError("Its TreeSHAP values do not add up to its output.")

    def _input(self, x: Array) -> Any:
        transform = self.predictor.transform
        return transform(self._frame(x)) if transform else self._frame(x)

    def _explain(self, x: Array) -> Array:
        assert self.predictor.tree_shap is not None
        values, width = self.predictor.tree_shap(self._input(x)), x.shape[1]
        summed = np.zeros((width + 1, *values.shape[:2]))
        np.add.at(summed, np.append(self._origins, width), np.moveaxis(values, 2, 0))
        return np.moveaxis(summed, 0, 2)

    def shap_cost(self, background_rows: int = 0) -> int:
        return self.predictor.shap_cost

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> TreeShap:
        parts = np.array_split(x, min(len(x), max(threads, len(x) // 2000)))
        safe = self.predictor.thread_safe
        every = np.concatenate(thread_map(self._explain, parts, threads if safe else 1))
        weights = explained_sums(every.shape[1], self.reading.scale)
        own = np.vecmat(weights[outputs], every)
        return TreeShap(own[:, :-1], own[:, -1])


def adapted(predictor: Predictor, schema: Schema, x: Array, scale: Scale | None) -> GivenModel:
    return GivenModel(predictor, schema, _reading_of(predictor, schema, x, scale))


def _reading_of(predictor: Predictor, schema: Schema, x: Array, scale: Scale | None) -> Reading:
    """Its scores are explained only if they give the classes that its own `predict` does."""
    frame, own = frame_maker(schema)(x[probed_rows(len(x))]), predictor.card.classes
    answers = predictor.answers(frame)
    reading = Reading.of(answers, schema, scale or predictor.scale, own)
    if predictor.decide is None or not schema.classes:
        return reading
    decided = predictor.answers(frame, decided=True)
    if not (labels := labels_in(decided, schema.classes, own)):
        return reading
    by_labels = Reading("label", labels=labels)
    return reading.deciding(answers, predicted_class(by_labels.raw(decided))) or by_labels


def quickest(model: GivenModel, x: Array) -> Model:
    """With the shortcuts that its trees allow, and that are seen to be right."""
    if model.predictor.card.trees:
        with suppress(InputError):
            return as_trees(model, x)
    return model


def as_trees(model: GivenModel, x: Array) -> Model:
    """Raises the reason why its trees cannot explain it."""
    if model.judged_by_labels:
        raise InputError("Its trees do not give the classes that it predicts.")
    return _verified_copy(model, x) or call_users("Its library's TreeSHAP", GivenTrees, model, x)


def _verified_copy(model: GivenModel, x: Array) -> Model | None:
    """None where it answers otherwise, as when a library applies a link or takes 0 for missing."""
    if model.predictor.forest is None:
        return None
    trial = _trial_rows(model.schema, x)
    try:
        copy = _copy_of(model)
        expected, found = model.predict(trial), copy.predict(trial)
    except Exception:  # Treelite may raise anything on trees that it does not know.
        return None
    close = 1e-5 * np.ptp(expected)
    return (
        copy if found.shape == expected.shape and np.abs(found - expected).max() <= close else None
    )


def _copy_of(model: GivenModel) -> Model:
    predictor, features = model.predictor, model.schema.features
    if (
        predictor.booster
        and predictor.card.xgboost
        and not any(feature.unordered for feature in features)
    ):
        (booster := predictor.booster()).feature_names = None
        return BoostedModel(booster)
    assert predictor.forest is not None
    conversions = to_the_librarys(model.schema, predictor.card.categories)
    scales = model.reading.scale, predictor.shap_scale
    return ForestModel(predictor.forest(), conversions, model.reading.raw, *scales)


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
