"""Kim's first criterion: what a model loses when trained without a method's top features."""

import numpy as np

from xai_audit.core.scores import SCORES, Direction
from xai_audit.core.types import Array
from xai_audit.metrics.base import Evidence, Measure, Requires, Sampling, metric


@metric([Requires.CURVES])
def cumulative_auc(evidence: Evidence) -> list[Measure]:
    """Mean height of the score's curve as the model is retrained without the method's top
    feature, its top two, and so on up to ten. More damage is better."""
    assert evidence.score is not None
    better: Direction = "lower" if SCORES[evidence.score].better == "higher" else "higher"
    values = {method: _mean_height(curves) for method, curves in evidence.curves.items()}
    return [Measure("cumulative_auc", better, Sampling.RETRAINED, values)]


def _mean_height(curves: Array) -> Array:
    width = curves.shape[1] - 1
    return np.asarray(np.trapezoid(curves, axis=1) / width) if width else curves[:, 0]
