"""A user's folder, in which the tests run the real command."""

import os
import re
import subprocess
import sys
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

    def call(self, program, *arguments, succeeds=True):
        done = subprocess.run(
            [BIN / program, *arguments],
            cwd=self.folder,
            env=os.environ | {"no_proxy": "127.0.0.1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def run(self, *options, succeeds=True):
        return self.call("xai-audit", "run", *options, succeeds=succeeds)

    def result(self, path):
        return pd.read_csv(self.folder / "results" / path)

    def contents(self, pattern="*/*.csv"):
        results = self.folder / "results"
        return {str(path.relative_to(results)): path.read_bytes() for path in results.glob(pattern)}


def jobs(printed):
    """How many jobs of each rule finished."""
    return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", printed)) - Counter(["all"])
