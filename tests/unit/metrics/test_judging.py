import itertools

import numpy as np
import pytest

from builders import Function, LeastSquares, fitted, split_of
from xai_audit import pipeline
from xai_audit.common.options import Criteria, CumulativeOptions, JudgeOptions
from xai_audit.common.stages import Shard
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.metrics._judging import removal_curves
from xai_audit.metrics.removal import deletion_auc, insertion_auc
from xai_audit.support.memo import Memo
from xai_audit.table.masker import ColumnMasker
from xai_audit.verdict.evidence import Measured, gather

X = np.random.default_rng(0).normal(size=(50, 3))
SPLIT = split_of(X, X @ [3, 2, 1])


def attributions_of(**importances):
    return [Attribution("only", m, Explanation(np.array(v))) for m, v in importances.items()]


def test_deletion_and_insertion_of_a_sum_have_their_closed_form():
    """A removed sign differs from its stand-in half of the time, in both ways of removing."""
    x = np.array(list(itertools.product([-1.0, 1.0], repeat=2)) * 2000)
    shard = Shard.of_one(split_of(x, x[:, 0]), Function(lambda x: x @ [3, 1]), ColumnMasker)
    attributions = attributions_of(right=[2, 1], wrong=[1, 2])
    removals = pipeline.judge(shard, attributions, JudgeOptions(budget=10**8))
    evidence = gather(["x0", "x1"], Measured(attributions, removals=removals), Criteria([]))
    both = (4 + 3.25) / 2
    for metric, right, wrong in ((deletion_auc, 3, 1), (insertion_auc, 1, 3)):
        found = [values.item() for values in metric.function(evidence)[0].values.values()]
        assert found == pytest.approx([right / 2 + both / 4, wrong / 2 + both / 4], abs=0.03)


def test_there_are_at_most_ten_steps():
    def steps(width):
        masker = ColumnMasker(
            split_of(np.eye(width), np.arange(width)), Function(lambda x: x[:, 0])
        )
        return removal_curves(masker, {"m": np.ones(width)}, JudgeOptions()).steps.tolist()

    assert steps(3) == [0, 1, 2, 3]
    assert steps(25) == [0, 3, 5, 8, 10, 13, 15, 18, 20, 23, 25]


def test_a_set_is_removed_once_for_all_methods_and_a_memo_spares_a_second_call():
    asked, memo = [], Memo()
    model = Function(lambda x: asked.append(len(x)) or x @ [3, 2, 1])
    shard = Shard.of_one(SPLIT, model, ColumnMasker)

    def judged(memo, **importances):
        """How many sets were scored, each in two ways, and the curves."""
        asked.clear()
        (found,) = pipeline.judge(shard, attributions_of(**importances), JudgeOptions(), memo=memo)
        return sum(asked[1:]) / (2 * len(X)), found.methods["a"].tolist()

    sets, curves = judged(memo, a=[3, 2, 1], same=[6, 4, 2], opposite=[1, 2, 3])
    assert sets == 6
    assert judged(memo, a=[3, 2, 1]) == (0, curves) and not asked
    assert judged(memo, a=[3, 2, 1], new=[2, 3, 1]) == (2, curves)
    assert judged(Memo(), a=[3, 2, 1]) == (6, curves)


def test_a_set_is_retrained_without_once_and_a_memo_spares_a_second_call():
    widths, memo = [], Memo()

    class Counting(LeastSquares):
        def fit(self, schema, x, y, weight=None):
            widths.append(x.shape[1])
            return super().fit(schema, x, y)

    shard = Shard.of_one(SPLIT, fitted(LeastSquares(), SPLIT), ColumnMasker)

    def retrained(**importances):
        widths.clear()
        given = attributions_of(**importances), CumulativeOptions()
        (found,) = pipeline.retrain(shard, Counting(), 1, *given, memo=memo)
        return sorted(widths), found.methods["a"].tolist()

    fits, curve = retrained(a=[3, 2, 1], b=[2, 3, 1])
    assert fits == [1, 2, 2]
    assert retrained(a=[3, 2, 1]) == ([], curve)
    assert retrained(a=[3, 2, 1], c=[3, 1, 2]) == ([1], curve)
