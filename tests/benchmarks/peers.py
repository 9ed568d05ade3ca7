"""Each table method as a user would get it elsewhere: from a library, or else by a plain loop.

Every function gives, by name, the ways that can do the work on this model.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shap
import xgboost
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.mixture import GaussianMixture

from xai_audit.common.baselines import baseline
from xai_audit.common.scores import explained_output, log_odds, of_true_class, score_for
from xai_audit.core.split import Rows, Split


@dataclass
class Work:
    split: Split
    predict: Callable
    """Raw outputs, by the model's own library."""
    trees: object
    rows: Rows
    background: np.ndarray

    def explained(self, x, y):
        return explained_output(self.split.schema.task, self.predict(x), np.asarray(y))

    def score(self, x):
        return score_for(self.split.schema.task, None).of(self.rows.y, self.predict(x))

    def own_class(self, values):
        """From values by row, feature and output."""
        task = self.split.schema.task
        values = np.atleast_3d(values)
        return of_true_class(
            task, values[..., -1:] if task == "binary" else values, self.rows.y[:, None]
        )

    @property
    def levelled(self):
        return [c for c, feature in enumerate(self.split.schema.features) if feature.unordered]

    @property
    def woodelf_reads_it(self):
        return (
            isinstance(self.trees, xgboost.Booster)
            and not self.levelled
            and len(self.split.schema.outputs) == 1
        )


class _Estimator(RegressorMixin, BaseEstimator):
    def __init__(self, predict=None):
        self.predict = predict

    def fit(self, x, y):
        return self

    def __sklearn_is_fitted__(self):
        return True


def _with_column(x, column, values):
    changed = x.copy()
    changed[..., column] = values
    return changed


def drop_mean(work):
    def loop():
        x = work.rows.x
        before = work.score(work.rows.x)
        means = (baseline(work.split, column, "mean") for column in range(x.shape[1]))
        return [work.score(_with_column(x, c, mean)) - before for c, mean in enumerate(means)]

    return {"a plain loop": loop}


def permutation(work):
    def by_scikit_learn():
        scoring = lambda _, x, y: -work.score(x)  # noqa: E731
        return permutation_importance(
            _Estimator(), work.rows.x, work.rows.y, scoring=scoring
        ).importances_mean

    return {"scikit-learn": by_scikit_learn}


def _differences(work):
    x, y = work.rows.x, work.rows.y
    whole = work.explained(x, y)
    changes = []
    for column, values in enumerate(work.background.T):
        stack = _with_column(np.tile(x, (len(values), 1)), column, values.repeat(len(x)))
        changes.append(
            whole - work.explained(stack, np.tile(y, len(values))).reshape(-1, len(x)).mean(axis=0)
        )
    return whole, np.abs(changes)


def preddiff(work):
    return {"a plain loop": lambda: _differences(work)[1].mean(axis=1)}


def mean_centroid_preddiff(work):
    def loop():
        whole, changes = _differences(work)
        mixtures = (GaussianMixture(2).fit(np.column_stack([change, whole])) for change in changes)
        return [np.arctan2(*np.abs(mixture.weights_ @ mixture.means_)) for mixture in mixtures]

    return {"a plain loop": loop}


def tree_shap(work):
    x, trees = work.rows.x, work.trees

    def by_xgboost():
        matrix = xgboost.DMatrix(x, feature_types=trees.feature_types, nthread=1)
        return trees.predict(matrix, pred_contribs=True, strict_shape=True)[..., :-1].mT

    ways = {"shap": lambda: shap.TreeExplainer(trees).shap_values(x, check_additivity=False)}
    if isinstance(trees, xgboost.Booster):
        # shap hands these to XGBoost.
        ways = {"XGBoost": by_xgboost}
    if work.woodelf_reads_it:
        ways["woodelf"] = lambda: _woodelf(work, None)
    return {
        name: lambda way=way: np.abs(work.own_class(way())).mean(axis=0)
        for name, way in ways.items()
    }


def _woodelf(work, background):
    from woodelf import WoodelfExplainer

    def frame(x):
        return None if x is None else pd.DataFrame(x.astype(np.float32)).add_prefix("f")

    return WoodelfExplainer(work.trees, frame(background)).shap_values(
        frame(work.rows.x), verbose=False
    )


def exact_shapley(work):
    """Values per row, from the trees."""
    x = work.rows.x.astype(np.float32)
    background = work.background.astype(np.float32)

    def by_shap():
        return work.own_class(
            shap.TreeExplainer(work.trees, background).shap_values(x, check_additivity=False)
        )

    return {"shap": by_shap, "woodelf": lambda: work.own_class(_woodelf(work, background))}


def _row_by_row(work, explain):
    def own(row, y):
        return explain(lambda x: work.explained(x, y), row[None])

    return lambda: np.vstack(list(map(own, work.rows.x, work.rows.y, strict=False)))


def shapley(work):
    def by_shap(function, row):
        explainer = shap.PermutationExplainer(function, work.background, seed=0)
        return explainer(row, max_evals=max(500, 2 * row.size + 1), silent=True).values

    return {"shap": _row_by_row(work, by_shap)}


def kernel_shap(work):
    def by_shap(function, row):
        return shap.KernelExplainer(function, work.background).shap_values(
            row, l1_reg=0, silent=True
        )

    return {"shap": _row_by_row(work, by_shap)}


def ale(work):
    import effector

    def by_effector():
        x = work.rows.x
        values = np.zeros((*work.rows.x.shape, len(work.split.schema.outputs)))
        bins = effector.axis_partitioning.Fixed(
            min(max(len(x) // 25, 10), 40), min_points_per_bin=0
        )
        # It explains one output at a time.
        for output in range(values.shape[2]):
            explainer = effector.ALE(
                x, lambda x, k=output: log_odds(work.predict(x))[:, k], nof_instances="all"
            )
            explainer.fit("all", binning_method=bins, centering=True)
            for column, seen in enumerate(x.T):
                values[:, column, output] = explainer.eval(column, seen, centering=True)
        return np.abs(work.own_class(values)).mean(axis=0)

    return {"effector": by_effector}


def pdp(work):
    def by_scikit_learn():
        model = _Estimator(lambda x: log_odds(work.predict(x)))
        heights = []
        for column, seen in enumerate(work.rows.x.T):
            grid, times = np.unique(
                np.quantile(seen, np.arange(0.5, 20) / 20, method="lower"), return_counts=True
            )
            curves = partial_dependence(model, work.rows.x, [column], custom_values={column: grid})[
                "average"
            ]
            heights.append(
                np.average(
                    np.abs(curves.T - np.average(curves, 1, times)).mean(axis=1), weights=times
                )
            )
        return heights

    return {"scikit-learn": by_scikit_learn}


def lime(work):
    from lime.lime_tabular import LimeTabularExplainer

    def by_lime():
        train = work.split.train.x[:10_000]
        width = work.rows.x.shape[1]
        explainer = LimeTabularExplainer(
            train,
            "regression",
            categorical_features=work.levelled,
            feature_selection="none",
            random_state=0,
        )

        def explain(function, row):
            weights = dict(
                explainer.explain_instance(row[0], function, num_features=width).local_exp[1]
            )
            return [weights[column] for column in range(width)]

        with warnings.catch_warnings(action="ignore"):
            return np.abs(_row_by_row(work, explain)()).mean(axis=0)

    return {"lime": by_lime}
