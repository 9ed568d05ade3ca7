"""Trying a user's model on a few rows, to find the methods that it would fail in."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from xai_audit.core.errors import InputError
from xai_audit.core.model import Model
from xai_audit.core.stand_ins import stand_in
from xai_audit.data.folded import FoldedTable
from xai_audit.methods.hfd import train_on_dropouts
from xai_audit.models.given.model import GivenTrees, as_given
from xai_audit.models.given.predictor import Predictor
from xai_audit.models.learner import Learner
from xai_audit.models.user_code import call_users

TRIAL_ROWS = 200
TRIAL_MB = 1


def failures_of(predictor: Predictor, table: FoldedTable, has_labels: bool) -> dict[str, str]:
    """The reasons, for `drop_zero`, `tree_shap`, `hfd` and `retraining`."""
    rng = np.random.default_rng(0)
    whole = table.dataset(table.names[0])
    few = replace(whole, train=whole.train.take(rng.permutation(len(whole.train))[:TRIAL_ROWS]))
    schema = few.schema
    rows = few.train
    zeros = [stand_in(few, column, "zero") for column in range(len(schema.features))]
    zeroed = np.where(np.eye(len(zeros), dtype=bool), zeros, rows.x[0])
    card = predictor.card

    @cache
    def learner() -> Learner:
        from xai_audit.models.given.learner import EstimatorLearner

        return EstimatorLearner(predictor, 0)

    @cache
    def model() -> Model:
        if card.fitted:
            return as_given(predictor, schema, rows.x, None)[0]
        return learner().fit(schema, rows.x, rows.y)

    def explain_by_library() -> None:
        if isinstance(found := model(), GivenTrees):
            call_users("Its library's TreeSHAP", found.tree_shap, rows.x[:1], np.zeros(1, int))

    def hfd() -> None:
        explain_by_library()
        train_on_dropouts(few, learner(), rng, memory_mb=TRIAL_MB)

    trials: dict[str, Callable[[], Any]] = {"drop_zero": lambda: model().predict(zeroed)}
    if card.trees:
        trials["tree_shap"] = explain_by_library
    if card.retrainable and has_labels:
        trials["hfd"] = hfd
    if card.retrainable and has_labels and card.fitted:
        trials["retraining"] = lambda: learner().fit(schema, rows.x, rows.y, rows.weight)
    failures = {}
    for name, trial in trials.items():
        try:
            trial()
        except InputError as error:
            failures[name] = str(error).partition("\n")[0][:200].rstrip(".")
    return failures
