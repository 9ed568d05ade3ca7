"""The package outside its checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from projects import QUICK, ROOT, jobs

NEWEST = os.environ.get("NEWEST_PYTHON")


def shell(*command, cwd=None):
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository, so that uncommitted work is tested too."""
    litter = shutil.ignore_patterns(".*", "results", "__pycache__", "tests", "docs")
    folder = shutil.copytree(ROOT, tmp_path / "repository", ignore=litter)
    for step in (["init"], ["add", "."], ["commit", "-m", "Add"]):
        shell("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_init_and_run_in_an_empty_folder(tmp_path, project, repository, way):
    """The wheel goes on this Python with the pinned versions, and git on the newest with the
    latest."""
    if way == "git" and not NEWEST:
        pytest.skip("NEWEST_PYTHON does not name a Python")
    shell(NEWEST if way == "git" else sys.executable, "-m", "venv", tmp_path / "venv")
    pip, command = (tmp_path / "venv" / "bin" / name for name in ("pip", "xai-audit"))
    if way == "wheel":
        shell(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        shell(
            pip,
            "install",
            "--no-compile",
            "--constraint",
            ROOT / "envs/core.txt",
            *tmp_path.glob("*.whl"),
        )
    else:
        shell(pip, "install", "--no-compile", f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    (empty := tmp_path / "empty").mkdir()
    shell(command, "init", "../table.csv", "--target", "label", cwd=empty)
    few = "studies={table: {methods: [tree_shap, pdp], metrics: [deletion_auc]}}"
    assert "results/table/report.html" in shell(command, "run", "--config", few, cwd=empty)
    (empty / "m.cbm").touch()
    refused = subprocess.run(
        [command, "run", "--config", "studies={table: {model: m.cbm}}"],
        cwd=empty,
        capture_output=True,
        text=True,
    )
    assert "extra `catboost`" in refused.stderr and os.path.exists(refused.stderr.split()[-1])  # noqa: PTH110


def test_the_workflow_as_a_module(project):
    project.write(
        "Snakefile",
        f"module audit:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: "
        f"{ {'studies': {'s': QUICK}}!r}\n\n"
        "use rule * from audit as audit_*\n",
    )
    assert jobs(project.call("snakemake", "--cores", "2"))["audit_explain"] == 1
    assert project.result("s/importance.csv").query("rank == 1").feature.unique().tolist() == [
        "strong"
    ]
