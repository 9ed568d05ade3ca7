"""How often the verdict is right, beside the papers' metrics. Nothing here is timed."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.runs import new_folder, run_study
from benchmarks.timing import CORES
from simulation import PAPERS, TASKS, rates
from xai_audit import audit
from xai_audit.metrics.base import Sampling
from xai_audit.table.settings import TableStudy
from xai_audit.verdict.intervals import estimate

RUNS = 200
TABLES = {
    "pe_malware.csv": "Malware",
    "clamp_raw.csv": "class",
    "clamp_integrated.csv": "class",
    "spambase.data": "email",
}
FIVE_TABLES = {
    "winequality-white.csv": "quality",
    "housing.csv": "median_house_value",
    "spambase.data": "email",
    "clamp_integrated.csv": "class",
    "pe_malware.csv": "Malware",
}


def simulation(data):
    events = ["false winner", "best called worse", "best wins", "covered", "decided"]
    yield f"\n| Rows | Task | Question | {' | '.join(events)} |\n|{'---|' * (len(events) + 3)}"
    cases = list(itertools.product((2000, 500, 30), TASKS))
    with threadpool_limits(1):
        found = Parallel(CORES)(
            delayed(rates)(task, rows, range(1000, 1000 + RUNS)) for rows, task in cases
        )
    for (rows, task), questions in zip(cases, found, strict=True):
        for question, shares in questions.items():
            cells = " | ".join(f"{shares[event]:.1%}" for event in events)
            yield f"| {rows} | {task} | {question} | {cells} |"
    yield "\n| A wrong choice on 2,000 rows by | rows | model | task |\n|---|---|---|---|"
    for name in ("verdict", *PAPERS):
        shares = (np.mean([one[q][name] for one in found[: len(TASKS)]]) for q in found[0])
        yield f"| {name} | {' | '.join(map('{:.1%}'.format, shares))} |"


def seeds(data):
    """Is a method that one seed recommends ever called worse under another?"""
    yield "\n| Table | Question | Recommended | Of those, called worse |\n|---|---|---|---|"
    for file, target in FIVE_TABLES.items() if data else []:
        table = pd.read_csv(data / "tables" / file, sep=None, engine="python")
        table = table.rename(columns=str.strip)
        methods = [name for name in TableStudy.default_methods if name not in ("hfd", "anchor")]
        task = "regression" if table[target].nunique() > 2 else "classification"
        settings = {"methods": methods, "metrics": ["row_fidelity", "fidelity"], "task": task}
        runs = [
            audit("xgboost", table, target, seed=n, progress=False, **settings) for n in range(5)
        ]
        verdicts = [run.verdict for run in runs]
        standings = pd.concat(run.standings for run in runs)
        for question, own in standings.groupby("question", sort=False):
            chosen = Counter(verdict[question]["recommended"] or "none" for verdict in verdicts)
            worse = own[own.method.isin(chosen) & (own.status == "worse than the best")].method
            named = ", ".join(f"{method} {times}" for method, times in chosen.most_common())
            yield f"| {file} | {question} | {named} | {', '.join(worse) or 'none'} |"


def savings(data):
    """Does cheap retraining ever make a winner of a method that exact retraining calls worse?"""
    yield "\n| Table | Winners by default | Winners, exactly | Worse, exactly | Both | Mean gap |"
    yield "|---" * 6 + "|"
    tables = TABLES | FIVE_TABLES | {"adult-train.csv": "last"} if data else {}
    studies = [{"data": str(data / "tables" / file), "target": y} for file, y in tables.items()]
    for study in [{"data": {"example": "breast_cancer"}, "target": "target"}, *studies]:
        study |= {"task": "regression"} if study["target"] == "quality" else {}
        study, folder, found = study | {"metrics": ["cumulative_auc"]}, new_folder(), []
        for more in ({}, {"retrain_rows": "all"}):
            results = run_study(study | more, folder=folder).results
            found.append(pd.read_csv(results / "standings.csv", index_col="method"))
        cheap, exact = found
        won, worse = (
            cheap.index[cheap.status == "winner"],
            exact.index[exact.status == "worse than the best"],
        )
        named = won, exact.index[exact.status == "winner"], worse, won.intersection(worse)
        cells = " | ".join(
            ", ".join(some) if 0 < len(some) < 4 else str(len(some)) for some in named
        )
        gap = (cheap.value - exact.value).abs().mean()
        yield f"| {str(study['data']).rpartition('/')[2]} | {cells} | {gap:.0f} |"


def hfd_against_tree_shap(data):
    """By the damage that retraining shows, in log loss. Above 0, HFD's order is the better."""
    yield "\n| Table | TreeSHAP | HFD less TreeSHAP | 95% interval |\n|---|---|---|---|"
    for file, target in TABLES.items() if data else []:
        study = {
            "data": str(data / "tables" / file),
            "target": target,
            "metrics": ["cumulative_auc"],
        }
        results = run_study(
            study | {"methods": ["hfd", "tree_shap"], "random_orders": 0, "retrain_rows": "all"}
        ).results
        scores = pd.read_csv(results / "scores_by_dataset.csv").pivot_table(
            "value", "dataset", "method"
        )
        gap = estimate((scores.hfd - scores.tree_shap).to_numpy(), Sampling.RETRAINED)
        interval = f"{gap.low:.4f} to {gap.high:.4f}"
        yield f"| {file} | {scores.tree_shap.mean():.3f} | {gap.value:.4f} | {interval} |"


BENCHMARKS = {
    "simulation": simulation,
    "seeds": seeds,
    "savings": savings,
    "hfd_against_tree_shap": hfd_against_tree_shap,
}
