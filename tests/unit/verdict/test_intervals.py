import numpy as np
import pytest
from scipy import stats

from xai_audit.metrics.base import Sampling
from xai_audit.support.orders import kendall_distances
from xai_audit.verdict.intervals import estimate

VALUES = np.array([0.2, 0.5, 0.1, 0.4, 0.35])


def test_the_plain_interval_is_scipys():
    found = estimate(np.append(VALUES, np.nan))
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(VALUES, 0).confidence_interval()
    )


def test_retrained_scores_take_nadeau_and_bengios_correction():
    found = estimate(VALUES, Sampling.RETRAINED)
    error = np.sqrt((1 / 5 + 0.2 / 0.8) * VALUES.var(ddof=1))
    assert found.high - found.value == pytest.approx(stats.t.ppf(0.975, 4) * error)


def test_pairs_take_the_literal_jackknife():
    importances = np.random.default_rng(0).normal(size=(6, 8))

    def stability(rows):
        return kendall_distances(rows)[np.triu_indices(len(rows), 1)].mean()

    left_out = [stability(np.delete(importances, row, axis=0)) for row in range(6)]
    found = estimate(kendall_distances(importances).sum(axis=1) / 5, Sampling.PAIRS)
    assert found.value == pytest.approx(stability(importances))
    margin = stats.t.ppf(0.975, 5) * np.sqrt(5 * np.var(left_out))
    assert found.high - found.value == pytest.approx(margin)


@pytest.mark.parametrize(("size", "sampling"), [(1, Sampling.DATASETS), (2, Sampling.PAIRS)])
def test_too_few_data_sets_give_a_value_but_no_interval(size, sampling):
    found = estimate(VALUES[:size], sampling)
    assert found.value == VALUES[:size].mean()
    assert np.isnan([found.low, found.high]).all()
