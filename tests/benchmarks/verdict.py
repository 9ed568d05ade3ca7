"""How often the verdict is right, beside the papers' metrics. Nothing here is timed."""

from collections import Counter

import pandas as pd

from benchmarks.runs import run_study
from simulation import KIMS, STEPS, TASKS, one_run
from xai_audit.metrics.base import Sampling
from xai_audit.verdict.intervals import estimate

RUNS = 200
TABLES = {
    "pe_malware.csv": "Malware",
    "clamp_raw.csv": "class",
    "clamp_integrated.csv": "class",
    "spambase.data": "email",
}


def simulation(data):
    checks = ["false winner", "truth wins", "worse excluded", "covered", "a winner is wrong"]
    totals = Counter()
    yield f"\n| Task | Question | {' | '.join(checks)} |\n|{'---|' * (len(checks) + 2)}"
    for task in TASKS:
        counts = Counter()
        for run in range(RUNS):
            counts.update(one_run(task, run))
        totals.update(counts)
        for question in STEPS:
            cells = " | ".join(f"{counts[question, check]:.0f}" for check in checks)
            yield f"| {task} | {question} | {cells} |"
    events = [(question, event) for question in STEPS for event in ("wrong", "abstains")]
    yield f"\n| Choice by | {' | '.join(map(': '.join, events))} |\n|{'---|' * 5}"
    for name in ["verdict", "stability", "consistency", *KIMS]:
        yield f"| {name} | {' | '.join(str(totals[q, f'{name} {e}']) for q, e in events)} |"


def hfd_against_tree_shap(data):
    """By the damage that retraining shows, in log loss. Above 0, HFD's order is the better."""
    yield "\n| Table | TreeSHAP | HFD less TreeSHAP | 95% interval |\n|---|---|---|---|"
    for file, target in TABLES.items() if data else []:
        study = {
            "data": str(data / "tables" / file),
            "target": target,
            "metrics": ["cumulative_auc"],
        }
        results = run_study(study | {"methods": ["hfd", "tree_shap"], "random_orders": 0}).results
        scores = pd.read_csv(results / "scores_by_dataset.csv").pivot_table(
            "value", "dataset", "method"
        )
        gap = estimate((scores.hfd - scores.tree_shap).to_numpy(), Sampling.RETRAINED)
        interval = f"{gap.low:.4f} to {gap.high:.4f}"
        yield f"| {file} | {scores.tree_shap.mean():.3f} | {gap.value:.4f} | {interval} |"


BENCHMARKS = {"simulation": simulation, "hfd_against_tree_shap": hfd_against_tree_shap}
