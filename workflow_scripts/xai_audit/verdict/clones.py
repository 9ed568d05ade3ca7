"""Methods that are one method under several names."""

import numpy as np

from xai_audit.metrics.base import Evidence
from xai_audit.metrics.reference import shares
from xai_audit.support.arrays import Array

# Of a share of importance, and of a map from 0 to 1. Both allow for 32-bit rounding.
SAME_SHARE, SAME_MAP = 1e-6, 1e-4


def find_clones(evidence: Evidence) -> list[list[str]]:
    """Groups whose outputs are equal up to a positive factor on every data set."""
    methods = list(evidence.importances)
    groups = list[list[str]]()
    same = _same(evidence)
    empty = says_nothing(evidence)
    for method in (m for m in evidence.real if m not in empty):
        row = same[methods.index(method)]
        if group := next((g for g in groups if row[methods.index(g[0])]), None):
            group.append(method)
        else:
            groups.append([method])
    return [group for group in groups if len(group) > 1]


def says_nothing(evidence: Evidence) -> list[str]:
    """Methods that give an empty map, or tie all features, on most data sets."""
    flat = evidence.maps.degenerate if evidence.maps else np.ptp(evidence.by_split, axis=2) == 0
    return [
        m for m, share in zip(evidence.importances, flat.mean(axis=0), strict=True) if share > 0.5
    ]


def _same(evidence: Evidence) -> Array:
    if evidence.maps:
        return evidence.maps.gaps <= SAME_MAP
    scaled = shares(evidence.by_split).swapaxes(0, 1)
    return np.array([np.abs(scaled - one).max(axis=(1, 2)) <= SAME_SHARE for one in scaled])
