"""Methods that are one method under several names."""

from collections.abc import Callable, Iterable

import numpy as np

from xai_audit.metrics.base import Evidence
from xai_audit.metrics.reference import shares
from xai_audit.support.arrays import Array

# Of a share of importance, of a row's, and of a map from 0 to 1. All allow for rounding.
SAME_SHARE, SAME_ROW, SAME_MAP = 1e-6, 1e-4, 1e-4


def find_clones(evidence: Evidence, methods: Iterable[str], overall: bool) -> list[list[str]]:
    """Groups whose outputs are equal up to a positive factor, in the order of `methods`. Without
    `overall`, only their values per row count."""
    names = list(evidence.importances)

    def same(first: str, second: str) -> bool:
        if evidence.maps:
            return evidence.maps.gaps[names.index(first), names.index(second)] <= SAME_MAP
        importances = evidence.importances[first], evidence.importances[second]
        if overall and not _in_proportion(*importances, SAME_SHARE):
            return False
        if not {first, second} <= evidence.signed.keys():
            return overall
        pairs = zip(evidence.signed[first], evidence.signed[second], strict=True)
        return all(_in_proportion(a.signed_rows, b.signed_rows, SAME_ROW) for a, b in pairs)

    return _groups(methods, same)


def says_nothing(evidence: Evidence, overall: bool) -> list[str]:
    """Methods that give an empty map, or tie all features, on most data sets."""
    if evidence.maps:
        flat = dict(zip(evidence.importances, evidence.maps.degenerate.T, strict=True))
    elif overall:
        flat = {method: np.ptp(some, axis=1) == 0 for method, some in evidence.importances.items()}
    else:
        flat = {
            method: np.array([not np.ptp(np.asarray(a.signed_rows), axis=1).any() for a in own])
            for method, own in evidence.signed.items()
        }
    return [method for method, some in flat.items() if some.mean() > 0.5]


def _in_proportion(first: Array | None, second: Array | None, within: float) -> bool:
    """Row by row, on the rows that both have."""
    assert first is not None and second is not None
    size = min(len(first), len(second))
    return bool(np.abs(shares(first[:size]) - shares(second[:size])).max() <= within)


def _groups(methods: Iterable[str], same: Callable[[str, str], bool]) -> list[list[str]]:
    groups = list[list[str]]()
    for method in methods:
        if group := next((group for group in groups if same(group[0], method)), None):
            group.append(method)
        else:
            groups.append([method])
    return [group for group in groups if len(group) > 1]
