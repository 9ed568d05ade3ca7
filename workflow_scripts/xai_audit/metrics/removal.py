"""What the fixed model does as a method's top features, or pixels, are removed or restored."""

from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, metric


@metric([Requires.REMOVALS])
def deletion_auc(evidence: Evidence) -> list[Measure]:
    """How far the model's output moves, on average, as the method's top features are removed."""
    return [evidence.removal("deletion").measure("deletion_auc", "higher")]


@metric([Requires.REMOVALS])
def insertion_auc(evidence: Evidence) -> list[Measure]:
    """How far the output stays from the original, on average, as they are restored."""
    return [evidence.removal("insertion").measure("insertion_auc", "lower")]
