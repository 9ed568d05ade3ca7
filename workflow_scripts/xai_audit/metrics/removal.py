"""What the fixed model does as a method's top features, or pixels, are removed or restored."""

from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, metric
from xai_audit.support.arrays import Array


@metric([Requires.GAINS])
def row_fidelity(evidence: Evidence) -> list[Measure]:
    """How well each row's own order of the features points to what moved its prediction, from 0
    for a random order to 100 for the best one found."""
    return [evidence.over_rows("row_fidelity", "higher", evidence.by_row["rows"])]


@metric([Requires.REMOVALS])
def fidelity(evidence: Evidence) -> list[Measure]:
    """How well the overall order finds what the model uses, on the same scale."""
    return [evidence.over_rows("fidelity", "higher", evidence.by_row["model"])]


@metric([Requires.REMOVALS])
def deletion_auc(evidence: Evidence) -> list[Measure]:
    """How far the model's output moves, on average, as the method's top features are removed."""
    return [evidence.removal("deletion").measure("deletion_auc", "higher", _over_steps)]


@metric([Requires.REMOVALS])
def insertion_auc(evidence: Evidence) -> list[Measure]:
    """How far the output stays from the original, on average, as they are restored."""
    return [evidence.removal("insertion").measure("insertion_auc", "lower", _over_steps)]


def _over_steps(curves: Array) -> Array:
    return curves.mean(axis=-1)
