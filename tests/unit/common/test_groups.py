import itertools
from dataclasses import replace

import numpy as np
import pytest

from builders import LeastSquares, booster, case_of, fitted, split_of
from xai_audit.common.groups import grouped
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import SCORES
from xai_audit.core.split import Rows
from xai_audit.methods import ale, anchor, drop, permutation, shapley, tree_shap
from xai_audit.methods.game import coalitions_of
from xai_audit.table.remarks import leaks, near_copies

A, B = np.array(list(itertools.product([-1.0, 1.0], repeat=2)) * 25).T
COPIED = split_of(np.column_stack([A, B, A]), 3 * A + B)
JOINED = replace(COPIED, schema=replace(COPIED.schema, groups={"both": [0, 2]}))


def test_copies_are_flagged_and_as_a_group_they_cost_what_neither_costs_alone():
    assert near_copies(COPIED.schema, COPIED.train.x) == [["x0", "x2"]]
    assert near_copies(JOINED.schema, COPIED.train.x) == [] and list(JOINED.schema.units) == [
        "both",
        "x1",
    ]
    retraining = Retraining(JOINED, LeastSquares(), SCORES["squared_error"])
    np.testing.assert_allclose(retraining.drop_columns([JOINED])[0].values, [9, 1])


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (drop.drop_zero, [9, 1]),
        (drop.drop_max, [18, 2]),
        (shapley.shapley, [3, 1]),
        (ale.ale, [3, 1]),
        (permutation.permutation, [18, 2]),
    ],
)
def test_a_group_is_removed_as_one(method, expected):
    case = case_of(*grouped(JOINED, fitted(LeastSquares(), JOINED)))
    case.coalitions = coalitions_of(case)
    np.testing.assert_allclose(method.explain(case).explanation.importance, expected, rtol=0.15)


def test_rules_name_a_group_and_tree_values_add_up_over_it():
    model = fitted(booster(n_estimators=40), JOINED)
    np.testing.assert_allclose(
        tree_shap.tree_shap.explain(case_of(JOINED, model)).explanation.importance,
        [3, 1],
        rtol=0.01,
    )
    assert all(
        "both" in rule.features
        for rule in anchor.anchor.explain(case_of(*grouped(JOINED, model))).explanation.rules
    )


def test_a_recoded_column_is_a_copy_and_one_that_tells_the_label_is_a_leak():
    rng = np.random.default_rng(0)
    level, noise = rng.integers(5, size=400), rng.normal(size=400)
    x = np.column_stack([level, np.array([3, 0, 4, 1, 2])[level], noise, rng.normal(size=400)])
    schema = split_of(x, noise > 0, "binary").schema
    assert near_copies(schema, x) == [["x0", "x1"]]
    assert leaks(schema, Rows(x, (noise > 0) * 1.0, level)) == [2]
    assert leaks(schema, Rows(x, (noise + x[:, 3] / 4 > 0) * 1.0, level)) == []
