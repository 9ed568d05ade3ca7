"""The worked pages, run as they stand."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from projects import QUICK, ROOT, copy_of_the_workflow, run_the_copy


@pytest.fixture
def follow(project):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.integers(18, 80, 400), "city": rng.choice(["Oslo", "Rome"], 400)}
    )
    table["left"] = np.where(
        table.age / 10 + (table.city == "Rome") + rng.normal(size=400) > 5, "yes", "no"
    )
    table.to_csv(project.folder / "customers.csv", index=False)

    def follow(page):
        printed = []
        for kind, text in re.findall(
            r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL
        ):
            if named := re.match(r"# (\S+)\n", text):
                project.write(named[1], text[named.end() :])
            for command in text.splitlines() if kind == "sh" else []:
                printed.append(project.call(*shlex.split(command)))
        return printed

    return follow


def test_my_model(project, follow):
    follow("my_model.md")
    means = (
        project.result("customers/importance.csv")
        .pivot_table("value", "method", "feature")
        .drop("random")
    )
    assert (
        list(means) == ["age", "city"] and (means.age > means.city).all() and "hfd" in means.index
    )
    page = (project.folder / "results/customers/report.html").read_text()
    assert "tree_shap, which needs a model made of trees" in page
    assert "here already" in project.call(
        "xai-audit", "init", "customers.csv", "--target", "left", succeeds=False
    )


def test_my_explainer(project, follow):
    follow("my_explainer.md")
    verdict = json.loads((project.folder / "results/churn/verdict.json").read_text())
    standings = project.result("churn/standings.csv").query("question == 'model'")
    standings = standings.set_index("method").value
    assert standings["swap"] == standings["pdp"] > standings["colleague"]
    assert "colleague" not in verdict["model"]["winners"]


def test_python(project, follow):
    follow("python.md")
    means = pd.read_csv(project.folder / "churn/importance.csv").query("method == 'tree_shap'")
    assert means.groupby("feature").value.mean().idxmax() == "age"
    assert "<h1" in (project.folder / "churn/report.html").read_text()


def test_decisions(project, follow):
    _, checked, compared = follow("decisions.md")
    assert "The check passed." in checked.splitlines()
    reasons, patients = (
        project.result("first/reasons.csv"),
        pd.read_csv(project.folder / "patients.csv"),
    )
    vendor = pd.read_csv(project.folder / "shap.csv", index_col="patient")
    first = reasons.query("rank == 1").set_index("row")
    assert (first.feature == vendor.idxmax(axis=1)[first.index]).all() and len(first) > 0.9 * len(
        patients
    )
    assert set(project.result("first/subgroups.csv").level) == {1, 2}
    assert (
        "share of importance of bmi fell" in compared and "- The first reason differs" in compared
    )
    record = json.loads((project.folder / "results/first/logs/record.json").read_text())
    assert set(record["checksums"]) == {"patients.csv", "first.joblib", "shap.csv"}
    assert record["command"] == "xai-audit run --check" and "lightgbm" in record["versions"]
    assert "xgboost" not in record["config"] and "torch" not in record["versions"]
    before = project.contents("first/*.csv")
    project.write("again.yaml", record["config"].replace("first:", "again:")).run("again.yaml")
    assert list(project.contents("again/*.csv").values()) == list(before.values())


def test_a_method_and_a_metric_take_one_file_each(project):
    copy_of_the_workflow(project)
    page = (ROOT / "docs/architecture.md").read_text()
    for name, text in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        project.write(f"copy/{name}", text)
    run_the_copy(project.configure(s=QUICK | {"methods": ["reverse"], "metrics": ["top_share"]}))
    sizes = project.result("s/importance.csv").pivot_table("value", "dataset", "feature").abs()
    assert set(sizes.idxmax(axis=1)) == {"strong"}
    shares = project.result("s/scores_by_dataset.csv").value
    assert shares.tolist() == pytest.approx((sizes.strong / sizes.sum(axis=1)).tolist())


def test_the_picture_shows_the_rules_as_they_are(project):
    graph = project.call("xai-audit", "run", "--rulegraph")
    drawn = (ROOT / "docs/dag.svg").read_text()
    assert set(re.findall(r'label = "(\w+)"', graph)) == set(re.findall(r">(\w+)</text>", drawn))
    assert graph.count(" -> ") == drawn.count('class="edge"')
