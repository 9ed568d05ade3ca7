"""The drop family: the loss of score when a column is set to one value."""

from collections.abc import Callable

import numpy as np

from xai_audit.core.types import Array, Explanation
from xai_audit.methods._score_loss import score_loss
from xai_audit.methods.base import Case, Family, Need, method

_drop_method = method(Family.MASKING, kinds=["table"], needs=[Need.LABELS])


@_drop_method
def drop_min(case: Case) -> Explanation:
    """Loss of score when a column is set to its training minimum."""
    return _drop_to(case, np.min)


@_drop_method
def drop_max(case: Case) -> Explanation:
    """Loss of score when a column is set to its training maximum."""
    return _drop_to(case, np.max)


@_drop_method
def drop_mean(case: Case) -> Explanation:
    """Loss of score when a column is set to its training mean."""
    return _drop_to(case, np.mean)


@_drop_method
def drop_zero(case: Case) -> Explanation:
    """Loss of score when a column is set to 0."""
    return _drop_to(case, lambda _: 0.0)


def _drop_to(case: Case, statistic: Callable[[Array], float]) -> Explanation:
    def value(column: int) -> Array:
        seen = case.dataset.train.x[:, column]
        seen = seen[~np.isnan(seen)]
        if not len(seen):
            return np.array([[np.nan]])
        if case.schema.features[column].unordered:
            return np.array([[float(np.bincount(seen.astype(int)).argmax())]])
        return np.array([[statistic(seen)]])

    return score_loss(case, case.rows(len(case.schema.varying) + 1), value)
