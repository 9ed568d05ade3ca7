"""The sets of features that are removed to judge an order, and the scores that they got."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from xai_audit.core.orders import most_important_first, tie_breaks
from xai_audit.core.types import Array

MOST_STEPS = 10

type SetsOf = Callable[[Array], Array]
"""From an order to masks of removed features, with the features on the last axis."""


@dataclass(frozen=True)
class SubsetScores:
    """One job's part of a data set's table. A subset has one score, whichever job found it."""

    dataset: str
    removed: Array
    values: Array
    rows: int = 0
    """How many rows judged, or trained."""
    note: str = ""


def removal_counts(features: int) -> Array:
    """From none to all, in equal steps."""
    steps = min(MOST_STEPS, features)
    return -(-features * np.arange(steps + 1) // steps)


def removal_sets(order: Array) -> Array:
    """For deletion the top features, and for insertion all but those."""
    top = np.argsort(order) < removal_counts(len(order))[:, None]
    return np.stack([top, ~top])


def retraining_sets(order: Array) -> Array:
    """The top feature, the top two, and so on. One always stays."""
    return np.argsort(order) < np.arange(1, min(MOST_STEPS, len(order) - 1) + 1)[:, None]


def order_of(importance: Array, seed: int, dataset: str, features: Sequence[str]) -> Array:
    return most_important_first(importance, tie_breaks(seed, dataset, features))


def random_orders(count: int, seed: int, dataset: str, features: Sequence[str]) -> list[Array]:
    return [np.argsort(tie_breaks(seed, f"{dataset}, order {n}", features)) for n in range(count)]


def distinct_sets(orders: Iterable[Array], sets_of: SetsOf) -> Array:
    sets = np.array([sets_of(order) for order in orders])
    return np.unique(sets.reshape(-1, sets.shape[-1]), axis=0)


class SubsetTable:
    def __init__(self, parts: Iterable[SubsetScores]) -> None:
        self._values: dict[tuple[str, bytes], float] = {}
        for part in parts:
            self.add(part)

    def add(self, part: SubsetScores) -> None:
        keys = ((part.dataset, mask.tobytes()) for mask in part.removed)
        self._values.update(zip(keys, part.values.tolist(), strict=True))

    def holds(self, dataset: str, sets: Array) -> Array:
        return np.array([(dataset, mask.tobytes()) in self._values for mask in sets], dtype=bool)

    def scores(self, dataset: str, sets: Array) -> Array:
        flat = sets.reshape(-1, sets.shape[-1])
        return np.reshape([self._values[dataset, mask.tobytes()] for mask in flat], sets.shape[:-1])
