"""Whole commands and calls, beside release 0.1.0, a peer, or the same run on one machine."""

import json
import os
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

import slurm
from benchmarks import ranking
from benchmarks.agnostic import ask_alibi
from benchmarks.runs import RELEASE, new_folder, run_study
from benchmarks.shapes import SHAPES, Shape, table_of, write_study
from benchmarks.tables import LEARNER
from benchmarks.timing import CORES, Comparison, by_turns
from builders import case_of
from xai_audit import pipeline
from xai_audit.config.root import read_study

# The release is stopped once it has taken this many times as long, unless PATIENCE says otherwise.
PATIENCE = float(os.environ.get("PATIENCE", "inf"))
LIVE = """
import json, sys, time
from xgboost import XGBClassifier
from benchmarks.shapes import SHAPES, table_of
from xai_audit import audit
training, table = (table_of(SHAPES[sys.argv[1]], seed) for seed in (1, 0))
model, times = XGBClassifier().fit(training.drop(columns="y"), training.y), [time.perf_counter()]
for _ in range(2):
    audit(model, table, "y", progress=False)
    times.append(time.perf_counter())
print(json.dumps(times))
"""


@cache
def _compile(command, model):
    """Neither side is to pay for the first run after its install."""
    study = write_study(Shape(300, 14, model=model), new_folder()) | {"folds": 1, "metrics": []}
    run_study(study | {"methods": ["tree_shap", "shapley", "drop_min"]}, command=command)


def against_release(name, data):
    shape = SHAPES[name]
    for command in ("xai-audit run", RELEASE):
        _compile(command, "forest" if shape.model == "forest" else "xgboost")
    ours = run_study(study := write_study(shape, new_folder()))
    live = name in ("small", "usual")
    if live:
        # As after an install, nothing is compiled yet.
        fresh = os.environ | {"NUMBA_CACHE_DIR": str(new_folder())}
        times = subprocess.check_output([sys.executable, "-c", LIVE, name], env=fresh)
        first, second = np.diff(json.loads(times))
    theirs = run_study(
        study, command=RELEASE, most_seconds=np.inf if live else PATIENCE * ours.seconds
    )
    peer = "0.1.0" if theirs.results else "0.1.0, stopped"
    yield Comparison(f"{name}, every default", peer, theirs.seconds, ours.seconds, ours.profile)
    if live:
        check = f"{first:.1f} s for the first call after an install"
        yield Comparison(f"{name}, by `audit()`", peer, theirs.seconds, second, check)


def one_method(data):
    """alibi's time is that of its call alone."""
    frame, folder = table_of(Shape(int(os.environ.get("ROWS", 12_000)), 20)), new_folder()
    XGBClassifier().fit(frame.drop(columns="y"), frame.y).save_model(folder / "model.json")
    frame.to_csv(folder / "table.csv", index=False)
    study = {"data": str(folder / "table.csv"), "target": "y", "folds": 1}
    folds = pipeline.prepare(read_study(study)).data.folds
    split = folds.split(folds.names[0])
    case = case_of(split, LEARNER.fit(split.schema, split.train.x, split.train.y), threads=CORES)
    theirs = ask_alibi(case, "ale", folds.rows.x)["seconds"]
    study |= {"model": str(folder / "model.json"), "methods": ["ale"], "metrics": []}
    ((_, ours),) = by_turns(partial(run_study, study | {"explain_rows": "all"}), rounds=2)
    yield Comparison(f"ALE on {len(frame):,} rows, whole command", "alibi", theirs, ours.seconds)


def on_slurm(data):
    records, queries, sizes = ranking.corpus(data)
    papers = ranking.recombined(records, {subset: size // 10 for subset, size in sizes.items()})
    study = ranking.study_of(papers, queries, [method.name for method in ranking.METHODS])
    here = run_study(study)
    with slurm.cluster(cpus=CORES) as inside:
        there = run_study(study, "--slurm", "--cores", str(CORES), before=inside)
    same = pd.read_csv(here.results / "scores.csv").equals(
        pd.read_csv(there.results / "scores.csv")
    )
    work, check = (
        f"{len(sizes)} subsets on a one-node SLURM",
        f"Equal scores: {same}; {here.profile}",
    )
    yield Comparison(work, "The same run here", here.seconds, there.seconds, check)


BENCHMARKS = {
    **{f"release_{name}": partial(against_release, name) for name in SHAPES},
    "one_method": one_method,
    "slurm": on_slurm,
}
