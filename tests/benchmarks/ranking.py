"""Huang's four methods on the built-in ranker."""

import gzip
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import shap

import papers
from benchmarks.runs import new_folder, run_study
from benchmarks.timing import CORES, Comparison, by_turns
from builders import case_of
from xai_audit.methods.ale import ale
from xai_audit.methods.alibi import ALIBI
from xai_audit.methods.anchor import anchor
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.kernel_shap import kernel_shap
from xai_audit.methods.shapley import shapley
from xai_audit.ranking.built_in import BuiltInRanker
from xai_audit.ranking.papers import decode
from xai_audit.ranking.subsets import read_subset
from xai_audit.support.files import load

SUBSET = "cs.FL"
SHAP_ROWS, ANCHOR_ROWS = 300, 40
METHODS = [shapley, kernel_shap, ale, anchor]


def corpus(data):
    """The records, the queries, and each subset's full size."""
    if not data:
        return papers.records(9000), papers.QUERIES, dict.fromkeys(papers.QUERIES, 30_000)
    folder = data / "papers"
    with gzip.open(folder / "papers.jsonl.gz", "rt") as file:
        records = list(map(json.loads, file))
    queries = pd.read_csv(folder / "queries.csv", index_col="subset")["query"].to_dict()
    sizes = pd.read_csv(folder / "published_runs.csv", index_col="subset")["n_papers"].to_dict()
    return records, queries, sizes


def study_of(records, queries, methods):
    path = papers.write_records(new_folder() / "papers.jsonl", records)
    study = {"kind": "ranking", "data": str(path), "queries": queries, "explain_rows": "all"}
    return study | {"methods": methods, "metrics": ["stability", "consistency"][: len(methods)]}


def ranker(data):
    records, queries, _ = corpus(data)
    study = study_of(records, queries, ["random"])
    work = run_study(study).results / "work"
    trained = load(work / "ranker.pkl")
    split, query, texts = read_subset(work / "subsets" / f"{SUBSET}.jsonl", 0, halved=False)
    x = split.explain.x

    def ours():
        model = BuiltInRanker(trained.booster, trained.cuts).bind(query, texts)
        case = case_of(split, model, explain_rows="all", threads=CORES)
        case.coalitions = coalitions_of(case)
        return {method.name: method.explain(case).explanation for method in METHODS}

    def score(rows):
        # shap takes a missing value for one that never varies, so -1 stands for an absent field.
        return trained.score(query, decode(np.where(rows == -1, np.nan, rows), texts))

    sample = np.random.default_rng(0).choice(len(x), SHAP_ROWS, replace=False)
    some = np.nan_to_num(x[sample], nan=-1)
    absent = np.full((1, x.shape[1]), -1.0)
    (seconds, found), (exact, values), (kernel, _) = by_turns(
        ours,
        lambda: shap.ExactExplainer(score, absent)(some, silent=True).values,
        lambda: shap.KernelExplainer(score, absent).shap_values(some, l1_reg=0, silent=True),
    )
    command = [ALIBI.python, Path(__file__).with_name("alibi_ranker.py"), work, SUBSET, query]
    printed = subprocess.run([*command, str(ANCHOR_ROWS)], capture_output=True, check=True).stdout
    peers = {"exact": exact * len(x) / SHAP_ROWS, "kernel": kernel * len(x) / SHAP_ROWS}
    peers |= json.loads(printed)
    gap = np.abs(values - found["shapley"].per_row[sample]).max()
    parts = ", ".join(f"{name} {value:.1f} s" for name, value in peers.items())
    yield Comparison(
        f"Four methods on {SUBSET}, {len(x):,} papers",
        f"shap and alibi ({parts})",
        sum(peers.values()),
        seconds,
        f"Shapley values within {gap:.0e}",
    )


def recombined(records, sizes):
    """Each field comes from another random paper of the subset, so that rows differ."""
    rng = np.random.default_rng(0)
    made = 0
    for subset, size in sizes.items():
        own = [record for record in records if subset in record["categories"]]
        for donors in rng.integers(len(own), size=(size, 6)).tolist():
            made += 1
            fields = ("title", "abstract", "venue", "authors", "year", "n_citations")
            record = {f: own[n].get(f) for f, n in zip(fields, donors, strict=True)}
            # A number in front makes every text new work, as real papers are.
            unique = {f: f"{made} {record[f] or ''}" for f in ("title", "abstract")}
            yield record | unique | {"id": made, "categories": [subset]}


def full_size(data):
    records, queries, sizes = corpus(data)
    for share in (0.1, 1):
        scaled = {subset: round(size * share) for subset, size in sizes.items()}
        study = study_of(recombined(records, scaled), queries, [m.name for m in METHODS])
        yield run_study(study).row(f"{sum(scaled.values()):,} papers in {len(sizes)} subsets")


BENCHMARKS = {"ranker": ranker, "full_size": full_size}
