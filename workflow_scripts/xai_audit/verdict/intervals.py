"""95% intervals for a mean over data sets, or over rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from xai_audit.metrics._pooled import Pooled
from xai_audit.metrics.base import Measure, Sampling
from xai_audit.support.arrays import Array
from xai_audit.verdict.significance import Mean

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """NaN stands for a part that cannot be given."""

    value: float
    low: float = np.nan
    high: float = np.nan


def estimate(values: Array, sampling: Sampling = Sampling.DATASETS) -> Estimate:
    """The mean of the values that are defined, with a t interval."""
    values = values[~np.isnan(values)]
    size = len(values)
    if size < (3 if sampling == Sampling.PAIRS else 2):
        return Estimate(float(values.mean()) if size else np.nan)
    error = values.std(ddof=1) * _error_factor(size, sampling)
    mean = float(values.mean())
    margin = float(stdtrit(size - 1, (1 + CONFIDENCE) / 2) * error)
    return Estimate(mean, mean - margin, mean + margin)


def estimate_over_rows(rows: Pooled, values: Array) -> Estimate:
    """A ratio of means, whose interval takes the noise of both along."""
    if not (unit := rows.mean(rows.scale)) > 0:
        return Estimate(np.nan)
    ratio = rows.mean(values) / unit
    rest = Mean.of(rows, values - ratio * rows.scale, -ratio * unit if rows.is_gain else None)
    reach = rest.reach((1 - CONFIDENCE) / 2) / unit
    return Estimate(ratio, ratio - reach, ratio + reach)


def estimates_of(measure: Measure) -> dict[str, Estimate]:
    if rows := measure.rows:
        return {method: estimate_over_rows(rows, some) for method, some in rows.methods.items()}
    return {method: estimate(some, measure.sampling) for method, some in measure.values.items()}


def _error_factor(size: int, sampling: Sampling) -> float:
    """The standard error of the mean, in standard deviations of the values."""
    if sampling == Sampling.PAIRS:
        # The jackknife in closed form: leaving out one data set removes just the pairs in its mean.
        return 2 * (size - 1) / (size - 2) / np.sqrt(size)
    if sampling == Sampling.RETRAINED:
        # Nadeau and Bengio add the ratio of held-out to training rows.
        return np.sqrt(1 / size + 1 / (size - 1))
    return 1 / np.sqrt(size)
