"""Bhatt and others' faithfulness (arXiv 2005.00631), which judges sizes and not only order."""

import numpy as np

from xai_audit.core.metric import Requires
from xai_audit.metrics._claim import Claim, asking_metric
from xai_audit.support.arrays import Array

SUBSETS = 100


@asking_metric("higher", [Requires.ORDERS])
def faithfulness_correlation(claim: Claim) -> Array:
    """The correlation, over 100 random sets of a quarter of the features, of the sum of a set's
    values with the drop in output without it."""
    width = claim.values.shape[1]
    masks = claim.rng.permuted(np.tile(np.arange(width) < -(-width // 4), (SUBSETS, 1)), axis=1)
    drops = claim.trial.before - claim.outputs_without(masks[:, None], lambda outputs: outputs)
    first, second = (side - side.mean(axis=0) for side in (masks @ claim.values.T, drops))
    spread = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return (first * second).sum(axis=0) / np.where(spread, spread, np.inf)
