"""`audit()`: the stages of the pipeline in turn, on a model and a table in memory."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from xai_audit import pipeline
from xai_audit.auditing.serving import Served, as_in_a_job
from xai_audit.common.options import (
    CumulativeOptions,
    DropColumnOptions,
    ExplainOptions,
    Options,
)
from xai_audit.common.stages import Trained
from xai_audit.config.record import described
from xai_audit.config.root import read_study
from xai_audit.config.selection import Selection, installs, select
from xai_audit.core.metric import Metric, Requires
from xai_audit.importances.in_memory import given_values
from xai_audit.importances.rows import RowValues
from xai_audit.methods.base import MethodChoice
from xai_audit.methods.imported import given_as
from xai_audit.report.record import record_of
from xai_audit.report.result import Result
from xai_audit.settings.sources import Live
from xai_audit.settings.study import Study
from xai_audit.support import parallel
from xai_audit.support.digests import digest_of
from xai_audit.support.errors import InputError
from xai_audit.support.privacy import public
from xai_audit.support.versions import versions_of
from xai_audit.table.in_memory import as_settings
from xai_audit.table.settings import BUILT_IN, TableStudy
from xai_audit.table.stages import Table
from xai_audit.verdict.evidence import Measured


class _Bar(tqdm):  # type: ignore[misc]
    """With a lock of its own, since tqdm's leaves a helper process behind."""


_Bar.set_lock(threading.RLock())


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    attributions: Mapping[str, Any] | None = None,
    background: Any = None,
    cores: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Run explanation methods on a model of a table, and measure which of them to trust.

    `model` is an estimator or pipeline, a booster, a PyTorch module or any function of rows. One
    that is not fitted is trained on each fold. `X` is a DataFrame or a matrix. `y` holds the
    labels, or names their column. `attributions` are values from elsewhere, with a row for each
    row of `X`, which compete under their names. `background` holds the rows from which removed
    values are drawn, if those should not be rows of `X`. Any setting of a table study is a keyword,
    such as `methods`, `folds` or `seed`. What retrains the model runs only if it is named.

    Neither the model nor the data is changed, and no file is written. Bad input raises
    `InputError`.
    """
    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise InputError(f"cores: should be a whole number above 0, but is {cores!r}.")
    threads = cores or parallel.cores()
    with as_in_a_job(), _Bar(total=1, unit="step", leave=False, disable=not progress) as bar:
        bar.set_description("Preparing")
        study = read_study(as_settings(model, X, y, background, settings))
        assert isinstance(study, TableStudy)
        prepared = pipeline.prepare(study)
        values = {} if attributions is None else _given(attributions, study, prepared.data)
        given = [given_as(label, own) for label, own in values.items()]
        for need in installs(study, given):
            need.check()
        chosen = select(study, prepared.outline, retraining=False, given=given)
        (shard,) = prepared.outline.shards
        trained = pipeline.train(study, prepared.data, shard, threads=threads)
        measured = Measured([], trained.qualities)
        steps = list(_steps(study, chosen, trained, measured, threads))
        bar.reset(total=len(steps) + 1)
        for title, step in steps:
            bar.set_description(title)
            step()
            bar.update()
        bar.set_description("Deciding")
        summary = pipeline.evaluate(
            prepared.overview, measured, pipeline.criteria_of(study, chosen)
        )
        held = trained, prepared.data.predictor
        served = Served(study, chosen.methods, measured.attributions, threads, held)
        served.put_away()
    about = described("audit", study, chosen)
    record = record_of(about, prepared.overview, "xai_audit.audit")
    record["checksums"] |= _checksums(study, prepared.data, values)
    record["versions"] |= versions_of(["pandas", *["xgboost"] * (study.model == BUILT_IN)])
    return Result(about, summary, shard, measured, served, record)


def _checksums(study: TableStudy, table: Table, values: Mapping[str, RowValues]) -> dict[str, str]:
    rows = table.folds.rows
    parts = {"X": [rows.x], "y": [rows.y]} if study.target else {"X": [rows.x]}
    parts |= {
        label: [pd.util.hash_pandas_object(f).to_numpy() for f in own.frames]
        for label, own in values.items()
    }
    found = {
        name: hashlib.sha256(np.concat(arrays).tobytes()).hexdigest()
        for name, arrays in parts.items()
    }
    return found | {public(path): digest_of(path) for path in study.model_files}


def _given(attributions: Any, study: TableStudy, table: Table) -> dict[str, RowValues]:
    """They are matched to the rows now, so that a fault shows before the long work."""
    (live,), folds = study.data, table.folds
    assert isinstance(live, Live)
    index = live.value.index
    given = given_values(attributions, folds.schema.names, index, study.id)
    split = folds.split(folds.names[0])
    for values in given.values():
        values.match(split, split.explain)
    return given


def _steps(
    study: Study, chosen: Selection, trained: Trained, measured: Measured, threads: int
) -> Iterator[tuple[str, Callable[[], None]]]:
    """Each adds what it finds to `measured`."""
    shard, learner, attributions = trained.shard, trained.learner, measured.attributions
    numbers, options = range(1, len(shard.trainings) + 1), ExplainOptions.of(study)
    judging = pipeline.judging_of(study, chosen)
    coalitions = cache(partial(pipeline.coalitions, shard, options, threads))

    def explain(choice: MethodChoice) -> None:
        second: pipeline.SecondModels = {}
        if choice.method.train_second_model and learner:
            train = partial(
                pipeline.augment, shard, learner, choice=choice, options=Options.of(study)
            )
            for models in parallel.thread_map(
                train, numbers, threads if learner.thread_safe else 1
            ):
                second |= models
        table = coalitions() if choice.method.uses_coalitions else {}
        attributions.extend(pipeline.explain(shard, [choice], options, threads, table, second))

    def judge() -> None:
        measured.removals.extend(pipeline.judge(shard, attributions, judging, threads))

    def subgroups() -> None:
        given = chosen.methods, attributions, measured.removals, (options, judging)
        measured.subgroups.extend(pipeline.subgroups(shard, *given, threads))

    def measure(metric: Metric) -> None:
        given = metric, list(chosen.methods.values()), attributions, (options, judging)
        measured.asked.extend(pipeline.measure(shard, *given, threads))

    def drop_column(number: int) -> None:
        assert learner is not None
        how = DropColumnOptions.of(study), threads
        measured.reference.extend(pipeline.drop_column(shard, learner, number, *how))

    def retrain(number: int) -> None:
        assert learner is not None
        how = CumulativeOptions.of(study), threads
        measured.retrained.extend(pipeline.retrain(shard, learner, number, attributions, *how))

    for label, choice in chosen.methods.items():
        yield f"Explaining by {label}", partial(explain, choice)
    if chosen.questions:
        yield "Removing the top features", judge
    if getattr(study, "subgroups", None):
        yield "Judging the subgroups", subgroups
    for name, metric in chosen.asking.items():
        yield f"Measuring {name}", partial(measure, metric)
    for evidence, stage in ((Requires.REFERENCE, drop_column), (Requires.CURVES, retrain)):
        for number in numbers if chosen.requires(evidence) else []:
            yield "Retraining", partial(stage, number)
