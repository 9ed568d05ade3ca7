"""The stages of an audit, as plain functions from values to values.

`audit()` calls them in turn, and a rule of the workflow calls one.
"""

import importlib
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from xai_audit.common.groups import grouped
from xai_audit.common.learner import Learner
from xai_audit.common.options import (
    MARGIN,
    AskingOptions,
    Criteria,
    CumulativeOptions,
    DropColumnOptions,
    ExplainOptions,
    JudgeOptions,
    Options,
    RetrainOptions,
)
from xai_audit.common.results import Coalitions, Judged, Overview, Reference, RowScores
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import score_for
from xai_audit.common.stages import Kind, Need, Prepared, Shard, Trained
from xai_audit.core.attribution import Attribution, Effort
from xai_audit.core.masker import Masker
from xai_audit.core.metric import Metric
from xai_audit.core.model import HasWeights, Model
from xai_audit.core.split import Rows, Split
from xai_audit.image.maps import with_few_pictures
from xai_audit.image.views import similarities
from xai_audit.methods.base import MethodChoice
from xai_audit.methods.case import Case
from xai_audit.methods.game import coalitions_of
from xai_audit.metrics._claim import Claim
from xai_audit.metrics._judging import Judge
from xai_audit.metrics._retrained import judge_by_retraining
from xai_audit.metrics._trial import Trial
from xai_audit.support.arrays import Array
from xai_audit.support.memo import Memo
from xai_audit.support.parallel import thread_map
from xai_audit.support.privacy import without_places
from xai_audit.support.seeds import stream

if TYPE_CHECKING:
    from xai_audit.config.selection import Selection
    from xai_audit.settings.study import Study
    from xai_audit.verdict.evidence import Measured
    from xai_audit.verdict.summary import Summary

type SecondModels = dict[str, tuple[Model, Effort]]
"""By data set, the model that a method has trained for itself, and what that took."""


def kind_of(study: Study) -> Kind:
    return importlib.import_module(f"xai_audit.{study.kind}.stages")


def prepare(study: Study, files: Mapping[str, Path] = {}) -> Prepared:
    """Read and split the data, and find out what the model allows."""
    prepared = kind_of(study).prepare(study, dict(files))
    outline, overview = prepared.outline, prepared.overview
    if predictor := getattr(prepared.data, "predictor", None):
        from xai_audit.config.trials import failures_of

        failures = failures_of(predictor, prepared.data.folds, Need.LABELS in outline.allows)
        barred = Need.RETRAINING if "retraining" in failures else None
        outline = replace(
            outline,
            allows=tuple(need for need in outline.allows if need is not barred),
            failures={name: without_places(why) for name, why in failures.items()},
        )
    paths = tuple(source for source in study.sources if isinstance(source, str))
    notes = [without_places(note, paths) for note in overview.notes]
    return replace(prepared, outline=outline, overview=replace(overview, notes=notes))


def train(study: Study, data: Any, shard: str, fitted: Any = None, threads: int = 1) -> Trained:
    """A model for each data set of the shard, and how good it is."""
    return kind_of(study).train(study, data, shard, fitted, threads)


def augment(
    shard: Shard, learner: Learner, number: int, choice: MethodChoice, options: Options
) -> SecondModels:
    """Train a method's own model, as Hybrid Feature Dropout does on its zeroed copies."""
    assert choice.method.train_second_model is not None
    split = next(shard.training(number))
    rng = stream(options.seed, "second model", choice.label, split.name)
    started = time.perf_counter()
    model = choice.method.train_second_model(split, learner, rng, **choice.parameters)
    effort = Effort(seconds=time.perf_counter() - started)
    return dict.fromkeys(shard.trainings[number - 1], (model, effort))


def coalitions(
    shard: Shard, options: ExplainOptions, threads: int = 1
) -> dict[str, Coalitions | None]:
    """The one table of outputs from which four masking methods read their values."""
    return {
        name: coalitions_of(Case(_masker(shard, name, options, threads), options, threads=threads))
        for name in shard.names
    }


