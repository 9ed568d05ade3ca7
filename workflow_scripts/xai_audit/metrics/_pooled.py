"""Scores by row, over all data sets of a study."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from xai_audit.common.results import RowScores
from xai_audit.support.arrays import Array


@dataclass(frozen=True)
class Pooled:
    """The rows of all data sets, end to end."""

    parts: Sequence[RowScores]
    split: Array
    """Each row's data set, by its position in the study."""
    leader: str | None = None
    """The method that stands for 100%, where the search did not run or found less."""
    is_gain: bool = False

    @classmethod
    def of(cls, parts: Sequence[RowScores], splits: list[str]) -> Self:
        number = {name: position for position, name in enumerate(splits)}
        sizes = [len(part.ids) for part in parts]
        return cls(parts, np.repeat([number[part.split] for part in parts], sizes))

    def as_gains(self, rivals: Collection[str]) -> Self:
        """In percent of the best order that was found, by the search or by one of `rivals`."""
        means = {m: self.mean(gains) for m, gains in self.methods.items() if m in rivals}
        leader = max(means, key=means.__getitem__, default=None)
        if leader and self.searched is not None:
            beaten = means[leader] - self.mean(self.searched.mean(axis=0)) > 1e-6 * means[leader]
            leader = leader if beaten else None
        return replace(self, leader=leader, is_gain=True)

    @cached_property
    def by_removal(self) -> dict[str, Array]:
        """Of the methods that were scored on every data set, by removal and row."""
        names = [m for m in self.parts[0].methods if all(m in p.methods for p in self.parts)]
        return {m: np.hstack([part.methods[m] for part in self.parts]) for m in names}

    @cached_property
    def methods(self) -> dict[str, Array]:
        return {method: scores.mean(axis=0) for method, scores in self.by_removal.items()}

    @cached_property
    def searched(self) -> Array | None:
        found = [part.best for part in self.parts if part.best is not None]
        return np.hstack(found) if len(found) == len(self.parts) else None

    @cached_property
    def best(self) -> Array:
        """The yardstick's gains, by removal and row."""
        if self.leader:
            return self.by_removal[self.leader]
        return np.zeros((1, len(self.split))) if self.searched is None else self.searched

    @cached_property
    def scale(self) -> Array:
        """By row, what one unit of the reported value is."""
        return self.best.mean(axis=0) / 100 if self.is_gain else np.ones(len(self.split))

    @cached_property
    def weight(self) -> Array:
        """It sums to 1."""
        weight = np.concatenate(
            [np.ones(len(p.ids)) if p.weight is None else p.weight for p in self.parts]
        )
        return weight / weight.sum()

    @cached_property
    def unit(self) -> Array:
        """Each row's number among the units that are independent: groups, or else rows."""
        groups = [part.group for part in self.parts if part.group is not None]
        if not groups:
            return np.arange(len(self.split))
        return np.unique(np.concatenate(groups), return_inverse=True)[1]

    @property
    def units(self) -> int:
        return int(self.unit.max()) + 1

    @property
    def of_orders(self) -> bool:
        """Whether each data set's rows share one order, and with it that order's luck."""
        return bool(self.parts[0].chance)

    @property
    def rows(self) -> int:
        return sum(part.rows or len(part.ids) for part in self.parts)

    def mean(self, values: Array) -> float:
        return float(values @ self.weight)

    def by_split(self, splits: int) -> dict[str, Array]:
        """Each data set's own ratio of means, which is NaN where it has no scale."""
        totals = np.bincount(self.split, self.scale * self.weight, splits)
        totals = np.where(totals > 0, totals, np.nan)
        return {
            method: np.bincount(self.split, values * self.weight, splits) / totals
            for method, values in self.methods.items()
        }
