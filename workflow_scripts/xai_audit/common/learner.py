"""What the workflow needs from a way of training models.

Only `fit` is required. The other methods are the literal algorithms, which a learner may replace
by shortcuts that give the same predictions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from xai_audit.core.model import Model
from xai_audit.core.split import Schema, Split
from xai_audit.support.arrays import Array

FEWEST_TREES, MOST_HASTE, COARSEST_RATE = 30, 4, 0.3

type Refit = Callable[[Sequence[int]], Callable[[Array], Array]]
"""Trains without these columns, and gives the way to predict. That still takes whole rows."""


@dataclass(frozen=True)
class Block:
    x: Array
    y: Array
    weight: Array | None = None


class LargeTable(Protocol):
    """Training rows that are made on demand, because together they would fill the memory."""

    is_sample: bool

    @property
    def schema(self) -> Schema: ...

    def blocks(self) -> Iterator[Block]:
        """The rows, a part at a time."""

    def merged(self, coarsen: Callable[[Array], Array]) -> Callable[[], Iterator[Block]]:
        """Like `blocks`, but rows that `coarsen` makes equal are merged into weights."""

    def column(self, column: int) -> Array:
        """One whole column of `blocks`."""

    def distinct(self, column: int) -> Array:
        """The values that a column can take, sorted."""


def quicker_boosting(rounds: int, rate: float) -> tuple[int, float]:
    """Fewer rounds that go as far, in steps that are not too coarse."""
    fewer = max(FEWEST_TREES, round(rounds / min(MOST_HASTE, COARSEST_RATE / rate)))
    return (fewer, rate * rounds / fewer) if fewer < rounds else (rounds, rate)


class Learner(ABC):
    ignores_redundant_columns = False
    """Whether a constant column, or a copy of an earlier one, leaves the model as it would be."""
    thread_safe = True
    large_cells = 50_000_000
    """How many cells of a large table it trains on in a fair time, at a cost of 1."""

    def cost(self, schema: Schema) -> int:
        """About what training on one cell takes, if a booster of one output takes 1."""
        return 1

    def thrifty(self, split: Split) -> tuple[Self, list[str]]:
        """For training hundreds of times: this, or a quicker learner and how it differs."""
        return self, []

    @abstractmethod
    def fit(self, schema: Schema, x: Array, y: Array, weight: Array | None = None) -> Model: ...

    def fit_to_score(
        self, schema: Schema, x: Array, y: Array, weight: Array | None = None
    ) -> Model:
        """As `fit`, for a model that is asked too little to be worth making quicker."""
        return self.fit(schema, x, y, weight)

    def fit_large(self, table: LargeTable) -> Model:
        x, y, weights = zip(*((b.x, b.y, b.weight) for b in table.blocks()), strict=True)
        weight = None if weights[0] is None else np.concatenate(weights)
        return self.fit(table.schema, np.concatenate(x), np.concatenate(y), weight)

    def without(self, split: Split, whole: Model | None = None) -> Refit:
        """`whole` is the model of all columns, if one is at hand."""
        schema, train = split.schema, split.train

        def refit(dropped: Sequence[int]) -> Callable[[Array], Array]:
            kept = [column for column in range(len(schema.features)) if column not in dropped]
            smaller = self.fit_to_score(
                schema.select(kept), train.x[:, kept], train.y, train.weight
            )
            return lambda x: smaller.predict(x[:, kept])

        return refit

    def without_values(self, split: Split, blanks: Array) -> Refit:
        """For a model that needs all its columns. A dropped one takes its value from `blanks`."""
        train = split.train

        def refit(dropped: Sequence[int]) -> Callable[[Array], Array]:
            gone = np.isin(np.arange(len(blanks)), dropped)
            smaller = self.fit_to_score(
                split.schema, np.where(gone, blanks, train.x), train.y, train.weight
            )
            return lambda x: smaller.predict(np.where(gone, blanks, x))

        return refit
