"""Tasks whose truth is known, and methods of known quality, put through the real verdict."""

import itertools
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from builders import Function, summary_of
from xai_audit import pipeline
from xai_audit.common.dealing import deal, halves
from xai_audit.common.learner import Learner
from xai_audit.common.options import CumulativeOptions, JudgeOptions
from xai_audit.common.results import Quality, Reference
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import SCORES
from xai_audit.common.stages import Shard
from xai_audit.config.catalogue import all_metrics
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.methods.game import all_coalitions
from xai_audit.metrics._judging import output_changes
from xai_audit.support.memo import Memo
from xai_audit.table.folded import FoldedTable, fold_names
from xai_audit.table.masker import ColumnMasker
from xai_audit.verdict.answers import Status, answer
from xai_audit.verdict.evidence import Measured
from xai_audit.verdict.summary import faithfulness

WIDTH, ROWS, FOLDS, FRESH_ROWS = 6, 1000, 5, 3000
TASKS = ["linear", "interaction", "copied", "zero_heavy"]
NOISES = {"truth": 0, "slight noise": 0.7, "some noise": 1.5, "much noise": 3}
METHODS = [*NOISES, "fresh random", "reversed", "equal"]
KIMS = ["cumulative_auc", "single_spearman", "ratio_std", "covariance"]
# A choice is wrong if it gives up this much of what the true order gains over chance.
TOLERATED_LOSS = 0.1

SCHEMA = Schema([Feature(f"x{column}") for column in range(WIDTH)], "binary", ["0", "1"])
SETS, BITS = all_coalitions(WIDTH), 2 ** np.arange(WIDTH)
ORDERS = np.array(list(itertools.permutations(range(WIDTH))))
NUMBER_OF = {tuple(order): number for number, order in enumerate(ORDERS.tolist())}
# By order and step, the number of the set of its first features, from none to all.
FIRST = np.insert(np.cumsum(BITS[ORDERS], axis=1), 0, 0, axis=1)
STEPS = {"model": np.stack([FIRST, BITS.sum() - FIRST], axis=1), "task": FIRST[:, 1:-1]}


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
        weights = np.linalg.solve(basis.T @ basis + np.eye(len(first)), basis.T @ signs)
        form = np.zeros((x.shape[1] + 1,) * 2)
        form[first, second] = 2 * weights / np.mean((signs - basis @ weights) ** 2)
        return Function(lambda x: np.einsum("ij,ij->i", (rows := padded(x)) @ form, rows))


def tables_of(split, score="log_loss"):
    """The model, and per question a score for every set of removed features."""
    model = Discriminant().fit(SCHEMA, split.train.x, split.train.y)
    retraining = Retraining(split, Discriminant(), SCORES[score], model)
    return model, {
        "model": removals_of(split, model),
        "task": retraining.scores([split.judge], [SETS])[0],
    }


def removals_of(split, model):
    masker = ColumnMasker(split, model)
    return output_changes(masker, masker.removal(10**9, None, None), SETS)


def worth_of_orders(question, table):
    """The question's metric for each of all orders, written out apart from the product's."""
    curves = table[STEPS[question]]
    heights = (curves[..., 1:] + curves[..., :-1]).mean(axis=-1) / 2
    return heights[:, 0] - heights[:, 1] if question == "model" else heights


def importance_of(method, true_order, rng):
    truth = WIDTH - np.argsort(true_order)
    if method in NOISES:
        return truth + NOISES[method] * rng.normal(size=WIDTH)
    return {"reversed": WIDTH + 1.0 - truth, "equal": np.ones(WIDTH)}.get(method, rng.random(WIDTH))


