"""How a metric describes itself, and what it is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum

import numpy as np

from xai_audit.core.errors import listing
from xai_audit.core.orders import most_important_first, tie_breaks
from xai_audit.core.registry import Described
from xai_audit.core.scores import Direction
from xai_audit.core.types import Array

TOP_FEATURES = 15


class Requires(Enum):
    TWO_DATASETS = "at least 2 data sets"
    TWO_METHODS = "at least 2 methods besides the controls"
    REFERENCE = "a model that can be retrained without each column"
    CURVES = "a model that can be retrained without a method's top features"


class Sampling(StrEnum):
    """How a measure's values depend on each other, which decides its interval."""

    DATASETS = "datasets"
    PAIRS = "pairs"
    """Each value is a mean over the pairs that hold its data set."""
    RETRAINED = "retrained"


@dataclass(frozen=True)
class Evidence:
    """All that the methods said of one study. Every array has one row per data set."""

    datasets: list[str]
    features: list[str]
    importances: dict[str, Array]
    controls: list[str] = field(default_factory=list)
    seed: int = 0
    score: str | None = None
    reference: Array | None = None
    """Drop-column importance."""
    curves: dict[str, Array] = field(default_factory=dict)
    """The retrained model's score without the top feature, the top two, and so on."""

    @property
    def offers(self) -> set[Requires]:
        held = {
            Requires.TWO_DATASETS: len(self.datasets) > 1,
            Requires.TWO_METHODS: len(set(self.importances) - set(self.controls)) > 1,
            Requires.REFERENCE: self.reference is not None,
            Requires.CURVES: bool(self.curves),
        }
        return {requirement for requirement, holds in held.items() if holds}

    def reference_top(self) -> Array:
        """The columns of the reference's most important features."""
        assert self.reference is not None
        orders = [
            most_important_first(values, tie_breaks(self.seed, dataset, self.features))
            for dataset, values in zip(self.datasets, self.reference, strict=True)
        ]
        return np.array(orders)[:, :TOP_FEATURES]


@dataclass(frozen=True)
class Measure:
    """One line of scores.csv per method, from one value per data set. NaN is undefined."""

    name: str
    better: Direction
    sampling: Sampling
    values: dict[str, Array]


@dataclass(frozen=True)
class Metric(Described):
    requires: frozenset[Requires]
    function: Callable[[Evidence], list[Measure]]
    """Gives the measure of the metric's own name first, and then any variants."""

    def misfit(self, offered: set[Requires]) -> str | None:
        """Why a study that offers this much cannot have the metric."""
        lacking = listing(sorted(need.value for need in self.requires - offered))
        return (
            f"The metric {self.name} needs {lacking}, which this study lacks." if lacking else None
        )


def metric(
    requires: Iterable[Requires] = (),
) -> Callable[[Callable[[Evidence], list[Measure]]], Metric]:
    """Make a metric of a function of the evidence. Its docstring opens with the summary."""
    return lambda function: Metric(frozenset(requires), function)
