"""Tasks whose truth is known, and methods of known quality, put through the real verdict."""

from functools import cache

import numpy as np
import pandas as pd

from builders import Function, attribution_of, summary_of
from xai_audit import pipeline
from xai_audit.common.dealing import deal, halves
from xai_audit.common.learner import Learner
from xai_audit.common.options import MARGIN, CumulativeOptions, DropColumnOptions, JudgeOptions
from xai_audit.common.results import Quality
from xai_audit.common.stages import Shard
from xai_audit.config.catalogue import all_metrics
from xai_audit.core.split import Feature, Rows, Schema
from xai_audit.table.folded import FoldedTable, fold_names
from xai_audit.table.masker import ColumnMasker
from xai_audit.verdict.evidence import Measured

WIDTH, FOLDS = 6, 5
TASKS = ["linear", "interaction", "copied", "zero_heavy"]
PAPERS = [
    "stability",
    "consistency",
    "cumulative_auc",
    "single_spearman",
    "ratio_std",
    "covariance",
]
SCHEMA = Schema([Feature(f"x{column}") for column in range(WIDTH)], "binary", ["0", "1"])


def draw(task, size, rng):
    x = rng.normal(size=(size, WIDTH))
    if task == "copied":
        x[:, 1] = x[:, 0]
    if task == "zero_heavy":
        x = (1 + np.abs(x)) * (rng.random(x.shape) < 0.25)
    logit = {
        "linear": x @ [2, 1.2, 0.8, 0.4, 0.2, 0],
        "interaction": 2 * x[:, 0] * x[:, 1] + x[:, 2] + 0.5 * x[:, 3],
        "copied": x @ [1.5, 0, 1, 0.6, 0.3, 0],
        "zero_heavy": x @ [2, -1.5, 1, -0.6, 0.3, 0] - 0.5,
    }[task]
    return Rows(x, (rng.logistic(size=size) < logit) * 1.0, np.arange(size))


class Discriminant(Learner):
    """Fisher's discriminant on all products of two columns, which has a closed form."""

    def fit(self, schema, x, y, weight=None):
        def padded(x):
            return np.column_stack([x, np.ones(len(x))])

        first, second = np.triu_indices(x.shape[1] + 1)
        basis, signs = padded(x)[:, first] * padded(x)[:, second], 2 * y - 1
        weights = np.linalg.solve(basis.T @ basis + 10 * np.eye(len(first)), basis.T @ signs)
        form = np.zeros((x.shape[1] + 1,) * 2)
        form[first, second] = 2 * weights / np.mean((signs - basis @ weights) ** 2)
        return Function(lambda x: np.einsum("ij,ij->i", (rows := padded(x)) @ form, rows))


@cache
def model_of(task):
    rows = draw(task, 1000, np.random.default_rng(TASKS.index(task)))
    return Discriminant().fit(SCHEMA, rows.x, rows.y)


def methods_on(split, model, rng):
    """All start from a quadratic's Shapley values: the mean of the effect first and last."""
    x, centre, alone = (
        split.explain.x[:, None],
        split.train.x.mean(axis=0),
        np.eye(WIDTH, dtype=bool),
    )

    def output(kept):
        return model.predict(np.where(kept, x, centre).reshape(-1, WIDTH)).reshape(len(x), -1)

    exact = (output(alone) - output(False) + output(True) - output(~alone)) / 2
    noise = np.abs(exact).mean() * rng.normal(size=(3, *exact.shape))
    tenth = rng.random((len(x), 1)) < 0.1
    erratic = {
        f"erratic {spread}": exact * rng.lognormal(0, spread, WIDTH) + spread / 2 * noise[1]
        for spread in (0.4, 0.8, 1.2)
    }
    return erratic | {
        "exact": exact,
        "nearly tied": exact + noise[0] / 5,
        "reversed on a tenth": np.where(tenth, -exact, exact),
        "noise on a tenth": np.where(tenth, 10 * noise[2], exact),
        "noise": noise[2],
        "constant": np.broadcast_to(np.arange(1.0, WIDTH + 1), exact.shape),
    }


def one_run(task, judged_rows, run):
    """A line per question and method."""
    rng, names = np.random.default_rng([TASKS.index(task), judged_rows, run]), fold_names(FOLDS)
    rows, model = draw(task, 2 * judged_rows, rng), model_of(task)
    fold = deal(rows.ids, strata := rows.y.astype(int), FOLDS, rng)
    table = FoldedTable(SCHEMA, rows, names, fold, halves(rows.ids, strata, fold, rng), True)
    models = dict.fromkeys(names, model)
    shard = Shard([[name] for name in names], table.split, models, ColumnMasker, given=True)
    said = [
        attribution_of(split, method, values, run)
        for split in map(table.split, names)
        for method, values in methods_on(split, model, rng).items()
    ]
    measured = Measured(
        said, [Quality("", "log_loss", 0, 1)], pipeline.judge(shard, said, JudgeOptions(run))
    )
    for number in range(1, FOLDS + 1):
        given = shard, Discriminant(), number
        measured.retrained.extend(pipeline.retrain(*given, said, CumulativeOptions(run)))
        measured.reference.extend(pipeline.drop_column(*given, DropColumnOptions(run)))
    summary = summary_of(SCHEMA.names, measured, map(all_metrics().get, PAPERS), seed=run)
    choices = {name: _best(summary, name, rng) for name in PAPERS}
    for question, answer in summary.verdict.answers.items():
        gains = answer.gains
        for method, found in answer.standings.items():
            chosen = choices | {"verdict": answer.recommended}
            yield {
                "run": run,
                "question": question,
                "method": method,
                "status": str(found.status),
                "gain": gains.mean(gains.methods[method]),
                "search": 0 if gains.searched is None else gains.mean(gains.searched.mean(axis=0)),
                **vars(found.estimate),
                **{name: method == choice for name, choice in chosen.items()},
            }


def rates(task, judged_rows, runs):
    """By question, the share of runs with each event. A method's truth is its fidelity over all
    the runs together."""
    lines = pd.DataFrame(line for run in runs for line in one_run(task, judged_rows, run))
    found = {}
    for question, own in lines.groupby("question", sort=False):
        gains = own.groupby("method").gain.mean()
        truth = 100 * gains / max(gains.max(), own.search.mean())
        own = own.assign(truth=own.method.map(truth))
        far_behind, best = own.truth < truth.max() - 2 * MARGIN, own[own.method == truth.idxmax()]
        found[question] = {
            "false winner": own[far_behind & (own.status == "winner")].run.nunique() / len(runs),
            "best called worse": (best.status == "worse than the best").mean(),
            "best wins": (best.status == "winner").mean(),
            "covered": own.truth.between(own.low, own.high).mean(),
            "decided": (own.status != "undecided").mean(),
            **{name: (own[name] & far_behind).sum() / len(runs) for name in ("verdict", *PAPERS)},
        }
    return found


def _best(summary, metric, rng):
    sign = 1 if summary.measures[metric].better == "higher" else -1
    values = {m: sign * e.value for m, e in summary.estimates[metric].items() if e.value == e.value}
    return rng.choice([m for m, value in values.items() if value >= max(values.values()) - 1e-12])
