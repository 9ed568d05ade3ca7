"""The loop that the drop family and permutation share."""

from collections.abc import Callable

import numpy as np

from xai_audit.core.attribution import Explanation
from xai_audit.core.split import Rows
from xai_audit.methods.base import Case
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.progress import Progress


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
    progress = Progress(len(case.schema.varying), "columns")

    def loss(column: int) -> float:
        repeats = vary(column, replace(column))
        progress.advance()
        return case.score.loss(
            before, np.array([case.score.of(y, r, rows.weight) for r in repeats])
        )

    return Explanation(case.per_column(loss))
