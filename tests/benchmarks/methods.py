"""Every table method beside its fastest peer, on each generated shape.

Both sides get one thread, as each of the workflow's jobs does when there are more jobs than cores.
"""

import itertools
import subprocess
import time
import warnings
from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import cloudpickle
import numpy as np
import xgboost
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.runs import new_folder
from benchmarks.shapes import SHAPES, write_study
from benchmarks.tables import LEARNER
from benchmarks.timing import Comparison, by_turns
from builders import attribution_of, case_of
from xai_audit import pipeline
from xai_audit.common.learner import Learner
from xai_audit.common.options import JudgeOptions
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import score_for
from xai_audit.config.catalogue import all_methods
from xai_audit.config.root import read_study
from xai_audit.methods import alibi
from xai_audit.methods._dropout_stack import DropoutStack, Flags, rows_per_copy
from xai_audit.methods.hfd import train_on_dropouts
from xai_audit.metrics._judging import Judge
from xai_audit.table.frames import frame_maker
from xai_audit.table.given.model import adapted, quickest

SAMPLED_ROWS = 3
LIME_ROWS = 10
ALIBI_ROWS = 3
ALIBI_SECONDS = 60
# A peer that walks row by row is timed on about this many cells, and scaled.
PEER_CELLS = {"shap": 4000, "XGBoost": 20_000}
STACK_MB, DROPPED = 30, 4


class Subject:
    """One fold of a shape, with its model as the workflow has it and as its library does."""

    def __init__(self, name):
        self.name, self.model_seconds = name, 0.0
        study = read_study(write_study(SHAPES[name], new_folder()))
        prepared = pipeline.prepare(study)
        table, predictor = prepared.data.folds, prepared.data.predictor
        self.split = split = table.split("fold1")
        if predictor:
            asked = adapted(predictor, split.schema, table.rows.x, None)
            model, reading = quickest(asked, table.rows.x), asked.reading
            frame = frame_maker(split.schema)
            self.trees = predictor.estimator
            self.predict = lambda x: reading.raw(predictor.answers(frame(x)))
        else:
            model = LEARNER.fit(split.schema, split.train.x, split.train.y)
            self.trees = model.booster
            self.predict = model.predict
        self._stored = cloudpickle.dumps(model)
        self.boosted = not predictor

    def model(self):
        """Without what an earlier round has cached, and timed."""
        model = cloudpickle.loads(self._stored)
        model.predict = self._timed(model.predict)
        return model

    def timing_the_training(self):
        return patch.object(xgboost.Booster, "update", self._timed(xgboost.Booster.update))

    def _timed(self, function):
        def call(*given):
            started = time.perf_counter()
            result = function(*given)
            self.model_seconds += time.perf_counter() - started
            return result

        self.model_seconds = 0.0
        return call

    def explain(self, method, rows=None, **parameters):
        case = case_of(self.split, self.model(), explain_rows=rows)
        return case, all_methods()[method].explain(case, **parameters).explanation

    def work(self, case, rows=None):
        some = case.explained.take(np.arange(len(case.explained))[:rows])
        return peers.Work(
            self.split, self.predict, self.trees, some, case.sample_of_training_rows(100)
        )

    def compared(self, work, peer, theirs, ours, check=""):
        share = self.model_seconds / ours
        floor = f"the model takes {min(share, 1):.0%} of ours" if share > 0.3 else ""
        return Comparison(
            f"{self.name}: {work}", peer, theirs, ours, "; ".join(filter(None, [check, floor]))
        )


timed = partial(by_turns, enough_seconds=2)


def _fastest(subject, ways_of, case, caps):
    """Its name, its seconds for all of the case's rows, and its result."""
    found = []
    for name in ways_of(subject.work(case)):
        work = subject.work(case, caps.get(name))
        ((seconds, result),) = timed(ways_of(work)[name])
        found.append((seconds * len(case.explained) / len(work.rows), name, len(work.rows), result))
    seconds, name, rows, result = min(found, key=lambda one: one[0])
    return (
        f"{name}, scaled from {rows:,} rows" if rows < len(case.explained) else name,
        seconds,
        rows,
        result,
    )


