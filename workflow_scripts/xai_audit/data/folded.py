"""A table with its folds, as it is stored for the jobs that follow."""

from dataclasses import dataclass

import numpy as np

from xai_audit.core.types import Array, Dataset, Rows, Schema


def fold_names(folds: int) -> list[str]:
    return [f"fold{number}" for number in range(1, folds + 1)]


@dataclass(frozen=True)
class FoldedTable:
    schema: Schema
    rows: Rows
    names: list[str]
    fold: Array
    judging: Array
    halved: bool
    """Whether held-out rows are split into those explained and those that judge."""

    def dataset(self, name: str) -> Dataset:
        held_out = self.fold == self.names.index(name)
        explain = held_out & ~self.judging if self.halved else held_out
        judge = held_out & self.judging if self.halved else held_out
        parts = (self.rows.take(np.flatnonzero(part)) for part in (~held_out, explain, judge))
        return Dataset(name, self.schema, *parts)
