"""Asking the audited model after the audit."""

import pickle
import sys
from collections.abc import Iterator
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
from xai_audit.common.stages import Shard, Trained, are_equal
from xai_audit.core.attribution import Attribution
from xai_audit.core.split import Rows
from xai_audit.methods.base import MethodChoice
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
