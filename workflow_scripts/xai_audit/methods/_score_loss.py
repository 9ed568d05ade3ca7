"""The loop that the drop family and permutation share."""

from collections.abc import Callable

import numpy as np

from xai_audit.core.attribution import Explanation
from xai_audit.core.split import Rows
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError


def score_loss(case: Case, rows: Rows, replace: Callable[[int], Array]) -> Explanation:
    """Each column's loss of score when it takes the values `replace(column)`.

    Those have one line per repeat, with a value per row or one for all rows.
    """
    outputs, vary = case.evaluator.around(rows.x)
    y = outputs[:, 0] if np.isnan(rows.y).all() else rows.y
    if not case.score.is_defined_on(y):
        raise InputError(
            f"The {len(y):,} rows sampled from {case.split.name} all have one label, so "
            f"{case.score.name} is undefined. Raise `explain_rows`, or use another `score`."
        )
    before = case.score.of(y, outputs, rows.weight)

    def loss(column: int) -> float:
        after = [case.score.of(y, one, rows.weight) for one in vary(column, replace(column))]
        return case.score.loss(before, np.array(after))

    return Explanation(case.per_column(loss))