def explain(
    shard: Shard,
    choices: Sequence[MethodChoice],
    options: ExplainOptions,
    threads: int = 1,
    coalitions: Mapping[str, Coalitions | None] = {},
    second_models: SecondModels | None = None,
    memo: Memo | None = None,
) -> list[Attribution]:
    """Methods that are explained together share a pass of the model, as an image's do."""
    by_column = any(choice.method.by_column for choice in choices)

    def explain_one(name: str, threads: int) -> list[Attribution]:
        masker = _masker(shard, name, options, threads, memo, by_column)
        second, spent = second_models[name] if second_models else (None, Effort())
        shared = threads, second, coalitions.get(name), spent
        return masker.completed(
            [c.explain(Case(masker, options, c.label, *shared)) for c in choices]
        )

    attributions = _each(shard, explain_one, shard.names, threads)
    return with_few_pictures(
        attributions, [choice.label for choice in choices if choice.is_control]
    )


def judge(
    shard: Shard,
    attributions: Sequence[Attribution],
    options: JudgeOptions,
    threads: int = 1,
    memo: Memo | None = None,
) -> list[Judged | RowScores]:
    """What the fixed model does without the top features of each order, and without the rest."""
    by_split = _by_split(attributions, options)

    def judge_one(name: str, threads: int) -> list[Judged | RowScores]:
        judge = Judge(_masker(shard, name, options, threads, memo), options, threads)
        if shard.masker.has_one_row:
            return judge.of_rows(by_split[name])
        found = judge.of_rows(by_split[name]) if "rows" in options.questions else []
        if "model" in options.questions:
            found += judge.of_model(by_split[name], len(shard.names))
        return found

    return _each(shard, judge_one, _judged(shard, options), threads)


def measure(
    shard: Shard,
    metric: Metric,
    choices: Sequence[MethodChoice],
    attributions: Sequence[Attribution],
    options: tuple[ExplainOptions, JudgeOptions],
    threads: int = 1,
) -> list[RowScores]:
    """A metric that asks the model about each method's signed values."""
    (explaining, judging), by_split = options, _by_split(attributions, options[1])
    choice_of = {choice.label: choice for choice in choices}

    def explain_again(label: str, split: Split, x: Array, classes: Array) -> Array | None:
        method = choice_of[label].method
        if method.given or method.train_second_model:
            return None
        split = replace(split, explain=Rows(x, classes, np.arange(len(x))))
        other = Shard.of_one(split, shard.models[split.name], shard.masker)
        how = replace(explaining, toward="label", explain_rows="all"), threads
        table = coalitions(other, *how) if method.uses_coalitions else {}
        return explain(other, [choice_of[label]], *how, table)[0].signed_rows

    def measure_one(name: str, threads: int) -> list[RowScores]:
        assert metric.ask_model is not None
        values = {a.method: own for a in by_split[name] if (own := a.signed_rows) is not None}
        if not values:
            return []
        judge, split = Judge(_masker(shard, name, judging, threads), judging), shard.split(name)
        rows = judge.explained_rows(min(map(len, values.values())))
        trial = Trial(judge.masker, rows, judge.draws, "measuring", threads)
        found = {}
        for label, own in values.items():
            rng, again = (
                stream(judging.seed, metric.name, name),
                partial(explain_again, label, split),
            )
            found[label] = metric.ask_model(Claim(own[: len(rows)], trial, rng, split, again))[None]
        rows = rows.take(np.arange(found[label].size))
        return [RowScores(metric.name, name, rows.ids, found, rows.weight, rows.group)]

    return _each(shard, measure_one, _judged(shard, judging), threads)


def randomise(
    shard: Shard,
    choices: Sequence[MethodChoice],
    attributions: Sequence[Attribution],
    options: JudgeOptions,
    threads: int = 1,
) -> list[Judged]:
    """How like each map stays when the last layer's weights are shuffled, and then all."""
    before, names = _importances(attributions), _judged(shard, options)

    def likeness(name: str, threads: int) -> list[Array]:
        masker = _masker(shard, name, options, threads)
        cases = ((choice, Case(masker, label=choice.label)) for choice in choices)
        after = [choice.explain(case).explanation.importance for choice, case in cases]
        return [similarities(np.array(list(before[name].values())), np.array(after)).diagonal()]

    model, found = shard.models[names[0]], []
    assert isinstance(model, HasWeights)
    for last_layer_only in (True, False):
        model.shuffle_weights(last_layer_only, options.seed)
        found.append(_each(shard, likeness, names, threads))
    by_name = zip(names, np.dstack(found), strict=True)
    return [Judged.of(name, np.arange(2), list(before[name]), values) for name, values in by_name]


