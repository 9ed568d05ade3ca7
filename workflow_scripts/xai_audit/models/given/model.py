"""The adapter for a user's model of a table, and how jobs pass one on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xai_audit.core.frames import frame_maker
from xai_audit.core.parallel import thread_map
from xai_audit.core.types import Array, Attribution, Model, Schema, TreeModel
from xai_audit.models.given.loading import load_predictor, predictor_of
from xai_audit.models.given.outputs import Reading, answers_of
from xai_audit.models.given.predictor import Predictor, Scale

PROBED_ROWS = 2000


class GivenModel(Model):
    def __init__(self, predictor: Predictor, schema: Schema, reading: Reading) -> None:
        self.predictor, self.reading, self.width = predictor, reading, len(schema.features)
        self._frame = frame_maker(schema)

    def predict(self, x: Array) -> Array:
        return self.reading.raw(answers_of(self.predictor, self._frame(x)))


class GivenTrees(GivenModel, TreeModel):
    def __init__(self, predictor: Predictor, schema: Schema, reading: Reading) -> None:
        super().__init__(predictor, schema, reading)
        self.shap_cost, self.shap_scale = predictor.shap_cost, predictor.shap_scale

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> Attribution:
        explain, safe = self.predictor.tree_shap, self.predictor.thread_safe
        assert explain is not None
        parts = np.array_split(x, min(len(x), max(threads, len(x) // 2000)))
        every = np.concatenate(
            thread_map(lambda p: explain(self._frame(p)), parts, threads if safe else 1)
        )
        # Of two classes, the one output is that of the second.
        own = every[np.arange(len(x)), 1 if every.shape[1] == 2 else outputs].astype(float)
        return Attribution(own[:, :-1], own[:, -1])


def adapted(predictor: Predictor, schema: Schema, reading: Reading) -> Model:
    if predictor.card.xgboost and not any(feature.unordered for feature in schema.features):
        from xai_audit.models.boosted.model import BoostedModel

        (booster := predictor.booster.copy()).feature_names = None
        return BoostedModel(booster)
    return (GivenTrees if predictor.card.trees else GivenModel)(predictor, schema, reading)


def reading_of(predictor: Predictor, schema: Schema, x: Array, scale: Scale | None) -> Reading:
    return Reading.of(
        probe(predictor, schema, x[:: -(-len(x) // PROBED_ROWS)]), schema, scale or predictor.scale
    )


def probe(predictor: Predictor, schema: Schema, x: Array) -> Array:
    return answers_of(predictor, frame_maker(schema)(x))


@dataclass(frozen=True)
class StoredGiven:
    source: dict[str, Any]
    schema: Schema
    reading: Reading
    fitted: Array | None = None
    """The pickle of a clone that the workflow has trained."""
    rows_seen: int | None = None

    def open(self) -> Model:
        # Loaded in any case, since a pickle needs the classes that the user's file defines.
        predictor = load_predictor(**self.source)
        if self.fitted is not None:
            import cloudpickle

            predictor = predictor_of(cloudpickle.loads(self.fitted.tobytes()), self.source["file"])
        model = adapted(predictor, self.schema, self.reading)
        model.rows_seen, model.given = self.rows_seen, self.fitted is None
        return model


def as_given(source: dict[str, Any], schema: Schema, x: Array, scale: Scale | None) -> StoredGiven:
    return StoredGiven(source, schema, reading_of(load_predictor(**source), schema, x, scale))
