import itertools

import numpy as np
import pytest
from scipy.stats import spearmanr

from xai_audit.support.orders import (
    kendall_distances,
    order_of,
    ranks,
    spearman,
)


def test_the_worked_example():
    pair = np.array([[0.5, -0.4, 0.3, 0.2, -0.1], [0.6, 0.2, 0.1, 0.4, -0.3]])
    assert kendall_distances(pair)[0, 1] == pytest.approx(0.3)
    assert spearman(*pair) == pytest.approx(0.5)


def test_kendall_distance_counts_a_one_sided_tie_as_half():
    values = np.random.default_rng(0).integers(0, 3, (4, 7))
    pairs = list(itertools.combinations(range(7), 2))
    literal = [
        [
            np.mean([abs(np.sign(a[i] - a[j]) - np.sign(b[i] - b[j])) / 2 for i, j in pairs])
            for b in values
        ]
        for a in values
    ]
    np.testing.assert_allclose(kendall_distances(values), literal)


def test_spearman_with_ties_equals_scipys():
    a, b = np.random.default_rng(0).integers(0, 4, (2, 30))
    assert spearman(a, b) == pytest.approx(spearmanr(a, b).statistic)


def test_ranks_are_signed_and_shared():
    assert ranks(np.array([0.1, -5, 0.1, 2])).tolist() == [2, 4, 2, 1]


def test_the_order_of_columns_breaks_no_tie():
    def order(names, seed=0):
        return [names[c] for c in order_of(np.zeros(len(names)), seed, "fold1", names)]

    names = list("abcdefgh")
    assert order(names) == order(names[::-1]) != order(names, seed=1)
