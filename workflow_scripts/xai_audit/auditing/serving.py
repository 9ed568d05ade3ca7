"""Asking the audited model after the audit."""

import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from xai_audit import pipeline
from xai_audit.common.options import ExplainOptions, JudgeOptions
from xai_audit.common.results import Reasons
from xai_audit.common.stages import Prepared, Shard, Trained, are_equal
from xai_audit.core.attribution import Attribution
from xai_audit.core.split import Rows
from xai_audit.methods.base import MethodChoice
from xai_audit.report.method_tables import importance_table
from xai_audit.settings.study import Study
from xai_audit.support.errors import InputError, listing
from xai_audit.table.given.model import adapted, quickest
from xai_audit.table.given.predictor import Predictor
from xai_audit.table.in_memory import frame_of
from xai_audit.table.new_rows import encoded
from xai_audit.table.remote.interpreter import interpreters
from xai_audit.table.settings import TableStudy


@dataclass
class Served:
    study: TableStudy
    choices: dict[str, MethodChoice]
    attributions: list[Attribution]
    threads: int
    held: tuple[Trained, Predictor | None] | tuple[bytes, Any]
    """A model in another Python is kept as the way to load it again, beside its answers."""

    def put_away(self) -> None:
        """Before that Python ends."""
        if self.study.python and isinstance(trained := self.held[0], Trained) and trained.probe:
            self.held = cloudpickle.dumps(self.held), trained.probe()

    def reasons(self, method: str | None) -> Reasons:
        options = ExplainOptions.of(self.study), JudgeOptions.of(self.study)
        with self._opened() as (shard, _):
            return pipeline.reasons(
                shard, method, self.choices, self.attributions, options, self.threads
            )

    def explain(self, rows: Any, methods: list[str]) -> pd.DataFrame:
        """By the first of `methods` that can be run, with the first data set's model."""
        split = self.attributions[0].split
        able = {
            one.method: one
            for one in self.attributions
            for method in [self.choices[one.method].method]
            if one.split == split
            and one.signed_rows is not None
            and not (method.given or method.train_second_model)
        }
        if not (label := next((method for method in methods if method in able), None)):
            others = f" Name one of these as `method`: {listing(able)}." * bool(able)
            raise InputError(f"{methods[0]} cannot explain new rows.{others}")
        if label != methods[0]:
            warnings.warn(f"{methods[0]} cannot explain new rows, so {label} does.", stacklevel=3)
        with self._opened() as (shard, predictor):
            shard, new, index = self._for_rows(shard, predictor, rows)
            how = ExplainOptions.of(self.study), self.threads
            values = pipeline.signed_values(shard, [able[label]], self.choices, new, *how)[label]
        table = pd.DataFrame(values, index, list(shard.split(split).schema.units))
        table.attrs["method"] = label
        return table

    def _for_rows(
        self, shard: Shard, predictor: Predictor | None, given: Any
    ) -> tuple[Shard, Rows, pd.Index]:
        split, model = shard.split(name := shard.names[0]), shard.models[name]
        is_a_row = isinstance(given, pd.Series)
        frame = frame_of(
            given.to_frame().T.infer_objects() if is_a_row else given, "X_new", split.schema.names
        )
        frame = frame.mask(frame.isin(self.study.missing)) if self.study.missing else frame
        card = predictor.card if predictor and shard.given else None
        schema, x = encoded(frame, split.schema, split.train.x[0], card)
        if predictor and card:
            # A copy of its trees was seen to be right only on rows like the audited ones.
            seen = (split.train + split.held_out).x
            asked = adapted(predictor, schema, seen, self.study.output)
            if schema != split.schema or not np.allclose(
                asked.predict(x), model.predict(x), 1e-4, 1e-4
            ):
                model = quickest(asked, np.vstack([x, split.sample(len(x) + 200, 0)]))
        rows = Rows(x, np.full(len(x), np.nan), np.arange(len(x)))
        return Shard.of_one(replace(split, schema=schema), model, shard.masker), rows, frame.index

    @contextmanager
    def _opened(self) -> Iterator[tuple[Shard, Predictor | None]]:
        with as_in_a_job():
            trained, predictor = self.held
            if isinstance(trained, bytes):
                answers, (trained, predictor) = predictor, pickle.loads(trained)
                if not are_equal(trained.probe(), answers):
                    raise InputError("The model has changed since it was audited.")
            yield trained.shard, predictor


@dataclass
class ServedOneByOne:
    """A model of texts or images."""

    study: Study
    choices: dict[str, MethodChoice]
    threads: int
    for_new_rows: Callable[[Study, Any], Study]

    def reasons(self, method: str | None) -> Reasons:
        raise InputError("Only a table has reasons. See `words` or `maps`.")

    def explain(self, rows: Any, methods: list[str]) -> Any:
        """A table like words.csv, or the maps by the images' names."""
        able = [label for label, choice in self.choices.items() if not choice.method.given]
        if not (label := next((method for method in methods if method in able), None)):
            raise InputError(f"{methods[0]} cannot explain new rows. Name one of {listing(able)}.")
        with as_in_a_job():
            study = self.for_new_rows(self.study, rows)
            shard = train_all(study, pipeline.prepare(study), self.threads)[1].shard
            options = ExplainOptions.of(study)
            said = pipeline.explain(shard, [self.choices[label]], options, self.threads)
        said.sort(key=lambda one: one.split.zfill(9))
        if study.kind == "image":
            return {one.split: one.explanation.map for one in said}
        table = importance_table([], said)
        return pd.DataFrame(list(table.rows), columns=list(table.header)).astype({"row": int})


def train_all(study: Study, prepared: Prepared, threads: int) -> tuple[str, Trained]:
    """In one shard, under its name, though the workflow would cut many images into several."""
    name = next(iter(prepared.outline.shards))
    trained = pipeline.train(study, prepared.data, name, threads=threads)
    if len(prepared.outline.shards) == 1:
        return name, trained
    names, (model, *_) = prepared.outline.splits, trained.shard.models.values()
    whole = replace(trained.shard, trainings=[names], models=dict.fromkeys(names, model))
    return name, replace(trained, shard=whole)


@contextmanager
def as_in_a_job() -> Iterator[None]:
    """On one thread each, so that both doors give the same numbers. The caller gets their
    settings back, and no process stays behind."""
    with ExitStack() as undo:
        if "torch" in sys.modules:
            from xai_audit.networks.devices import keeping_settings

            undo.enter_context(keeping_settings())
        undo.enter_context(threadpool_limits(1))
        undo.enter_context(interpreters())
        yield
