"""Judging a model, and measuring what it loses when trained without some columns."""

from dataclasses import dataclass

import numpy as np

from xai_audit.core.scores import Score
from xai_audit.core.types import Array, Dataset, Model, Quality
from xai_audit.models.learner import Learner


def quality_of(model: Model, dataset: Dataset, score: Score) -> Quality:
    return quality_from(model.predict(dataset.judge.x), dataset, score)


def quality_from(outputs: Array, dataset: Dataset, score: Score) -> Quality:
    value = score.of(dataset.judge.y, outputs)
    return Quality(dataset.name, score.name, value, _baseline(dataset, score))


def _baseline(dataset: Dataset, score: Score) -> float:
    """The score of always predicting the training rows' mean or class shares."""
    y = dataset.train.y
    if dataset.schema.task == "regression":
        output = np.array([y.mean()])
    else:
        sizes = np.bincount(y.astype(int), minlength=len(dataset.schema.classes))
        logits = np.log(np.maximum(sizes, 0.5))
        output = np.diff(logits) if dataset.schema.task == "binary" else logits
    return score.of(dataset.judge.y, np.tile(output, (len(dataset.judge), 1)))


@dataclass(frozen=True)
class Retraining:
    dataset: Dataset
    model: Model
    learner: Learner
    score: Score
    threads: int = 1

    def drop_column(self) -> Array:
        """Each feature's loss of score when the model is trained without it."""
        judge, schema = self.dataset.judge, self.dataset.schema
        before = self.score.of(judge.y, self.model.predict(judge.x))
        varying = np.array([bool(set(c) & set(schema.varying)) for c in schema.units.values()])
        losses, alone = np.zeros(len(varying)), np.eye(len(varying), dtype=bool)[varying]
        losses[varying] = [self.score.loss(before, after) for after in self.scores(alone)]
        return losses

    def scores(self, sets: Array) -> Array:
        """The score when the model is trained without each of these sets of features."""
        units = list(self.dataset.schema.units.values())
        drops = [
            [column for unit in np.flatnonzero(mask) for column in units[unit]] for mask in sets
        ]
        outputs = self.learner.predict_without(self.dataset, self.model, drops, self.threads)
        return np.array([self.score.of(self.dataset.judge.y, output) for output in outputs])
