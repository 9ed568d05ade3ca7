"""The stages that run the methods."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from xai_audit.common.learner import Learner
from xai_audit.common.options import (
    ExplainOptions,
    RetrainOptions,
)
from xai_audit.common.results import Coalitions
from xai_audit.common.stages import Shard
from xai_audit.core.attribution import Attribution, Effort
from xai_audit.core.model import Model
from xai_audit.core.split import Rows
from xai_audit.methods.base import MethodChoice
from xai_audit.methods.case import Case
from xai_audit.methods.game import coalitions_of
from xai_audit.pipeline.shards import for_each, masker_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import in_prose
from xai_audit.support.memo import Memo
from xai_audit.support.seeds import stream

CONTEXT_ROWS = 1000

type SecondModels = dict[str, tuple[Model, Effort, list[str]]]
"""By data set, the model that a method has trained for itself, what that took, and notes on it."""


def augment(
    shard: Shard, learner: Learner, number: int, choice: MethodChoice, options: RetrainOptions
) -> SecondModels:
    """Train a method's own model, as Hybrid Feature Dropout does on its zeroed copies."""
    assert choice.method.train_second_model is not None
    split = next(shard.training(number))
    rng = stream(options.seed, "second model", choice.label, split.name)
    started, corners = time.perf_counter(), list[str]()
    if options.retrain_rows is None:
        learner, corners = learner.thrifty(split)
    model = choice.method.train_second_model(split, learner, rng, **choice.parameters)
    effort = Effort(seconds=time.perf_counter() - started)
    note = corners and f"To save time, its model gets {in_prose(corners)}; see `retrain_rows`."
    return dict.fromkeys(shard.trainings[number - 1], (model, effort, [note] if note else []))


def coalitions(
    shard: Shard, options: ExplainOptions, threads: int = 1
) -> dict[str, Coalitions | None]:
    """The one table of outputs from which four masking methods read their values."""
    return {
        name: coalitions_of(
            Case(masker_of(shard, name, options, threads), options, threads=threads)
        )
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
    """Methods that are explained together share the model's answers, as those of an image or a
    text do."""
    by_column = any(choice.method.by_column for choice in choices)

    def explain_one(name: str, threads: int) -> list[Attribution]:
        masker = masker_of(shard, name, options, threads, memo, by_column)
        second, spent, notes = second_models[name] if second_models else (None, Effort(), [])
        shared = threads, second, coalitions.get(name), spent
        said = [_run(c, Case(masker, options, c.label, *shared)) for c in choices]
        return masker.completed([_noted(one, notes) for one in said])

    if shard.masker.has_one_row:
        # A fault in given values shows before the long work.
        for choice, name in product((c for c in choices if c.method.given), shard.names):
            choice.explain(Case(masker_of(shard, name, options, 1), options, choice.label))
    return for_each(shard, explain_one, shard.names, threads_for(shard, choices, threads))


def threads_for(shard: Shard, choices: Sequence[MethodChoice], threads: int) -> int:
    """A user's method may put hooks on the network, which would see the other threads' passes."""
    ours = all(choice.method.is_ours for choice in choices)
    return threads if ours or not shard.masker.has_one_row else 1


def _noted(said: Attribution, notes: list[str]) -> Attribution:
    explanation = said.explanation
    return replace(said, explanation=replace(explanation, notes=[*explanation.notes, *notes]))


def _run(choice: MethodChoice, case: Case) -> Attribution:
    """One job runs all methods of an image or a text, so each is kept for when another is added."""
    if not case.masker.has_one_row or choice.method.given or not choice.method.is_ours:
        return choice.explain(case)
    key, memo = (case.split.name, repr(choice).encode()), case.masker.memo
    if key not in memo:
        memo[key] = choice.explain(case)
    return memo[key]


def signed_values(
    shard: Shard,
    said: Sequence[Attribution],
    choices: Mapping[str, MethodChoice],
    rows: Rows,
    options: ExplainOptions,
    threads: int = 1,
) -> dict[str, Array]:
    """For other rows, by the methods that have `said` this of one data set. One that draws curves
    through the rows also gets some of the data set's own."""
    name, options = said[0].split, replace(options, explain_rows="all", signed=True)
    table = cache(lambda: coalitions(shard.explaining(name, rows), options, threads))
    values = {}
    for attribution in said:
        choice, given = choices[attribution.method], rows
        if attribution.explanation.curves:
            split = shard.split(name)
            given += split.explain.take(split.draw_order(options.seed)[:CONTEXT_ROWS])
        shared = table() if choice.method.uses_coalitions else {}
        (found,) = explain(shard.explaining(name, given), [choice], options, threads, shared)
        assert found.signed_rows is not None
        values[choice.label] = found.signed_rows[: len(rows)]
    return values
