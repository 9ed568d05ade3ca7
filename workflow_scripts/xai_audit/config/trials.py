"""Trying a user's model on a few rows, to find the methods that it would fail in."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.core.errors import InputError
from xai_audit.core.stand_ins import stand_in
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import TableRecipe
from xai_audit.data.table import prepare_table
from xai_audit.methods.hfd import train_on_dropouts
from xai_audit.models.given.loading import load_predictor
from xai_audit.models.given.model import as_given

TRIAL_ROWS = 200
TRIAL_MB = 1


def failures_of(
    source: dict[str, Any], paths: Sequence[Path], dialect: Dialect, recipe: TableRecipe
) -> dict[str, str]:
    """The reasons, for `drop_zero`, `hfd` and `retraining`."""
    predictor = load_predictor(**source)
    rng = np.random.default_rng(0)
    try:
        table = prepare_table(paths, dialect, recipe, predictor)[0]
    except InputError:
        return {}  # The job that reads the table says what is wrong.
    whole = table.dataset(table.names[0])
    few = replace(whole, train=whole.train.take(rng.permutation(len(whole.train))[:TRIAL_ROWS]))
    schema = few.schema
    rows = few.train
    trials = dict[str, Callable[[], Any]]()
    zeros = [stand_in(few, column, "zero") for column in range(len(schema.features))]
    zeroed = np.where(np.eye(len(zeros), dtype=bool), zeros, rows.x[0])
    if predictor.card.fitted:
        trials["drop_zero"] = lambda: (
            as_given(source, schema, rows.x, None)[0].open().predict(zeroed)
        )
    if predictor.card.retrainable and recipe.target:
        from xai_audit.models.given.learner import EstimatorLearner

        learner = EstimatorLearner(source, 0)
        trials["hfd"] = lambda: train_on_dropouts(few, learner, rng, memory_mb=TRIAL_MB)
        if predictor.card.fitted:
            trials["retraining"] = lambda: learner.fit(schema, rows.x, rows.y, rows.weight)
        else:
            trials["drop_zero"] = lambda: learner.fit(schema, rows.x, rows.y).predict(zeroed)
    failures = {}
    for name, trial in trials.items():
        try:
            trial()
        except InputError as error:
            failures[name] = str(error).partition("\n")[0][:200].rstrip(".")
    return failures
