"""Reasons, subgroups, the gate and comparisons, on models whose effects are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from xai_audit import InputError, audit
from xai_audit.readers.header import Dialect
from xai_audit.table.cards import TableCard
from xai_audit.table.files import read_table
from xai_audit.table.recipe import TableRecipe

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(3000, 8)).round(3), columns=list("abcdefgh"))
WEIGHTS = np.linspace(2, -1.5, 8)
EXACT = X * WEIGHTS
NOISE = pd.DataFrame(RNG.normal(size=X.shape), columns=X.columns)
SMALL = np.arange(3000) % 14 == 0
Y = EXACT.sum(axis=1) + RNG.logistic(size=3000) > 0


def audited(weights=WEIGHTS, x=X, **settings):
    usual = {"methods": [], "metrics": ["row_fidelity"], "background": 0 * x[:1], "progress": False}
    return audit(
        lambda x: expit(x[X.columns] @ weights), x, task="classification", **usual | settings
    )


@pytest.mark.parametrize("toward", [1, 0, "predicted"])
def test_reasons_are_the_largest_pushes_toward_the_class(toward):
    reasons = audited(attributions={"exact": EXACT}, toward=toward).reasons
    classes = (EXACT.sum(axis=1) > 0) * 1 if toward == "predicted" else pd.Series(toward, X.index)
    pushes = EXACT.mul(2 * classes - 1, axis=0).stack()
    expected = pushes[pushes > 0].sort_values(ascending=False).groupby(level=0).head(4)
    found = reasons.set_index(["row", "feature"])
    pd.testing.assert_series_equal(
        found.effect.sort_index(), expected.sort_index(), check_names=False
    )
    assert (found.value.astype(float) == X.stack()[found.index]).all() and found.faithful.all()
    assert (
        reasons["rank"] == reasons.groupby("row").effect.rank(method="first", ascending=False)
    ).all()
    assert (reasons["class"].astype(int) == classes[reasons.row].to_numpy()).all()
    assert reasons.attrs["rows"] == reasons.attrs["rows_available"] == 3000


def test_each_row_says_whether_removal_bears_it_out():
    reasons = audited(
        attributions={"vendor": EXACT.mask(pd.Series(SMALL), NOISE, axis=0)}, toward=1
    ).reasons
    for row, own in reasons[SMALL[reasons.row]].groupby("row"):
        drop, most = (
            EXACT.loc[row, own.feature].sum(),
            EXACT.loc[row].clip(0).nlargest(len(own)).sum(),
        )
        unused = (EXACT[own.feature] == 0).all().any()
        assert set(own.faithful) == {drop > 0 and drop >= most / 2 and not unused}


def test_a_group_is_one_reason_and_a_dear_method_gives_a_sample():
    result = audited(methods=["shapley"], groups={"ab": ["a", "b"]}, toward=1, budget=10_000)
    line = result.reasons.query("feature == 'ab'").iloc[0]
    assert line.effect == pytest.approx(EXACT.loc[line.row, ["a", "b"]].sum())
    assert line.value == "a = {a}; b = {b}".format(**X.loc[line.row])
    assert result.reasons.row.nunique() <= result.reasons.attrs["rows"] < 3000


def test_new_rows_are_explained_with_what_the_audit_has_not_seen():
    x = pd.DataFrame(
        {"n": RNG.integers(0, 9, 300), "city": RNG.choice(list("PQR"), 300), "k": RNG.random(300)}
    )
    y = 2 * x.n + 5 * (x.city == "R") + x.k
    columns = make_column_transformer((OneHotEncoder(), ["city"]), remainder="passthrough")
    model, seen = (
        make_pipeline(columns, LinearRegression()).fit(x, y),
        x[x.city != "R"].assign(k=0.0),
    )
    result = audit(
        model, seen, methods=["shapley"], background=seen[:1].assign(n=0), progress=False
    )
    new = pd.DataFrame({"k": [1, 0], "city": ["R", "P"], "n": [0.5, 20]}, ["x", "y"])
    expected = pd.DataFrame({"n": [1.0, 40], "city": [5.0, 0], "k": [1.0, 0]}, new.index)
    pd.testing.assert_frame_equal(result.explain(new), expected, atol=1e-9)
    for rows, message in (
        (new[["k"]], "lacks these columns: n, city"),
        (new.assign(n="many"), "'many' in 'n'"),
    ):
        with pytest.raises(InputError, match=message):
            result.explain(rows)


def test_one_new_row_gets_a_curves_value_and_a_plug_ins_sign():
    def mine(case):
        rows = case.rows()
        return rows.x * WEIGHTS * (2 * rows.y[:, None] - 1)

    result = audited(methods=["ale", mine], attributions={"vendor": NOISE}, background=X)
    new = pd.DataFrame([-np.sign(WEIGHTS)], columns=X.columns)
    np.testing.assert_allclose(result.explain(new, "ale"), new * WEIGHTS, atol=0.25)
    np.testing.assert_allclose(result.explain(new, "mine"), new * WEIGHTS)
    with pytest.raises(InputError, match=r"vendor cannot explain new rows.*ale, mine"):
        result.explain(new, "vendor")


def test_values_that_are_random_for_one_subgroup_are_named():
    given = {"exact": EXACT, "vendor": EXACT.mask(pd.Series(SMALL), NOISE, axis=0)}
    levels = {"sex": np.where(SMALL, "f", "m"), "side": RNG.choice(list("xyz"), 3000)}
    result = audited(attributions=given, subgroups=levels)
    table = result.subgroups.set_index(["level", "method"])
    assert (
        table.low["f", "vendor"] < 0 < table.high["f", "vendor"]
        and table.rows["f", "vendor"] >= 180
    )
    assert [table.value["m", "vendor"], table.value["f", "exact"]] == pytest.approx([100, 100])
    ((found,), (doubt,)) = result.verdict["subgroups"], result.verdict["doubts"]
    assert (found["method"], found["column"], found["level"]) == ("vendor", "sex", "f")
    assert doubt.startswith("vendor does worse where sex = f")
    assert set(result.importance.feature) == set(X)
    with pytest.raises(InputError, match="2 to 50 levels"):
        audited(attributions=given, subgroups=["a"])


@pytest.mark.parametrize(
    ("settings", "failed"),
    [
        ({"require": ["exact", "twice"], "thresholds": {"row_fidelity": 90}}, []),
        (
            {"require": ["noise"]},
            ["noise is not a winner on the rows question (worse than the best"],
        ),
        ({"require": ["exact"], "thresholds": {"row_fidelity": 101}}, ["Replace exact"]),
        ({"thresholds": {"row_fidelity": 90}}, ["Replace noise"]),
    ],
)
def test_the_gate_holds_only_what_is_required(settings, failed):
    given = {"exact": EXACT, "twice": 2 * EXACT, "noise": NOISE}
    found = audited(attributions=given, **settings).verdict["failed"]
    assert len(found) == len(failed) and all(map(str.startswith, found, failed, strict=True))


def test_two_seeds_show_no_change_and_another_model_does(tmp_path):
    settings = {"methods": ["tree_shap", "lime"], "budget": 200_000, "progress": False}
    model = XGBClassifier(n_estimators=20, max_depth=3)
    trained = [audit(model, X[:1000], Y[:1000], seed=seed, **settings) for seed in (0, 1)]
    assert not trained[0].compare(trained[1]).changed
    first, again = (audit(model.fit(X, Y), X[:1000], seed=seed, **settings) for seed in (0, 1))
    assert not first.compare(again.save(tmp_path).parent).changed
    changes = first.compare(audit(model.fit(X.assign(a=0), Y), X[:1000], **settings)).changes
    assert changes.set_index("subject").new["a"] < 2 and "reasons" in set(changes.part)
    assert "rows differ" in repr(first.compare(audit(model, X[1000:2000], **settings)))
    with pytest.raises(InputError, match="not a study's folder"):
        first.compare(tmp_path / "figures")


def test_a_fall_in_fidelity_is_a_change():
    old, new = (audited(attributions={"vendor": values}) for values in (EXACT, EXACT + 2 * NOISE))
    change = old.compare(new).changes.iloc[0]
    assert (change.subject, change.old) == ("row_fidelity of vendor", pytest.approx(100))


def linear_lender():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=list("abcd"))
    y = x.a + x.b > 0
    (model := LogisticRegression().fit(x, y)).coef_[0, 2:] = 0
    return model, x, y, x * model.coef_


def test_a_reason_that_the_model_never_uses_is_not_borne_out():
    model, x, _, exact = linear_lender()
    given = {"vendor": exact.assign(d=0.05)}
    reasons = audit(model, x, attributions=given, methods=[], toward=True).reasons
    assert (reasons.feature == "d").sum() == len(x) and not reasons.faithful.any()


def test_reversed_decisions_are_a_change():
    _, x, y, _ = linear_lender()
    models = LogisticRegression().fit(x, y), LogisticRegression().fit(x, ~y)
    old, new = (audit(model, x, methods=["preddiff"]) for model in models)
    assert old.compare(new).changes.new.tolist() == [100]


def test_what_could_be_read_in_two_ways_is_refused():
    model, x, _, exact = linear_lender()
    with pytest.raises(InputError, match="another order than the model"):
        audit(model, x[list("dcba")], attributions={"vendor": exact.to_numpy()})
    with pytest.raises(InputError, match="For 80%, write 80"):
        audit(model, x, thresholds={"row_fidelity": 0.8})


def test_a_groups_name_is_no_secret():
    model, x, *_ = linear_lender()
    result = audit(model, x, methods=["preddiff"], metrics=[], groups={"key_ratios": ["a", "b"]})
    assert "key_ratios: [a, b]" in result.record["config"]


def test_an_id_keeps_its_zeros(tmp_path):
    (file := tmp_path / "t.csv").write_text("app,a,y\n007,1,0\n008,2,1\n")
    table = read_table(
        [file], Dialect(), TableRecipe("y", id="app"), TableCard("any", columns=["a"])
    )
    assert table.app.tolist() == ["007", "008"]
