"""Kim's first criterion: what a model loses when trained without a method's top features."""

from functools import partial

from xai_audit.common.scores import SCORES, Direction
from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, mean_height, metric


@metric([Requires.CURVES])
def cumulative_auc(evidence: Evidence) -> list[Measure]:
    """Mean height of the score's curve as the model is retrained without the method's top
    feature, its top two, and so on up to ten. More damage is better."""
    assert evidence.score is not None and evidence.retrained is not None
    better: Direction = "lower" if SCORES[evidence.score].better == "higher" else "higher"
    height = partial(mean_height, steps=evidence.retrained.steps)
    return [evidence.retrained.measure("cumulative_auc", better, height)]
