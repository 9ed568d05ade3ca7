import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from builders import Function, LeastSquares, booster, fitted, split_of
from xai_audit import audit
from xai_audit.common.learner import quicker_boosting
from xai_audit.common.quality import quality_of
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import SCORES
from xai_audit.metrics._retrained import judge_by_retraining
from xai_audit.support.memo import Memo

SIGNS = np.array(list(itertools.product([-1.0, 1.0], repeat=2)) * 5)


def retraining(x, y):
    return Retraining(split_of(x, y), LeastSquares(), SCORES["squared_error"])


def losses_of(found, most=None):
    return found.drop_columns([found.split], most)[0].values


def curve_of(found):
    importances = {"only": {"in order": -np.arange(found.split.train.x.shape[1])}}
    judged, _ = judge_by_retraining(found, [found.split], importances, 0, Memo())
    return judged.methods["in order"]


def test_a_copied_feature_costs_nothing_until_its_copy_goes_too():
    a, b = SIGNS.T
    found = retraining(np.column_stack([a, a, b]), 3 * a + b)
    np.testing.assert_allclose(losses_of(found), [0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(curve_of(found), [0, 9], atol=1e-9)


def test_dropping_a_needed_feature_costs_a_positive_loss_and_a_constant_exactly_none():
    a = 2 * SIGNS[:, 0]
    losses = losses_of(retraining(np.column_stack([a, SIGNS[:, 1], np.full(len(a), 7)]), a))
    assert losses[0] == pytest.approx(4)
    assert losses[2] == 0


def test_a_curve_has_at_most_ten_steps():
    x = np.random.default_rng(0).normal(size=(40, 14))
    assert len(curve_of(retraining(x, x[:, 0]))) == 10


def test_the_baseline_predicts_the_training_shares():
    split = split_of(SIGNS, [0, 0, 0, 1] * 5, "binary")
    quality = quality_of(Function(lambda x: 0 * x[:, 0]), split, SCORES["log_loss"])
    assert quality.value == pytest.approx(np.log(2))
    assert quality.baseline == pytest.approx(-0.75 * np.log(0.75) - 0.25 * np.log(0.25))


def test_a_set_that_several_judges_want_is_trained_for_once(monkeypatch):
    found, fits, fit = retraining(SIGNS, SIGNS @ [3, 1]), [], LeastSquares.fit
    monkeypatch.setattr(LeastSquares, "fit", lambda *given: fits.append(1) or fit(*given))
    judges = [found.split.judge.take(np.arange(4 * n)) for n in (1, 2)]
    sets = np.eye(2, dtype=bool)
    first, second = found.scores(judges, [sets, sets[1:]], found.score.on)
    assert ([*first, *second], len(fits)) == (pytest.approx([9, 1, 1]), 2)


def test_of_many_features_only_those_that_move_the_model_most_are_left_out():
    x = np.random.default_rng(0).normal(size=(600, 120))
    found = retraining(x, x[:, -50:] @ np.linspace(1, 2, 50))
    (reference,), every = found.drop_columns([found.split]), losses_of(found, "all")
    assert np.isnan(reference.values[:-50]).all() and "50 of 120 features" in reference.note
    np.testing.assert_allclose(reference.values[-50:], every[-50:])
    assert not np.isnan(every).any()


@pytest.mark.parametrize(
    ("shape", "classes", "limit", "rows", "bins"),
    [
        ((16_000, 20), 2, None, 16_000, 32),
        ((60_000, 3), 2, None, 20_000, 32),
        ((3000, 500), 2, None, 2000, 16),
        ((3000, 20), 20, None, 2000, 16),
        ((3000, 500), 2, 2900, 2900, None),
        ((3000, 500), 2, "all", 3000, None),
    ],
)
def test_a_costly_table_is_retrained_on_less_and_says_so(shape, classes, limit, rows, bins):
    x, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % classes
    split = split_of(x, y, "binary" if classes == 2 else "multiclass")
    learner = booster(n_estimators=1)
    found = Retraining(split, learner, SCORES["log_loss"], fitted(learner, split)).within(limit)
    assert len(found.split.train) == rows
    assert (f"sample of {rows:,}" in found.note) == (rows < shape[0])
    assert (f"{bins} bins" in found.note) == (found.learner is not learner) == bool(bins)
    assert (found.model is None) == (limit != "all")


@pytest.mark.parametrize(
    ("given", "quicker"),
    [
        ((100, 0.1), (33, 0.303)),
        ((1000, 0.01), (250, 0.04)),
        ((100, 0.3), (100, 0.3)),
        ((20, 0.01), (20, 0.01)),
    ],
)
def test_fewer_rounds_go_as_far(given, quicker):
    assert quicker_boosting(*given) == pytest.approx(quicker, rel=1e-3)


@pytest.mark.parametrize("retrain_rows", [None, "all"])
def test_the_page_tells_of_every_saving_and_all_rows_turns_them_off(retrain_rows, tmp_path):
    x = np.random.default_rng(0).normal(size=(120, 7))
    settings = {"methods": ["hfd"], "metrics": ["cumulative_auc"], "folds": 1, "random_orders": 0}
    model = GradientBoostingRegressor(n_estimators=40, max_depth=1)
    audit(model, x, x[:, 0], retrain_rows=retrain_rows, progress=False, **settings).save(tmp_path)
    page, cheaper = (tmp_path / "report.html").read_text(), retrain_rows is None
    assert page.count("30 trees in place of 40") == 2 * cheaper
    assert ("Only the top 1, 2, 3, 4 and 6 features" in page) == cheaper
    assert (5 not in set(pd.read_csv(tmp_path / "drop_curves.csv").dropped)) == cheaper


@pytest.mark.parametrize(("budget", "rows"), [({}, 100), ({"budget": 2_000_000}, 200)])
def test_folds_share_the_budget_unless_it_is_stated(budget, rows, tmp_path):
    x = np.random.default_rng(0).normal(size=(2000, 13))
    # 5,400 predictions for each row.
    audit(lambda x: x[:, 0], x, methods=["kernel_shap"], metrics=[], progress=False, **budget).save(
        tmp_path
    )
    assert pd.read_csv(tmp_path / "logs/effort.csv").rows_explained.item() == 5 * rows