def _caps(subject):
    return {
        name: max(20, cells // subject.split.train.x.shape[1]) for name, cells in PEER_CELLS.items()
    }


def _by_importance(subject, method):
    ((seconds, (case, _)),) = timed(lambda: subject.explain(method))
    caps = _caps(subject) | {"lime": LIME_ROWS}
    if "preddiff" in method and len(subject.split.schema.outputs) > 1:
        caps["a plain loop"] = 100
    peer, theirs, rows, expected = _fastest(subject, getattr(peers, method), case, caps)
    comparison = subject.compared(
        f"`{method}`, {len(case.explained):,} rows", peer, theirs, seconds
    )
    same_rows = replace(subject.split, explain=subject.work(case, rows).rows)
    found = all_methods()[method].explain(case_of(same_rows, subject.model(), explain_rows="all"))
    agreement = f"correlation {np.corrcoef(found.explanation.importance, expected)[0, 1]:.3f}"
    return replace(comparison, check="; ".join(filter(None, [agreement, comparison.check])))


def _exact_shapley(subject):
    ((seconds, (case, found)),) = timed(lambda: subject.explain("shapley"))
    peer, theirs, rows, expected = _fastest(subject, peers.exact_shapley, case, _caps(subject))
    check = f"values within {np.abs(found.per_row[:rows] - expected).max():.0e}"
    return subject.compared(
        f"`shapley` and `kernel_shap`, {len(case.explained):,} rows", peer, theirs, seconds, check
    )


def _at_equal_error(subject, method, setting, usual):
    """Ours gets as many samples as it needs to be as near to the truth as the peer's default."""
    exact = subject.model().shapley_against if subject.boosted else lambda _: None
    options = {} if exact(subject.split.train.x[:1]) else {"orders": 4000}
    case, truth = subject.explain("shapley", SAMPLED_ROWS, **options)
    peer, theirs, _, values = _fastest(subject, getattr(peers, method), case, {})

    def error(found):
        return np.sqrt(np.mean((found - truth.per_row) ** 2))

    for samples in itertools.count(usual, usual):
        parameters = {setting: samples} if options else {}
        ((seconds, (_, found)),) = timed(
            partial(subject.explain, method, SAMPLED_ROWS, **parameters)
        )
        if error(found.per_row) <= error(values):
            check = f"RMS error {error(found.per_row):.0e} against {error(values):.0e}"
            if not options:
                check = f"ours is exact, and the peer's estimate within {error(values):.0e} of it"
            return subject.compared(
                f"`{method}`, {SAMPLED_ROWS} rows", peer, theirs, seconds, check
            )
    raise AssertionError


def _anchor(subject):
    ((seconds, (case, _)),) = timed(lambda: subject.explain("anchor"))
    work = f"`anchor`, {len(case.explained):,} rows"
    if not subject.boosted or subject.work(case).levelled:
        return subject.compared(work, "none that takes this model", np.nan, seconds)
    peer = f"alibi, scaled from {ALIBI_ROWS} rows"
    x = case.explained.x[:ALIBI_ROWS]
    try:
        with patch.object(subprocess, "run", partial(subprocess.run, timeout=ALIBI_SECONDS)):
            theirs = alibi.ask_alibi(case, "anchor", x, threshold=0.95, edges=None)["seconds"]
    except subprocess.TimeoutExpired:
        peer = f"{peer}, and stopped unfinished"
        theirs = ALIBI_SECONDS
    return subject.compared(work, peer, theirs * len(case.explained) / ALIBI_ROWS, seconds)


def _removal(subject):
    split = subject.split
    order = attribution_of(split, "one", np.random.default_rng(0).random(len(split.schema.names)))

    def ours():
        return Judge(case_of(split, subject.model()).masker, JudgeOptions()).of_model([order], 5)

    ((seconds, _),) = timed(ours)
    return subject.compared("fidelity of an overall order", "none", np.nan, seconds)


def _hfd(subject):
    split = subject.split
    size = rows_per_copy(split, LEARNER, STACK_MB / LEARNER.cost(split.schema))

    def literally():
        stack = DropoutStack(split, Flags.of(split, prune=False), size, np.random.default_rng(0))
        return Learner.fit_large(LEARNER, stack)

    def ours():
        memory_mb = STACK_MB / LEARNER.cost(split.schema)
        with subject.timing_the_training():
            return train_on_dropouts(split, LEARNER, np.random.default_rng(0), memory_mb=memory_mb)

    (theirs, _), (seconds, _) = timed(literally, ours)
    work = f"`hfd`, training on {size * split.train.x.shape[1]:,} stacked rows"
    return subject.compared(work, "the literal algorithm", theirs, seconds)


def _retraining(subject):
    sample = Retraining(subject.split, LEARNER, score_for(subject.split.schema.task, None)).within(
        None
    )
    split, learner = sample.split, sample.learner
    whole = learner.fit(split.schema, split.train.x, split.train.y)
    columns = np.linspace(0, split.train.x.shape[1] - 1, DROPPED).astype(int)

    def outputs(refit):
        return [refit([column])(split.judge.x) for column in columns]

    def ours():
        with subject.timing_the_training():
            return outputs(learner.without(split, whole))

    (theirs, expected), (seconds, found) = timed(
        lambda: outputs(Learner.without(learner, split)), ours
    )
    check = f"predictions within {np.abs(np.subtract(found, expected)).max():.0e}"
    work = f"retraining without each of {DROPPED} columns"
    return subject.compared(work, "a loop of refits", theirs, seconds, check)


def _compare(subject):
    names = ["drop_mean", "permutation", "preddiff", "mean_centroid_preddiff", "ale", "pdp", "lime"]
    for method in names + ["tree_shap"] * (subject.trees is not None):
        yield _by_importance(subject, method)
    if subject.work(subject.explain("drop_mean", 1)[0]).woodelf_reads_it:
        yield _exact_shapley(subject)
    else:
        yield _at_equal_error(subject, "shapley", "orders", 200)
        yield _at_equal_error(subject, "kernel_shap", "coalitions", 20_000)
    yield _anchor(subject)
    yield _removal(subject)
    if subject.boosted:
        yield _hfd(subject)
        yield _retraining(subject)


@cache
def _warm_up():
    """Neither side is timed on its imports, or on loading its compiled loops."""
    subject = Subject("small")
    for method in ("tree_shap", "mean_centroid_preddiff", "ale"):
        _by_importance(subject, method)
    _exact_shapley(subject)


def _benchmark(shape, data):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        _warm_up()
        yield from _compare(Subject(shape))


BENCHMARKS = {f"methods_{shape}": partial(_benchmark, shape) for shape in SHAPES}
