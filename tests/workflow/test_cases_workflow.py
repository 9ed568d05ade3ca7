"""No lost file, stale result or leak, as a user of the command would meet them."""

import hashlib
import json
import shutil
import subprocess

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LinearRegression

from papers import QUERIES, records, write_records
from projects import BIN, QUICK, Project, jobs, wait_for

IMPORTANCES = {"kind": "importances", "data": "given.csv"}


def with_importances(project):
    lines = [f"{d},{m},{f},{ord(f) % ord(d)}" for d in "ab" for m in "mn" for f in "xyz"]
    return project.write("given.csv", "\n".join(["dataset,method,feature,value", *lines, ""]))


def means(project, study, method):
    found = project.result(f"{study}/importance.csv").query("method == @method")
    return found.groupby("feature").value.mean()


@pytest.mark.parametrize(
    "name", ["index.html", "c/scores.csv", "c/figures/stability.svg", "c/logs/report.log"]
)
def test_a_file_of_the_users_in_our_way_is_refused_before_any_job(project, name):
    with_importances(project).configure(c=IMPORTANCES).write(f"results/{name}", "mine")
    printed = project.run(succeeds=False)
    assert f"would replace results/{name}" in printed and not jobs(printed)
    assert project.contents("**/*") == {name: b"mine"}


def test_the_users_files_beside_ours_stay_and_one_that_they_changed_is_theirs(project):
    own = ["c/figures/mine.png", "c/figures/mine.svg", "c/explanations/notes/a.txt", "c/maps/a.npz"]
    for name in own:
        project.write(f"results/{name}", "mine")
    project.configure(c=QUICK | {"methods": ["tree_shap", "ale"]}).run()
    project.write(f"results/{(inside := 'c/explanations/ale/folds/mine.csv')}", "mine")
    project.configure(c=QUICK).run()
    found = project.contents("**/*")
    assert all(found[name] == b"mine" for name in (*own, inside))
    assert [name for name in found if "explanations/ale/" in name] == [inside]

    project.write("results/c/scores.csv", "with my remarks")
    assert "would replace results/c/scores.csv" in project.run("--forceall", succeeds=False)


def test_results_of_the_first_release_run_again(project):
    """That release kept no ledger, and passed its work on in zip files."""
    with_importances(project).configure(c=IMPORTANCES).run()
    results, before = project.folder / "results", project.results()
    for folder in (".written", "c/.written", "c/work", "../.snakemake"):
        shutil.rmtree(results / folder)
    for name in ("row_fidelity.csv", "subgroups.csv", "logs/record.json", "../standings.csv"):
        (results / "c" / name).unlink()
    project.write(".snakemake/xai-audit/code/note", "")
    project.write("results/c/work/overview.zip", "").write("results/c/figures/mine.svg", "mine")
    project.write("results/c/reference.csv", "dataset,feature,value\n")
    assert jobs(project.run())["report"] == 1
    assert project.results() == before | {"c/figures/mine.svg": b"mine"}


def test_another_workflows_lock_stays(project):
    wait = "touch on; while [ -e on ]; do sleep 0.1; done; touch theirs"
    other = f'rule wait:\n    output: "theirs"\n    shell: "{wait}"\n'
    with_importances(project).configure(c=IMPORTANCES).write("other.smk", other)
    command = [BIN / "snakemake", "-s", "other.smk", "-c1"]
    with subprocess.Popen(command, cwd=project.folder, stderr=subprocess.DEVNULL):
        try:
            wait_for((project.folder / "on").exists)
            project.run()
            second = project.call(
                "snakemake", "-s", "other.smk", "-c1", "-F", "--ri", succeeds=False
            )
            assert "cannot be locked" in second
        finally:
            (project.folder / "on").unlink(missing_ok=True)


