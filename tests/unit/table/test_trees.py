"""The walks through any library's trees, against that library and against the definitions."""

from dataclasses import replace
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from sklearn import ensemble

from builders import TASKS, Function, awkward, booster, case_of, fitted, xgboosts_margins
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.split import Feature
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.shapley import shapley
from xai_audit.table.trees import model as adapter
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.model import ForestModel

LEVELS = 2


def by_xgboost(x, y, **settings):
    types = None if "tree_method" in settings else list("qqcqqqq")
    matrix = xgboost.DMatrix(x, y, feature_types=types, enable_categorical=True)
    trained = xgboost.train({"min_child_weight": 0} | settings, matrix, 6)
    values = trained.predict(matrix, pred_contribs=True)[:, :-1]
    return Forest.of_xgboost(trained), trained.inplace_predict, values


def by_lightgbm(x, y, **settings):
    rows = lightgbm.Dataset(x, y, categorical_feature=[LEVELS])
    trained = lightgbm.train({"verbose": -1, "min_data_in_leaf": 2} | settings, rows, 6)
    return (
        Forest.of_lightgbm(trained),
        trained.predict,
        trained.predict(x, pred_contrib=True)[:, :-1],
    )


def by_scikit_learn(x, y, kind, **settings):
    trained = getattr(ensemble, kind)(random_state=0, **settings).fit(x, y)
    values = shap.TreeExplainer(trained).shap_values(x, check_additivity=False)
    return Forest.of_scikit_learn(trained), trained.predict, values


REGRESSORS = {
    "xgboost": (by_xgboost, {}),
    "stumps": (by_xgboost, {"max_depth": 1}),
    "deep": (by_xgboost, {"max_depth": 14}),
    "pruned": (by_xgboost, {"tree_method": "exact", "gamma": 20}),
    "one leaf": (by_xgboost, {"gamma": 1e9}),
    "side by side": (by_xgboost, {"num_parallel_tree": 3, "subsample": 0.5}),
    "lightgbm": (by_lightgbm, {"num_leaves": 100}),
    "forest": (by_scikit_learn, {"kind": "RandomForestRegressor", "n_estimators": 4}),
    "histograms": (by_scikit_learn, {"kind": "HistGradientBoostingRegressor", "max_iter": 6}),
}


@pytest.fixture(scope="module", params=REGRESSORS)
def trained(request):
    split, (train, settings) = awkward("regression"), REGRESSORS[request.param]
    forest, predict, values = train(split.train.x, split.train.y, **settings)
    return split, ForestModel(forest), Function(predict), values


def test_predictions_equal_the_librarys(trained):
    split, ours, library, _ = trained
    np.testing.assert_allclose(
        ours.predict(split.judge.x), library.predict(split.judge.x), atol=1e-5
    )


def test_tree_shap_equals_the_shap_librarys_and_adds_up(trained):
    split, ours, library, expected = trained
    x = split.train.x
    found = ours.tree_shap(x, np.zeros(len(x), dtype=int), threads=2)
    np.testing.assert_allclose(found.values, expected, atol=2e-5)
    np.testing.assert_allclose(
        found.values.sum(axis=1) + found.base, library.predict(x)[:, 0], atol=2e-5
    )
    assert not found.values[:, 4].any()


@pytest.mark.parametrize("deepest_for_tables", [0, adapter.SHALLOW])
def test_shapley_values_equal_those_over_all_coalitions(trained, deepest_for_tables, monkeypatch):
    monkeypatch.setattr(adapter, "SHALLOW", deepest_for_tables)
    split, ours, library, _ = trained
    quick, literal = (case_of(split, model, explain_rows=40) for model in (ours, library))
    literal.coalitions = coalitions_of(literal)
    found, expected = (shapley.explain(case).explanation.per_row for case in (quick, literal))
    np.testing.assert_allclose(found, expected, atol=2e-5)
    assert quick.evaluator.calls == 0


