"""What a method can ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

from xai_audit.support.arrays import Array

type Variation = Callable[[int, Array], Array]
"""Takes a column and its values by trial and row, and gives outputs by trial and row."""


class Uncached:
    """Is pickled without what its cached properties hold."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


class Model(Uncached, ABC):
    cost = 1
    """How many rows of a method's budget one of its rows takes."""
    threads = 1
    """For a model that answers one call at a time, how many it may use for that."""
    judged_by_labels = False
    """Whether its outputs tell the class that it decides on, but not how likely that is."""

    @abstractmethod
    def predict(self, x: Array) -> Array:
        """Raw outputs, one row per row: the log-odds of class 1, a logit per class, or a value."""

    def shortcut_around(self, rows: Array, outputs: Array) -> Variation | None:
        """A quicker way than `predict` to vary these rows, whose outputs are given."""
        return None


@runtime_checkable
class HasWeights(Protocol):
    def shuffled(
        self, last_layer_only: bool, mirrored: bool, seed: int
    ) -> AbstractContextManager[None]:
        """For a while, keeping the weights' scale. `mirrored` also negates the last layer."""

    @property
    def classes(self) -> list[str]: ...


@dataclass(frozen=True)
class TreeShap:
    """Per-row values that, with the base, add up to the explained output."""

    values: Array
    base: Array


class TreeModel(Model):
    shap_scale = "margin"

    def shap_cost(self, background_rows: int = 0) -> int:
        """About what explaining one row costs, in predictions."""
        return 20

    @abstractmethod
    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> TreeShap:
        """Path-dependent TreeSHAP of one raw output per row, given by its position."""

    def shapley_against(self, background: Array) -> Callable[[Array, int], Array] | None:
        """A quick way to the exact Shapley values of a single raw output, given rows and threads,
        when removed features come from `background`."""
        return None
