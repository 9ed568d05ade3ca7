"""Given models in a Python of their own."""

import subprocess
import sys

from benchmarks.runs import new_folder, run_study
from benchmarks.shapes import SHAPES, table_of
from benchmarks.timing import Comparison
from xai_audit.support.environments import ROOT

TRAIN = """
import sys, joblib, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
x = pd.read_csv(sys.argv[1]); y = x.pop("y")
columns = make_column_transformer((OneHotEncoder(), ["city"]), remainder=StandardScaler())
joblib.dump(make_pipeline(columns, eval(sys.argv[3])).fit(x, y), sys.argv[2])
"""


def their_python(data):
    """Whole runs with every default, on one pipeline that each Python has trained and pickled."""
    folder, old = new_folder(), ROOT / ".venv-old/bin/python"
    table = table_of(SHAPES["usual"])[:2000]
    table = table.iloc[:, :13].assign(y=table.y, city=[f"c{n % 7}" for n in range(2000)])
    table.to_csv(file := folder / "table.csv", index=False)
    for last in ("LogisticRegression()", "GradientBoostingClassifier(n_estimators=30)"):
        seconds = []
        for python, more in ((sys.executable, {}), (old, {"python": str(old)})):
            subprocess.run([python, "-c", TRAIN, file, folder / "m.joblib", last], check=True)
            study = {"data": str(file), "target": "y", "model": str(folder / "m.joblib")}
            seconds.append(run_study(study | {"folds": 2} | more).seconds)
        yield Comparison(f"{last} behind an encoder, with `python`", "In process", *seconds)


BENCHMARKS = {"their_python": their_python}
