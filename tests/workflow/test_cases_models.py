"""Models that are easily misread, through the public command. The studies share one run."""

import json
import sys

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
import xgboost
import yaml
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from networks import patch_finder, write_planted
from projects import Project, jobs

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(600, 2)).round(3), columns=["a", "b"])
YES = (X.a > 0).astype(int)
CITY = RNG.choice(["Rome", "Oslo", "Bern"], 600)
CODE = RNG.choice([10, 20, 70], 600)
NETWORKS = """
import torch
def two():
    return torch.load("two.pt", weights_only=False)
def one():
    difference = torch.nn.Linear(2, 1, bias=False)
    difference.weight.data = torch.tensor([[-1.0, 1.0]])
    return two().append(difference)
"""


def table_study(project, name, model, x, y, method, **settings):
    x.assign(y=y).to_csv(project.folder / f"{name}.csv", index=False)
    if not isinstance(model, str):
        joblib.dump(model, project.folder / (model := f"{name}.joblib"))
    study = {"data": f"{name}.csv", "target": "y", "model": model, "folds": 2, "metrics": []}
    return study | {"methods": [method]} | settings


def stump():
    return DecisionTreeClassifier(max_depth=1)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project, studies = Project(tmp_path_factory.mktemp("models")), {}

    def add(name, *arguments, **settings):
        studies[name] = table_study(project, name, *arguments, **settings)

    votes = VotingClassifier([("one", stump()), ("other", stump())]).fit(X, YES + 1)
    add("votes", votes, X, YES + 1, "permutation")

    twins = X.assign(twin=X.a + RNG.normal(0, 0.01, 600))
    frozen = CalibratedClassifierCV(FrozenEstimator(stump().fit(twins, YES))).fit(twins, YES)
    add("frozen", frozen, twins, YES, "permutation", score="accuracy", metrics=["single_spearman"])

    coded = X.assign(code=CODE)
    declared = lightgbm.LGBMClassifier(n_estimators=8, verbose=-1)
    declared.fit(coded, (CODE == 20).astype(int), categorical_feature=["code"])
    add("declared", declared, coded, (CODE == 20).astype(int), "ale")

    cities = X.assign(city=pd.Categorical(CITY, ["Rome", "Oslo", "Bern"]))
    y = ((CITY == "Rome") ^ (np.arange(600) % 20 == 0)).astype(int)
    stopped = xgboost.XGBClassifier(early_stopping_rounds=3, enable_categorical=True)
    stopped.fit(cities[:400], y[:400], eval_set=[(cities[400:], y[400:])], verbose=False)
    stopped.save_model(project.folder / "stopped.json")
    add("stopped", "stopped.json", cities, y, "tree_shap", explain_rows="all")
    project.stopped = stopped.predict(cities, output_margin=True) * (2 * y - 1), y

    gaps = X.assign(a=np.where(X.a > 0.5, -999, X.a))
    y = (X.a > 0).astype(int)
    marked = xgboost.XGBClassifier(n_estimators=9, missing=-999).fit(gaps, y)
    marked.save_model(project.folder / "marked.json")
    add("marked", "marked.json", gaps, y, "permutation")

    cities = X.assign(city=CITY)
    steps = make_column_transformer((OneHotEncoder(), ["city"]), remainder="passthrough")
    trees = make_pipeline(steps, GradientBoostingClassifier(n_estimators=5)).fit(cities, CITY)
    add("behind", trees, cities, CITY, "tree_shap")

    write_planted(project.folder / "photos", 4)
    torch.save(patch_finder(), project.folder / "two.pt")
    images = {"kind": "image", "data": "photos", "size": 32, "methods": ["eigen_cam"]}
    for name in ("one", "two"):
        studies[name] = images | {"model": f"nets.py:{name}", "metrics": ["deletion_auc"]}
    project.write("nets.py", NETWORKS).configure(**studies).run()
    return project


def means(project, path):
    return project.result(path).groupby("feature").value.mean()


def page(project, study):
    return (project.folder / "results" / study / "report.html").read_text()


def details(project, study, name):
    (path,) = (project.folder / "results" / study).glob(f"explanations/*/*/{name}.csv")
    return pd.read_csv(path)


def test_shuffling_the_feature_of_a_classifier_of_labels_costs_half_its_accuracy(done):
    assert means(done, "votes/importance.csv").tolist() == pytest.approx([0.5, 0], abs=0.06)
    assert "no better than" not in page(done, "votes")