def check_varying(split, model, predict):
    x, rng = split.explain.x, np.random.default_rng(0)
    outputs, vary = Evaluator(model).around(x)
    for column in range(x.shape[1]):
        values = rng.choice(split.train.x[:, column], (3, len(x)))
        changed = np.where(np.arange(x.shape[1]) == column, values[..., None], x)
        np.testing.assert_allclose(vary(column, values), list(map(predict, changed)), atol=2e-5)
        np.testing.assert_array_equal(vary(column, x[None, :, column])[0], outputs)


def test_varying_a_column_equals_predicting_the_changed_rows(trained):
    split, ours, library, _ = trained
    check_varying(split, ours, library.predict)


@pytest.mark.parametrize("task", TASKS)
def test_the_trained_models_shortcuts_hold_for_every_task(task):
    split = awkward(task)
    model, x = fitted(booster(), split), split.train.x
    check_varying(split, model, partial(xgboosts_margins, model))
    outputs = split.train.y.astype(int) * (task == "multiclass")
    matrix = xgboost.DMatrix(x, feature_types=model.booster.feature_types)
    expected = model.booster.predict(matrix, pred_contribs=True, strict_shape=True)
    found = model.tree_shap(x, outputs)
    np.testing.assert_allclose(
        np.column_stack([found.values, found.base]), expected[range(len(x)), outputs], atol=2e-5
    )


@pytest.mark.parametrize("task", TASKS)
def test_a_sweep_equals_a_walk_to_the_last_bit_and_serves_a_model_of_many_trees(task, monkeypatch):
    split = awkward(task)
    numbers = replace(split.schema, features=[Feature(name) for name in split.schema.names])
    model, x = (
        booster(n_estimators=260).fit(numbers, split.train.x, split.train.y),
        split.judge.x,
    )
    swept = Evaluator(model).predict(x)
    np.testing.assert_allclose(swept, xgboosts_margins(model, x), atol=1e-4)
    monkeypatch.setattr(adapter, "MOST_NODES_TO_SWEEP", 0)
    np.testing.assert_array_equal(swept, Evaluator(model).predict(x))


def test_a_forest_of_several_classes_explains_each_rows_own():
    rows = awkward("multiclass").train
    forest, _, expected = by_scikit_learn(rows.x, rows.y, "ExtraTreesClassifier", n_estimators=3)
    outputs = rows.y.astype(int)
    found = ForestModel(forest).tree_shap(rows.x, outputs).values
    np.testing.assert_allclose(found, expected[range(len(rows)), :, outputs], atol=1e-9)


def test_a_booster_that_holds_the_names_of_its_levels_is_read():
    frame = pd.DataFrame({"city": pd.Categorical(list("abc") * 20)})
    trained = xgboost.train({}, xgboost.DMatrix(frame, [0, 1, 0] * 20, enable_categorical=True), 2)
    found = ForestModel(Forest.of_xgboost(trained)).predict(np.arange(3.0)[:, None])
    np.testing.assert_array_equal(found[:, 0], trained.inplace_predict(frame[:3]))


def test_a_large_mean_does_not_blur_the_values_of_shallow_trees():
    rows = awkward("regression").train
    settings = {"kind": "RandomForestRegressor", "n_estimators": 3, "max_depth": 5}
    forest, _, expected = by_scikit_learn(rows.x, rows.y + 1e5, **settings)
    found = ForestModel(forest).tree_shap(rows.x, np.zeros(len(rows), dtype=int)).values
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_rows_whose_leaves_would_fill_the_memory_are_predicted_plainly(monkeypatch):
    monkeypatch.setattr(adapter, "MOST_KEPT_LEAVES", 100)
    split = awkward("binary")
    model, x = fitted(booster(), split), split.judge.x
    assert model.shortcut_around(x, model.predict(x)) is None
    check_varying(split, model, partial(xgboosts_margins, model))
