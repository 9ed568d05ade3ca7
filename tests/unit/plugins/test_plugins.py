import numpy as np
import pytest
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from builders import case_of, split_of
from xai_audit.config.catalogue import choose_method

X = np.random.default_rng(0).integers(0, 2, (400, 3)).astype(float)
SPLIT = split_of(X, X[:, 0])


def test_lime_recovers_the_weights_of_a_sum_of_switches():
    found = choose_method("lime").method.explain(
        case_of(SPLIT, lambda x: x @ [3, -2, 0], explain_rows="all")
    )
    np.testing.assert_allclose(found.explanation.per_row, (2 * X - 1) * [3, -2, 0], atol=0.01)


def test_pdp_is_scikit_learns():
    x = np.random.default_rng(0).integers(0, 5, (300, 2)).astype(float)
    model = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(x, x[:, 0] ** 2 * x[:, 1])
    found = (
        choose_method("pdp")
        .method.explain(case_of(split_of(x, x[:, 0]), model.predict))
        .explanation
    )
    for column, curve in enumerate(found.curves):
        at_rows = partial_dependence(model, x, [column])["average"][0][x[:, column].astype(int)]
        np.testing.assert_allclose(
            curve.effects[x[:, column].astype(int)], at_rows - at_rows.mean(), atol=1e-9
        )
        np.testing.assert_allclose(found.per_row[:, column], at_rows - at_rows.mean(), atol=1e-9)
        assert found.importance[column] == pytest.approx(np.abs(at_rows - at_rows.mean()).mean())
