"""Fidelity, against closed forms and against trying every order."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from builders import Function, LeastSquares, attribution_of, fitted, split_of, summary_of
from xai_audit import pipeline
from xai_audit.common.options import CumulativeOptions, JudgeOptions
from xai_audit.common.stages import Shard
from xai_audit.core.split import Rows
from xai_audit.metrics._search import best_places, sets_searched
from xai_audit.metrics.removal import deletion_auc, fidelity, insertion_auc, row_fidelity
from xai_audit.support.memo import Memo
from xai_audit.table.masker import ColumnMasker
from xai_audit.verdict.evidence import Measured

X = np.random.default_rng(0).normal(size=(50, 3))
SPLIT = split_of(X, X @ [3, 2, 1])


def against_zeros(x, task="regression"):
    split = split_of(x, np.arange(len(x)) % 2, task)
    return replace(split, background=Rows(0 * x[:1], np.zeros(1), np.zeros(1)))


def judged(split, function, methods, **options):
    shard = Shard.of_one(split, Function(function), ColumnMasker)
    said = [attribution_of(split, method, values) for method, values in methods.items()]
    measured = Measured(said, removals=pipeline.judge(shard, said, JudgeOptions(**options)))
    metrics = [row_fidelity, fidelity, deletion_auc, insertion_auc]
    return summary_of(split.schema.names, measured, metrics)


def values(summary, metric):
    return {method: found.value for method, found in summary.estimates[metric].items()}


def steps_of(width):
    return ColumnMasker(split_of(np.eye(width), np.arange(width)), None).steps(None)[1]


def test_the_six_orders_of_a_sum():
    orders = {
        "".join(order): [[-order.index(feature) for feature in "abc"]]
        for order in itertools.permutations("abc")
    }
    found = judged(against_zeros(np.ones((1, 3))), lambda x: x @ [3, 1, -2], orders)
    gains, percent = found.evidence.by_row["rows"].methods, values(found, "row_fidelity")
    assert [gains[order].item() for order in ("abc", "acb")] == [5, 2]
    assert [percent[order] for order in ("abc", "acb", "cba")] == pytest.approx([100, 40, -100])
    assert sum(percent.values()) == pytest.approx(0, abs=1e-9)


def test_fidelity_is_a_ratio_of_means_with_the_rows_weights():
    split = against_zeros(np.array([[1.0, 0], [9, 0]]))
    half_right = {"m": [[1, 0], [0, 1]]}
    found = judged(split, lambda x: x[:, 0], half_right)
    assert values(found, "row_fidelity")["m"] == pytest.approx(100 * (1 - 9) / (1 + 9))
    weighted = replace(split, explain=replace(split.explain, weight=np.array([9.0, 1])))
    found = judged(weighted, lambda x: x[:, 0], half_right)
    assert values(found, "row_fidelity")["m"] == pytest.approx(0)


def test_deletion_insertion_and_fidelity_of_an_overall_order():
    methods = {"right": [3, 2, 1], "middling": [2, 3, 1]}
    found = judged(against_zeros(np.ones((4, 3))), lambda x: x @ [4, 2, 1], methods)
    assert values(found, "deletion_auc") == {"right": (4 + 6) / 2, "middling": (2 + 6) / 2}
    assert values(found, "insertion_auc") == {"right": (3 + 1) / 2, "middling": (5 + 1) / 2}
    assert values(found, "fidelity") == pytest.approx({"right": 100, "middling": 100 / 3})
    assert "rows" not in found.verdict.answers


def test_the_two_removals_are_shown_apart_and_weigh_the_same():
    """The typical value is 0, so only values from other rows can move a row of zeros."""
    x = np.column_stack([np.arange(400) % 4 == 0, np.zeros(400)]) * 1.0
    split = split_of(x, x[:, 0])
    split = replace(split, explain=split.explain.take(np.flatnonzero(x[:, 0] == 0)))
    gains = judged(split, lambda x: x[:, 0], {"m": np.tile([-1, 0], (300, 1))}).evidence.by_row[
        "rows"
    ]
    assert gains.by_removal["m"].mean(axis=1) == pytest.approx([0, 0.25], abs=0.04)
    assert gains.methods["m"] == pytest.approx(gains.by_removal["m"].mean(axis=0))


def test_tied_values_are_at_chance_whatever_the_order_of_the_columns():
    split = against_zeros(np.ones((400, 3)))
    found = judged(split, lambda x: x @ [3, 1, -2], {"flat": np.zeros((400, 3))})
    assert abs(values(found, "row_fidelity")["flat"]) < 12


def test_steps_are_dense_near_both_ends():
    assert steps_of(2).tolist() == [1] and steps_of(3).tolist() == [1, 2]
    assert steps_of(25).tolist() == [1, 2, 3, 4, 6, 8, 12, 13, 17, 19, 21, 22, 23, 24]


@pytest.mark.parametrize("width", [2, 5, 8, 37, 200])
def test_the_search_finds_the_best_order_of_a_sum_at_the_stated_cost(width):
    effects, sizes, asked = np.random.default_rng(0).normal(size=(3, width)), steps_of(width), []

    def worth(masks):
        asked.append(2 * len(masks))
        return (masks * effects).sum(axis=2)

    places = best_places(worth, 3, width, sizes)
    truth = np.argsort(np.argsort(-effects))
    np.testing.assert_array_equal(places < sizes[:, None, None], truth < sizes[:, None, None])
    assert min(sum(asked), 2**width) == sets_searched(width, sizes) < 20 * width


def test_the_search_comes_near_the_best_of_all_orders_where_features_interact():
    rng = np.random.default_rng(0)
    x, pairs = rng.normal(size=(30, 5)), rng.normal(size=(5, 5))
    orders = {str(p): np.tile(p, (30, 1)) for p in itertools.permutations(range(5))}
    found = judged(
        against_zeros(x), lambda x: ((x @ pairs) * x).sum(axis=1) + x.sum(axis=1), orders
    )
    gains = found.evidence.by_row["rows"]
    optimum = np.max(list(gains.methods.values()), axis=0).mean()
    assert 0.95 * optimum < gains.searched.mean() <= optimum


def test_without_the_budget_for_a_search_the_best_method_is_the_yardstick():
    methods = {"a": np.tile([3, 2, 1], (60, 1)), "b": np.tile([3, 1, 2], (60, 1))}
    found = judged(
        against_zeros(np.ones((60, 3))),
        lambda x: x @ [3, 1, -2],
        methods,
        budget=600,
        judge_rows=60,
    )
    assert found.evidence.by_row["rows"].leader == "a"
    assert values(found, "row_fidelity") == pytest.approx({"a": 100, "b": 40})


def test_a_model_that_ignores_its_input_has_no_verdict():
    found = judged(SPLIT, lambda x: 0 * x[:, 0], {"m": X})
    for answer in found.verdict.answers.values():
        assert (answer.winners, answer.leader, answer.beats_chance) == ([], None, False)


def test_a_set_is_removed_once_for_all_methods_and_a_memo_spares_a_second_call():
    asked, memo = [], Memo()
    model = Function(lambda x: asked.append(len(x)) or x @ [3, 2, 1])
    shard = Shard.of_one(SPLIT, model, ColumnMasker)

    def model_rows(memo, **methods):
        asked.clear()
        said = [attribution_of(SPLIT, method, values) for method, values in methods.items()]
        pipeline.judge(shard, said, JudgeOptions(), memo=memo)
        return sum(asked)

    alone = model_rows(Memo(), a=X * [3, 2, 1])
    assert model_rows(memo, a=X * [3, 2, 1], same=X * [6, 4, 2]) == alone
    assert model_rows(memo, a=X * [3, 2, 1]) == 0
    assert 0 < model_rows(memo, a=X * [3, 2, 1], new=X * [1, 2, 3]) < alone / 2


def test_a_set_is_retrained_without_once_and_a_memo_spares_a_second_call():
    widths, memo = [], Memo()

    class Counting(LeastSquares):
        def fit(self, schema, x, y, weight=None):
            widths.append(x.shape[1])
            return super().fit(schema, x, y)

    shard = Shard.of_one(SPLIT, fitted(LeastSquares(), SPLIT), ColumnMasker)

    def retrained(**methods):
        widths.clear()
        said = [attribution_of(SPLIT, method, values) for method, values in methods.items()]
        options = CumulativeOptions(random_orders=0)
        found, _ = pipeline.retrain(shard, Counting(), 1, said, options, memo=memo)
        return sorted(widths), found.methods["a"].tolist()

    fits, curve = retrained(a=[3, 2, 1], b=[2, 3, 1])
    assert fits == [1, 2, 2]
    assert retrained(a=[3, 2, 1]) == ([], curve)
    assert retrained(a=[3, 2, 1], c=[3, 1, 2]) == ([1], curve)


def test_the_task_gain_is_cumulative_auc_less_that_of_the_random_orders():
    x = np.random.default_rng(0).normal(size=(2500, 4))
    split = split_of(x, x @ [4, 3, 2, 1])
    shard = Shard.of_one(split, fitted(LeastSquares(), split), ColumnMasker)
    said = [attribution_of(split, "m", [4, 3, 2, 1])]
    curves, gains = pipeline.retrain(shard, LeastSquares(), 1, said, CumulativeOptions())
    area = np.trapezoid(curves.methods["m"] - curves.chance.mean(axis=0)) / 2
    assert np.average(gains.methods["m"][0], weights=gains.weight) == pytest.approx(area)
    assert (gains.rows, len(gains.ids)) == (2500, 1000)
