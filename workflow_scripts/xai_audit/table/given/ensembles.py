"""Reading scikit-learn's trees and their ensembles."""

import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.table.given.boosters import dense
from xai_audit.table.given.parts import parts_of
from xai_audit.table.given.predictor import Predictor
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.model import ForestModel

_ENSEMBLES = ("ExtraTrees", "RandomForest", "GradientBoosting", "HistGradientBoosting")
TREES = ("DecisionTree", "ExtraTree", *_ENSEMBLES)


def with_trees(found: Predictor) -> Predictor:
    estimator = found.estimator
    members = np.ravel(np.array([*getattr(estimator, "estimators_", [estimator])], dtype=object))
    trees = [member.tree_ for member in members if hasattr(member, "tree_")]
    # Treelite reads no single tree, and none from before scikit-learn 1.3.
    recent = all(hasattr(tree, "missing_go_to_left") for tree in trees[:1])
    readable = recent and type(estimator).__name__.startswith(_ENSEMBLES)
    forest = cache(partial(_forest_of, estimator))

    def tree_shap(table: Any) -> Any:
        x = dense(table).astype(object if found.card.levelled else float)
        for encoder in _encoders_in(estimator):
            for column, levels in zip(found.card.levelled, encoder.categories_, strict=True):
                codes = pd.Index(levels).dropna().get_indexer(pd.Index(x[:, column]))
                x[:, column] = np.where(codes < 0, np.nan, codes)
        x = x.astype(float, copy=False)
        return ForestModel(forest()).by_sum(x) if readable else _by_shap(estimator, x)

    # A prediction walks one path of each tree, and TreeSHAP all of them.
    cost = np.mean([tree.n_leaves * tree.max_depth / 8 for tree in trees]) if trees else 100
    linked = getattr(estimator, "loss", None) in ("poisson", "gamma", "exponential")
    return replace(
        found,
        tree_shap=tree_shap,
        shap_scale="probability" if found.scale == "probability" and not linked else "margin",
        shap_cost=max(20, int(cost)),
        linked=linked,
        forest=forest if readable else None,
    )


def _encoders_in(trees: Any) -> list[Any]:
    """HistGradientBoosting has one for the columns that it takes as levels."""
    return [part for part in parts_of(trees) if hasattr(part, "categories_")]


def _forest_of(ensemble: Any) -> Forest:
    """Its trees know a level by its place, since Treelite reads no words."""
    if _encoders_in(ensemble):
        ensemble = copy.deepcopy(ensemble)
        for encoder in _encoders_in(ensemble):
            encoder.categories_ = [np.arange(len(levels)) for levels in encoder.categories_]
    return Forest.of_scikit_learn(ensemble)


def _by_shap(tree: Any, x: Any) -> Any:
    import shap
    import sklearn.ensemble  # noqa: F401  shap knows only the classes that are imported.

    explainer = shap.TreeExplainer(tree)
    by_output = np.atleast_3d(explainer.shap_values(x, check_additivity=False)).mT
    base = np.reshape(explainer.expected_value, (1, -1, 1)).repeat(len(x), axis=0)
    return np.dstack([by_output, base])
