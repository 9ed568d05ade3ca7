"""Judging a model beside a constant prediction."""

import numpy as np

from xai_audit.common.results import Quality
from xai_audit.common.scores import SCORES, Score
from xai_audit.core.model import Model
from xai_audit.core.split import Split
from xai_audit.support.arrays import Array


def quality_of(model: Model, split: Split, score: Score) -> Quality:
    if model.judged_by_labels and score.name == "log_loss":
        score = SCORES["accuracy"]
    return quality_from(model.predict(split.judge.x), split, score)


def quality_from(outputs: Array, split: Split, score: Score) -> Quality:
    if np.isnan(split.judge.y).any():
        return Quality(split.name, score.name, np.nan, np.nan)
    value = score.on(split.judge, outputs)
    return Quality(split.name, score.name, value, _baseline(split, score))


def _baseline(split: Split, score: Score) -> float:
    """The score of always predicting the training rows' mean or class shares."""
    y, weight = split.train.y, split.train.weight
    if split.schema.task == "regression":
        output = np.array([np.average(y, weights=weight)])
    else:
        sizes = np.bincount(y.astype(int), weight, minlength=len(split.schema.classes))
        logits = np.log(np.maximum(sizes, sizes.sum() / len(y) / 2))
        output = np.diff(logits) if split.schema.task == "binary" else logits
    return score.on(split.judge, np.tile(output, (len(split.judge), 1)))
