"""The worked pages, run as they stand."""

import gzip
import json
import re
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from papers import records, write_records
from projects import BIN, QUICK, ROOT, copy_of_the_workflow, examples_in, run_the_copy
from texts import planted


def test_every_example_is_on_a_page_that_a_test_follows():
    tests = "".join(file.read_text() for file in Path(__file__).parent.glob("test_*.py"))
    for page in (ROOT / "README.md", ROOT / "config/README.md", *ROOT.glob("docs/*.md")):
        if examples_in(page):
            assert f'"{page.relative_to(ROOT)}"' in tests, page


def test_the_readme_prints_what_it_shows(project, follow):
    customers = pd.read_csv(project.folder / "customers.csv")
    model = make_pipeline(OrdinalEncoder(), LogisticRegression())
    joblib.dump(
        model.fit(customers[["age", "city"]], customers.left), project.folder / "churn.joblib"
    )
    assert "results/customers/report.html" in follow("README.md")[-1]
    shown, printed = (
        dict(examples_in(ROOT / "README.md"))["text"],
        project.call("python", "first.py"),
    )
    # Which of two equal methods leads overall can rest on the last bit of a sum.
    assert shown.partition("\nTo describe")[0] in printed and "overall: Trust" in printed
    assert (project.folder / "audit/rows.html").exists()


def test_the_reference_and_the_verdict(project, follow):
    follow("config/README.md")
    assert "permutation_20" in project.run("--dry-run")
    follow("docs/verdict.md")
    verdict = json.loads((project.folder / "results/churn/verdict.json").read_text())
    assert verdict["thresholds"] == {"fidelity": 80, "stability": 0.2}


def test_text(project, follow):
    texts = planted(30)
    texts.rename(columns={"label": "team"}).to_csv(project.folder / "tickets.csv", index=False)
    reviews = pd.DataFrame(
        {"text": texts["first"] + " fine " + texts["last"], "label": texts.label}
    )
    reviews.to_csv(project.folder / "reviews.csv", index=False)
    follow("docs/text.md")
    words = project.result("reviews/words.csv").query("method == 'occlusion' and value != 0")
    assert set(words.word) == {"fine"}
    assert set(project.result("tickets/importance.csv").feature) == {"first", "middle", "last"}


def test_images(project, follow):
    follow("docs/images.md")
    gains = project.result("photos/standings.csv").groupby("method").value.mean()
    assert gains["grad_cam"] > gains["random"]


def test_ranking(project, follow):
    plain = write_records(project.folder / "plain", records(120))
    (project.folder / "papers.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    follow("docs/ranking.md")
    sizes = project.result("mine/importance.csv").query("method == 'shapley' and value > 0")
    assert set(sizes.feature) == {"title", "n_citations"}
    assert (project.folder / "results/papers/rows.html").exists()


def test_papers(project, follow):
    """The two commands that would download their data are planned, and not run."""
    customers = pd.read_csv(project.folder / "customers.csv")
    customers.rename(columns={"left": "Malware"}).to_csv(
        project.folder / "my_copy.csv", index=False
    )
    malware, _, code = follow("docs/papers.md")
    assert "retrain" in malware and "fetch" in code
    assert "hfd" in set(project.result("malware/scores.csv").method)


def test_performance(follow):
    assert "| SciPy |" in follow("docs/performance.md")[0]


def test_my_model(project, follow):
    follow("docs/my_model.md")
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
    follow("docs/my_explainer.md")
    verdict = json.loads((project.folder / "results/churn/verdict.json").read_text())
    standings = project.result("churn/standings.csv").query("question == 'model'")
    standings = standings.set_index("method").value
    assert standings["swap"] == standings["pdp"] > standings["colleague"]
    assert "colleague" not in verdict["model"]["winners"]


def test_python(project, follow):
    follow("docs/python.md")
    means = pd.read_csv(project.folder / "churn/importance.csv").query("method == 'tree_shap'")
    assert means.groupby("feature").value.mean().idxmax() == "age"
    assert "<h1" in (project.folder / "churn/report.html").read_text()


def test_decisions(project, follow):
    (project.folder / "prod").symlink_to(BIN.parent)
    _, checked, compared, _ = follow("docs/decisions.md")
    assert len(project.result("old/importance.csv"))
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
