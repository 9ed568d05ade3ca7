from dataclasses import replace

import numpy as np
import pytest

from builders import case_of, importance, split_of
from xai_audit.methods.drop import drop_max, drop_mean, drop_min, drop_zero
from xai_audit.support.errors import InputError

X = np.array([[1, 0], [2, 2], [6, 2], [np.nan, 1]])


def model(x):
    return np.nan_to_num(x).sum(axis=1)


@pytest.mark.parametrize(
    ("method", "value"), [(drop_min, 1), (drop_max, 6), (drop_mean, 3), (drop_zero, 0)]
)
def test_a_number_takes_the_statistic_and_a_level_the_commonest(method, value):
    split = split_of(X, model(X), levels={1: list("abc")})
    expected = [np.mean((np.nan_to_num(X[:, 0]) - value) ** 2), np.mean((X[:, 1] - 2) ** 2)]
    np.testing.assert_allclose(importance(method, split, model), expected)


def test_a_sample_on_which_the_score_is_undefined_is_refused():
    with pytest.raises(InputError, match="Raise `explain_rows`"):
        drop_min.explain(case_of(split_of(X, model(X)), model, "r2", explain_rows=1))


def test_the_statistic_comes_from_the_training_rows():
    split = split_of(X, model(X))
    split = replace(split, explain=split.explain.take(np.array([0])))
    assert importance(drop_max, split, model)[0] == 25
