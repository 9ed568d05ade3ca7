"""Training clones of a user's estimator."""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from xai_audit.common.baselines import baseline
from xai_audit.common.learner import (
    COARSEST_RATE,
    FEWEST_TREES,
    MOST_HASTE,
    Learner,
    Refit,
    quicker_boosting,
)
from xai_audit.core.model import Model, Uncached
from xai_audit.core.split import Rows, Schema, Split
from xai_audit.support.arrays import Array
from xai_audit.support.errors import spell
from xai_audit.support.user_code import call_users
from xai_audit.table.frames import frame_maker
from xai_audit.table.given.cloning import clone_for, steps_of
from xai_audit.table.given.estimators import from_estimator
from xai_audit.table.given.learning import check_learns
from xai_audit.table.given.model import GivenModel, adapted, quickest
from xai_audit.table.given.parts import library_of
from xai_audit.table.given.predictor import Predictor
from xai_audit.table.given.versions import blaming
from xai_audit.table.remote.proxies import is_a

# Any learner but these is taken to be as slow as a random forest.
_QUICK = r"^(xgboost|lightgbm)\.|\.(linear_model|naive_bayes|discriminant_analysis)\.|HistGradient"
FOREST_COST = 15
_TREES = r"(RandomForest|ExtraTrees|(Hist)?GradientBoosting|XGB|LGBM)(Classifier|Regressor)$"
_ALIASES = r"eta|shrinkage_rate|(max|n)_iter|nrounds|num_(iteration|tree|round|boost_round)s?"
USUAL_TREES = 100


class EstimatorLearner(Uncached, Learner):
    # Its stack of rows is made whole, and as a DataFrame.
    large_cells = 15_000_000

    def __init__(self, predictor: Predictor, seed: int, changes: Mapping[str, Any] = {}) -> None:
        """`changes` are to the settings of its last step."""
        self._template = predictor
        self._seed, self._changes = seed, changes
        self.thread_safe = predictor.thread_safe

    def fit(self, schema: Schema, x: Array, y: Array, weight: Array | None = None) -> Model:
        return quickest(self.fit_to_score(schema, x, y, weight), x)

    def fit_to_score(
        self, schema: Schema, x: Array, y: Array, weight: Array | None = None
    ) -> GivenModel:
        estimator = self._clone(schema)
        frame = frame_maker(schema)(x)
        card = self._template.card
        for name in set(card.ordered) & set(frame):
            frame[name] = frame[name].astype(pd.CategoricalDtype(card.categories[name], True))
        if library_of(estimator) == "catboost":
            # It takes a missing level only as a word.
            for name in (feature.heading for feature in schema.features if feature.unordered):
                frame[name] = frame[name].astype(object).map(spell)
        # A class that these rows lack would shift the others' columns, so the first row stands in.
        absent = np.setdiff1d(np.arange(len(schema.classes)), y)
        rows = np.append(np.arange(len(x)), np.zeros(len(absent), dtype=int))
        labels = np.append(y, absent).astype(int if schema.classes else float)
        options = {} if weight is None else {_weight_parameter(estimator): weight[rows]}
        doing = f"Training a clone of the model ({self._template.card.kind})"
        call_users(doing, estimator.fit, frame.iloc[rows], labels, **options)
        return adapted(_trained(self._template, estimator), schema, x, None)

    def check(self, schema: Schema, rows: Rows) -> None:
        """Raises the reason why its models would not be true retrainings."""
        fit = partial(self.fit_to_score, schema, weight=rows.weight)
        check_learns(self._clone(schema), fit, rows)

    def _clone(self, schema: Schema) -> Any:
        # In an estimator that is yet to be trained, a frozen part is meant to stay.
        template, names = self._template, tuple(schema.names)
        with blaming(template.card.other_version):
            if names not in self._clones:
                thaw = template.card.fitted
                self._clones[names] = clone_for(schema, template.estimator, self._seed, thaw)
                if self._changes:
                    steps_of(self._clones[names])[-1].set_params(**self._changes)
            return copy.deepcopy(self._clones[names])

    @cached_property
    def _clones(self) -> dict[tuple[str, ...], Any]:
        """Untrained, by their columns. A copy of one is made far sooner than another clone."""
        return {}

    def cost(self, schema: Schema) -> int:
        last = steps_of(self._template.estimator)[-1]
        if re.search(_QUICK, f"{type(last).__module__}.{type(last).__name__}"):
            return len(schema.outputs)
        return FOREST_COST

    def thrifty(self, split: Split) -> tuple[Self, list[str]]:
        """With fewer trees, if it is a forest or a booster that states how many it has."""
        last = steps_of(self._clone(split.schema))[-1]
        kind, settings = type(last).__name__, last.get_params(deep=False)
        name = "max_iter" if kind.startswith("HistGradient") else "n_estimators"
        if library_of(last) not in ("sklearn", "xgboost", "lightgbm") or not re.match(_TREES, kind):
            return self, []
        trees = settings[name] or USUAL_TREES
        if "Forest" in kind or "Trees" in kind:
            changes = {name: max(FEWEST_TREES, trees // MOST_HASTE)}
        else:
            rounds, rate = quicker_boosting(trees, settings["learning_rate"] or COARSEST_RATE)
            changes = {name: rounds, "learning_rate": rate}
        # These are other names for the same two settings, and would overrule or contradict them.
        if changes[name] >= trees or any(
            re.fullmatch(_ALIASES, other) for other in settings.keys() - {name}
        ):
            return self, []
        quicker = type(self)(self._template, self._seed, changes)
        faster = [f"a learning rate of {changes['learning_rate']:.2g}"] if len(changes) > 1 else []
        return quicker, [f"{changes[name]} trees in place of {trees}", *faster]

    def without(self, split: Split, whole: Model | None = None) -> Refit:
        """A dropped column becomes constant, since a pipeline asks for its columns by name."""
        columns = range(len(split.schema.features))
        return self.without_values(
            split, np.array([baseline(split, c, "typical") for c in columns])
        )


def _weight_parameter(estimator: Any) -> str:
    if not is_a(estimator, "Pipeline"):
        return "sample_weight"
    name, last = estimator.steps[-1]
    return f"{name}__{_weight_parameter(last)}"


def _trained(template: Predictor, clone: Any) -> Predictor:
    """The template is pickled ahead of the clone, since its file may define the clone's class."""
    return replace(from_estimator(clone, adjusted=True), origin=partial(_trained, template, clone))