@cache
def population(task, training_sets):
    """Per question: each order's mean worth, and how often each method gives each order."""
    rng, found = np.random.default_rng([TASKS.index(task), 1]), {}
    parts = (
        (draw(task, ROWS * (FOLDS - 1) // FOLDS, rng), draw(task, FRESH_ROWS, rng))
        for _ in range(training_sets)
    )
    tables = [tables_of(Split("", SCHEMA, train, fresh, fresh))[1] for train, fresh in parts]
    for question in STEPS:
        worth = worth_of_orders(question, np.mean([table[question] for table in tables], axis=0))
        best, chances = ORDERS[worth.argmax()], {}
        for method in METHODS:
            orders = (
                np.lexsort((rng.random(WIDTH), -importance_of(method, best, rng)))
                for _ in range(2000)
            )
            chances[method] = (
                np.bincount([NUMBER_OF[tuple(o)] for o in orders], minlength=len(ORDERS)) / 2000
            )
        found[question] = worth, chances
    return found


def judge(importances, shard, tables, metrics, seed, score="log_loss"):
    """The stages find every set's score in their memos, and so ask no model."""
    names, memos = list(tables), {question: Memo() for question in STEPS}
    for name, question in itertools.product(names, STEPS):
        memos[question].add(name, SETS, tables[name][question])
    shard = replace(shard, trainings=[[name] for name in names])
    attributions = [
        Attribution(name, method, Explanation(v))
        for method, values in importances.items()
        for name, v in zip(names, values, strict=False)
    ]
    removals = pipeline.judge(shard, attributions, JudgeOptions(seed, 10), memo=memos["model"])
    measured = Measured(attributions, removals=removals)
    options = CumulativeOptions(seed, score, random_orders=10)
    for number, name in enumerate(names, start=1):
        given = shard, Discriminant(), number, attributions, options
        measured.retrained.extend(pipeline.retrain(*given, memo=memos["task"]))
        scores = tables[name]["task"]
        losses = [SCORES[score].loss(scores[0], after) for after in scores[BITS]]
        measured.reference.append(Reference(name, np.array(losses)))
        measured.qualities.append(Quality(name, score, scores[0], scores[-1]))
    return summary_of(SCHEMA.names, measured, [all_metrics()[name] for name in metrics], seed=seed)


def one_run(task, run, training_sets=100):
    """Counts by question and event."""
    rng, counts = np.random.default_rng([TASKS.index(task), 2, run]), Counter()
    rows, names = draw(task, ROWS, rng), fold_names(FOLDS)
    fold = deal(rows.ids, rows.y.astype(int), FOLDS, rng)
    folded = FoldedTable(
        SCHEMA, rows, names, fold, halves(rows.ids, rows.y.astype(int), fold, rng), True
    )
    splits = list(map(folded.split, names))
    models, tables = zip(*map(tables_of, splits), strict=True)
    tables = dict(zip(names, tables, strict=True))
    shard = Shard([], folded.split, dict(zip(names, models, strict=True)), ColumnMasker)
    by_accuracy = {names[0]: tables_of(splits[0], "accuracy")[1]}
    asked = ["deletion_auc", "insertion_auc", "cumulative_auc"]
    null = judge(
        {f"random {n}": rng.random((FOLDS, WIDTH)) for n in range(len(METHODS))},
        shard,
        tables,
        asked,
        run,
    )
    fresh = [
        removals_of(replace(d, judge=draw(task, FRESH_ROWS, rng)), m)
        for d, m in zip(splits, models, strict=True)
    ]
    for question, (worth, chances) in population(task, training_sets).items():
        given = {
            m: np.array([importance_of(m, ORDERS[worth.argmax()], rng) for _ in names])
            for m in METHODS
        }
        summary = judge(given, shard, tables, [*asked, "stability", "consistency"], run)
        found, events = summary.verdict.answers[question], {}
        events["false winner"] = bool(null.verdict.answers[question].winners)
        events["truth wins"] = "truth" in found.winners
        events["worse excluded"] = _excludes_a_worse_one(summary, question, rng)
        # The model question is about these very models, and the task question about any.
        own = worth_of_orders(question, np.mean(fresh, axis=0)) if question == "model" else worth
        events["covered"] = np.mean(
            [
                s.estimate.low <= chances[m] @ own <= s.estimate.high
                for m, s in found.standings.items()
            ]
        )
        wrong = {
            m
            for m in METHODS
            if worth.max() - chances[m] @ worth > TOLERATED_LOSS * (worth.max() - worth.mean())
        }
        events["a winner is wrong"] = bool(wrong & set(found.winners))
        choices = {"verdict": next(iter(found.winners), None)}
        choices |= {name: _best(summary, name, rng) for name in ("stability", "consistency")}
        kims = judge(given, shard, by_accuracy, KIMS, run, "accuracy")
        for name, choice in (choices | {name: _best(kims, name, rng) for name in KIMS}).items():
            events |= {f"{name} wrong": choice in wrong, f"{name} abstains": choice is None}
        counts.update({(question, event): value for event, value in events.items()})
    return counts


def _excludes_a_worse_one(summary, question, rng):
    """One more method, 5 standard deviations behind the truth, so close that it beats chance."""
    measure = (
        faithfulness(summary.measures)
        if question == "model"
        else summary.measures["cumulative_auc"]
    )
    truth = measure.values["truth"]
    behind = truth - 0.01 * np.abs(truth - measure.chance.mean(axis=1)).mean() * rng.normal(
        5, 1, FOLDS
    )
    found = answer(replace(measure, values=measure.values | {"behind": behind}), {}, [])
    return found.standings["behind"].status != Status.WINNER


def _best(summary, metric, rng):
    sign = 1 if summary.measures[metric].better == "higher" else -1
    values = {
        m: sign * e.value for m, e in summary.estimates[metric].items() if np.isfinite(e.value)
    }
    return (
        rng.choice([m for m, v in values.items() if v >= max(values.values()) - 1e-12])
        if values
        else None
    )
