"""Removing the columns of a row, or its fields."""

from functools import cached_property
from typing import Any

import numpy as np

from xai_audit.common.baselines import baseline
from xai_audit.common.scores import class_toward
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker, Removal
from xai_audit.core.split import Rows
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.orders import places_of, tie_breaks
from xai_audit.support.seeds import stream


class ColumnMasker(Masker):
    """A removed column takes its typical value, or that of another row."""

    @property
    def width(self) -> int:
        return len(self.split.schema.features)

    def look(self, rows: Rows, outputs: Array | None = None) -> tuple[Array, Array]:
        outputs = Evaluator(self.model).predict(rows.x) if outputs is None else outputs
        if classes := self.split.schema.classes:
            return outputs, class_toward(self.toward, classes, rows.y, outputs)
        if self.toward not in (None, "predicted", "label"):
            raise InputError("`toward` names a class, but the model predicts a number.")
        return outputs, rows.y

    def removal(self, rows: Rows, draws: int, purpose: str) -> Removal:
        evaluator, donors = Evaluator(self.model), self.split.reference
        chances = None if donors.weight is None else donors.weight / donors.weight.sum()
        rng = stream(self.seed, purpose, self.split.name)
        drawn = donors.x[rng.choice(len(donors), (len(rows), draws), p=chances)]
        ways = np.insert(drawn, 0, self.baseline, axis=1)
        return lambda at, masks: evaluator.ask(rows.x[at, None], masks[..., None, :], ways[at])

    def places(self, values: Array) -> Array:
        return places_of(values, self._draws("tie", len(values)))

    def random_values(self, count: int, like: Array) -> Array:
        return self._draws("random order", count)

    def background(self, size: int) -> Array:
        return self.split.sample(size, self.seed)

    def surface(self, rows: Rows) -> Any:
        from xai_audit.table.given.gradients import surface_of

        model: Any = self.model
        return surface_of(model, rows.x, rows.y, self.baseline, self.background(1000))

    @cached_property
    def baseline(self) -> Array:
        return np.array([baseline(self.split, column, "typical") for column in range(self.width)])

    def _draws(self, purpose: str, rows: int) -> Array:
        return tie_breaks(self.seed, purpose, self.split.name, self.split.schema.names, rows)


class FieldMasker(ColumnMasker):
    """For papers and texts, from which a removed field is absent."""

    def background(self, size: int) -> Array:
        return self.baseline[None]

    @cached_property
    def baseline(self) -> Array:
        return np.full(self.width, np.nan)
