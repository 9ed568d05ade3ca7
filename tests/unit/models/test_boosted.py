"""Each shortcut against the literal version, and off where its condition does not hold."""

import numpy as np
import pytest
import shap
import xgboost

from builders import TASKS, awkward, booster, fitted
from xai_audit.core.evaluator import Evaluator
from xai_audit.models.boosted import leaves
from xai_audit.models.boosted.stored import StoredModel
from xai_audit.models.learner import Learner

DROPS = [[0], [1], [2], [3], [4], [6], [0, 2], [3, 5], [0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "settings", [{}, {"max_bin": 8}, {"subsample": 0.5}, {"colsample_bytree": 0.5}]
)
def test_retraining_without_columns_equals_a_refit_to_the_last_bit(task, settings):
    dataset, learner = awkward(task), booster(**settings)
    model = fitted(learner, dataset)
    literal = Learner.predict_without(learner, dataset, model, DROPS)
    np.testing.assert_array_equal(
        learner.predict_without(dataset, model, DROPS, threads=2), literal
    )


def test_the_model_is_the_one_that_xgbclassifier_trains():
    dataset = awkward("binary")
    peer = xgboost.XGBClassifier(
        n_estimators=12,
        learning_rate=0.3,
        max_depth=4,
        feature_types=list("qqcqqqq"),
        enable_categorical=True,
    ).fit(dataset.train.x, dataset.train.y)
    stored = StoredModel.of(fitted(booster(), dataset)).open()
    expected = peer.predict(dataset.judge.x, output_margin=True)
    np.testing.assert_array_equal(stored.predict(dataset.judge.x)[:, 0], expected)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("depth", [1, 5, 12])
def test_tree_shap_equals_xgboosts_and_adds_up_to_the_margin(task, depth):
    dataset = awkward(task)
    model = fitted(booster(max_depth=depth, min_child_weight=0), dataset)
    x, rows = dataset.train.x, np.arange(len(dataset.train))
    outputs = dataset.train.y.astype(int) * (task == "multiclass")
    found = model.tree_shap(x, outputs, threads=2)
    matrix = xgboost.DMatrix(x, feature_types=model.booster.feature_types)
    expected = model.booster.predict(matrix, pred_contribs=True, strict_shape=True)[rows, outputs]
    np.testing.assert_allclose(found.values, expected[:, :-1], atol=2e-5)
    total = found.values.sum(axis=1) + found.base
    np.testing.assert_allclose(total, model.predict(x)[rows, outputs], atol=1e-4)
    assert (leaves.lay_out(model.trees) is None) == (depth == 12)


def test_tree_shap_equals_the_shap_librarys():
    dataset = awkward("regression")
    numeric = [0, 1, 3, 6]
    x = dataset.train.x[:, numeric]
    model = booster().fit(dataset.schema.select(numeric), x, dataset.train.y)
    found = model.tree_shap(x, np.zeros(len(x), dtype=int)).values
    np.testing.assert_allclose(found, shap.TreeExplainer(model.booster).shap_values(x), atol=2e-5)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("depth", [3, 8])
def test_varying_a_column_equals_predicting_the_changed_rows(task, depth):
    dataset = awkward(task, size=4000)
    model = fitted(booster(max_depth=depth, min_child_weight=0, reg_lambda=0), dataset)
    x, rng = dataset.explain.x, np.random.default_rng(0)
    assert model.shortcut_around(x, model.predict(x)) is not None
    _, vary = Evaluator(model).around(x)
    for column in range(x.shape[1]):
        values = rng.choice(dataset.train.x[:, column], (3, len(x)))
        changed = np.where(np.arange(x.shape[1]) == column, values[..., None], x)
        expected = [model.predict(trial) for trial in changed]
        np.testing.assert_allclose(vary(column, values), expected, atol=2e-5)


def test_trees_with_many_leaves_are_walked():
    dataset = awkward("regression", size=6000)
    model = fitted(booster(n_estimators=2, max_depth=20, reg_lambda=0), dataset)
    assert model.shortcut_around(dataset.judge.x, model.predict(dataset.judge.x)) is None


def test_a_model_saved_with_many_threads_runs_on_one():
    model = fitted(booster(), awkward("binary"))
    model.booster.set_param({"nthread": -1})
    assert '"nthread":"1"' in StoredModel.of(model).open().booster.save_config()
