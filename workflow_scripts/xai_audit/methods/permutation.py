"""Permutation importance."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.core.attribution import Explanation
from xai_audit.methods._score_loss import score_loss
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array


@method(Family.MUTATION, kinds=["table", "ranking"])
def permutation(case: Case, *, repeats: Annotated[int, Interval(ge=1, le=1000)] = 5) -> Explanation:
    """Loss of score when a column is shuffled, averaged over `repeats` shuffles. For a
    ranker, the mean squared change of its own scores."""
    rows = case.rows(repeats * len(case.schema.varying) + 1)

    def shuffles(column: int) -> Array:
        rng = case.rng(case.schema.features[column].name)
        return rng.permuted(np.tile(rows.x[:, column], (repeats, 1)), axis=1)

    return score_loss(case, rows, shuffles)