def test_a_frozen_model_is_retrained_and_turns_to_the_twin(done):
    assert means(done, "frozen/importance.csv").max() > 0.4
    assert means(done, "frozen/reference.csv").abs().max() < 0.03


def test_declared_codes_are_levels(done):
    curve = details(done, "declared", "curves").query("feature == 'code'")
    # A level stands at its own score, where a number would stand at its value.
    middle, others = curve.query("value == 20"), curve.query("value != 20")
    assert set(others.value) <= {10, 70} and others.position.max() < 0 < middle.position.min()


def test_an_early_stopped_model_gives_its_own_margins_whatever_the_order_of_levels(done):
    margins, y = done.stopped
    rows = details(done, "stopped", "rows").set_index("row")
    bases = margins * (2 * y - 1) - rows[["a", "b", "city"]].sum(axis=1).sort_index()
    assert len(rows) == 600 and np.ptp(bases) < 1e-3


def test_a_model_that_seems_useless_gets_the_likely_causes(done):
    assert all(word in page(done, "marked") for word in ("-999", "base_margin", "joblib"))


def test_trees_behind_a_pipeline_are_summed_to_the_users_columns(done):
    importance = means(done, "behind/importance.csv")
    assert importance.city > 0.3 and importance[["a", "b"]].max() < 1e-6


def test_one_logit_gives_the_deletion_of_two(done):
    one, two = (
        done.result(f"{name}/scores.csv").query("method == 'eigen_cam'").value.item()
        for name in ("one", "two")
    )
    assert one == pytest.approx(two, rel=0.05) and two > 0.1


def init(project, model, succeeds):
    X.assign(y=YES).to_csv(project.folder / "t.csv", index=False)
    arguments = "init", "t.csv", "--target", "y", "--model", model
    return project.call("xai-audit", *arguments, succeeds=succeeds)


def test_a_pipeline_of_another_version_gets_one_line_with_both(project, monkeypatch):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, YES)
    monkeypatch.setattr(sklearn.base, "__version__", "1.5.2")
    joblib.dump(model, path := project.folder / "m.joblib")
    path.write_bytes(path.read_bytes().replace(b"StandardScaler", b"VanishedScaler"))
    (line,) = init(project, "m.joblib", succeeds=False).strip().splitlines()
    assert "1.5.2" in line and sklearn.__version__ in line and "move it" not in line


def test_a_file_of_a_newer_xgboost_is_refused(project):
    saved = json.loads(xgboost.train({}, xgboost.DMatrix(X, YES), 1).save_raw("json"))
    project.write("m.json", json.dumps(saved | {"version": [99, 0, 0]}))
    (line,) = init(project, "m.json", succeeds=False).strip().splitlines()
    assert "99.0.0" in line and xgboost.__version__ in line


def test_a_wrapper_whose_fit_does_nothing_cannot_be_retrained(project):
    source = (
        "from sklearn.base import BaseEstimator\n"
        "class Rule(BaseEstimator):\n"
        "    def fit(self, x, y): return self\n"
        "    def predict(self, x): return (x.a > 0).astype(int)\n"
    )
    assert "cannot be retrained" in init(project.write("m.py", source), "m.py:Rule", succeeds=True)


def test_a_model_for_a_gpu_is_retrained_on_the_cpu(project):
    model = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1).fit(X, YES)
    joblib.dump(model.set_params(device="cuda"), project.folder / "m.joblib")
    assert "failed in a trial" not in init(project, "m.joblib", succeeds=True)
    assert "hfd" in (project.folder / "config.yaml").read_text()


def test_a_model_in_another_python_runs_again_when_its_files_change(project):
    project.write("mine.py", "import helper\ndef f(x):\n    return helper.FACTOR * x.strong\n")
    project.write("helper.py", "FACTOR = 2\n")
    project.call(
        "xai-audit", "init", "table.csv", "--model", "mine.py:f", "--python", sys.executable
    )
    study = yaml.safe_load((project.folder / "config.yaml").read_text())["studies"]["table"]
    project.configure(s=study | {"methods": ["preddiff"], "metrics": [], "folds": 1}).run()
    before = project.result("s/importance.csv").value.max()
    assert not jobs(project.run())
    project.write("helper.py", "FACTOR = 20\n").run()
    assert project.result("s/importance.csv").value.max() == pytest.approx(10 * before)
    project.write("helper.py", "import os\nprint('out of memory')\nos._exit(3)")
    assert project.run(succeeds=False).splitlines()[-1].strip() == "out of memory"
