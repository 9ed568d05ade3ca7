"""Each shortcut against the literal version, and off where its condition does not hold."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import xgboost

from builders import TASKS, awkward, booster, fitted, xgboosts_margins
from xai_audit.common.learner import Learner
from xai_audit.support.files import write

DROPS = [[0], [1], [2], [3], [4], [6], [0, 2], [3, 5], [0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "settings", [{}, {"max_bin": 8}, {"subsample": 0.5}, {"colsample_bytree": 0.5}]
)
def test_retraining_without_columns_equals_a_refit_to_the_last_bit(task, settings):
    split, learner = awkward(task), booster(**settings)
    model = fitted(learner, split)
    literal, quick = Learner.without(learner, split), learner.without(split, model)
    for dropped in DROPS:
        np.testing.assert_array_equal(
            quick(dropped)(split.judge.x), literal(dropped)(split.judge.x)
        )


def test_the_model_is_the_one_that_xgbclassifier_trains():
    split = awkward("binary")
    peer = xgboost.XGBClassifier(
        n_estimators=12,
        learning_rate=0.3,
        max_depth=4,
        feature_types=list("qqcqqqq"),
        enable_categorical=True,
    ).fit(split.train.x, split.train.y)
    stored = pickle.loads(pickle.dumps(fitted(booster(), split)))
    expected = peer.predict(split.judge.x, output_margin=True)
    np.testing.assert_array_equal(stored.predict(split.judge.x)[:, 0], expected)


def test_a_model_saved_with_many_threads_runs_on_one():
    model = fitted(booster(), awkward("binary"))
    model.booster.set_param({"nthread": -1})
    assert '"nthread":"1"' in pickle.loads(pickle.dumps(model)).booster.save_config()


@pytest.mark.parametrize("task", TASKS)
def test_the_copy_of_the_trees_gives_xgboosts_numbers_to_the_last_bit(task):
    split = awkward(task)
    model, x = fitted(booster(), split), split.train.x
    np.testing.assert_array_equal(model.predict(x), xgboosts_margins(model, x))


def test_a_saved_model_predicts_and_explains_without_its_library(tmp_path):
    write(tmp_path / "model", fitted(booster(), awkward("binary")))
    script = (
        "import pickle, sys, numpy\n"
        "model, x = pickle.load(sys.stdin.buffer), numpy.zeros((3, 7))\n"
        "model.predict(x), model.tree_shap(x, numpy.zeros(3, int))\n"
        "print({'xgboost', 'sklearn', 'treelite'} & set(sys.modules))"
    )
    saved = (tmp_path / "model").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", script], input=saved) == b"set()\n"