def drop_column(
    shard: Shard, learner: Learner, number: int, options: DropColumnOptions, threads: int = 1
) -> list[Reference]:
    """What the model loses when it is trained without each feature in turn."""
    splits = list(shard.training(number))
    retraining = _retraining(shard, learner, splits[0], options, threads)
    return retraining.drop_columns(splits, options.retrain_features)


def retrain(
    shard: Shard,
    learner: Learner,
    number: int,
    attributions: Sequence[Attribution],
    options: CumulativeOptions,
    threads: int = 1,
    memo: Memo | None = None,
) -> list[Judged | RowScores]:
    """What it loses without the top features of each method's order, and of random ones."""
    splits = list(shard.training(number))
    retraining = _retraining(shard, learner, splits[0], options, threads)
    orders = _importances(attributions), options.random_orders
    return judge_by_retraining(retraining, splits, *orders, Memo() if memo is None else memo)


def judging_of(study: Study, chosen: Selection) -> JudgeOptions:
    return replace(JudgeOptions.of(study), questions=chosen.questions)


def criteria_of(study: Study, chosen: Selection) -> Criteria:
    own_model = [label for label, c in chosen.methods.items() if c.method.train_second_model]
    rules = study.thresholds, own_model, chosen.untried, getattr(study, "margin", MARGIN)
    return Criteria(chosen.metrics, study.seed, chosen.controls, study.top_k, *rules)


def evaluate(overview: Overview, measured: Measured, criteria: Criteria) -> Summary:
    """The metrics, their intervals and the verdict."""
    from xai_audit.verdict.summary import summarise

    return summarise(overview, measured, criteria)


def _masker(
    shard: Shard,
    name: str,
    options: AskingOptions,
    threads: int,
    memo: Memo | None = None,
    by_column: bool = False,
) -> Masker:
    """Unless `by_column`, each of the user's groups of columns is one feature."""
    split, model = shard.split(name), shard.models[name]
    model.threads = threads
    seen = (split, model) if by_column else grouped(split, model)
    return shard.masker(*seen, options.seed, Memo() if memo is None else memo, options.toward)


def _retraining(
    shard: Shard, learner: Learner, split: Split, options: RetrainOptions, threads: int
) -> Retraining:
    model, score = shard.models[split.name], score_for(split.schema.task, options.score)
    whole = Retraining(split, learner, score, None if shard.given else model, threads, options.seed)
    return whole.within(options.retrain_rows)


def _each[T](
    shard: Shard, work: Callable[[str, int], list[T]], names: Sequence[str], threads: int
) -> list[T]:
    """Images go side by side. Other data sets go in turn, each with all the threads, since a
    user's method need not be safe on several."""
    if shard.masker.has_one_row:
        found = thread_map(lambda name: work(name, 1), names, threads, "images")
    else:
        found = thread_map(lambda name: work(name, threads), names, 1, "data sets")
    return [one for some in found for one in some]


def _judged(shard: Shard, options: JudgeOptions) -> list[str]:
    most = options.judge_images
    return shard.names if most is None else shard.names[: max(0, most - shard.offset)]


def _by_split(
    attributions: Sequence[Attribution], options: AskingOptions
) -> dict[str, list[Attribution]]:
    """Their values per row come in the order in which the judge takes the rows."""
    found = defaultdict(list)
    for attribution in attributions:
        found[attribution.split].append(attribution.first_rows(options.most_judged))
    return found


def _importances(attributions: Sequence[Attribution]) -> dict[str, dict[str, Array]]:
    importances = defaultdict[str, dict[str, Array]](dict)
    for attribution in attributions:
        importances[attribution.split][attribution.method] = attribution.explanation.importance
    return importances
