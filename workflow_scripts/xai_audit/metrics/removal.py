"""What the fixed model does as a method's top features, or pixels, are removed or restored."""

import numpy as np

from xai_audit.common.scores import Direction
from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, metric


@metric([Requires.REMOVALS])
def deletion_auc(evidence: Evidence) -> list[Measure]:
    """How far the model's output moves, on average, as the method's top features are removed."""
    return [_area(evidence, "deletion_auc", "higher", 0)]


@metric([Requires.REMOVALS])
def insertion_auc(evidence: Evidence) -> list[Measure]:
    """How far the output stays from the original, on average, as they are restored."""
    return [_area(evidence, "insertion_auc", "lower", 1)]


def _area(evidence: Evidence, name: str, better: Direction, way: int) -> Measure:
    assert evidence.removals is not None
    return evidence.removals.measure(name, better, lambda curves: np.take(curves, way, axis=-2))
