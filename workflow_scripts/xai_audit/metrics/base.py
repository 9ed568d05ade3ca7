"""How a metric describes itself, and what it is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, Self

import numpy as np

from xai_audit.common.results import RowScores
from xai_audit.common.scores import Direction
from xai_audit.core.attribution import Attribution
from xai_audit.core.metric import Metric, Requires
from xai_audit.metrics._mapped import Mapped
from xai_audit.metrics._pooled import Pooled
from xai_audit.support.arrays import Array
from xai_audit.support.orders import order_of


class Sampling(StrEnum):
    """How a measure's values depend on each other, which decides its interval."""

    DATASETS = "datasets"
    PAIRS = "pairs"
    """Each value is a mean over the pairs that hold its data set."""
    RETRAINED = "retrained"


@dataclass(frozen=True)
class Measure:
    """One line of scores.csv per method, from one value per data set. NaN is undefined."""

    name: str
    better: Direction
    sampling: Sampling
    values: dict[str, Array]
    rows: Pooled | None = None
    """For a mean over rows, those. Its interval then comes from them."""


@dataclass(frozen=True)
class Curves:
    """By data set first and by step last. NaN stands for an image outside the sample."""

    steps: Array
    sampling: Sampling
    methods: dict[str, Array]
    chance: Array | None = None
    """Those of random orders, which are on the second axis."""
    sample: str = ""
    """What they were measured on, in words."""
    whole: float = np.nan
    """The mean value with no feature removed."""

    def map(self, change: Callable[[Array], Array]) -> Self:
        """The same change to the curves of the methods and of the random orders."""
        methods = {method: change(curves) for method, curves in self.methods.items()}
        chance = None if self.chance is None else change(self.chance)
        return replace(self, methods=methods, chance=chance)

    def measure(self, name: str, better: Direction, height: Callable[[Array], Array]) -> Measure:
        return Measure(name, better, self.sampling, self.map(height).methods)


def mean_height(curves: Array, steps: Array) -> Array:
    """Along the last axis, the trapezoid area over its width."""
    return np.trapezoid(curves, steps) / width if (width := np.ptp(steps)) else curves[..., 0]


@dataclass(frozen=True)
class Evidence:
    """All that the methods said of one study. Every array has one row per data set."""

    splits: list[str]
    features: list[str]
    importances: dict[str, Array]
    """Images and texts share no features, and have one column: an image's prediction change."""
    controls: list[str] = field(default_factory=list)
    seed: int = 0
    top_k: int | None = None
    score: str | None = None
    reference: Array | None = None
    """Drop-column importance, or NaN where it was not measured."""
    reference_note: str = ""
    retrained: Curves | None = None
    """The retrained model's score without the top feature, the top two, and so on."""
    removals: Curves | None = None
    """The change of the fixed model's output, under deletion and under insertion."""
    maps: Mapped | None = None
    randomised: dict[str, Array] = field(default_factory=dict)
    """Each map's similarity to itself, with the last layer shuffled and with all."""
    by_row: dict[str, Pooled] = field(default_factory=dict)
    """The gains on each question, and the values of the metrics that have asked the model."""
    signed: dict[str, list[Attribution]] = field(default_factory=dict)
    """Of the methods with signed values, those of the rows that were drawn first."""

    @property
    def offers(self) -> set[Requires]:
        held = {
            Requires.TWO_DATASETS: len(self.splits) > 1,
            Requires.TWO_METHODS: len(self.real) > 1,
            Requires.ORDERS: bool(self.features),
            Requires.REMOVALS: self.removals is not None,
            Requires.ROWS: bool(self.signed),
            Requires.GAINS: "rows" in self.by_row,
            Requires.TABLE: True,
            Requires.REFERENCE: self.reference is not None,
            Requires.CURVES: self.retrained is not None,
            Requires.SUMMARIES: self.unit != "text",
            Requires.MAPS: self.maps is not None,
            Requires.MARKS: self.maps is not None and not np.isnan(self.maps.inside).all(),
            Requires.RANDOMISED: bool(self.randomised),
        }
        return {requirement for requirement, holds in held.items() if holds}

    def removal(self, way: Literal["deletion", "insertion"]) -> Curves:
        assert self.removals is not None
        return self.removals.map(lambda both: both[..., int(way == "insertion"), :])

    @property
    def unit(self) -> str:
        return self.maps.unit if self.maps else "data set"

    @property
    def real(self) -> list[str]:
        return [method for method in self.importances if method not in self.controls]

    @property
    def k(self) -> int:
        """How many features count as a method's top."""
        return min(self.top_k or min(10, max(1, len(self.features) // 2)), len(self.features))

    @cached_property
    def by_split(self) -> Array:
        """Importances by data set, method and feature."""
        return np.stack(list(self.importances.values()), axis=1)

    @cached_property
    def orders(self) -> Array:
        """By data set and method, the features from the most important down."""
        return self.orders_of(self.by_split)

    def orders_of(self, importances: Array) -> Array:
        pairs = zip(importances, self.splits, strict=True)
        return np.array([order_of(some, self.seed, split, self.features) for some, split in pairs])

    def to_others(self, pairwise: Array) -> dict[str, Array]:
        """From values by data set, method and method. A control is not among the others."""
        methods = list(self.importances)
        return {
            method: pairwise[:, row, [other not in (method, *self.controls) for other in methods]]
            for row, method in enumerate(methods)
        }

    def over_rows(self, name: str, better: Direction, rows: Pooled) -> Measure:
        return Measure(name, better, Sampling.DATASETS, rows.by_split(len(self.splits)), rows)

    def of_values(
        self, name: str, better: Direction, by_row: Callable[[Attribution], Array]
    ) -> Measure:
        """From a function of one method's signed values on one data set to a value per row."""
        parts = []
        for own in zip(*self.signed.values(), strict=True):
            values = {attribution.method: by_row(attribution) for attribution in own}
            size = min(map(len, values.values()))
            shared = {method: some[None, :size] for method, some in values.items()}
            parts.append(RowScores(name, own[0].split, np.arange(size), shared))
        return self.over_rows(name, better, Pooled.of(parts, self.splits))

    def against_others(self, name: str, better: Direction, pairwise: Array) -> Measure:
        values = {method: some.mean(axis=1) for method, some in self.to_others(pairwise).items()}
        return Measure(name, better, Sampling.DATASETS, values)


def metric(
    requires: Iterable[Requires] = (),
) -> Callable[[Callable[[Evidence], list[Measure]]], Metric]:
    """Make a metric of a function of the evidence. Its docstring opens with the summary."""
    return lambda function: Metric(frozenset(requires), function)
