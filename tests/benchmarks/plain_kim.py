"""Kim's experiment as a plain script on xgboost, shap and scikit-learn, on all cores.

Usage: python plain_kim.py TABLE TARGET OUTPUT
"""

import sys

import numpy as np
import pandas as pd
import shap
from scipy.stats import spearmanr
from sklearn.inspection import permutation_importance
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GroupKFold, GroupShuffleSplit
from xgboost import XGBClassifier


def fit(x, y):
    return XGBClassifier(n_estimators=100, learning_rate=0.1, max_depth=6).fit(x, y)


def flagged(x):
    return np.hstack([x, x == 0], dtype=np.float32)


def fit_hfd(x, y):
    rows, width = x.shape
    stack = np.tile(flagged(x), (width, 1))
    for column in range(width):
        stack[column * rows : (column + 1) * rows, column] = 0
    return fit(stack, np.tile(y, width))


def hfd_importance(model, x):
    values = shap.TreeExplainer(model).shap_values(flagged(x))
    return np.abs(values[:, : x.shape[1]] + values[:, x.shape[1] :]).mean(axis=0)


def drop_importance(model, x, y, fill):
    before = accuracy_score(y, model.predict(x))
    losses = []
    for column, value in enumerate(fill):
        changed = x.copy()
        changed[:, column] = value
        losses.append(before - accuracy_score(y, model.predict(changed)))
    return np.array(losses)


def one_fold(x, y, train, explain, judge):
    def retrained_without(columns):
        kept = np.delete(x, columns, axis=1)
        return accuracy_score(y[judge], fit(kept[train], y[train]).predict(kept[judge]))

    model = fit(x[train], y[train])
    held_out = (x[explain], y[explain])
    importances = {
        "drop_min": drop_importance(model, *held_out, x[train].min(axis=0)),
        "drop_max": drop_importance(model, *held_out, x[train].max(axis=0)),
        "drop_mean": drop_importance(model, *held_out, x[train].mean(axis=0)),
        "permutation": permutation_importance(model, *held_out, n_repeats=5).importances_mean,
        "tree_shap": np.abs(shap.TreeExplainer(model).shap_values(x[explain])).mean(axis=0),
        "hfd": hfd_importance(fit_hfd(x[train], y[train]), x[explain]),
    }
    whole = accuracy_score(y[judge], model.predict(x[judge]))
    reference = np.array([whole - retrained_without([column]) for column in range(x.shape[1])])
    top = np.argsort(-reference)[:15]
    for method, values in importances.items():
        curve = [retrained_without(np.argsort(-values)[:dropped]) for dropped in range(1, 11)]
        truth = reference[top]
        share = values[top] / np.abs(values).sum()
        yield {
            "method": method,
            "cumulative_auc": np.trapezoid(curve) / 9,
            "single_spearman": spearmanr(truth, share).statistic,
            "ratio_std": np.std(truth[share != 0] / share[share != 0]),
            "covariance": np.cov(truth, share, bias=True)[0, 1],
        }


def main(table, target, output):
    frame = pd.read_csv(table, skipinitialspace=True)
    y = frame.pop(target).to_numpy()
    x = frame.to_numpy(np.float32)
    groups = frame.groupby(list(frame)).ngroup().to_numpy()
    scores = []
    for train, rest in GroupKFold(5, shuffle=True, random_state=0).split(x, y, groups):
        halving = GroupShuffleSplit(1, test_size=0.5, random_state=0)
        explain, judge = next(halving.split(rest, groups=groups[rest]))
        scores += one_fold(x, y, train, rest[explain], rest[judge])
    pd.DataFrame(scores).groupby("method").mean().to_csv(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
