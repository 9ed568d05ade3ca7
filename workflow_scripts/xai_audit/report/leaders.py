"""Which features a page with limited room shows."""

import numpy as np

from xai_audit.core.types import Array
from xai_audit.metrics.base import Evidence
from xai_audit.metrics.reference import shares


def mean_shares(evidence: Evidence) -> dict[str, Array]:
    """Per method and feature, the share of the method's importance, averaged over data sets."""
    return {method: shares(values).mean(axis=0) for method, values in evidence.importances.items()}


def leading_features(evidence: Evidence, most: int) -> Array:
    """The columns with the largest mean share over the methods, leaving out the controls."""
    by_method = mean_shares(evidence)
    real = [values for method, values in by_method.items() if method not in evidence.controls]
    return np.argsort(-np.mean(real or list(by_method.values()), axis=0), kind="stable")[:most]
