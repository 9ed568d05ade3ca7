import numpy as np
import pytest

from builders import case_of, importance, split_of
from xai_audit.methods._axes import quantile_edges, readable_cuts
from xai_audit.methods.ale import ale


def test_a_linear_model_gives_each_terms_mean_absolute_deviation_despite_correlation():
    a, noise, rare = np.random.default_rng(0).normal(size=(3, 500))
    x, weights = np.column_stack([a, a + noise / 10, rare > 1.5]), np.array([3, 0, -2])
    found = importance(ale, split_of(x, a), lambda x: x @ weights)
    np.testing.assert_allclose(
        found, np.abs((x - x.mean(axis=0)) * weights).mean(axis=0), atol=1e-12
    )


def test_levels_are_ordered_by_their_score_alone():
    level, worth = np.tile([0, 1, 2, np.nan], 10), np.array([5.0, -1, 2, 0])

    def model(x):
        return worth[np.nan_to_num(x[:, 0], nan=3).astype(int)] + x[:, 1]

    split = split_of(np.column_stack([level, np.arange(40)]), level, levels={0: list("abc")})
    curve = ale.explain(case_of(split, model)).explanation.curves[0]
    assert curve.labels == ["b", "(missing)", "c", "a"]
    np.testing.assert_allclose(curve.effects, np.sort(worth) - worth.mean())


@pytest.mark.parametrize("known", [[1, 2, 3], [1, 1, 1]])
def test_a_missing_number_has_an_effect_of_its_own(known):
    x = np.column_stack([np.tile([*known, np.nan], 10), np.arange(40)])
    found = ale.explain(
        case_of(split_of(x, x[:, 1]), lambda x: 8.0 * np.isnan(x[:, 0]))
    ).explanation
    assert found.per_row[:4, 0].tolist() == [-2, -2, -2, 6]
    assert found.curves[0].if_missing == 6


def test_edges_are_quantiles_and_zeros_take_only_one_bin():
    assert quantile_edges(np.arange(1.0, 101), 4).tolist() == [1, 25, 50, 75, 100]
    mostly_zero = np.append(np.zeros(900), np.arange(1.0, 91))
    assert quantile_edges(mostly_zero, 4).tolist() == [0, 30, 60, 90]


def test_a_readable_cut_splits_the_values_as_the_exact_one_does():
    values = np.append(np.random.default_rng(0).normal(size=300), [0.5, 2**31])
    cuts = readable_cuts(values, values)
    np.testing.assert_array_equal(values <= cuts[:, None], values <= values[:, None])
    assert np.mean([len(str(cut)) for cut in cuts]) < 8
