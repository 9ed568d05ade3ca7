"""The stages that measure the methods, and decide."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from xai_audit.common.learner import Learner
from xai_audit.common.options import (
    MARGIN,
    AskingOptions,
    Criteria,
    CumulativeOptions,
    DropColumnOptions,
    ExplainOptions,
    JudgeOptions,
    RetrainOptions,
)
from xai_audit.common.results import Judged, Overview, Reference, RowScores
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import score_for
from xai_audit.common.stages import Shard
from xai_audit.core.attribution import Attribution
from xai_audit.core.metric import Metric
from xai_audit.core.model import HasWeights
from xai_audit.core.split import Rows, Split
from xai_audit.image.views import similarities
from xai_audit.methods.base import MethodChoice
from xai_audit.methods.case import Case
from xai_audit.metrics._claim import Claim
from xai_audit.metrics._judging import Judge
from xai_audit.metrics._retrained import judge_by_retraining, usual_random_orders
from xai_audit.metrics._trial import Trial
from xai_audit.pipeline.explaining import signed_values, threads_for
from xai_audit.pipeline.shards import for_each, masker_of
from xai_audit.support.arrays import Array
from xai_audit.support.memo import Memo
from xai_audit.support.seeds import stream

if TYPE_CHECKING:
    from xai_audit.config.selection import Selection
    from xai_audit.settings.study import Study
    from xai_audit.verdict.evidence import Measured
    from xai_audit.verdict.summary import Summary

MANY_CLASSES = 10


def judge(
    shard: Shard,
    attributions: Sequence[Attribution],
    options: JudgeOptions,
    threads: int = 1,
    memo: Memo | None = None,
) -> list[Judged | RowScores]:
    """What the fixed model does without the top features of each order, and without the rest."""
    by_split = by_split_of(attributions, options)

    def judge_one(name: str, threads: int) -> list[Judged | RowScores]:
        masker = masker_of(shard, name, options, threads, memo, before=by_split[name][0].seen)
        judge = Judge(masker, options, threads)
        if shard.masker.has_one_row:
            return judge.of_rows(by_split[name])
        found = judge.of_rows(by_split[name]) if "rows" in options.questions else []
        if "model" in options.questions:
            found += judge.of_model(by_split[name], len(shard.names))
        return found

    return for_each(shard, judge_one, _judged(shard, options), threads)


def measure(
    shard: Shard,
    metric: Metric,
    choices: Sequence[MethodChoice],
    attributions: Sequence[Attribution],
    options: tuple[ExplainOptions, JudgeOptions],
    threads: int = 1,
) -> list[RowScores]:
    """A metric that asks the model about each method's signed values."""
    (explaining, judging), by_split = options, by_split_of(attributions, options[1])
    choice_of = {choice.label: choice for choice in choices}

    def explain_again(said: Attribution, x: Array, classes: Array) -> Array | None:
        method = choice_of[said.method].method
        if method.given or method.train_second_model:
            return None
        rows, how = Rows(x, classes, np.arange(len(x))), replace(explaining, toward="label")
        return signed_values(shard, [said], choice_of, rows, how, threads)[said.method]

    def measure_one(name: str, threads: int) -> list[RowScores]:
        assert metric.ask_model is not None
        values = {a.method: own for a in by_split[name] if (own := a.signed_rows) is not None}
        if not values:
            return []
        judge, split = Judge(masker_of(shard, name, judging, threads), judging), shard.split(name)
        rows = judge.explained_rows(min(map(len, values.values())))
        trial = Trial(judge.masker, rows, judge.draws, "measuring", threads)
        found = {}
        for said in (one for one in by_split[name] if one.method in values):
            label, rng = said.method, stream(judging.seed, metric.name, name)
            claim = Claim(
                values[label][: len(rows)], trial, rng, split, partial(explain_again, said)
            )
            found[label] = metric.ask_model(claim)[None]
        rows = rows.take(np.arange(found[label].size))
        return [RowScores(metric.name, name, rows.ids, found, rows.weight, rows.group)]

    return for_each(shard, measure_one, _judged(shard, judging), threads)


def randomise(
    shard: Shard,
    choices: Sequence[MethodChoice],
    attributions: Sequence[Attribution],
    options: JudgeOptions,
    threads: int = 1,
) -> list[Judged]:
    """How like each map stays when the last layer's weights are shuffled, and then all."""
    before, seen = _importances(attributions), {a.split: a.seen for a in attributions}
    names = _judged(shard, options)[: max(0, shard.masker.randomised_rows - shard.offset)]
    if not names or not (choices := [choice for choice in choices if choice.method.reads_weights]):
        return []
    labels, model = [choice.label for choice in choices], shard.models[names[0]]
    assert isinstance(model, HasWeights)

    def likeness(name: str, threads: int) -> list[Array]:
        learned = seen[name]
        assert learned is not None
        masker = masker_of(shard, name, options, threads, before=replace(learned, answers=None))
        after = [c.explain(Case(masker, label=c.label)).explanation.importance for c in choices]
        own = [before[name][label] for label in labels]
        return [similarities(np.array(own), np.array(after)).diagonal()]

    def under(last_layer_only: bool, mirrored: bool) -> list[Array]:
        with model.shuffled(last_layer_only, mirrored, options.seed):
            return for_each(shard, likeness, names, threads_for(shard, choices, threads))

    # Of a few classes, a shuffled last layer may by luck tell them apart as before. Its mirror
    # image then does the opposite, so only a method that ignores the class is like both.
    mirrors = (False, True) if len(model.classes) < MANY_CLASSES else (False,)
    found = [np.mean([under(last, one) for one in mirrors], axis=0) for last in (True, False)]
    by_name = zip(names, np.dstack(found), strict=True)
    return [Judged.of(name, np.arange(2), labels, values) for name, values in by_name]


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
    count = options.random_orders
    orders = (
        _importances(attributions),
        usual_random_orders(len(shard.names)) if count is None else count,
    )
    return judge_by_retraining(retraining, splits, *orders, Memo() if memo is None else memo)


def judging_of(study: Study, chosen: Selection) -> JudgeOptions:
    return replace(JudgeOptions.of(study), questions=chosen.questions)


def criteria_of(study: Study, chosen: Selection) -> Criteria:
    own_model = [label for label, c in chosen.methods.items() if c.method.train_second_model]
    rules = study.thresholds, own_model, chosen.untried, getattr(study, "margin", MARGIN)
    required = getattr(study, "require", ())
    return Criteria(chosen.metrics, study.seed, chosen.controls, study.top_k, *rules, required)


def evaluate(overview: Overview, measured: Measured, criteria: Criteria) -> Summary:
    """The metrics, their intervals and the verdict."""
    from xai_audit.verdict.summary import summarise

    return summarise(overview, measured, criteria)


def _retraining(
    shard: Shard, learner: Learner, split: Split, options: RetrainOptions, threads: int
) -> Retraining:
    model, score = shard.models[split.name], score_for(split.schema.task, options.score)
    whole = Retraining(split, learner, score, None if shard.given else model, threads, options.seed)
    return whole.within(options.retrain_rows)


def _judged(shard: Shard, options: JudgeOptions) -> list[str]:
    most = options.judge_images
    return shard.names if most is None else shard.names[: max(0, most - shard.offset)]


def by_split_of(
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
