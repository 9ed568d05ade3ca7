"""What makes a job run again."""

import os
import shutil
from pathlib import Path

import pytest
from xai_audit.plan import digests, spec
from xai_audit.plan.workflow import Plan

JOBS = {
    "prepare": ("prepare_table", {}),
    "train": ("train", {}),
    "permutation": ("explain", {"label": "permutation", "part": "folds"}),
    "tree_shap": ("explain", {"label": "tree_shap", "part": "folds"}),
    "reference": ("drop_column", {"part": "folds", "number": "1"}),
    "evaluate": ("evaluate", {}),
}


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    """A copy of the code that a test can edit."""
    scripts = shutil.copytree(spec.SCRIPTS, tmp_path / "scripts")
    monkeypatch.setattr(spec, "SCRIPTS", scripts)
    monkeypatch.setattr(digests, "PACKAGE", scripts / "xai_audit")
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a,b,y\n1,2,3\n")
    return scripts / "xai_audit"


def keys(**settings):
    digests.code_key.cache_clear()
    digests._read_module.cache_clear()
    study = {"data": "t.csv", "target": "y", "methods": ["permutation", "tree_shap"]} | settings
    plan = Plan({"studies": {"s": study}})
    return {
        name: plan.spec(rule, {"study": "s", **wildcards}).key(rule)
        for name, (rule, wildcards) in JOBS.items()
    }


def changed(before, after):
    return {name for name in JOBS if before[name] != after[name]}


def test_a_parameter_changes_only_its_method():
    more = [{"name": "permutation", "repeats": 6}, "tree_shap", "ale"]
    assert changed(keys(), keys(methods=more)) == {"permutation"}


@pytest.mark.parametrize(
    ("module", "addition", "jobs"),
    [
        ("methods/_score_loss.py", "LIMIT = 1", {"permutation"}),
        (
            "models/boosted/matrices.py",
            "LIMIT = 1",
            {"train", "reference", "permutation", "tree_shap"},
        ),
        ("metrics/reference.py", "LIMIT = 1", {"evaluate"}),
        ("core/types.py", '# A comment.\n"""A docstring."""', set()),
    ],
)
def test_an_edit_changes_the_jobs_that_import_it(package, module, addition, jobs):
    before = keys()
    (package / module).write_text(f"{(package / module).read_text()}\n{addition}\n")
    assert changed(before, keys()) == jobs


def test_data_counts_by_content_and_not_by_date():
    before, table = keys(), Path("t.csv")
    os.utime(table, (1, 1))
    assert changed(before, keys()) == set()
    table.write_text("a,b,y\n1,2,4\n")
    os.utime(table, (1, 1))
    assert changed(before, keys()) == {"prepare"}


def test_a_librarys_version_changes_the_jobs_that_use_it(monkeypatch):
    before, version = keys(), digests.version_of
    monkeypatch.setattr(
        digests, "version_of", lambda name: "0" if name == "xgboost" else version(name)
    )
    assert changed(before, keys()) == {"train", "reference", "permutation", "tree_shap"}
