"""Methods from outside: a user's function, and imported values."""

import numpy as np
import pandas as pd
import pytest

from builders import case_of, importance, split_of
from xai_audit.api import Family, method
from xai_audit.config.catalogue import choose_method
from xai_audit.support.errors import InputError

X = np.random.default_rng(0).integers(0, 2, (400, 3)).astype(float)
SPLIT = split_of(X, X[:, 0])


def returning(value):
    return method(Family.OWN, ["table"])(lambda case: (case.rows(), value)[1])


@pytest.mark.parametrize(
    "value",
    [
        [3, 2, 1],
        {"x2": 1, "x0": 3, "x1": 2},
        pd.Series({"x2": 1, "x0": 3, "x1": 2}),
        np.tile([-3, 2, 1], (400, 1)),
    ],
)
def test_what_a_function_may_return(value):
    assert importance(returning(value), SPLIT, lambda x: x[:, 0]).tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1, 2], r"shape \(2,\)"),
        ([1, 2, np.nan], "NaN"),
        ({"x0": 1}, "no value for x1, x2"),
        ("abc", "not numbers"),
    ],
)
def test_what_it_may_not(value, message):
    with pytest.raises(InputError, match=message):
        importance(returning(value), SPLIT, None)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_function_that_follows_explained_output_explains_what_the_built_in_methods_do(task):
    def occlusion(case):
        rows = case.rows()
        without = case.evaluator.ask(rows.x[:, None, None], np.eye(3, dtype=bool)[:, None], X)
        before = case.explained_output(case.evaluator.predict(rows.x), rows.y)
        return before[:, None] - case.explained_output(without, rows.y[:, None, None]).mean(axis=2)

    def labels(case):
        return [case.rows().y.sum(), 0, 0]

    classes = 2 if task == "binary" else 3
    split = split_of(X, np.arange(400) % classes, task)
    model = (lambda x: x @ [2, -1, 0.5] - 0.7) if task == "binary" else lambda x: x * [3, 2, 1]

    def explained(method):
        case = case_of(split, model, toward="predicted", background_rows=400)
        return choose_method(method).explain(case).explanation

    np.testing.assert_allclose(
        explained(occlusion).per_row, explained("preddiff").per_row, atol=1e-9
    )
    assert explained(labels).importance[0] == split.explain.y.sum()


def test_sizes_without_a_sign_are_left_as_they_are_and_do_not_compete():
    case = case_of(split_of(X, X[:, 0], "binary"), lambda x: x[:, 0])
    found = returning(np.ones((400, 3))).explain(case)
    assert found.signed_rows is None and (found.explanation.per_row == 1).all()


def test_imported_values_are_picked_by_method_and_data_set(tmp_path):
    lines = [
        f"{d},{m},x{n},{n * k}"
        for d in ("only", "other")
        for k, m in enumerate("ab", 1)
        for n in range(3)
    ]
    (file := tmp_path / "i.csv").write_text("\n".join(["dataset,method,feature,value", *lines]))
    imported = choose_method({"name": "imported", "file": str(file)}).method
    assert imported.explain(
        case_of(SPLIT, None), file=file, method="b"
    ).explanation.importance.tolist() == [0, 2, 4]
    with pytest.raises(InputError, match="holds the methods a, b"):
        imported.explain(case_of(SPLIT, None), file=file)
