"""Both Shapley methods and both Preddiffs, which play the same game."""

from dataclasses import replace

import numpy as np
import pytest
import shap
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from builders import Function, awkward, booster, case_of, fitted, split_of
from xai_audit.methods._mixture import first_centres, fit_two
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.kernel_shap import kernel_shap
from xai_audit.methods.preddiff import mean_centroid_preddiff, preddiff
from xai_audit.methods.shapley import shapley

both = pytest.mark.parametrize("method", [shapley, kernel_shap], ids=lambda method: method.name)
SAMPLING = {"shapley": "orders", "kernel_shap": "coalitions"}


def tangled(x):
    return x[:, 0] * x[:, 1] * x[:, 2] + np.maximum(x[:, 2], x[:, 3]) + 2 * x[:, 0]


def normal(rows, columns):
    return split_of(np.random.default_rng(0).normal(size=(rows, columns)), np.zeros(rows))


def explain(method, split, model, options=None, **parameters):
    case = case_of(split, model, **options or {})
    case.coalitions = coalitions_of(case)
    return method.explain(case, **parameters).explanation


@both
def test_exact_values_equal_the_shap_librarys(method):
    split = normal(20, 5)
    x, found = split.train.x, explain(method, split, tangled).per_row
    np.testing.assert_allclose(found, shap.ExactExplainer(tangled, x)(x).values, atol=1e-9)
    peer = shap.KernelExplainer(tangled, x).shap_values(x, l1_reg=0, silent=True)
    np.testing.assert_allclose(found, peer, atol=1e-9)
    assert not found[:, 4].any()


def test_kernel_shap_runs_its_regression_on_trees_too():
    for columns, sampled in ((5, False), (14, True)):
        split = normal(200, columns)
        split = split_of(split.train.x, tangled(split.train.x))
        model, options = fitted(booster(), split), {"explain_rows": 10}
        exact, found = (explain(m, split, model, options).per_row for m in (shapley, kernel_shap))
        asked = explain(kernel_shap, split, Function(model.predict), options).per_row
        np.testing.assert_allclose(found, asked, atol=1e-5)
        assert (1e-4 < np.abs(found - exact).max() < 0.2) == sampled


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_values_from_the_trees_equal_those_from_asking_the_model(task):
    method, split, options = shapley, awkward(task, size=400), {"explain_rows": 20}
    model = fitted(booster(max_depth=5), split)
    quick, literal = (explain(method, split, m, options) for m in (model, Function(model.predict)))
    np.testing.assert_allclose(quick.per_row, literal.per_row, atol=1e-5)
    assert "from the trees" in quick.notes[-1] and "from the trees" not in literal.notes[-1]


def test_the_trees_give_no_shortcut_for_the_log_odds_of_several_classes():
    split = awkward("multiclass")
    assert fitted(booster(), split).shapley_against(split.train.x) is None


@both
def test_with_several_classes_the_values_add_up_to_the_true_classs_log_odds(method):
    y = np.tile([0, 1, 2], 4)
    x = np.eye(3)[y]
    found = explain(method, split_of(x, y, "multiclass"), lambda x: 4 * x).per_row
    chances = softmax(4 * x, axis=1)
    log_odds = np.log(chances / (1 - chances))
    np.testing.assert_allclose(found.sum(axis=1), log_odds[range(12), y] - log_odds.mean(axis=0)[y])
    assert found.argmax(axis=1).tolist() == y.tolist()


@both
def test_past_twelve_features_a_sample_comes_near_the_exact_values(method):
    split = normal(30, 16)
    exact = explain(method, normal_part := split_of(split.train.x[:, :4], np.zeros(30)), tangled)
    found = explain(method, split, tangled)
    assert "Estimated" in found.notes[-1]
    assert np.std(found.per_row[:, :4] - exact.per_row) < 0.04 * np.std(exact.per_row)
    np.testing.assert_allclose(found.per_row[:, 4:], 0, atol=0.05)
    outputs = tangled(normal_part.train.x)
    np.testing.assert_allclose(found.per_row.sum(axis=1), outputs - outputs.mean(), atol=1e-9)


