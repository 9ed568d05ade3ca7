import numpy as np
import pytest
from scipy.stats import spearmanr

from xai_audit.metrics import agreement
from xai_audit.metrics.base import Curves, Evidence, Sampling
from xai_audit.metrics.cumulative import cumulative_auc
from xai_audit.metrics.distances import consistency, stability
from xai_audit.metrics.reference import covariance, ratio_std, self_agreement, single_spearman


def measured(metric, importances, **rest):
    importances = {m: np.atleast_2d(values).astype(float) for m, values in importances.items()}
    splits, features = (list(map(str, range(n))) for n in next(iter(importances.values())).shape)
    return {m.name: m for m in metric.function(Evidence(splits, features, importances, **rest))}


def along(curves):
    steps = np.arange(next(iter(curves.values())).shape[-1])
    return Curves(steps, Sampling.RETRAINED, curves)


def test_huangs_table_2():
    comment_first, code_first = [3, 2, 1], [1, 3, 2]
    preddiff, shapley = [comment_first, code_first], [comment_first, comment_first]
    table = {"preddiff": preddiff, "centroid": preddiff, "shapley": shapley, "shap": shapley}
    stable = measured(stability, table)["stability"].values
    np.testing.assert_allclose([v.mean() for v in stable.values()], [2 / 3, 2 / 3, 0, 0])
    consistent = measured(consistency, table)["consistency"].values
    np.testing.assert_allclose(list(consistent.values()), [[0, 4 / 9]] * 4)


def test_a_control_is_measured_but_does_not_count_among_the_others():
    table = {"a": [1, 2, 3], "b": [1, 2, 3], "random": [3, 2, 1]}
    values = measured(consistency, table, controls=["random"])["consistency"].values
    assert {m: v.item() for m, v in values.items()} == {"a": 0, "b": 0, "random": 1}


def test_kims_table_1():
    curves = {
        "lime": np.array([[0.9408, 0.5738, 0.574, 0.5718, 0.5704, 0.5707, 0.568]]),
        "shap": np.array([[0.5725, 0.5702, 0.57, 0.5675, 0.5698, 0.5671, 0.5635]]),
    }
    (area,) = measured(
        cumulative_auc, {"lime": [1]}, retrained=along(curves), score="accuracy"
    ).values()
    assert [round(v.item(), 4) for v in area.values.values()] == [0.6025, 0.5688]
    assert area.better == "lower"


def test_more_damage_is_higher_for_a_loss_and_one_step_is_its_own_area():
    curves = {"m": np.array([[0.7]])}
    (area,) = measured(
        cumulative_auc, {"m": [1]}, retrained=along(curves), score="log_loss"
    ).values()
    assert (area.better, area.values["m"].item()) == ("higher", 0.7)


def test_the_criteria_on_the_reference_follow_kims_equations():
    reference, values = np.random.default_rng(0).normal(size=(2, 20))
    top = np.argsort(-reference)[:15]
    values[top[3]] = 0
    found = {}
    for metric in (single_spearman, ratio_std, covariance):
        found |= measured(metric, {"m": values, "tenfold": 10 * values}, reference=reference[None])
    x, y, total = reference[top], values[top], np.abs(values).sum()
    expected = {
        "single_spearman": spearmanr(x, y).statistic,
        "single_spearman_all": spearmanr(reference, values).statistic,
        "ratio_std": np.std(np.delete(x, 3) / np.delete(y / total, 3)),
        "ratio_std_raw": np.std(np.delete(x, 3) / np.delete(y, 3)),
        "ratio_std_zeros": 1,
        "covariance": np.cov(x, y / total, bias=True)[0, 1],
        "covariance_raw": np.cov(x, y, bias=True)[0, 1],
    }
    assert {name: m.values["m"].item() for name, m in found.items()} == pytest.approx(expected)
    for name in ("ratio_std", "covariance"):
        assert found[name].values["tenfold"].item() == pytest.approx(expected[name])


def test_an_answer_without_information_never_looks_perfect():
    table, reference = {"flat": [0, 0, 0], "one": [1, 0, 0]}, np.array([[3.0, 2, 1]])
    assert (
        measured(single_spearman, table, reference=reference)["single_spearman"].values["flat"] == 0
    )
    spreads = measured(ratio_std, table, reference=reference)["ratio_std"].values
    assert np.isnan([*spreads.values()]).all()


def test_the_references_agreement_with_itself():
    assert self_agreement(np.array([[1, 2, 3], [1, 2, 3], [3, 2, 1]])) == pytest.approx(-1 / 3)


def test_krishnas_measures():
    table = {"a": [0.5, -0.4, 0.3, 0.2, -0.1], "b": [0.6, 0.2, 0.1, 0.4, -0.3]}
    metrics = (
        agreement.feature_agreement,
        agreement.rank_agreement,
        agreement.rank_correlation,
        consistency,
    )
    found = [measured(m, table, top_k=3)[m.name].values["a"].item() for m in metrics]
    assert found == pytest.approx([2 / 3, 1 / 3, 0.5, 0.3])


def test_for_images_distances_are_differences_of_prediction_changes():
    a, b = np.random.default_rng(0).exponential(size=(2, 30, 1))
    a[4] = np.nan
    table, gaps = {"a": a, "b": b}, np.abs(a - a.T)
    stable = measured(stability, table, maps=object())["stability"].values["a"]
    np.testing.assert_allclose(np.delete(stable, 4), np.delete(np.nansum(gaps, axis=1), 4) / 28)
    consistent = measured(consistency, table, maps=object())["consistency"].values["b"]
    np.testing.assert_allclose(consistent, np.abs(a - b)[:, 0])
