"""What the workflow needs from a way of training models.

Only `fit` is required. The other methods are the literal algorithms, which a learner may replace
by shortcuts that give the same predictions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from xai_audit.core.parallel import thread_map
from xai_audit.core.progress import Progress
from xai_audit.core.types import Array, Dataset, Model, Schema


@dataclass(frozen=True)
class Block:
    x: Array
    y: Array
    weight: Array | None = None


class LargeTable(Protocol):
    """Training rows that are made on demand, because together they would fill the memory."""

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


class Learner(ABC):
    ignores_redundant_columns = False
    """Whether a constant column, or a copy of an earlier one, leaves the model as it would be."""
    most_rows: int | None = None
    """For a large table, how many rows it can train on in a fair time."""

    @abstractmethod
    def fit(self, schema: Schema, x: Array, y: Array, weight: Array | None = None) -> Model: ...

    def stored(self, model: Model) -> Any:
        """A record that jobs can pass on, and that can `open` the model again."""
        raise NotImplementedError

    def fit_large(self, table: LargeTable) -> Model:
        x, y, weights = zip(*((b.x, b.y, b.weight) for b in table.blocks()), strict=True)
        weight = None if weights[0] is None else np.concatenate(weights)
        return self.fit(table.schema, np.concatenate(x), np.concatenate(y), weight)

    def predict_without(
        self, dataset: Dataset, model: Model, drops: Sequence[Sequence[int]], threads: int = 1
    ) -> list[Array]:
        """Outputs on the judging rows of `model` trained anew without each set of columns."""
        progress = Progress(len(drops), "retrainings")

        def retrain(dropped: Sequence[int]) -> Array:
            kept = [c for c in range(len(dataset.schema.features)) if c not in dropped]
            smaller = self.fit(
                dataset.schema.select(kept),
                dataset.train.x[:, kept],
                dataset.train.y,
                dataset.train.weight,
            )
            progress.advance()
            return smaller.predict(dataset.judge.x[:, kept])

        return thread_map(retrain, drops, threads)
