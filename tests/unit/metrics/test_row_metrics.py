"""The metrics of values per row, each against a closed form."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from xai_audit import audit

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 10)), columns=list("abcdefghij"))
WEIGHTS = np.linspace(-1, 2, 10)
EXACT = X.to_numpy() * WEIGHTS


def scores(metric, model=lambda x: x @ WEIGHTS, x=X, methods=(), **given):
    settings = {"folds": 1, "explain_rows": "all", "background": 0 * x[:1], "progress": False}
    settings |= {"methods": list(methods), "metrics": [metric]} | given.pop("settings", {})
    return audit(model, x, attributions=given, **settings).scores.set_index("method").value


@pytest.mark.parametrize("metric", ["comprehensiveness", "sufficiency"])
def test_the_drop_in_the_predicted_classs_probability(metric):
    sign = np.sign(EXACT.sum(axis=1, keepdims=True))
    top = np.cumsum(-np.sort(-sign * EXACT), axis=1)[:, [0, 0, 0, 1, 4]]
    whole = np.abs(EXACT.sum(axis=1, keepdims=True))
    after = whole - top if metric == "comprehensiveness" else top
    classifier = {"task": "classification"}
    found = scores(metric, lambda x: expit(x @ WEIGHTS), exact=EXACT, settings=classifier)
    assert found["exact"] == pytest.approx((expit(whole) - expit(after)).mean(), abs=1e-4)


def test_faithfulness_correlation_sees_sizes_that_keep_the_order():
    found = scores("faithfulness_correlation", exact=EXACT, cubed=EXACT**3, opposite=-2 * EXACT)
    assert found[["exact", "opposite"]].tolist() == pytest.approx([1, -1])
    assert 0.5 < found["cubed"] < 0.95


def test_completeness_shows_up_values_of_another_model():
    found = scores("completeness", methods=["shapley"], exact=EXACT, doubled=2 * EXACT)
    outputs = EXACT.sum(axis=1)
    assert found[["shapley", "exact"]].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert found["doubled"] == pytest.approx(np.abs(outputs).mean() / outputs.std())


def test_sparseness_is_the_gini_index():
    found = scores("sparseness", even=np.ones(X.shape), one=-np.eye(10)[[0] * 60], exact=EXACT)
    sizes = np.abs(EXACT)
    gini = np.abs(sizes[:, None] - sizes[..., None]).mean(axis=(1, 2)) / (2 * sizes.mean(axis=1))
    assert found[["even", "one", "exact"]].tolist() == pytest.approx([0, 0.9, gini.mean()])


def test_max_sensitivity_is_the_largest_of_ten_relative_changes():
    """Its values are (a, -100). The largest of ten uniform moves is 10/11 of the radius."""

    def follows(case):
        return case.rows().x * [1, 0] - [0, 100]

    def steady(case):
        return 0 * case.rows().x - 1

    x = pd.DataFrame(RNG.normal(size=(400, 2)), columns=["a", "b"])
    found = scores(
        "max_sensitivity",
        lambda x: x.a,
        x,
        [follows, steady],
        file=x.to_numpy(),
        settings={"background": x},
    )
    assert found["follows"] == pytest.approx(10 / 11 * 0.1 * x.a.std() / 100, rel=0.08)
    assert found["steady"] == 0 and np.isnan(found["file"])


def test_those_that_ask_the_model_run_only_when_named():
    usual = set(audit(lambda x: x @ WEIGHTS, X, methods=["preddiff"], progress=False).scores.metric)
    assert {"row_fidelity", "fidelity", "completeness", "sparseness"} <= usual
    assert not usual & {
        "comprehensiveness",
        "sufficiency",
        "faithfulness_correlation",
        "max_sensitivity",
    }