BY_PYTHON = """
import joblib
N = 1 + 1
predict = joblib.load(f"models/v{N}.joblib")
"""
BY_A_LIBRARY = """
import glob, xgboost
booster = xgboost.Booster()
booster.load_model(max(glob.glob("models/*.json")))
def predict(x): return booster.inplace_predict(x[["a", "b"]])
"""
BY_THE_ENVIRONMENT = "import os\ndef predict(x): return x[os.environ['COLUMN']]"
METHOD = "import glob, json\ndef told(case): return json.load(open(max(glob.glob('order*'))))"


def test_a_replaced_model_is_audited_again_however_it_is_read(project, monkeypatch):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    x.to_csv(project.folder / "x.csv", index=False)
    project.write("py.py", BY_PYTHON).write("c.py", BY_A_LIBRARY).write(
        "env.py", BY_THE_ENVIRONMENT
    )
    project.write("mine.py", METHOD).write("models/.keep", "")
    study = {"data": "x.csv", "folds": 1, "methods": ["preddiff"], "metrics": []}
    studies = {name: study | {"model": f"{name}.py:predict"} for name in ("py", "c", "env")}
    studies["py"]["methods"] = ["preddiff", "mine.py:told"]
    project.configure(**studies)

    for column in "ab":
        joblib.dump(LinearRegression().fit(x, x[column]), project.folder / "models/v2.joblib")
        booster = xgboost.XGBRegressor(n_estimators=3).fit(x, x[column])
        booster.save_model(project.folder / f"models/{column}.json")
        monkeypatch.setenv("COLUMN", column)
        project.write("order.json", "[1, 2]").run()
        assert {means(project, name, "preddiff").idxmax() for name in studies} == {column}
    assert not jobs(project.run())
    assert jobs(project.write("order.json", "[2, 1]").run())["explain"] == 1
    assert means(project, "py", "told").idxmax() == "a"
    assert jobs(project.write("order2.json", "[1, 2]").run())["explain"] == 1
    assert means(project, "py", "told").idxmax() == "b"


def test_a_pickle_counts_with_the_module_that_it_needs(project):
    code = "class Model:\n    def predict(self, x): return {} * x.strong\n"
    project.write("own.py", code.format(2))
    project.call("python", "-c", "import own, joblib; joblib.dump(own.Model(), 'm.joblib')")
    study = {"data": "table.csv", "model": "m.joblib", "folds": 1, "ignore": ["label"]}
    project.configure(s=study | {"methods": ["ale"], "metrics": []})
    project.run("config.yaml", "results/s/importance.csv")
    before = means(project, "s", "ale")["strong"]
    project.write("own.py", code.format(20)).run("config.yaml", "results/s/importance.csv")
    assert means(project, "s", "ale")["strong"] == pytest.approx(10 * before)


def test_a_ranker_is_asked_again_too(project, monkeypatch):
    write_records(project.folder / "papers.jsonl", records(30))
    code = (
        "import os\ndef score(q, papers): return [len(p.get(os.environ['F'], '')) for p in papers]"
    )
    subset = dict([next(iter(QUERIES.items()))])
    study = {"kind": "ranking", "data": "papers.jsonl", "queries": subset, "model": "m.py:score"}
    project.write("m.py", code).configure(s=study | {"methods": ["permutation"], "metrics": []})
    for field in ("title", "abstract"):
        monkeypatch.setenv("F", field)
        project.run("config.yaml", "results/s/importance.csv")
        assert means(project, "s", "permutation").idxmax() == field


TALKATIVE = """
import logging, pathlib, warnings
WORD = pathlib.Path(__file__).with_name("word.txt").read_text()
def predict(x):
    logging.getLogger("client").info(WORD)
    warnings.warn(f"https://example.org/v1?key={WORD} is slow")
    return x.strong
def own(case, *, api_key=""): return range(4)
"""


