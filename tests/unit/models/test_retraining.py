import itertools

import numpy as np
import pytest

from builders import Function, LeastSquares, dataset_of, fitted
from xai_audit.core.scores import SCORES
from xai_audit.core.subsets import retraining_sets
from xai_audit.models.retraining import Retraining, quality_of

SIGNS = np.array(list(itertools.product([-1.0, 1.0], repeat=2)) * 5)


def retraining(x, y):
    dataset, learner = dataset_of(x, y), LeastSquares()
    return Retraining(dataset, fitted(learner, dataset), learner, SCORES["squared_error"])


def losses_of(found):
    return found.drop_columns([found.dataset.judge])[0]


def test_a_copied_feature_costs_nothing_until_its_copy_goes_too():
    a, b = SIGNS.T
    found = retraining(np.column_stack([a, a, b]), 3 * a + b)
    np.testing.assert_allclose(losses_of(found), [0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(found.scores(retraining_sets(np.arange(3))), [0, 9], atol=1e-9)


def test_dropping_a_needed_feature_costs_a_positive_loss_and_a_constant_exactly_none():
    a = 2 * SIGNS[:, 0]
    losses = losses_of(retraining(np.column_stack([a, SIGNS[:, 1], np.full(len(a), 7)]), a))
    assert losses[0] == pytest.approx(4)
    assert losses[2] == 0


def test_a_curve_has_at_most_ten_steps():
    x = np.random.default_rng(0).normal(size=(40, 14))
    assert len(retraining(x, x[:, 0]).scores(retraining_sets(np.arange(14)))) == 10


def test_the_baseline_predicts_the_training_shares():
    dataset = dataset_of(SIGNS, [0, 0, 0, 1] * 5, "binary")
    quality = quality_of(Function(lambda x: 0 * x[:, 0]), dataset, SCORES["log_loss"])
    assert quality.value == pytest.approx(np.log(2))
    assert quality.baseline == pytest.approx(-0.75 * np.log(0.75) - 0.25 * np.log(0.25))
