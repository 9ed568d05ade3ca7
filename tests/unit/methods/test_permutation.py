import numpy as np
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression

from builders import importance, split_of
from xai_audit.methods.permutation import permutation


def test_a_linear_model_loses_twice_each_terms_variance_as_scikit_learn_finds():
    x, weights = np.random.default_rng(0).normal(size=(2000, 3)), np.array([3, 1, 0])
    y = x @ weights
    found = importance(permutation, split_of(x, y), lambda x: x @ weights, repeats=30)
    np.testing.assert_allclose(found, 2 * weights**2 * x.var(axis=0), rtol=0.02)
    peer = permutation_importance(
        LinearRegression().fit(x, y),
        x,
        y,
        scoring="neg_mean_squared_error",
        n_repeats=30,
        random_state=0,
    )
    np.testing.assert_allclose(found, peer.importances_mean, rtol=0.02, atol=1e-9)