def test_no_secret_or_absolute_path_reaches_the_results(tmp_path, server):
    Project(tmp_path)
    project, outside = Project(tmp_path / "run"), Project(tmp_path / "client name")
    outside.write("m.py", TALKATIVE).write("word.txt", "hunter2")
    outside.write("i.csv", "feature,value\nstrong,1\n=noise,0\ncolour,0\nseven,0\n")
    digest = hashlib.sha256((tmp_path / "table.csv").read_bytes()).hexdigest()
    url = server.replace("//", "//someone:hunter2@") + "/table.csv?token=abc123"
    methods = [
        {"name": f"{outside.folder}/m.py:own", "api_key": "xyz789"},
        {"name": "imported", "file": str(outside.folder / "i.csv")},
    ]
    study = QUICK | {"data": {"url": url, "sha256": digest}, "methods": methods, "folds": 1}
    del study["xgboost"]
    study |= {"model": f"{outside.folder}/m.py:predict", "test": str(outside.folder / "table.csv")}
    project.configure(s=study | {"equal_rows": "independent"}).run()
    project.run("--report", "results/all.html")
    shared = {name: text for name, text in project.contents("**/*").items() if "/work/" not in name}
    assert b"/table.csv" in shared["s/report.html"] and b"m.py:predict" in shared["s/report.html"]
    guessable = hashlib.sha256(b"hunter2").hexdigest()[:12]
    for secret in ("hunter2", guessable, "abc123", "xyz789", "client name", str(tmp_path)):
        assert not [name for name, text in shared.items() if secret.encode() in text], secret

    project.configure(s=QUICK | {"data": {"url": url, "sha256": "0" * 64}}).run(succeeds=False)
    assert not any(b"abc123" in text for text in project.contents("**/*.log").values())


def test_few_distinct_rows_and_parts_against_one_background(project):
    rng = np.random.default_rng(0)
    bits = pd.DataFrame(rng.integers(0, 2, (5000, 5)), columns=list("abcde"))
    bits.assign(y=bits @ [5, 4, 3, 2, 1]).to_csv(project.folder / "bits.csv", index=False)
    # Each sex is its own height, give or take, and the model gives the height.
    people = pd.DataFrame({"sex": ["f", "m"] * 200, "age": rng.integers(18, 80, 400)})
    people["height"] = np.where(people.sex == "f", 160, 180) + rng.normal(size=400).round(2)
    people.assign(year=people.height.rank()).to_csv(project.folder / "people.csv", index=False)
    given = {"data": "people.csv", "model": "m.py:predict", "methods": ["preddiff"], "metrics": []}
    given |= {"background_rows": 400}
    project.write("m.py", "def predict(x): return x.height").configure(
        bits={"data": "bits.csv", "target": "y", "task": "regression", "methods": ["permutation"]}
        | {"metrics": []},
        by_sex=given | {"datasets_by": "sex"},
        by_time=given | {"time": "year", "folds": 2},
    ).run()
    found = project.result("bits/importance.csv").query("feature == 'b'").value
    assert found.tolist() == pytest.approx([8] * 5, abs=0.8)
    for study in ("by_sex", "by_time"):
        found = project.result(f"{study}/importance.csv").query("feature == 'height'").value
        assert found.tolist() == pytest.approx([10, 10], abs=0.3)


def test_the_check_fails_where_nothing_beats_chance(project):
    project.write("i.csv", "feature,value\nstrong,0\ncolour,1\n=noise,2\nseven,3\n")
    reversed_order = {"name": "imported", "file": "i.csv"}
    study = QUICK | {"folds": 5, "metrics": ["deletion_auc", "stability"]}
    project.configure(s=study | {"methods": [reversed_order], "thresholds": {"stability": 0.2}})
    assert "s: No method beats chance" in project.run("--check", succeeds=3)
    assert "No method beats chance" in (project.folder / "results/s/report.html").read_text()
    project.configure(s=study | {"methods": [reversed_order]}).run("--check", succeeds=3)
    project.configure(s=study | {"methods": [reversed_order, "tree_shap"]}).run("--check")
    verdict = json.loads((project.folder / "results/s/verdict.json").read_text())
    assert verdict["model"]["winners"] == ["tree_shap"]
