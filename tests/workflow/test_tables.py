import json
import shutil

import numpy as np
import pytest

from projects import QUICK, ROOT, TABLE, Project, jobs

METHODS = ["drop_mean", "permutation", "tree_shap", "hfd", "shapley", "ale", "random"]
SUMMARIES = {"tabulate": 1, "evaluate": 1, "figures": 1, "report": 1, "index": 1}


def test_a_study_from_a_table_to_a_report(tmp_path):
    project = Project(tmp_path / "my données").configure(s=TABLE | {"methods": METHODS})
    printed = project.run("--cores", "2")
    assert printed.splitlines()[-1] == f"Report: {project.folder}/results/s/report.html"
    assert 'href="s/report.html"' in (project.folder / "results/index.html").read_text()

    importance = project.result("s/importance.csv")
    assert list(importance) == ["dataset", "method", "feature", "value", "rank"]
    assert len(importance) == 3 * 7 * 4
    real = importance[importance.method != "random"].groupby("feature")
    assert set(real.get_group("strong")["rank"]) == {1}
    assert set(real.get_group("colour")["rank"]) == {2}
    assert set(real.get_group("seven").value) == {0}
    reference = project.result("s/reference.csv")
    assert list(reference) == ["dataset", "feature", "value"]
    assert reference.groupby("feature").value.mean().nlargest(2).index.tolist() == [
        "strong",
        "colour",
    ]

    scores = project.result("s/scores.csv")
    assert list(scores) == ["method", "metric", "value", "low", "high", "better"]
    assert ((scores.low <= scores.value) & (scores.value <= scores.high)).all()
    scores = scores.set_index(["metric", "method"])
    curves = project.result("s/drop_curves.csv").query("method == 'hfd'").score.to_numpy()
    area = scores.loc["cumulative_auc", "hfd"]
    assert area.value == pytest.approx(np.trapezoid(curves.reshape(3, 3)).mean() / 2)
    assert area.better == "higher"
    assert scores.value["stability", "tree_shap"] < scores.value["stability", "random"]

    verdict = json.loads((project.folder / "results/s/verdict.json").read_text())
    assert "tree_shap" in verdict["model"]["winners"] and verdict["model"]["chance_tested"]
    assert not {"hfd", "random"} & set(verdict["model"]["winners"])
    project.run("--report", "all.html")
    assert "stability.svg" in (project.folder / "all.html").read_text()

    # Snakemake itself, on another count of cores, gives the same files.
    other = Project(tmp_path / "other").configure(s=TABLE | {"methods": METHODS})
    other.call("snakemake", "-s", ROOT / "Snakefile", "--configfile", "config.yaml", "--cores", "1")
    assert other.results() == project.results()


def test_only_what_is_needed_or_has_changed_runs(project):
    first = jobs(project.configure(s=QUICK).run())
    assert first == {"prepare": 1, "train": 1, "explain": 1} | SUMMARIES
    assert project.result("s/scores.csv").empty

    (project.folder / "table.csv").touch()
    printed = project.run()
    assert not jobs(printed) and "results/s/report.html" in printed

    project.configure(s=QUICK | {"methods": ["tree_shap", "drop_zero"], "metrics": ["covariance"]})
    assert jobs(project.run()) == SUMMARIES | {"explain": 1, "drop_column": 3, "tabulate": 2}

    assert jobs(project.configure(s=QUICK).run()) == SUMMARIES
    assert set(project.result("s/importance.csv").method) == {"tree_shap"}
    assert not (project.folder / "results/s/reference.csv").exists()
    assert not (project.folder / "results/s/explanations/drop_zero").exists()

    shutil.rmtree(project.folder / ".snakemake")
    assert jobs(project.run()) == first


def test_a_mistake_costs_no_finished_work(project):
    sound = QUICK | {"metrics": ["covariance"]}
    project.configure(s=sound).run()
    finished = project.contents("*/*.*")
    printed = project.configure(s=QUICK | {"target": "lable"}).run(succeeds=False)
    assert printed.splitlines()[-1].endswith(
        "table.csv has no column 'lable'. Did you mean 'label'?"
    )
    assert printed.count("no column") == 1 and not jobs(printed)
    assert project.contents("*/*.*") == finished
    assert not jobs(project.configure(s=sound).run())

    printed = project.configure(s=QUICK | {"target": "seven"}).run(succeeds=False)
    assert "only one class" in printed.splitlines()[-1] and printed.count("only one class") == 1
    assert not jobs(printed) and project.contents("*/*.*") == finished


def test_the_example_runs_where_there_is_no_config(project):
    project.run("--until", "tabulate")
    importance = project.result("breast_cancer/importance.csv")
    assert len(importance) == 5 * 9 * 30


def test_importances_from_elsewhere(project):
    orders = {("d1", "a"): "xyz", ("d2", "a"): "zyx", ("d1", "b"): "xyz", ("d2", "b"): "xzy"}
    rows = [f"{d},{m},{f},{-o.index(f)}" for (d, m), o in orders.items() for f in "xyz"]
    (project.folder / "given.csv").write_text("\n".join(["dataset,method,feature,value", *rows]))
    project.configure(
        s={"kind": "importances", "data": "given.csv", "metrics": ["stability", "consistency"]}
    ).run()
    scores = project.result("s/scores.csv").set_index(["metric", "method"]).value.to_dict()
    expected = {("stability", "a"): 1, ("stability", "b"): 1 / 3}
    assert scores == pytest.approx(expected | {("consistency", m): 1 / 3 for m in "ab"})

    finished = project.contents()
    (project.folder / "given.csv").write_text(
        "\n".join(["dataset,method,feature,value", *rows[:3]])
    )
    project.configure(s={"kind": "importances", "data": "given.csv", "metrics": "stability"})
    assert "needs at least 2 data sets" in project.run(succeeds=False).splitlines()[-1]
    assert project.contents() == finished


def test_a_file_with_an_awkward_name(project):
    name = "it's $HOME; b.csv"
    shutil.move(project.folder / "table.csv", project.folder / name)
    printed = project.configure(s=QUICK | {"data": name}).run("--until", "prepare")
    assert jobs(printed) == {"prepare": 1}


def test_huangs_process_from_a_missed_threshold_to_a_replacement(project):
    project.write("mine.py", "def shaky(case):\n    return case.rng().random(4)\n")
    study = QUICK | {"metrics": ["stability"], "thresholds": {"stability": 0.2}}
    project.configure(s=study | {"methods": ["tree_shap", "mine.py:shaky"]})
    advice = project.run("--check", succeeds=False).split("s: Replace ")[1:]
    assert (
        len(advice) == 1 and advice[0].startswith("shaky: its stability") and "ale, " in advice[0]
    )
    printed = project.configure(s=study | {"methods": ["tree_shap", {"family": "mutation"}]}).run(
        "--check"
    )
    assert jobs(printed) == {"explain": 3} | SUMMARIES
    assert set(project.result("s/scores.csv").method) == {"tree_shap", "ale", "permutation", "pdp"}


def test_a_group_gets_one_importance_from_every_method(project):
    methods, groups = ["tree_shap", "permutation", "ale"], {"rest": ["=noise", "colour"]}
    study = TABLE | {"methods": methods, "groups": groups, "folds": 1, "random_orders": 2}
    project.configure(s=study).run()
    for table in ("importance", "reference"):
        means = project.result(f"s/{table}.csv").groupby("feature").value.mean()
        assert means.sort_values().index.tolist() == ["seven", "rest", "strong"]
