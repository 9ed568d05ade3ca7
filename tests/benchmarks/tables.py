"""Kim's experiment and its stages, on the PE-header table."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import shap
import xgboost
from sklearn.inspection import permutation_importance

from benchmarks import plain_kim
from benchmarks.runs import new_folder, run_study
from benchmarks.shapes import Shape, table_of
from benchmarks.timing import CORES, Comparison, by_turns, run_process
from builders import case_of
from xai_audit import pipeline
from xai_audit.config.root import read_study
from xai_audit.methods import permutation as permutation_method
from xai_audit.support.files import write
from xai_audit.support.parallel import thread_map
from xai_audit.table.boosted.learner import BoostedLearner

KIMS_METHODS = ["drop_min", "drop_max", "drop_mean", "permutation", "tree_shap", "hfd"]
KIMS_CRITERIA = ["cumulative_auc", "single_spearman", "ratio_std", "covariance"]
LEARNER = BoostedLearner(n_estimators=100, learning_rate=0.1, max_depth=6)


@cache
def table_file(data):
    if data:
        return data / "tables" / "pe_malware.csv"
    rng = np.random.default_rng(0)
    x = rng.poisson(rng.lognormal(0, 2, 50), (20_000, 50)) * (rng.random((20_000, 50)) < 0.7)
    frame = pd.DataFrame(x).add_prefix("field")
    signal = np.log1p(x[:, :20]) @ rng.normal(size=20) + rng.normal(size=len(x))
    frame["Malware"] = (signal > np.median(signal)).astype(int)
    frame.to_csv(path := new_folder() / "generated.csv", index=False)
    return path


@cache
def folded(data):
    study = read_study({"data": str(table_file(data)), "target": "Malware"})
    return pipeline.prepare(study).data.folds


@cache
def first_fold(data):
    """The data set, our model, and the same model as the peers take it."""
    split = folded(data).split("fold1")
    x, y = split.train.x, split.train.y
    return split, LEARNER.fit(split.schema, x, y), plain_kim.fit(x, y)


def whole_command(data):
    yield _kim(table_file(data), "Malware")


def whole_command_elsewhere(data):
    """On tables that no shortcut was made for: a real one, and a dense one without zeros."""
    if data:
        yield _kim(data / "tables" / "spambase.data", "email")
    table_of(Shape(3000, 24)).to_csv(file := new_folder() / "dense.csv", index=False)
    yield _kim(file, "y")


def _kim(file, target):
    study = {"data": str(file), "target": target, "score": "accuracy"}
    study |= {
        "methods": KIMS_METHODS,
        "metrics": KIMS_CRITERIA,
        "random_orders": 0,
        "retrain_rows": "all",
    }
    output = new_folder() / "plain.csv"
    script = [sys.executable, plain_kim.__file__, file, target, output]
    (theirs, _), (ours, run) = by_turns(
        lambda: run_process(script), lambda: run_study(study), rounds=1
    )
    scores = pd.read_csv(run.results / "scores.csv").set_index(["metric", "method"]).value
    plain = pd.read_csv(output, index_col="method").cumulative_auc
    gap = (scores["cumulative_auc"] - plain).abs().max()
    check = f"`cumulative_auc` within {gap:.3f}, on other folds"
    work = f"Kim's experiment on {file.name}"
    return Comparison(work, "plain script", theirs, ours, f"{check}; {run.profile}")


def drop_column(data):
    split, model, _ = first_fold(data)
    train = split.train.x.astype(np.float32)
    judge = split.judge.x.astype(np.float32)
    drops = [[column] for column in range(train.shape[1])]

    def refit(dropped):
        smaller = plain_kim.fit(np.delete(train, dropped, axis=1), split.train.y)
        return smaller.predict(np.delete(judge, dropped, axis=1), output_margin=True)

    def quickly():
        without = LEARNER.without(split, model)
        return thread_map(lambda dropped: without(dropped)(split.judge.x), drops, CORES)

    (theirs, literal), (ours, found) = by_turns(
        lambda: [refit(dropped) for dropped in drops], quickly
    )
    same = sum(np.array_equal(a, b[:, 0]) for a, b in zip(literal, found, strict=True))
    check = f"{same} of {len(drops)} give identical predictions"
    yield Comparison("Drop-column, one fold", "refit loop", theirs, ours, check)


def hfd(data):
    write(table := new_folder() / "table.pkl", folded(data))
    folds = folded(data).names[:CORES]

    def side(name, fold):
        output = new_folder() / f"{name}-{fold}.npy"
        command = [sys.executable, "-m", "benchmarks.hfd_side", name, table, fold, output]
        return run_process(command), np.load(output)

    # Each side uses all cores in its own way: XGBoost's threads, or the workflow's job per fold.
    with ThreadPoolExecutor(CORES) as pool:
        (theirs, literal), (ours, found) = by_turns(
            lambda: [side("literal", fold) for fold in folds],
            lambda: list(pool.map(lambda fold: side("ours", fold), folds)),
        )
    gap = max(np.abs(a[1] - b[1]).max() for a, b in zip(literal, found, strict=True))
    check = f"importances within {gap:.0e}"
    yield Comparison(f"HFD, {len(folds)} folds", "literal algorithm", theirs, ours, check)
    peaks = (max(peak for peak, _ in runs) for runs in (literal, found))
    yield Comparison("HFD, peak memory of a fold", "literal algorithm", *peaks, unit="MB")


def permutation(data):
    split, model, peer_model = first_fold(data)
    x = split.explain.x.astype(np.float32)
    y = split.explain.y

    def ours_on_a_fresh_model():
        case = case_of(split, fresh(model), "accuracy", threads=CORES)
        return permutation_method.permutation.explain(case).explanation.importance

    (theirs, peer), (ours, found) = by_turns(
        lambda: permutation_importance(peer_model, x, y, n_repeats=5).importances_mean,
        ours_on_a_fresh_model,
        rounds=5,
    )
    check = f"correlation {np.corrcoef(peer, found)[0, 1]:.3f}, with other shuffles"
    yield Comparison(f"Permutation, {len(x):,} rows", "scikit-learn", theirs, ours, check)


def tree_shap(data):
    for size in (2_000, 100_000):
        yield _tree_shap(data, size)


def _tree_shap(data, size):
    from woodelf import WoodelfExplainer

    _, model, peer_model = first_fold(data)
    rows = folded(data).rows.x
    rng = np.random.default_rng(0)
    booster = peer_model.get_booster()
    x = rows[rng.choice(len(rows), size, replace=size > len(rows))].astype(np.float32)
    frame = pd.DataFrame(x).add_prefix("f")
    peers = {
        "shap": lambda: shap.TreeExplainer(peer_model).shap_values(x, check_additivity=False),
        "XGBoost": lambda: booster.predict(xgboost.DMatrix(x), pred_contribs=True)[:, :-1],
        "woodelf": lambda: WoodelfExplainer(booster).shap_values(frame, verbose=False),
    }
    (ours, found), *others = by_turns(
        lambda: fresh(model).tree_shap(x, np.zeros(size, dtype=int), CORES).values, *peers.values()
    )
    peer, (theirs, values) = min(zip(peers, others, strict=True), key=lambda pair: pair[1][0])
    check = f"values within {np.abs(found - np.asarray(values)).max():.0e}"
    return Comparison(f"TreeSHAP, {size:,} rows", f"{peer}, the fastest", theirs, ours, check)


def fresh(model):
    """The model without what it has cached."""
    return type(model)(model.booster)


BENCHMARKS = {
    "whole_command": whole_command,
    "whole_command_elsewhere": whole_command_elsewhere,
    "drop_column": drop_column,
    "hfd": hfd,
    "permutation": permutation,
    "tree_shap": tree_shap,
}
