"""Choosing the features of a wide table that are worth costly work."""

import numpy as np

from xai_audit.core.evaluator import Evaluator
from xai_audit.support.arrays import Array

# Of more than the first number of features, only the second are taken.
MOST_FEATURES = 100
SCREENED_FEATURES = 50
SCREENING_ROWS = 1000


def reliance(evaluator: Evaluator, x: Array, rng: np.random.Generator) -> Array:
    """Per column, the mean size of the change in the outputs when it is shuffled."""
    rows = x[rng.permutation(len(x))[:SCREENING_ROWS]]
    outputs, vary = evaluator.around(rows)
    shuffled = np.roll(rows, 1, axis=0).T[:, None]
    return np.array([np.abs(vary(c, values) - outputs).mean() for c, values in enumerate(shuffled)])


def leading(values: Array, among: Array, most: int) -> Array:
    """Those positions whose values are the largest, in their own order."""
    return np.sort(among[np.argsort(-values[among], kind="stable")[:most]])
