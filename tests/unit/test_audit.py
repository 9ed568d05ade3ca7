"""`audit()` on live objects."""

import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import xai_audit
from xai_audit import InputError, audit

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 3)), columns=["a", "b", "c"], index=range(900, 600, -1))
Y = pd.Series(np.where(3 * X.a + X.b > 0, "yes", "no"), X.index, name="left")
YES = (Y == "yes").astype(int)
QUICK = {"methods": ["preddiff"], "metrics": [], "folds": 1, "progress": False}


def means(result, method="preddiff"):
    own = result.importance[result.importance.method == method]
    return own.groupby("feature", sort=False).value.mean()


def linear_module():
    module = torch.nn.Sequential(torch.nn.Linear(3, 1), torch.nn.Dropout())
    module[0].weight.data = torch.tensor([[3.0, 1, 0]])
    return module


@pytest.mark.parametrize(
    "make",
    [
        lambda: RandomForestClassifier(10, n_jobs=2, random_state=0).fit(X, Y),
        lambda: xgboost.XGBClassifier(n_estimators=10, n_jobs=2).fit(X, YES),
        lambda: xgboost.train({"objective": "binary:logistic"}, xgboost.DMatrix(X, YES)),
        lambda: lightgbm.LGBMClassifier(n_estimators=10, verbose=-1).fit(X, Y),
        LogisticRegression,
        linear_module,
    ],
    ids=["forest", "xgboost", "booster", "lightgbm", "not fitted", "torch"],
)
def test_any_model_is_audited_and_nothing_is_changed_or_written(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, x, y = make(), X.copy(), Y.copy()
    torch.set_num_threads(2)

    def state():
        is_module = isinstance(model, torch.nn.Module)
        return (model.training, str(model.state_dict())) if is_module else pickle.dumps(model)

    before = state()
    found = means(audit(model, x, y, **QUICK))
    assert found.a > found.b > found.c
    assert state() == before and x.equals(X) and y.equals(Y)
    assert torch.get_num_threads() == 2 and not list(tmp_path.iterdir())


def test_a_lambda_gets_rows_as_they_were_given_and_is_held_against_the_background():
    zeros = np.zeros((1, 3))
    expected = (X * [3, 1, 0]).abs().mean().tolist()
    exact = QUICK | {"explain_rows": "all"}
    of_matrix = audit(lambda x: 3 * x[:, 0] + x[:, 1], X.to_numpy(), background=zeros, **exact)
    of_frame = audit(lambda x: 3 * x.a + x.b, X, background=0 * X[:1], **exact)
    assert means(of_matrix).to_dict() == pytest.approx(
        dict(zip(["x0", "x1", "x2"], expected, strict=True))
    )
    assert means(of_frame).tolist() == pytest.approx(expected)


def test_a_background_may_hold_a_level_that_no_row_has():
    x = X.assign(city=["Oslo", "Rome"] * 150)
    model = lambda rows: rows.city.map({"Oslo": 1, "Rome": 1, "Bern": 5})  # noqa: E731
    assert means(audit(model, x, background=x[:1].assign(city="Bern"), **QUICK)).city == 4


def test_what_retrains_runs_only_if_it_is_named():
    model = LinearRegression().fit(X, y := 3 * X.a + X.b)
    plain = audit(model, X, y, progress=False, budget=20_000)
    assert plain.verdict["task"] is None and "hfd" not in set(plain.importance.method)
    assert plain.verdict["model"]["winners"] and "covariance" not in set(plain.scores.metric)
    named = audit(model, X, y, methods=["hfd", "ale"], metrics=["cumulative_auc"], progress=False)
    assert set(named.standings.query("question == 'task'").method) == {"hfd", "ale"}


def test_settings_are_keywords_and_a_method_may_be_a_function():
    def spread(case, *, power: int = 1):
        return case.rows().x.std(axis=0) ** power * [1, 0, 0]

    x = X.assign(city=["Oslo", "Rome"] * 150, left=Y, patient=np.arange(300) // 3)
    columns = make_column_transformer((OneHotEncoder(), ["city"]), ("passthrough", ["a", "b"]))
    model = make_pipeline(columns, LogisticRegression()).fit(x[["a", "b", "city"]], Y)
    options = QUICK | {"methods": ("ale", {"name": spread, "power": 0}), "folds": np.int64(2)}
    result = audit(model, x, "left", group="patient", **options)
    assert means(result, "spread").to_dict() == {"a": 1, "b": 0, "city": 0}
    assert set(result.importance.dataset) == {"fold1", "fold2"}


def test_test_rows_are_the_ones_that_are_explained(tmp_path):
    result = audit(LogisticRegression(), X[:200], Y[:200], test=(X[200:], Y[200:]), **QUICK)
    rows = pd.read_csv(result.save(tmp_path).with_name("explanations") / "preddiff/folds/rows.csv")
    assert rows.row.min() >= 200


@pytest.mark.parametrize(
    ("model", "x", "y", "settings", "message"),
    [
        (None, X, Y, {}, "The model is a NoneType, which cannot predict"),
        (LogisticRegression(), X, None, {}, "`target` is required|`y`"),
        (LogisticRegression(), X.a, Y, {}, r"`X` must be .* shape \(300,\)"),
        (LogisticRegression(), X, Y[:10], {}, "300 rows and needs a label for each"),
        (LogisticRegression(), X, Y[::-1], {}, "same index in different orders"),
        (LogisticRegression(), X[:0], Y[:0], {}, "no rows"),
        (LogisticRegression(), X, Y, {"fold": 2}, "unknown key 'fold'. Did you mean 'folds'"),
        (LogisticRegression(), X, Y, {"methods": ["lme"]}, "Did you mean 'lime'"),
        (LogisticRegression(), X, Y, {"methods": ["tree_shap"]}, "needs a model made of trees"),
        (LogisticRegression(), X, Y, {"sheet": "a"}, "is for files"),
        (LogisticRegression(), X, Y, {"background": X[["a"]]}, "lacks these columns of `X`: b, c"),
        (LogisticRegression().fit(X, Y), X[["a", "b"]], Y, {}, "'c'|needs c"),
        (len, sparse.eye(10**6), None, {}, "`X` has 1,000,000 columns, and the limit is 5,000"),
        (len, np.broadcast_to(0, (10**8, 2)), None, {}, "the limit is 50,000,000. Give a sample"),
        (len, np.broadcast_to(0, (10**7, 5000)), None, {}, "need about 2,500,000 MB"),
        (lambda x: x.height, X, None, {}, "raised AttributeError"),
    ],
)
def test_bad_input_raises_one_clear_exception(model, x, y, settings, message):
    with pytest.raises(InputError, match=message):
        audit(model, x, y, **QUICK | settings)


def test_it_shows_progress_and_displays_its_verdict_with_names_as_text(capsys):
    methods = ["preddiff", "random"]
    x = X.assign(**{"<b>row": np.arange(300)})
    result = audit(lambda x: 3 * x.a + x.b, x, methods=methods, budget=20_000)
    assert "Explaining by preddiff" in capsys.readouterr().err
    assert "Trust preddiff" in repr(result) and "Trust preddiff" in (html := result._repr_html_())
    assert "&lt;b&gt;row counts the rows" in html


def test_saving_again_replaces_only_what_was_saved(tmp_path):
    model = LogisticRegression().fit(X, Y)
    (tmp_path / "notes.txt").write_text("mine")
    audit(model, X, Y, **QUICK | {"methods": ["ale"]}).save(tmp_path)
    (result := audit(model, X, Y, **QUICK)).save(tmp_path)
    assert [path.name for path in (tmp_path / "explanations").iterdir()] == ["preddiff"]
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would replace .*scores.csv"):
        result.save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == (tmp_path / "scores.csv").read_text() == "mine"


def test_it_needs_no_snakemake_and_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, xai_audit; assert 'numpy' not in sys.modules; xai_audit.audit; "
        "assert not {'snakemake', 'xgboost', 'torch', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert dir(xai_audit) == ["InputError", "Result", "audit"]


@pytest.mark.parametrize("levels", [[True, False], ["x", "y"]])
def test_a_model_gets_the_kind_of_missing_value_that_it_learned(levels):
    cells = [*levels, None] * 100
    rows = X.assign(b=pd.Series(cells, X.index, object))
    columns = make_column_transformer((OneHotEncoder(), ["b"]), remainder="passthrough")
    model = make_pipeline(columns, LinearRegression()).fit(rows, y := 6 * rows.b.isna() + rows.a)
    found = means(audit(model, rows, y, background=rows[:1], explain_rows="all", **QUICK))
    assert found["b"] == pytest.approx(2)

    rows["b"] = pd.Series([*cells[:-1], np.nan], X.index, object)
    with pytest.raises(InputError, match="'b' marks missing values as None, nan"):
        audit(model.fit(rows, y.where(y.index > 601, -9)), rows, y, **QUICK)


def test_a_background_is_read_like_the_rows():
    rows = X.assign(b=pd.Categorical(["x", "y", "?"] * 100))
    background = rows[:1].assign(b=pd.Categorical(["?"]))
    settings = {"background": background, "missing": ["?"], "explain_rows": "all", **QUICK}
    found = means(audit(lambda x: 6 * (x.b.cat.codes < 0) + x.a, rows, **settings))
    assert found["b"] == pytest.approx(4)


@pytest.mark.parametrize(
    ("form", "function"),
    [
        (torch.tensor, lambda x: x.mul_(2)[:, 0]),
        (sparse.csr_array, lambda x: 2 * x.toarray()[:, 0]),
        (np.array, lambda x: np.multiply(x, 2, out=x)[:, 0]),
    ],
)
def test_a_function_gets_its_rows_in_their_own_form(form, function):
    settings = {"background": np.zeros((1, 3)), "explain_rows": "all", **QUICK}
    found = means(audit(function, form(X.to_numpy()), **settings))
    assert found.tolist() == pytest.approx([2 * X.a.abs().mean(), 0, 0])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    "model", [linear_module(), lambda x: 3 * x[:, 0]], ids=["module", "lambda"]
)
def test_tensors_that_numpy_cannot_read_serve_as_rows_and_labels(model, dtype):
    x = torch.tensor(X.to_numpy(), dtype=dtype, requires_grad=True)
    y = 3 * x[:, 0] + x[:, 1]
    rows = {"test": (x[:50], y[:50]), "background": 0 * x[:1]}
    found = means(audit(model, x, y, explain_rows="all", **rows, **QUICK))
    assert found.x0 == pytest.approx(3 * X.a.iloc[:50].abs().mean(), rel=0.01)


def test_answers_in_another_order_are_refused():
    with pytest.raises(InputError, match="another order than the rows"):
        audit(lambda x: x.a.sort_values(), X, **QUICK)


def test_no_secret_setting_reaches_the_page(tmp_path):
    secrets = {"credentials": {"user": "hunter2"}, "password": 99887766, "accessKey": "hunter2"}
    secrets["headers"] = ["Authorization: hunter2"]

    def own(case, *, credentials, password, accessKey, headers, max_tokens):
        return range(3)

    method = {"name": own, "max_tokens": 4321, **secrets}
    page = audit(lambda x: x.a, X, **QUICK | {"methods": [method]}).save(tmp_path).read_text()
    assert "4321" in page and "hunter2" not in page and "99887766" not in page
