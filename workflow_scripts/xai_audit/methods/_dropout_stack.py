"""Hybrid Feature Dropout's training rows, made a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xai_audit.common.learner import Block, Learner
from xai_audit.core.split import Feature, Split
from xai_audit.support.arrays import Array, equal_rows

FEWEST_STACKED_ROWS, MOST_STACKED_ROWS = 20_000, 1_000_000


def rows_per_copy(split: Split, learner: Learner, memory_mb: float | None) -> int:
    """How many training rows each copy holds, so that the stack with its flags fits the memory as
    32-bit floats, or by default so that it is trained on in a fair time."""
    rows, width = split.train.x.shape
    affordable = learner.large_cells / width / learner.cost(split.schema)
    in_time = min(max(affordable, FEWEST_STACKED_ROWS), MOST_STACKED_ROWS)
    stacked = memory_mb * 1e6 / (4 * 2 * width) if memory_mb else in_time
    return int(np.clip(stacked / width, 1, rows))


@dataclass(frozen=True)
class Flags:
    """Which features get a was-zero flag, and what "zero" is: NaN for a categorical feature."""

    zero: Array
    columns: Array
    precision: type = np.float32
    """Of the stack: the smaller, unless that would merge or change a column's values."""

    @classmethod
    def of(cls, split: Split, prune: bool) -> Self:
        """With `prune`, leave out flags that are constant or repeat an earlier one in training."""
        zero = np.array([np.nan if f.unordered else 0.0 for f in split.schema.features])
        fine = any(f.ranks is not None or f.exact for f in split.schema.features)
        every = cls(zero, np.arange(len(zero)), np.float64 if fine else np.float32)
        if not prune:
            return every
        was_zero = every.is_zero(split.train.x)
        first = {
            np.packbits(flag).tobytes(): c for c, flag in reversed(list(enumerate(was_zero.T)))
        }
        varies = (was_zero != was_zero[0]).sum(axis=0) > 0
        kept = sorted(c for c in first.values() if varies[c])
        return replace(every, columns=np.array(kept, dtype=int))

    def is_zero(self, x: Array) -> Array:
        return np.where(np.isnan(self.zero), np.isnan(x), x == 0)

    def append_to(self, x: Array) -> Array:
        return np.hstack([x, self.is_zero(x)[:, self.columns]], dtype=self.precision)


class DropoutStack:
    """One copy of the flagged training rows per feature, with that feature zeroed."""

    def __init__(self, split: Split, flags: Flags, size: int, rng: np.random.Generator) -> None:
        train, features = split.train, split.schema.features
        flag_features = [Feature(f"{features[c].name} was zero", flag=True) for c in flags.columns]
        self.schema = replace(split.schema, features=[*features, *flag_features], groups={})
        self._x = flags.append_to(train.x)
        self._y = train.y
        self._zero = flags.zero
        self._weight = train.weight
        self._was_zero = flags.is_zero(train.x)
        self.is_sample = size < len(train)
        everything = np.arange(len(train))
        self._copies = [
            np.sort(rng.choice(len(train), size, False)) if self.is_sample else everything
            for _ in features
        ]

    def blocks(self) -> Iterator[Block]:
        for column, rows in enumerate(self._copies):
            yield self._block(rows, column)

    def merged(self, coarsen: Callable[[Array], Array]) -> Callable[[], Iterator[Block]]:
        """Equal rows merge, and zeroing a cell that is already zero just repeats its row."""
        first, group = equal_rows(np.column_stack([coarsen(self._x), self._y]))

        def weighted(times: Array, zeroed: int | None) -> Iterator[Block]:
            if len(groups := np.flatnonzero(times)):
                yield replace(self._block(first[groups], zeroed), weight=times[groups])

        def blocks() -> Iterator[Block]:
            untouched = np.zeros(len(first))
            for column, rows in enumerate(self._copies):
                times = np.bincount(group[rows], self._weights(rows), minlength=len(first))
                repeats = self._was_zero[first, column]
                untouched += times * repeats
                yield from weighted(times * ~repeats, column)
            yield from weighted(untouched, None)

        return blocks

    def column(self, column: int) -> Array:
        values = self._x[:, column]
        return np.concatenate(
            [
                np.full(len(rows), self._zero[copy], np.float32) if copy == column else values[rows]
                for copy, rows in enumerate(self._copies)
            ]
        )

    def distinct(self, column: int) -> Array:
        values = np.unique(np.append(self._x[:, column], self._zero[column : column + 1]))
        return values[~np.isnan(values)]

    def _block(self, rows: Array, zeroed: int | None) -> Block:
        x = self._x[rows]
        if zeroed is not None:
            x[:, zeroed] = self._zero[zeroed]
        return Block(x, self._y[rows], self._weights(rows))

    def _weights(self, rows: Array) -> Array | None:
        return None if self._weight is None else self._weight[rows]
