"""Krishna and others' measures of how far two methods agree (arXiv 2202.01602)."""

import numpy as np

from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, metric
from xai_audit.support.arrays import Array
from xai_audit.support.orders import ranks

_agreement = metric([Requires.TWO_METHODS, Requires.ORDERS])


@_agreement
def feature_agreement(evidence: Evidence) -> list[Measure]:
    """The share of a method's top k features that the other methods also have in theirs."""
    return [evidence.against_others("feature_agreement", "higher", shared_features(evidence))]


@_agreement
def rank_agreement(evidence: Evidence) -> list[Measure]:
    """The share of its top k features that the other methods put at the same rank."""
    return [evidence.against_others("rank_agreement", "higher", shared_ranks(evidence))]


@_agreement
def rank_correlation(evidence: Evidence) -> list[Measure]:
    """Its mean Spearman correlation with the other methods, over all features."""
    return [evidence.against_others("rank_correlation", "higher", correlations(evidence.by_split))]


def shared_features(evidence: Evidence) -> Array:
    """By data set, method and method, as are the next two."""
    chosen = (np.argsort(evidence.orders, axis=2) < evidence.k).astype(float)
    return chosen @ chosen.mT / evidence.k


def shared_ranks(evidence: Evidence) -> Array:
    top = evidence.orders[:, :, : evidence.k]
    return (top[:, :, None] == top[:, None]).mean(axis=3)


def correlations(importances: Array) -> Array:
    """A method that ties every feature agrees with nothing."""
    centred = np.apply_along_axis(lambda v: ranks(v) - ranks(-v), -1, importances).astype(float)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1)
    return unit @ unit.mT
