"""Huang's stability and consistency, which compare orders of features or prediction changes."""

import numpy as np

from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, Sampling, metric
from xai_audit.support.arrays import Array
from xai_audit.support.orders import kendall_distances


@metric([Requires.TWO_DATASETS, Requires.SUMMARIES])
def stability(evidence: Evidence) -> list[Measure]:
    """Mean distance between a method's results on two data sets: Kendall's between orders of the
    features, or for images the difference of prediction changes."""
    to_the_rest = _gaps_to_the_rest if evidence.maps else _distances_to_the_rest
    values = {method: to_the_rest(found) for method, found in evidence.importances.items()}
    return [Measure("stability", "lower", Sampling.PAIRS, values)]


@metric([Requires.TWO_METHODS, Requires.SUMMARIES])
def consistency(evidence: Evidence) -> list[Measure]:
    """Mean distance between a method's result and the other methods' on the same data set."""
    return [evidence.against_others("consistency", "lower", between_methods(evidence))]


def between_methods(evidence: Evidence) -> Array:
    """Distances by data set, method and method."""
    found = evidence.by_split
    if evidence.maps:
        return np.abs(found - found.mT)
    return np.array([kendall_distances(one) for one in found])


def _distances_to_the_rest(importances: Array) -> Array:
    return kendall_distances(importances).sum(axis=1) / (len(importances) - 1)


def _gaps_to_the_rest(changes: Array) -> Array:
    """Each value's mean absolute difference from the others, by running sums over their order."""
    values = changes[:, 0]
    gaps = np.full(len(values), np.nan)
    order = np.argsort(values)[: np.isfinite(values).sum()]
    ordered = values[order]
    size = len(order)
    if size > 1:
        below = np.cumsum(ordered)
        surplus_below = 2 * np.arange(1, size + 1) - size
        gaps[order] = (ordered * surplus_below + below[-1] - 2 * below) / (size - 1)
    return gaps
