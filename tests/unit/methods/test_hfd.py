from dataclasses import replace

import numpy as np
import pytest
import xgboost

from builders import TASKS, awkward, booster, case_of, fitted, split_of
from xai_audit.core.split import Feature
from xai_audit.methods._dropout_stack import DropoutStack, Flags, rows_per_copy
from xai_audit.methods.hfd import hfd, train_on_dropouts

LEVELS = 2


def flagged(x):
    return np.hstack([x, np.where(np.arange(x.shape[1]) == LEVELS, np.isnan(x), x == 0)])


def literal_model(split, learner):
    x, schema = split.train.x, split.schema
    copies = [flagged(x) for _ in schema.features]
    for column, copy in enumerate(copies):
        copy[:, column] = np.nan if column == LEVELS else 0
    wider = replace(schema, features=schema.features + [Feature("flag")] * x.shape[1])
    return learner.fit(wider, np.vstack(copies), np.tile(split.train.y, len(copies)))


def explain(split, learner, **parameters):
    second = train_on_dropouts(split, learner, np.random.default_rng(0), **parameters)
    case = case_of(split, fitted(learner, split), second_model=second)
    return hfd.explain(case, **parameters).explanation


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "settings", [{}, {"max_bin": 16}, {"subsample": 0.5}, {"colsample_bytree": 0.5}]
)
def test_it_equals_the_literal_algorithm(task, settings):
    split, learner = awkward(task), booster(**settings)
    literal, rows = literal_model(split, learner).booster, split.explain
    matrix = xgboost.DMatrix(flagged(rows.x), feature_types=literal.feature_types)
    values = literal.predict(matrix, pred_contribs=True, strict_shape=True)
    values = values[np.arange(len(rows)), rows.y.astype(int) * (task == "multiclass")]
    expected = np.abs(values[:, :7] + values[:, 7:14]).mean(axis=0)
    expected[4] = 0  # The constant column.
    np.testing.assert_allclose(explain(split, learner).importance, expected, atol=1e-4)


def test_flags_come_from_the_original_values():
    split = awkward("binary")
    stack = DropoutStack(split, Flags.of(split, prune=False), len(split.train), None)
    first_copy = next(stack.blocks()).x
    assert not first_copy[:, 0].any()
    np.testing.assert_array_equal(first_copy[:, 7], split.train.x[:, 0] == 0)


def test_past_the_memory_budget_it_samples_and_says_so():
    split = awkward("binary")
    assert rows_per_copy(split, booster(), memory_mb=0.1) == 1e5 // (7 * 14 * 4) == 255
    assert "sample of 255" in explain(split, booster(), memory_mb=0.1).notes[0]
    assert explain(split, booster()).notes == []


@pytest.mark.parametrize(("shape", "kept"), [((16_245, 50), 16_245), ((4000, 500), 200)])
def test_by_default_only_a_stack_that_would_take_long_is_sampled(shape, kept):
    assert rows_per_copy(split_of(np.zeros(shape), np.zeros(shape[0])), booster(), None) == kept


def test_it_reports_how_often_its_model_agrees_with_the_audited_one():
    split, learner = awkward("binary"), booster()
    first = fitted(learner, split).predict(split.explain.x) > 0
    second = literal_model(split, learner).predict(flagged(split.explain.x)) > 0
    (agreement,) = explain(split, learner).figures.values()
    assert agreement == np.mean(first == second) < 1
