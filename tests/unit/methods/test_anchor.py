import itertools

import numpy as np
import pytest
from scipy.stats import binom

from builders import case_of, split_of
from rule_checks import meets
from xai_audit.methods._anchor.trials import _looks
from xai_audit.methods.anchor import anchor


def explain(x, model, task="binary", levels=None, **parameters):
    y = model(x) > 0 if task == "binary" else model(x)
    return anchor.explain(case_of(split_of(x, y, task, levels), model), **parameters).explanation


def rule_of(found, row):
    return found.rules[found.rule_of_row[row]]


def test_a_conjunction_needs_both_conditions_and_each_adds_half():
    x = np.array(list(itertools.product([1.0, 0.0], repeat=3)) * 25)
    found = explain(x, lambda x: x[:, 0] * x[:, 1] - 0.5)
    rule = rule_of(found, 0)
    assert set(rule.words.split(" and ")) == {"x0 > 0", "x1 > 0"}
    assert (rule.outcome, rule.precision, rule.coverage, rule.rows) == ("class 1", 1, 0.25, 50)
    np.testing.assert_allclose(found.per_row[0], [0.5, 0.5, 0], atol=0.08)
    assert rule_of(found, 2).words == "x1 ≤ 0"
    assert found.per_row[2].tolist() == [0, 1, 0]


def test_a_missing_value_and_a_level_are_conditions():
    x = np.column_stack([np.tile([np.nan, 1, 2, 3], 30), np.arange(120) % 3])
    found = explain(x, lambda x: np.isnan(x[:, 0]) - 0.5)
    assert (rule_of(found, 0).words, rule_of(found, 0).precision) == ("x0 is missing", 1)
    assert rule_of(found, 1).words == "x0 ≤ 3"
    found = explain(x, lambda x: (x[:, 1] == 1) - 0.5, levels={1: ["red", "green", "blue"]})
    assert rule_of(found, 1).words == "x1 is green"


def test_a_numeric_output_is_cut_at_quantiles_or_at_given_edges():
    x = np.column_stack([np.arange(1.0, 101), np.arange(100) % 7])
    found = explain(x, lambda x: x[:, 0], "regression")
    assert (rule_of(found, 30).words, rule_of(found, 30).outcome) == (
        "25 < x0 ≤ 50",
        "25 < output ≤ 50",
    )
    found = explain(x, lambda x: x[:, 0], "regression", edges=[75])
    assert {rule.outcome for rule in found.rules} == {"output ≤ 75", "output > 75"}


def test_where_quartiles_are_too_coarse_finer_bins_are_tried():
    x = np.column_stack([np.arange(1.0, 161), np.arange(160) % 7])
    rule = rule_of(explain(x, lambda x: x[:, 0] - 150), 155)
    assert (rule.words, rule.confirmed) == ("x0 > 150", True)


@pytest.mark.parametrize(("budget", "confirmed"), [(5000, False), (2_000_000, True)])
def test_folds_that_share_a_budget_try_finer_bins_while_it_lasts(budget, confirmed):
    x = np.random.default_rng(0).normal(size=(2000, 2))
    split = split_of(x, x[:, 0] > 0.3, "binary")
    case = case_of(split, lambda x: x[:, 0] - 0.3, budget=budget, sharing=5, judge_rows=40)
    assert all(rule.confirmed for rule in anchor.explain(case).explanation.rules) == confirmed


def test_needless_conditions_cannot_narrow_a_rule_to_a_few_lucky_rows():
    x = np.random.default_rng(0).normal(size=(3000, 8))
    split = split_of(x, x[:, 2] > 2, "binary", held_out=300)
    found = anchor.explain(case_of(split, lambda x: x[:, 2] - 2)).explanation
    unseen = np.random.default_rng(1).normal(size=(1_000_000, 8))
    rules = [rule for rule in found.rules if rule.confirmed and rule.outcome == "class 1"]
    assert rules and found.importance.argmax() == 2
    for rule in rules:
        assert np.mean(unseen[meets(rule.words, split.schema.names, unseen)[0], 2] > 2) > 0.9


def test_a_model_that_always_agrees_needs_no_condition():
    found = explain(np.eye(4), lambda x: np.ones(len(x)), "regression")
    assert [rule.words for rule in found.rules] == ["(always)"]
    assert not found.importance.any()


def test_a_rule_that_falls_short_says_so():
    noise = np.random.default_rng(0)
    found = explain(np.tile(np.eye(2), (20, 1)), lambda x: noise.normal(size=len(x)))
    assert not any(rule.confirmed for rule in found.rules)
    assert found.figures["Share of rows whose rule reaches the threshold"] == 0


@pytest.mark.parametrize(("threshold", "delta"), [(0.95, 0.05), (0.5, 0.5), (0.999, 0.01)])
def test_a_rule_at_the_threshold_is_confirmed_with_a_chance_of_at_most_delta(threshold, delta):
    chance = sum(
        binom.sf(enough - 1, size, threshold) for size, enough, _ in _looks(threshold, delta)
    )
    assert delta / 3 < chance <= delta


def test_fewer_rows_are_explained_where_rules_are_long():
    x = np.random.default_rng(0).normal(size=(1000, 6))
    short, long = (
        anchor.explain(case_of(split_of(x, x[:, 0]), f))
        for f in (lambda x: x[:, 0] > 0, lambda x: x.sum(axis=1))
    )
    assert short.rows_explained == 1000 and long.rows_explained < 100
    assert long.effort.model_rows < 2_400_000
