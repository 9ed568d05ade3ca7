"""Checks the workflow against published figures, on data that the project may not ship.

Usage: make check DATA=folder
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from projects import Project

HUANGS_TABLE_1 = pd.DataFrame(
    {
        "ale": [2.6864, 5.4923, 2.5473, 0.2504, 0.506, 0.266],
        "shapley": [1.6359, 5.4701, 0.8989, 0.0987, 1.0298, 0.171],
        "anchor": [0.1592, 0.4659, 0.0853, 0.0074, 0.1724, 0.0461],
        "shap": [1.2729, 4.5293, 0.7461, 0.0899, 0.8781, 0.1473],
    },
    index=["title", "abstract", "venue", "authors", "year", "n_citations"],
).unstack()
# Huang's equations 3 and 4, worked out from the authors' importances per subset.
STABILITY = {"ale": 0.116169, "shapley": 0.133049, "anchor": 0.154860, "shap": 0.138739}
CONSISTENCY = {"ale": 0.181287, "shapley": 0.080702, "anchor": 0.120468, "shap": 0.083041}
DISTANCE_TO_ALE = {"shapley": 0.161404, "anchor": 0.214035, "shap": 0.168421}


def published_importances(data, project):
    table = data / "papers" / "published_importances.csv"
    project.configure(huang={"kind": "importances", "data": str(table)}).run()
    means = project.result("huang/importance.csv").groupby(["method", "feature"]).value.mean()
    scores = project.result("huang/scores.csv").set_index(["metric", "method"]).value
    distances = project.result("huang/distances.csv").set_index(["method", "other"]).value
    yield "Huang's Table 1", means, HUANGS_TABLE_1, 5e-5
    yield "stability", scores["stability"], STABILITY, 5e-7
    yield "consistency", scores["consistency"], CONSISTENCY, 5e-7
    yield "distance to ale", distances["ale"], DISTANCE_TO_ALE, 5e-7


CHECKS = [published_importances]


def main(data):
    failed = False
    for check in CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            for name, found, expected, allowed in check(data, Project(Path(folder))):
                expected = pd.Series(expected)
                gap = np.abs(found.loc[expected.index].to_numpy() - expected.to_numpy()).max()
                failed |= not gap <= allowed
                outcome = "ok" if gap <= allowed else "FAILED"
                print(f"{outcome}: {name}, {len(expected)} values, largest gap {gap:.1e}")
    return failed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
