"""A table with its folds, as it is stored for the jobs that follow."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from xai_audit.core.split import RowNames, Rows, Schema, Split
from xai_audit.support.arrays import Array

TRAINING = -1
"""The fold of rows that are never held out."""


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
    trains_on: Literal["others", "earlier", "fixed", "all"] = "others"
    groups: Array | None = None
    """Where folds could not keep groups whole, these keep a held-out row's kin from training."""
    background: Rows | None = None
    """One for all data sets, where they differ in kind or the user has given it."""
    row_names: RowNames | None = None

    def split(self, name: str) -> Split:
        train, explain, judge = (self.rows.take(np.flatnonzero(part)) for part in self.masks(name))
        return Split(name, self.schema, train, explain, judge, self.background, self.row_names)

    def masks(self, name: str) -> tuple[Array, Array, Array]:
        """Of the rows that train, that are explained, and that judge."""
        number = self.names.index(name)
        held_out = unseen = self.fold == number
        if self.trains_on == "fixed":
            unseen = self.fold != TRAINING
        elif self.trains_on == "all":
            unseen = np.zeros_like(held_out)
        train = self.fold < number if self.trains_on == "earlier" else ~unseen
        if self.groups is not None:
            train &= ~np.isin(self.groups, self.groups[unseen])
        if not self.halved:
            return train, held_out, held_out
        return train, held_out & ~self.judging, held_out & self.judging
