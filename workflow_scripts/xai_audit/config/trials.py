"""Trying a user's model on a few rows, to find the methods that it would fail in."""

import importlib.util
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from xai_audit.common.baselines import baseline
from xai_audit.methods.hfd import train_on_dropouts
from xai_audit.support.errors import InputError
from xai_audit.table.folded import FoldedTable
from xai_audit.table.given.model import GivenModel, adapted, as_trees
from xai_audit.table.given.predictor import Predictor

TRIAL_ROWS = 200
TRIAL_MB = 1


def failures_of(predictor: Predictor, table: FoldedTable, has_labels: bool) -> dict[str, str]:
    """The reasons, for `drop_zero`, `tree_shap`, `hfd`, `retraining` and `gradients`."""
    rng = np.random.default_rng(0)
    whole = table.split(table.names[0])
    few = replace(whole, train=whole.train.take(rng.permutation(len(whole.train))[:TRIAL_ROWS]))
    schema = few.schema
    rows = few.train
    zeros = [baseline(few, column, "zero") for column in range(len(schema.features))]
    zeroed = np.where(np.eye(len(zeros), dtype=bool), zeros, rows.x[0])
    card = predictor.card

    @cache
    def learner() -> Any:
        from xai_audit.table.given.learner import EstimatorLearner

        return EstimatorLearner(predictor, 0)

    @cache
    def model() -> GivenModel:
        if card.fitted:
            return adapted(predictor, schema, rows.x, None)
        return learner().fit_to_score(schema, rows.x, rows.y)

    def hfd() -> None:
        train_on_dropouts(few, learner(), rng, memory_mb=TRIAL_MB)

    def gradients() -> None:
        if not importlib.util.find_spec("captum"):
            raise InputError("Captum is not installed")
        from xai_audit.table.given.gradients import check_gradients

        check_gradients(model(), table.rows.x)

    trials: dict[str, Callable[[], Any]] = {"drop_zero": lambda: model().predict(zeroed)}
    if card.trees:
        trials["tree_shap"] = lambda: as_trees(model(), rows.x)
    if card.retrainable and has_labels:
        trials["hfd"] = hfd
        trials["retraining"] = lambda: learner().check(schema, rows)
    if predictor.tensors:
        trials["gradients"] = gradients
    failures = {}
    for name, trial in trials.items():
        try:
            trial()
        except InputError as error:
            failures[name] = str(error).partition("\n")[0][:200].rstrip(".")
    return failures
