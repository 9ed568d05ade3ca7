import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from xai_audit.common.scores import SCORES

PEERS = {
    "log_loss": metrics.log_loss,
    "accuracy": lambda y, p: metrics.accuracy_score(y, p.argmax(1)),
    "balanced_accuracy": lambda y, p: metrics.balanced_accuracy_score(y, p.argmax(1)),
    "roc_auc": lambda y, p: metrics.roc_auc_score(y, p[:, 1]),
    "squared_error": metrics.mean_squared_error,
    "absolute_error": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}


@pytest.mark.parametrize(("name", "task"), [(n, t) for n, s in SCORES.items() for t in s.tasks])
def test_each_score_equals_scikit_learns(name, task):
    rng = np.random.default_rng(0)
    outputs = rng.normal(size=(200, 3 if task == "multiclass" else 1)).round(1)
    y, predicted = {
        "binary": (rng.integers(0, 2, 200), np.hstack([1 - expit(outputs), expit(outputs)])),
        "multiclass": (rng.integers(0, 3, 200), softmax(outputs, axis=1)),
        "regression": (rng.normal(size=200), outputs),
    }[task]
    assert SCORES[name].of(y.astype(float), outputs) == pytest.approx(PEERS[name](y, predicted))


@pytest.mark.parametrize("name", ["roc_auc", "balanced_accuracy"])
def test_a_score_that_is_no_mean_has_the_error_that_resampling_its_rows_shows(name):
    rng, score = np.random.default_rng(0), SCORES[name]
    y = (rng.random(400) < 0.2) * 1.0
    outputs = (y + rng.normal(size=400) - 0.5)[:, None]
    resampled = [score.of(y[at], outputs[at]) for at in rng.integers(0, 400, (2000, 400))]
    assert score.by_row(y, outputs, None).std() / 20 == pytest.approx(np.std(resampled), rel=0.06)


def test_a_loss_is_positive_when_the_score_gets_worse():
    assert SCORES["accuracy"].loss(0.9, 0.7) == 0.2
    assert SCORES["log_loss"].loss(0.2, 0.5) == 0.3


def test_changes_that_cancel_are_exactly_zero():
    assert SCORES["accuracy"].loss(0.3, np.array([0.1, 0.5, 0.2, 0.4])) == 0
