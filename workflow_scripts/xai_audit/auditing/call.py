"""`audit()`: the stages of the pipeline in turn, on a model and data in memory."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from xai_audit import pipeline
from xai_audit.auditing.doors import door_for
from xai_audit.auditing.serving import as_in_a_job, train_all
from xai_audit.common.options import (
    CumulativeOptions,
    DropColumnOptions,
    ExplainOptions,
    RetrainOptions,
)
from xai_audit.common.stages import Shard, Trained
from xai_audit.config.record import described
from xai_audit.config.root import read_study
from xai_audit.config.selection import Selection, installs, select
from xai_audit.core.metric import Metric, Requires
from xai_audit.methods.base import MethodChoice
from xai_audit.methods.imported import given_as
from xai_audit.report.record import record_of
from xai_audit.report.result import Result
from xai_audit.settings.study import Study
from xai_audit.support import parallel
from xai_audit.support.bar import Bar
from xai_audit.support.digests import digest_of
from xai_audit.support.errors import InputError
from xai_audit.support.privacy import public
from xai_audit.support.versions import versions_of
from xai_audit.verdict.evidence import Measured


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    attributions: Mapping[str, Any] | None = None,
    unsigned: Collection[str] = (),
    background: Any = None,
    cores: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Run explanation methods on a model, and measure which of them to trust.

    `model` is an estimator or pipeline, a booster, a PyTorch module or any function of rows. One
    that is not fitted is trained on each fold. `X` is a DataFrame or a matrix. `y` holds the
    labels, or names their column. `attributions` are values from elsewhere, with a row for each
    row of `X`, which compete under their names; those named in `unsigned` are only sizes.
    `background` holds the rows from which removed
    values are drawn, if those should not be rows of `X`. Any setting of a table study is a keyword,
    such as `methods`, `folds` or `seed`. What retrains the model runs only if it is named.

    `X` may also be a list of strings, for a transformers pipeline, a (model, tokenizer) pair or a
    function of strings. Or it holds images, for a PyTorch module: a tensor as that takes it, a list
    of PIL images, or a folder. The settings are then those of a text or an image study.

    Neither the model nor the data is changed, and no file is written. Bad input raises
    `InputError`.
    """
    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise InputError(f"cores: should be a whole number above 0, but is {cores!r}.")
    threads = cores or parallel.cores()
    with as_in_a_job(), Bar(total=1, unit="step", leave=False, disable=not progress) as bar:
        bar.set_description("Preparing")
        door = door_for(X, settings.get("kind"))
        study = read_study(door.settings(model, X, y, background, settings))
        prepared = pipeline.prepare(study)
        values = {} if attributions is None else door.given(attributions, study, prepared.data)
        if unknown := set(unsigned) - set(values):
            raise InputError(f"unsigned: {min(unknown)!r} is not among `attributions`.")
        given = [given_as(label, own, label not in unsigned) for label, own in values.items()]
        for need in installs(study, given):
            need.check()
        chosen = select(study, prepared.outline, retraining=False, given=given)
        shard, trained = train_all(study, prepared, threads)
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
        served = door.served(
            study, chosen.methods, measured.attributions, threads, trained, prepared.data
        )
    about = described("audit", study, chosen)
    record = record_of(about, prepared.overview, "xai_audit.audit")
    record["checksums"] |= door.checksums(study, prepared.data, values)
    record["checksums"] |= {public(path): digest_of(path) for path in study.model_files}
    record["versions"] |= versions_of(door.libraries(study))
    return Result(about, summary, shard, measured, served, record)


def _steps(
    study: Study, chosen: Selection, trained: Trained, measured: Measured, threads: int
) -> Iterator[tuple[str, Callable[[], None]]]:
    """Each adds what it finds to `measured`."""
    shard, learner, attributions = trained.shard, trained.learner, measured.attributions
    numbers, options = range(1, len(shard.trainings) + 1), ExplainOptions.of(study)
    judging, choices = pipeline.judging_of(study, chosen), list(chosen.methods.values())
    coalitions = cache(partial(pipeline.coalitions, shard, options, threads))

    def explain(choice: MethodChoice) -> None:
        second: pipeline.SecondModels = {}
        if choice.method.train_second_model and learner:
            train = partial(
                pipeline.augment, shard, learner, choice=choice, options=RetrainOptions.of(study)
            )
            for models in parallel.thread_map(
                train, numbers, threads if learner.thread_safe else 1
            ):
                second |= models
        table = coalitions() if choice.method.uses_coalitions else {}
        attributions.extend(pipeline.explain(shard, [choice], options, threads, table, second))

    def judge() -> None:
        measured.removals.extend(pipeline.judge(shard, attributions, judging, threads))

    def explain_and_judge(some: Shard) -> None:
        attributions.extend(said := pipeline.explain(some, choices, options, threads))
        if chosen.questions:
            measured.removals.extend(pipeline.judge(some, said, judging, threads))

    def randomise() -> None:
        given = shard, choices, attributions, judging, threads
        measured.randomised.extend(pipeline.randomise(*given))

    def subgroups() -> None:
        given = chosen.methods, attributions, measured.removals, (options, judging)
        measured.subgroups.extend(pipeline.subgroups(shard, *given, threads))

    def measure(metric: Metric) -> None:
        given = metric, choices, attributions, (options, judging)
        measured.asked.extend(pipeline.measure(shard, *given, threads))

    def drop_column(number: int) -> None:
        assert learner is not None
        how = DropColumnOptions.of(study), threads
        measured.reference.extend(pipeline.drop_column(shard, learner, number, *how))

    def retrain(number: int) -> None:
        assert learner is not None
        how = CumulativeOptions.of(study), threads
        measured.retrained.extend(pipeline.retrain(shard, learner, number, attributions, *how))

    if shard.masker.has_one_row:
        size = 2 * threads
        for start in range(0, len(shard.names), size):
            some = replace(shard, trainings=[shard.names[start : start + size]], offset=start)
            yield "Explaining and judging", partial(explain_and_judge, some)
        if chosen.requires(Requires.RANDOMISED):
            yield "Shuffling the weights", randomise
    else:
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
