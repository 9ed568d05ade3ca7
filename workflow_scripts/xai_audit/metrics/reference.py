"""Kim's criteria that compare a method's values with drop-column importance."""

from collections.abc import Callable

import numpy as np

from xai_audit.common.scores import Direction
from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, Sampling, metric
from xai_audit.support.arrays import Array
from xai_audit.support.orders import spearman

TOP_FEATURES = 15

type _Comparison = Callable[[Array, Array], float]
"""Takes the reference's values and a method's."""


@metric([Requires.REFERENCE])
def single_spearman(evidence: Evidence) -> list[Measure]:
    """Spearman correlation with drop-column importance, over that reference's top 15."""
    return [
        _measure(evidence, "single_spearman", "higher", _agreement),
        _measure(evidence, "single_spearman_all", "higher", _agreement, top=False),
    ]


@metric([Requires.REFERENCE])
def ratio_std(evidence: Evidence) -> list[Measure]:
    """Standard deviation of drop-column importance over the method's share of importance, for
    the reference's top 15."""
    return [
        _measure(evidence, "ratio_std", "lower", _ratio_std, scaled=True),
        _measure(evidence, "ratio_std_raw", "lower", _ratio_std),
        _measure(evidence, "ratio_std_zeros", "lower", lambda _, values: (values == 0).sum()),
    ]


@metric([Requires.REFERENCE])
def covariance(evidence: Evidence) -> list[Measure]:
    """Covariance of drop-column importance and the method's share of importance, over the
    reference's top 15."""
    return [
        _measure(evidence, "covariance", "higher", _covariance, scaled=True),
        _measure(evidence, "covariance_raw", "higher", _covariance),
    ]


def shares(importances: Array) -> Array:
    """Values scaled to sum to 1 in absolute value along the last axis. Zeros stay zeros, and
    a value that was not measured becomes one."""
    known = np.nan_to_num(importances)
    total = np.abs(known).sum(axis=-1, keepdims=True)
    return known / np.where(total > 0, total, 1)


def self_agreement(reference: Array) -> float:
    """The mean Spearman correlation of the reference with itself on two data sets."""
    pairs = np.array([spearman(a, b) for row, a in enumerate(reference) for b in reference[:row]])
    defined = pairs[~np.isnan(pairs)]
    return float(defined.mean()) if len(defined) else np.nan


def _measure(
    evidence: Evidence,
    name: str,
    better: Direction,
    compare: _Comparison,
    top: bool = True,
    scaled: bool = False,
) -> Measure:
    assert evidence.reference is not None
    most = TOP_FEATURES if top else None
    orders = zip(evidence.reference, evidence.orders_of(evidence.reference), strict=True)
    chosen = [order[~np.isnan(line[order])][:most] for line, order in orders]
    values = {}
    for method, importances in evidence.importances.items():
        rows = zip(
            evidence.reference, shares(importances) if scaled else importances, chosen, strict=True
        )
        values[method] = np.array([compare(x[at], y[at]) for x, y, at in rows], dtype=float)
    return Measure(name, better, Sampling.RETRAINED, values)


def _agreement(reference: Array, values: Array) -> float:
    # A method that ties every feature agrees with nothing; a reference that does judges nothing.
    return 0.0 if np.ptp(reference) and not np.ptp(values) else spearman(reference, values)


def _ratio_std(reference: Array, values: Array) -> float:
    kept = values != 0
    # A single ratio has no spread, which would pass for a perfect result.
    return float(np.std(reference[kept] / values[kept])) if kept.sum() > 1 else np.nan


def _covariance(reference: Array, values: Array) -> float:
    return float(np.mean((reference - reference.mean()) * (values - values.mean())))
