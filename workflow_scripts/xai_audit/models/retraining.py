"""Judging a model, and measuring what it loses when trained without some columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from xai_audit.core.scores import Score
from xai_audit.core.types import Array, Dataset, Model, Quality, Rows
from xai_audit.models.learner import Learner


def quality_of(model: Model, dataset: Dataset, score: Score) -> Quality:
    return quality_from(model.predict(dataset.judge.x), dataset, score)


def quality_from(outputs: Array, dataset: Dataset, score: Score) -> Quality:
    if np.isnan(dataset.judge.y).any():
        return Quality(dataset.name, score.name, np.nan, np.nan)
    value = score.on(dataset.judge, outputs)
    return Quality(dataset.name, score.name, value, _baseline(dataset, score))


def _baseline(dataset: Dataset, score: Score) -> float:
    """The score of always predicting the training rows' mean or class shares."""
    y, weight = dataset.train.y, dataset.train.weight
    if dataset.schema.task == "regression":
        output = np.array([np.average(y, weights=weight)])
    else:
        sizes = np.bincount(y.astype(int), weight, minlength=len(dataset.schema.classes))
        logits = np.log(np.maximum(sizes, sizes.sum() / len(y) / 2))
        output = np.diff(logits) if dataset.schema.task == "binary" else logits
    return score.on(dataset.judge, np.tile(output, (len(dataset.judge), 1)))


@dataclass(frozen=True)
class Retraining:
    dataset: Dataset
    model: Model
    learner: Learner
    score: Score
    threads: int = 1

    def drop_columns(self, judges: Sequence[Rows]) -> list[Array]:
        """On each set of rows, each feature's loss when the model is trained without it."""
        schema = self.dataset.schema
        varying = np.array([bool(set(c) & set(schema.varying)) for c in schema.units.values()])
        sets = np.vstack([np.zeros_like(varying), np.eye(len(varying), dtype=bool)[varying]])
        outputs = self._outputs(sets, np.vstack([judge.x for judge in judges]))
        found = []
        for judge, own in zip(
            judges, np.split(outputs, np.cumsum([*map(len, judges)])[:-1], axis=1), strict=True
        ):
            (before, *after), losses = (
                (self.score.on(judge, some) for some in own),
                np.zeros(len(varying)),
            )
            losses[varying] = [self.score.loss(before, score) for score in after]
            found.append(losses)
        return found

    def scores(self, sets: Array) -> Array:
        """The score when the model is trained without each of these sets of features."""
        judge = self.dataset.judge
        return np.array([self.score.on(judge, output) for output in self._outputs(sets, judge.x)])

    def _outputs(self, sets: Array, x: Array) -> Array:
        units, some = list(self.dataset.schema.units.values()), sets.any(axis=1)
        drops = [[c for unit in np.flatnonzero(mask) for c in units[unit]] for mask in sets[some]]
        dataset = replace(self.dataset, judge=replace(self.dataset.judge, x=x))
        outputs = np.repeat(self.model.predict(x)[None], len(sets), axis=0)
        outputs[some] = self.learner.predict_without(dataset, self.model, drops, self.threads)
        return outputs
