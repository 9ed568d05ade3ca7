"""The drop family: the loss of score when a column is set to one value."""

import numpy as np

from xai_audit.common.baselines import baseline
from xai_audit.common.stages import Need
from xai_audit.core.attribution import Explanation
from xai_audit.methods._score_loss import score_loss
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case

_drop_method = method(Family.MASKING, kinds=["table"], needs=[Need.LABELS])


@_drop_method
def drop_min(case: Case) -> Explanation:
    """Loss of score when a column is set to its training minimum."""
    return _drop_to(case, "min")


@_drop_method
def drop_max(case: Case) -> Explanation:
    """Loss of score when a column is set to its training maximum."""
    return _drop_to(case, "max")


@_drop_method
def drop_mean(case: Case) -> Explanation:
    """Loss of score when a column is set to its training mean."""
    return _drop_to(case, "mean")


@_drop_method
def drop_zero(case: Case) -> Explanation:
    """Loss of score when a column is set to 0."""
    return _drop_to(case, "zero")


def _drop_to(case: Case, kind: str) -> Explanation:
    rows = case.rows(len(case.schema.varying) + 1)
    return score_loss(case, rows, lambda column: np.array([[baseline(case.split, column, kind)]]))
