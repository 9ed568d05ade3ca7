"""Never a stale result, and never needless work: the exact jobs that each change runs."""

import os
import shutil
from collections import Counter

import pytest

from papers import QUERIES, records, write_records
from projects import Project, copy_of_the_workflow, jobs, run_the_copy, titles

SUMMARIES = Counter(["tabulate", "evaluate", "figures", "report", "index"])
OWN = "def mine(case, *, power=1):\n    return case.split.train.x.std(axis=0) ** power\n"
STUDY = {
    "data": "table.csv",
    "target": "label",
    "folds": 2,
    "ignore": ["=noise"],
    "model": "model.py:predict",
}
STUDY |= {"methods": ["drop_zero"], "metrics": ["deletion_auc"]}
ONE_METHOD = SUMMARIES + Counter(["explain", "judge"])
EVERYTHING = ONE_METHOD + Counter(["prepare", "train"])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).configure(s=STUDY).write("mine.py", OWN)
    project.write("model.py", "import helper\ndef predict(x): return helper.SLOPE * x.strong")
    assert jobs(project.write("helper.py", "SLOPE = 2").run()) == EVERYTHING
    return project.folder


@pytest.fixture
def project(finished, tmp_path):
    """A finished study, in a folder that has moved."""
    project = Project(tmp_path / "moved")
    shutil.copytree(finished, project.folder, dirs_exist_ok=True)
    return project


def secretly_edit(path, old, new):
    """With the same size, and an older date."""
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, (1, 1))


def test_a_move_a_touch_or_a_comment_runs_no_job_and_a_methods_code_runs_that_method(project):
    for name in ("table.csv", "model.py", "config.yaml"):
        (project.folder / name).touch()
    assert not jobs(project.run())
    module = copy_of_the_workflow(project) / "methods/drop.py"
    module.write_text(f"# A comment.\n{module.read_text()}")
    assert not run_the_copy(project)
    module.write_text(f"{module.read_text()}\nLIMIT = 1\n")
    assert run_the_copy(project) == ONE_METHOD


def test_a_method_added_or_changed_runs_its_jobs_and_once_removed_is_gone(project):
    def run(*own):
        return jobs(project.configure(s=STUDY | {"methods": ["drop_zero", *own]}).run())

    assert run("mine.py:mine") == ONE_METHOD
    assert run({"name": "mine.py:mine", "power": 2}) == ONE_METHOD
    secretly_edit(project.folder / "mine.py", "std", "var")
    assert run({"name": "mine.py:mine", "power": 2}) == ONE_METHOD
    assert run() == SUMMARIES + Counter(["judge"])
    assert not any(
        "mine" in name or b"mine" in content for name, content in project.results().items()
    )


@pytest.mark.parametrize("change", ["data", "model", "seed", "library"])
def test_all_that_depends_on_a_change_runs(project, change, monkeypatch):
    options = ["--config", "seed=1"] if change == "seed" else []
    if change == "data":
        secretly_edit(project.folder / "table.csv", ",7,y", ",7,n")
    if change == "model":
        secretly_edit(project.folder / "helper.py", "2", "3")
    if change == "library":
        (other := project.folder / "site/numpy-9.dist-info").mkdir(parents=True)
        (other / "METADATA").write_text("Name: numpy\nVersion: 9\n")
        monkeypatch.setenv("PYTHONPATH", str(other.parent))
    assert jobs(project.run(*options)) == EVERYTHING


def test_a_report_setting_runs_only_the_report_and_a_removed_study_leaves_the_index(project):
    assert jobs(project.configure(s=STUDY | {"report": {"title": "Mine"}}).run()) == {"report": 1}
    (figure := project.folder / "results/s/figures/importance.svg").unlink()
    assert jobs(project.run()) == {"figures": 1, "report": 1} and figure.exists()
    project.write("i.csv", "dataset,method,feature,value\nd,m,a,1\nd,m,b,2\n")
    project.configure(other={"kind": "importances", "data": "i.csv"}).run()
    assert '"s/report.html"' not in (project.folder / "results/index.html").read_text()


def test_one_subsets_records_run_that_subsets_jobs(tmp_path):
    project = Project(tmp_path).write(
        "m.py", "def score(q, papers): return [len(str(p)) for p in papers]"
    )
    given = [record | {"categories": record["categories"][:1]} for record in records(60)]
    write_records(project.folder / "papers.jsonl", given)
    study = {"kind": "ranking", "data": "papers.jsonl", "queries": QUERIES, "model": "m.py:score"}
    project.configure(s=study | {"methods": ["shapley"], "explain_rows": "all"}).run()
    before, (subset,) = project.result("s/importance.csv"), given[0]["categories"]
    write_records(
        project.folder / "papers.jsonl", [given[0] | {"title": "Longer " * 50}, *given[1:]]
    )
    printed = project.run()
    own = ["train", "coalitions", "explain", "judge"]
    assert jobs(printed) == SUMMARIES + Counter(["prepare_s", "rows", *own])
    assert sum(subset in title for title in titles(printed)) == len(own)
    assert set(before[before.value != project.result("s/importance.csv").value].dataset) == {subset}
    assert not jobs(project.run())