@both
@pytest.mark.parametrize("columns", [2, 3, 20])
def test_even_the_smallest_sample_is_exact_for_a_linear_model(method, columns):
    split, weights = normal(10, columns), np.arange(1.0, columns + 1)
    found = explain(method, split, lambda x: x @ weights, **{SAMPLING[method.name]: 4})
    x = split.train.x
    np.testing.assert_allclose(found.per_row, (x - x.mean(axis=0)) * weights, atol=1e-8)


def test_standard_errors_match_the_spread_of_repeated_estimates():
    split = normal(1, 4)
    schema = replace(split.schema, optional=True, features=normal(2, 4).schema.features)
    split, model = replace(split, schema=schema), lambda x: np.nan_to_num(x).prod(axis=1)
    runs = [explain(shapley, split, model, {"seed": seed}, orders=100) for seed in range(200)]
    spread = np.std([run.per_row for run in runs], axis=0)
    np.testing.assert_allclose(np.mean([run.per_row_errors for run in runs], 0), spread, rtol=0.15)


def test_the_background_is_stated_and_can_be_all_rows():
    split = split_of(np.column_stack([np.arange(200), np.arange(200) % 2]), np.zeros(200))
    assert "100 sampled training rows" in explain(shapley, split, lambda x: x[:, 0]).notes[0]
    whole = explain(shapley, split, lambda x: x[:, 0], {"background_rows": 200})
    np.testing.assert_allclose(whole.per_row[:, 0], np.arange(200) - 99.5)


def test_the_four_methods_ask_nothing_beyond_the_shared_table():
    split = normal(20, 5)
    table = coalitions_of(case_of(split, tangled))
    for method in (shapley, kernel_shap, preddiff, mean_centroid_preddiff):
        attribution = method.explain(case := case_of(split, tangled, coalitions=table))
        assert (case.evaluator.model_rows, attribution.rows_explained) == (0, 20)


@pytest.mark.parametrize("columns", [5, 14])
def test_preddiff_equals_the_literal_loop(columns):
    split = normal(15, columns)
    x = split.train.x
    literal = [
        [
            tangled(row[None])[0] - tangled(np.where(np.arange(columns) == c, x, row)).mean()
            for c in range(columns)
        ]
        for row in x
    ]
    np.testing.assert_allclose(explain(preddiff, split, tangled).per_row, literal, atol=1e-9)


def test_the_mean_centroid_of_two_clear_clusters_is_at_the_angle_of_the_plain_mean():
    x = np.random.default_rng(0).normal(size=(90, 2)) / 10 + np.repeat(
        [[0, 5], [9, 5]], [60, 30], 0
    )
    found = explain(mean_centroid_preddiff, split_of(x, np.zeros(90)), lambda x: x.sum(axis=1))
    difference = np.abs(x[:, 0] - x[:, 0].mean()).mean()
    assert found.importance[0] == pytest.approx(np.arctan2(difference, x.sum(axis=1).mean()))


def test_the_mixtures_are_scikit_learns_from_the_same_start():
    rng = np.random.default_rng(0)
    points = np.stack(
        [rng.gamma(shape, size=(200, 2)) @ rng.normal(size=(2, 2)) for shape in (0.3, 1, 2, 9)]
    )
    centres = first_centres(points, rng)
    for some, start, means, shares in zip(points, centres, *fit_two(points, centres), strict=True):
        peer = GaussianMixture(
            2, weights_init=[0.5, 0.5], means_init=start, precisions_init=[1e9 * np.eye(2)] * 2
        )
        assert shares[1] == peer.fit_predict(some).mean()
        np.testing.assert_allclose(means, peer.means_, atol=1e-9)
