"""Yeh and others' max-sensitivity (arXiv 1901.09392)."""

import numpy as np

from xai_audit.core.metric import Requires
from xai_audit.metrics._claim import Claim, asking_metric
from xai_audit.support.arrays import Array

ROWS, NEIGHBOURS = 20, 10
RADIUS = 0.1


@asking_metric("lower", [Requires.TABLE])
def max_sensitivity(claim: Claim) -> Array:
    """The largest relative change of a row's values over 10 copies of it, whose numbers have each
    moved by up to a tenth of their standard deviation."""
    split, trial = claim.split, claim.trial
    x = split.explain.x[split.draw_order(trial.masker.seed)[: min(ROWS, len(trial.rows))]]
    copies = np.tile(x, (1 + NEIGHBOURS, 1, 1))
    for column, feature in enumerate(split.schema.features):
        known = split.reference.x[~np.isnan(split.reference.x[:, column]), column]
        # The other kinds of value stand for themselves, and have no neighbours.
        if len(known) and not (feature.unordered or feature.exact):
            moves = RADIUS * known.std() * claim.rng.uniform(-1, 1, (NEIGHBOURS, len(x)))
            moved = x[:, column] + (moves if (known % 1).any() else moves.round())
            ends = np.fmin(known.min(), x[:, column]), np.fmax(known.max(), x[:, column])
            copies[1:, :, column] = moved.clip(*ends)
    values = claim.explain(np.concatenate(copies), np.tile(trial.classes[: len(x)], 1 + NEIGHBOURS))
    if values is None:
        return np.full(len(x), np.nan)
    own, *others = values.reshape(1 + NEIGHBOURS, len(x), -1)
    change, size = np.linalg.norm(others - own, axis=2).max(axis=0), np.linalg.norm(own, axis=1)
    # A row whose values are all 0 has changed wholly, or not at all.
    return np.where(size, change / np.where(size, size, 1), change > 0)
