"""95% intervals for a mean over data sets."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from xai_audit.metrics.base import Sampling
from xai_audit.support.arrays import Array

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
    error = standard_error(values, sampling)
    mean = float(values.mean())
    margin = float(stdtrit(size - 1, (1 + CONFIDENCE) / 2) * error)
    return Estimate(mean, mean - margin, mean + margin)


def standard_error(values: Array, sampling: Sampling) -> float:
    return float(values.std(ddof=1) * _error_factor(len(values), sampling))


def _error_factor(size: int, sampling: Sampling) -> float:
    """The standard error of the mean, in standard deviations of the values."""
    if sampling == Sampling.PAIRS:
        # The jackknife in closed form: leaving out one data set removes just the pairs in its mean.
        return 2 * (size - 1) / (size - 2) / np.sqrt(size)
    if sampling == Sampling.RETRAINED:
        # Nadeau and Bengio add the ratio of held-out to training rows.
        return np.sqrt(1 / size + 1 / (size - 1))
    return 1 / np.sqrt(size)
