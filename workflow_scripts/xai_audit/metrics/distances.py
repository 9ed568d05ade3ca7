"""Huang's stability and consistency, which compare the orders of features."""

import numpy as np

from xai_audit.core.orders import kendall_distances
from xai_audit.core.types import Array
from xai_audit.metrics.base import Evidence, Measure, Requires, Sampling, metric


@metric([Requires.TWO_DATASETS])
def stability(evidence: Evidence) -> list[Measure]:
    """Mean Kendall distance between a method's orders of the features on two data sets."""
    others = len(evidence.datasets) - 1
    values = {
        method: kendall_distances(importances).sum(axis=1) / others
        for method, importances in evidence.importances.items()
    }
    return [Measure("stability", "lower", Sampling.PAIRS, values)]


@metric([Requires.TWO_METHODS])
def consistency(evidence: Evidence) -> list[Measure]:
    """Mean Kendall distance between a method's order and the other methods' on one data set."""
    values = {
        method: distances.mean(axis=1) for method, distances in to_other_methods(evidence).items()
    }
    return [Measure("consistency", "lower", Sampling.DATASETS, values)]


def between_methods(evidence: Evidence) -> Array:
    """Kendall distances by data set, method and method."""
    by_dataset = np.stack(list(evidence.importances.values()), axis=1)
    return np.array([kendall_distances(importances) for importances in by_dataset])


def to_other_methods(evidence: Evidence) -> dict[str, Array]:
    """Per method, the distances by data set and other method. A control is not among those."""
    methods, distances = list(evidence.importances), between_methods(evidence)
    return {
        method: distances[:, row, [other not in (method, *evidence.controls) for other in methods]]
        for row, method in enumerate(methods)
    }
