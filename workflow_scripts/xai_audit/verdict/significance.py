"""The two tests that a winner must pass. In both, a higher value is better."""

from functools import reduce

import numpy as np
from scipy.special import stdtr

from xai_audit.metrics.base import Sampling
from xai_audit.support.arrays import Array
from xai_audit.verdict.intervals import standard_error

DRAWS = 200_000


def chance_of_doing_as_well(values: Array, chance: Array, rng: np.random.Generator) -> float:
    """If the method's order were one more random order, how often would a draw of one order per
    data set have a mean as high as its own? Exact where the draws can be listed."""
    gains = np.column_stack([np.zeros(len(values)), chance - values[:, None]])
    if gains.shape[1] ** len(gains) <= DRAWS:
        totals = reduce(np.add.outer, gains).ravel()
    else:
        # The method's own draw is counted, so that the estimate is never 0.
        totals = np.append(sum(rng.choice(line, DRAWS - 1) for line in gains), 0)
    return float(np.mean(totals >= -rounding_of(values)))


def chance_of_the_gap(best: Array, values: Array, sampling: Sampling) -> float:
    """The one-sided p-value of a paired t test that the method is no worse than the best."""
    gaps = best - values
    if len(gaps) < 2 or gaps.mean() <= rounding_of(best):
        return 1.0
    error = standard_error(gaps, sampling)
    return float(stdtr(len(gaps) - 1, -gaps.mean() / error)) if error else 0.0


def rounding_of(values: Array) -> float:
    return 1e-9 * float(np.abs(values).max())
