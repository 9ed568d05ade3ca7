"""A user's folder, in which the tests run the real command."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
TABLE = {
    "kind": "table",
    "data": "table.csv",
    "target": "label",
    "folds": 3,
    "xgboost": {"n_estimators": 15, "max_depth": 3},
}
QUICK = TABLE | {"methods": ["tree_shap"], "metrics": []}


class Project:
    """Holds table.csv, whose label follows `strong` and, less so, `colour`."""

    def __init__(self, folder):
        self.folder, rng = folder, np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(600, 2)).round(3), columns=["strong", "=noise"])
        table["colour"], table["seven"] = rng.choice(["red", "green", "blue"], 600), 7
        table["label"] = np.where(
            2 * table["strong"] + 2 * (table["colour"] == "red") > 1, "y", "n"
        )
        table.loc[::9, "=noise"] = np.nan
        folder.mkdir(exist_ok=True)
        table.to_csv(folder / "table.csv", index=False)

    def configure(self, **studies):
        (self.folder / "config.yaml").write_text(yaml.safe_dump({"studies": studies}))
        return self

    def call(self, program, *arguments, succeeds=True, inside=()):
        done = subprocess.run(
            [*inside, BIN / program, *arguments],
            cwd=self.folder,
            env=os.environ | {"no_proxy": "127.0.0.1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        # `succeeds` may be the very code with which it must exit.
        status = done.returncode == 0 if isinstance(succeeds, bool) else done.returncode
        assert status == succeeds, done.stdout[-2500:]
        assert "Traceback" not in done.stdout, done.stdout[-2500:]
        return done.stdout

    def run(self, *options, succeeds=True):
        return self.call("xai-audit", "run", *options, "--verbose", succeeds=succeeds)

    def start(self, *options, inside=()):
        """A run that the test can kill, with or without its jobs."""
        command = [*inside, BIN / "xai-audit", "run", *options, "--verbose"]
        log = (self.folder / "run.log").open("w")
        return subprocess.Popen(
            command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
        )

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return self

    def results(self):
        """All that a user reads, but for the pages and logs, which tell the time taken."""
        every = self.contents("*/**/*.*")
        return {k: v for k, v in every.items() if not re.search(r"/(work|logs)/|\.html|^_|/\.", k)}

    def result(self, path):
        return pd.read_csv(self.folder / "results" / path)

    def contents(self, pattern="*/*.csv"):
        results = self.folder / "results"
        return {
            str(path.relative_to(results)): path.read_bytes()
            for path in sorted(results.glob(pattern))
            if path.is_file()
        }


def examples_in(page):
    """Each one's language and text."""
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)


def titles(printed):
    """The titles of the jobs that started."""
    return set(re.findall(r"^Job \d+: (.*)", printed, re.MULTILINE))


def jobs(printed):
    """How many jobs of each rule finished."""
    return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", printed)) - Counter(["all"])


def copy_of_the_workflow(project):
    for name in ("rules", "workflow_scripts", "envs"):
        shutil.copytree(
            ROOT / name,
            project.folder / "copy" / name,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    shutil.copy(ROOT / "Snakefile", project.folder / "copy")
    return project.folder / "copy/workflow_scripts/xai_audit"


def run_the_copy(project):
    return jobs(
        project.call("snakemake", "-s", "copy/Snakefile", "--configfile", "config.yaml", "-c2")
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "This did not happen in time."
        time.sleep(0.1)
    return found
