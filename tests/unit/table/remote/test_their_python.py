"""Models that live in another Python, with old libraries and nothing of ours."""

import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import psutil
import pytest

from projects import ROOT, wait_for
from xai_audit import InputError, audit
from xai_audit.table.remote.interpreter import Python, interpreters
from xai_audit.table.remote.proxies import importer

OLD = ROOT / ".venv-old/bin/python"
old = pytest.mark.skipif(not OLD.exists(), reason="Run `make .venv-old/installed`.")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 2)).round(3), columns=["a", "b"])
X["city"] = RNG.choice(["Oslo", "Rome", "Bern"], 300)
Y = (2 * X.a + 2 * (X.city == "Rome") + RNG.normal(size=300) > 0.7).astype(int)
TRAIN = """
import joblib, lightgbm, pandas as pd, xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import *
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
x = pd.read_csv("t.csv"); y = x.pop("y")
def behind(encoder, last):
    columns = make_column_transformer((encoder, ["city"]), remainder="passthrough")
    return make_pipeline(columns, last)
x = x[["a", "b"]] if {numbers} else x.astype({{"city": "{dtype}"}})
model = {model}.fit(x, y)
joblib.dump(model, "m.joblib")
pd.Series(model.predict_proba(x)[:, 1]).to_csv("p.csv", index=False)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = set(psutil.Process().children(recursive=True))
    yield tmp_path
    assert set(psutil.Process().children(recursive=True)) <= before


@old
@pytest.mark.parametrize(
    ("model", "dtype"),
    [
        ("behind(OneHotEncoder(), LogisticRegression())", "object"),
        ("behind(OrdinalEncoder(), GradientBoostingClassifier(n_estimators=9))", "object"),
        ("behind(OneHotEncoder(), lightgbm.LGBMClassifier(n_estimators=9))", "object"),
        ("lightgbm.LGBMClassifier(n_estimators=9)", "category"),
        ("RandomForestClassifier(9, min_samples_leaf=40)", None),
        ("HistGradientBoostingClassifier(max_iter=9)", None),
        ("xgboost.XGBClassifier(n_estimators=9)", None),
        (
            "xgboost.XGBClassifier(n_estimators=9, tree_method='hist', enable_categorical=True)",
            "category",
        ),
    ],
)
def test_an_old_model_is_asked_read_and_retrained_there(model, dtype, folder):
    X.assign(y=Y).to_csv("t.csv", index=False)
    subprocess.run(
        [OLD, "-c", TRAIN.format(model=model, dtype=dtype, numbers=not dtype)], check=True
    )
    first = "preddiff" if "Logistic" in model else "tree_shap"
    settings = {
        "methods": [first, "hfd"],
        "metrics": ["row_fidelity", "cumulative_auc"],
        "folds": 2,
    }
    result = audit("m.joblib", X, Y, python=str(OLD), random_orders=1, budget=100_000, **settings)
    result.save("saved")
    rows = pd.read_csv(f"saved/explanations/{first}/folds/rows.csv").query("dataset == 'fold1'")
    np.testing.assert_allclose(
        1 / (1 + np.exp(-rows.prediction)), pd.read_csv("p.csv")["0"][rows.row], 1e-4
    )
    assert result.standings.query("question == 'rows'").value.max() > 85
    assert pd.read_csv("saved/drop_curves.csv").score.min() > 0.45
    assert result.record["versions"]["the model's pandas"] == "1.5.3"
    np.testing.assert_allclose(result.explain(X.iloc[rows.row]), rows.iloc[:, 5:], atol=1e-4)


@pytest.mark.parametrize("python", [pytest.param(OLD, marks=old), sys.executable])
def test_each_type_of_column_comes_back_as_it_went(python):
    frame = pd.DataFrame(
        {
            "whole": [1, 2**62],
            "nullable": pd.array([1, None], "Int32"),
            "truth": pd.array([True, None], "boolean"),
            "text": ["é", None],
            "objects": pd.Series([Decimal("1.5"), pd.NA], dtype=object),
            "levels": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "zoned": pd.to_datetime(["2020-01-01", None]).as_unit("ns").tz_localize("Europe/Oslo"),
            7: np.float32([np.inf, 0.1]),
        }
    ).set_axis([5, 3])
    with interpreters():
        back = importer(Python(str(python), 60))("copy").copy(frame)
    pd.testing.assert_frame_equal(back.astype({"text": "str"}), frame, check_categorical=False)
    assert back.levels.cat.categories.tolist() == ["b", "a"] and back.levels.cat.ordered


def failing(folder, fault, **settings):
    code = f"import os, subprocess, sys, time\ndef f(x):\n    print('my last words')\n    {fault}\n"
    (folder / "mine.py").write_text(code)
    return audit("mine.py:f", X[["a", "b"]], python=sys.executable, **settings)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("os._exit(7)", "(?s)ended with the status 7.*my last words"),
        ("import ctypes; ctypes.string_at(0)", "(?s)ended by SIGSEGV.*mine.py.*line 4"),
        ("time.sleep(999)", "(?s)has not answered for.*my last words.*mine.py.*line 4"),
        ("raise KeyError('income')", "raised KeyError: 'income'"),
        ("input()", "raised EOFError"),
    ],
)
def test_a_death_or_a_hang_is_told_with_its_last_words(fault, message, folder):
    with pytest.raises(InputError, match=message):
        failing(folder, fault, patience=3)


def test_a_kill_of_the_job_leaves_no_process(folder):
    """The worker holds the interpreter's lock, and has a child of its own."""
    (folder / "mine.py").write_text(
        "import os, subprocess\ndef f(x):\n    child = subprocess.Popen(['sleep', '999'])\n"
        "    print(os.getpid(), child.pid, file=open('ids', 'w'), flush=True)\n    9 ** 9 ** 9\n"
    )
    call = (
        f"import xai_audit as x; x.audit('mine.py:f', [[1, 2], [3, 5]], python={sys.executable!r})"
    )
    with subprocess.Popen([sys.executable, "-c", call]) as job:
        ids = wait_for(lambda: (folder / "ids").exists() and (folder / "ids").read_text().split())
        family = [psutil.Process(int(number)) for number in ids]
        job.kill()
    wait_for(lambda: not any(one.is_running() and one.status() != "zombie" for one in family), 10)


def test_a_torch_module_answers_there(folder):
    (folder / "mine.py").write_text(
        "import torch\nnet = torch.nn.Linear(2, 1, bias=False)\n"
        "net.weight.data = torch.tensor([[3.0, 0]])"
    )
    x = X[["a", "b"]]
    result = audit(
        "mine.py:net",
        x,
        python=sys.executable,
        methods=["shapley"],
        background=0 * x[:1],
        task="regression",
    )
    np.testing.assert_allclose(result.explain(x), x * [3, 0], atol=1e-5)
    (folder / "mine.py").write_text("import torch\nnet = torch.nn.Linear(2, 1)")
    with pytest.raises(InputError, match="changed since"):
        result.explain(x)


def test_a_wrong_interpreter_is_named():
    with pytest.raises(InputError, match="not a program"):
        audit("mine.py:f", X, python="no/such/python")
    with pytest.raises(InputError, match="for a model in a file"):
        audit(lambda x: x.a, X, python=sys.executable)
