"""Setting up a fresh clone, and the package outside its checkout."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from projects import BIN, QUICK, ROOT

NEWEST = os.environ.get("NEWEST_PYTHON")
UV = BIN / "uv", "--system-certs"
on_the_newest = pytest.mark.skipif(not NEWEST, reason="NEWEST_PYTHON does not name a Python")


def shell(*command, cwd=None, succeeds=True):
    # Or else make would hand on the variables of `make test`, and each job would compile anew.
    unset = "MAKEFLAGS", "PYTHONDONTWRITEBYTECODE"
    plain = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run(
        command, cwd=cwd, env=plain, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-3000:]
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository, so that uncommitted work is tested too."""
    litter = shutil.ignore_patterns(".[!p]*", ".pytest*", "results", "__pycache__", "tests", "docs")
    folder = shutil.copytree(ROOT, tmp_path / "repository", ignore=litter)
    for step in (["init"], ["add", "."], ["commit", "-m", "Add"]):
        shell("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=folder)
    return folder


@on_the_newest
def test_make_run_in_a_fresh_clone_on_the_newest_python(project, repository):
    config = project.configure(s=QUICK | {"data": str(project.folder / "table.csv")}).folder
    printed = shell(
        "make", "run", f"PYTHON={NEWEST}", f"CONFIG={config}/config.yaml", cwd=repository
    )
    assert "results/s/report.html" in printed
    assert "3.15" in shell(repository / ".venv/bin/python", "--version")


@pytest.mark.parametrize(
    ("setting", "lacking"), [("PYTHON=false", "Python 3.14 or newer"), ("CC=absent", "C compiler")]
)
def test_make_names_what_is_missing_before_it_installs(repository, setting, lacking):
    command = "make", "run", f"PYTHON={sys.executable}", setting
    assert lacking in shell(*command, cwd=repository, succeeds=False)
    assert not (repository / ".venv").exists()


@on_the_newest
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_init_and_run_in_an_empty_folder_beside_the_users_xgboost(
    tmp_path, project, repository, way
):
    """The wheel gets the pinned versions, and git the latest."""
    shell(*UV, "venv", "--python", NEWEST, venv := tmp_path / "venv")
    install = *UV, "pip", "install", "--python", venv
    pins = ["--constraint", ROOT / "envs/core.txt"] if way == "wheel" else []
    shell(*install, *pins, "xgboost")

    def xgboosts_files():
        return {file: file.stat().st_ino for file in venv.glob("lib/*/site-packages/xgboost*/**")}

    before = xgboosts_files()
    if way == "wheel":
        shell(*UV, "build", "--wheel", "--python", venv, "--out-dir", tmp_path, repository)
        shell(*install, *pins, *tmp_path.glob("*.whl"))
    else:
        shell(*install, f"git+{repository.as_uri()}")
    assert xgboosts_files() == before != {}
    shutil.rmtree(repository)
    (empty := tmp_path / "empty").mkdir()
    command = venv / "bin" / "xai-audit"
    shell(command, "init", "../table.csv", "--target", "label", cwd=empty)
    few = "studies={table: {methods: [tree_shap, pdp], metrics: [deletion_auc]}}"
    assert "results/table/report.html" in shell(command, "run", "--config", few, cwd=empty)

    def refusal(model):
        (empty / model).touch()
        setting = f"studies={{table: {{model: {model}}}}}"
        return shell(command, "run", "--config", setting, cwd=empty, succeeds=False)

    assert "Install xai-audit on Python 3.14" in refusal("m.cbm")
    assert "extra `lightgbm`" in (advice := refusal("m.txt"))
    assert (empty / advice.split()[-1]).exists()


@pytest.mark.parametrize("name", ["core", "torch"])
def test_a_conda_file_holds_the_pins_itself_since_snakemake_copies_it_alone(name):
    python, _, by_pip = yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"]
    assert python == f"python={(ROOT / '.python-version').read_text().strip()}"
    assert by_pip["pip"] == (ROOT / f"envs/{name}.txt").read_text().splitlines()
