"""Judging a model beside a constant prediction."""

from dataclasses import replace

import numpy as np

from xai_audit.core.model import Model
from xai_audit.core.results import Quality
from xai_audit.core.scores import SCORES, Score
from xai_audit.core.types import Array, Dataset


def quality_of(model: Model, dataset: Dataset, score: Score) -> Quality:
    if model.judged_by_labels and score.name == "log_loss":
        score = SCORES["accuracy"]
    return replace(quality_from(model.predict(dataset.judge.x), dataset, score), given=model.given)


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
