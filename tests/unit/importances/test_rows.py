"""Values per row from elsewhere, in memory and in files."""

import numpy as np
import pandas as pd
import pytest
import shap
from xgboost import XGBClassifier

from xai_audit import InputError, audit

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(240, 4)), columns=["a", "b b", "=c", "class"])
X.index = RNG.permutation(1000)[:240]
SIGNAL = X @ [3, -2, 1, 0] + RNG.normal(size=240)
MODEL = XGBClassifier(n_estimators=20).fit(X, SIGNAL > 0)
SHAP = shap.TreeExplainer(MODEL)(X)
FRAME = pd.DataFrame(SHAP.values, X.index, X.columns)
NAMED = X.assign(applicant=[f"{n:04}" for n in X.index])
BY_ID = FRAME.assign(applicant=NAMED.applicant)[::-1]


def audited(x=X, model=MODEL, methods=(), **settings):
    settings = {
        "metrics": ["row_fidelity", "fidelity", "completeness"],
        "progress": False,
    } | settings
    return audit(model, x, methods=["tree_shap", *methods], **settings)


def from_file(folder, frame, index=False, **settings):
    frame.to_csv(file := folder / "shap.csv", index=index)
    return audited(methods=[{"name": "imported", "as": "vendor", "file": str(file)}], **settings)


def is_tree_shap(result):
    return result.verdict["rows"]["clones"] == [["tree_shap", "vendor"]]


@pytest.mark.parametrize(
    "values",
    [
        SHAP,
        SHAP.values,
        SHAP.values.tolist(),
        FRAME,
        FRAME.iloc[::-1, ::-1],
        FRAME.reset_index(drop=True),
        np.dstack([-SHAP.values, SHAP.values]),
        [-SHAP.values, SHAP.values],
    ],
    ids=["shap", "array", "lists", "frame", "reordered", "new index", "by class", "list by class"],
)
def test_every_form_is_matched_to_its_rows(values):
    assert is_tree_shap(audited(attributions={"vendor": values}))


@pytest.mark.parametrize("toward", ["predicted", "label", "0", 1])
def test_values_are_about_the_second_class_whatever_is_explained(toward, tmp_path):
    result = audited(y=(SIGNAL > 0) * 1, attributions={"vendor": SHAP}, toward=toward)
    assert (
        is_tree_shap(result) and result.scores.query("metric == 'completeness'").value.max() < 1e-5
    )
    result.save(tmp_path)
    rows = pd.read_csv(tmp_path / "explanations/tree_shap/folds/rows.csv")
    assert list(rows)[:5] == ["dataset", "row", "class_", "prediction", "base"]
    assert set(rows.class_) == {1}
    np.testing.assert_allclose(rows.iloc[:, 5:], SHAP.values[rows.row], atol=1e-5)
    np.testing.assert_allclose(
        rows.prediction, MODEL.predict(X, output_margin=True)[rows.row], atol=1e-5
    )
    np.testing.assert_allclose(rows.base, SHAP.base_values[rows.row], atol=1e-5)
    assert is_tree_shap(from_file(tmp_path, rows, y=(SIGNAL > 0) * 1))


@pytest.mark.parametrize("toward", ["predicted", "label", 2])
def test_of_several_classes_the_explained_one_is_picked(toward):
    y = pd.qcut(SIGNAL + 3 * RNG.normal(size=240), 3, labels=False)
    model = XGBClassifier(n_estimators=3, max_depth=2).fit(X, y)
    every = shap.TreeExplainer(model)(X)
    classes = {"predicted": model.predict(X), "label": y, 2: 2}[toward]
    for values in (every, every.values[np.arange(240), :, classes]):
        result = audited(model=model, y=y, attributions={"vendor": values}, toward=toward)
        assert is_tree_shap(result)
    assert "logit" in result.verdict["caveats"]["tree_shap"]


def test_scrambled_values_lose_and_are_not_clones():
    scrambled = RNG.permutation(SHAP.values) * RNG.choice([-1, 1], X.shape)
    result = audited(attributions={"scrambled": scrambled}, folds=1, explain_rows="all")
    own = result.standings.query("question == 'rows'").set_index("method").loc["scrambled"]
    assert own.status == "worse than the best" and own.low < 0 < own.high
    assert result.verdict["clones"] == []
    assert (
        result.verdict["rows"]["recommended"]
        == result.verdict["model"]["recommended"]
        == "tree_shap"
    )


def test_a_file_goes_by_position_or_by_id(tmp_path):
    assert is_tree_shap(from_file(tmp_path, FRAME.round(6)))
    assert is_tree_shap(from_file(tmp_path, FRAME.reset_index(drop=True), index=True))
    result = from_file(tmp_path, BY_ID, x=NAMED, id="applicant")
    assert is_tree_shap(result) and set(result.row_fidelity.row) <= set(NAMED.applicant)
    page = result.save(tmp_path / "saved").read_text()
    assert not any(f">{name}<" in page for name in NAMED.applicant)
    assert is_tree_shap(
        audited(NAMED.set_index("applicant"), id="applicant", attributions={"vendor": BY_ID})
    )


def test_values_for_the_test_rows_alone_will_do():
    assert is_tree_shap(audited(X[:100], test=X[100:], attributions={"vendor": FRAME[100:]}))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (BY_ID.drop(columns="a"), "no column for 'a'"),
        (
            BY_ID.rename(columns={"a": "age"}),
            "no column for 'a', and has columns that are no features: 'age'",
        ),
        (BY_ID[1:], f"no values for applicant {BY_ID.applicant.iloc[0]}"),
        (
            pd.concat([BY_ID, BY_ID[:1]]),
            f"more than one line for applicant {BY_ID.applicant.iloc[0]}",
        ),
        (pd.concat([BY_ID, BY_ID[:1].assign(applicant="x9")]), "not in the data: applicant x9"),
        (FRAME.reset_index(drop=True)[:-1], "239 rows, but the data has 240"),
        (BY_ID.assign(a=np.nan), "finite number for 'a'"),
    ],
)
def test_what_does_not_match_is_named(frame, message, tmp_path):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, frame, x=NAMED, id="applicant")
    with pytest.raises(InputError, match=message):
        audited(NAMED, id="applicant", attributions={"vendor": frame})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"attributions": SHAP.values}, "give each a name"),
        ({"attributions": {"v": SHAP.values[:, :3]}}, r"shape \(240, 3\)"),
        ({"attributions": {"v": FRAME.set_axis(FRAME.index + 1000)}}, "index"),
        ({"attributions": {"v": np.dstack([SHAP.values] * 3)}}, "3 outputs, but the model has 2"),
        ({"attributions": {"tree_shap": SHAP}}, "2 methods are called tree_shap"),
        ({"x": NAMED.assign(applicant=1), "id": "applicant"}, "second time"),
        ({"toward": "yes"}, "not a class"),
        ({"toward": "label"}, "needs labels"),
    ],
)
def test_other_faults(settings, message):
    with pytest.raises(InputError, match=message):
        audited(**settings)
