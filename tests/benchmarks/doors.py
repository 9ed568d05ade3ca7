"""Each feature by the command and by `audit()`, at one size and at ten times that."""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

FIDELITY = ["row_fidelity", "fidelity"]
OF_VALUES = ["comprehensiveness", "sufficiency", "faithfulness_correlation", "max_sensitivity"]


def _table(rows, folder):
    from xgboost import XGBClassifier

    from benchmarks.shapes import Shape, table_of

    training, table = table_of(Shape(5000, 24), seed=1), table_of(Shape(rows, 24))
    model = XGBClassifier().fit(training.drop(columns="y"), training.y)
    model.save_model(folder / "model.json")
    table.assign(client=table.index, region=table.index % 6).to_csv("table.csv", index=False)
    return {"data": "table.csv", "target": "y", "model": "model.json", "id": "client"}


def verdict(rows, folder):
    from xai_audit.table.settings import TableStudy

    methods = [name for name in TableStudy.default_methods if name != "hfd"]
    return _table(rows, folder) | {"methods": methods, "metrics": FIDELITY}


def metrics(rows, folder):
    return _table(rows, folder) | {"methods": ["tree_shap", "lime", "ale"], "metrics": OF_VALUES}


def decisions(rows, folder):
    study = _table(rows, folder)
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 24))).add_prefix("x")
    values.rename_axis("client").to_csv("vendor.csv")
    methods = ["tree_shap", {"name": "imported", "as": "vendor", "file": "vendor.csv"}]
    asked = {"toward": 1, "subgroups": ["region"], "explain_rows": "all"}
    return study | asked | {"methods": methods, "metrics": FIDELITY}


def words(count, folder):
    from benchmarks import text
    from benchmarks.words import SENTENCES

    rng, known = np.random.default_rng(0), " ".join(SENTENCES).split()
    texts = [" ".join(rng.choice(known, rng.integers(5, 30))) for _ in range(count)]
    pd.DataFrame({"text": texts}).to_csv("texts.csv", index=False)
    model = str(text.classifier())
    return {"kind": "text", "data": "texts.csv", "model": model, "explain_rows": "all"}


def maps(count, folder):
    from benchmarks import images

    study = {"kind": "image", "data": str(images.generated(count)), "model": images.VIT}
    return study | {"methods": ["grad_cam", "saliency", "random"]}


SIZES = {verdict: 20_000, metrics: 20_000, decisions: 20_000, words: 15, maps: 8}


def _both_doors(feature, data):
    from contextlib import chdir

    from benchmarks.runs import new_folder, run_study
    from benchmarks.timing import run_process

    for size in (SIZES[feature], 10 * SIZES[feature]):
        with chdir(folder := new_folder()):
            study = feature(size, folder)
        work = f"{feature.__name__}, {size:,}"
        yield run_study(study, folder=folder).row(f"{work}, by the command")
        peak_mb = run_process([sys.executable, "-P", __file__, json.dumps(study)], folder)
        called, saved, compared = np.diff(json.loads((folder / "times.json").read_text()))
        more = f"{peak_mb:,.0f} MB; seconds to save {saved:.1f}, to compare {compared:.1f}"
        yield f"| {work}, by `audit()` | | | {called:.0f} s | | {more} |"


BENCHMARKS = {f"doors_{feature.__name__}": partial(_both_doors, feature) for feature in SIZES}

if __name__ == "__main__":
    from xai_audit import audit

    study = json.loads(sys.argv[1])
    model, data = study.pop("model"), study.pop("data")
    if study.get("kind") != "image":
        data = pd.read_csv(data)
    if study.get("kind") == "text":
        data = data.text.to_list()
    times = [time.perf_counter()]
    result = audit(model, data, study.pop("target", None), progress=False, **study)
    times.append(time.perf_counter())
    result.save("saved")
    times.append(time.perf_counter())
    result.compare("results/bench")
    Path("times.json").write_text(json.dumps([*times, time.perf_counter()]))
