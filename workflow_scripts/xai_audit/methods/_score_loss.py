"""The loop that the drop family and permutation share."""

from collections.abc import Callable

import numpy as np

from xai_audit.core.progress import Progress
from xai_audit.core.types import Array, Explanation, Rows
from xai_audit.methods.base import Case


def score_loss(case: Case, rows: Rows, replace: Callable[[int], Array]) -> Explanation:
    """Each column's loss of score when it takes the values `replace(column)`.

    Those have one line per repeat, with a value per row or one for all rows.
    """
    outputs = case.evaluator.predict(rows.x)
    before = case.score.of(rows.y, outputs)
    losses = np.zeros(rows.x.shape[1])
    progress = Progress(len(case.schema.varying), "columns")
    for column in case.schema.varying:
        repeats = case.evaluator.vary(rows.x, outputs, column, replace(column))
        after = np.array([case.score.of(rows.y, repeat) for repeat in repeats])
        losses[column] = case.score.loss(before, after)
        progress.advance()
    return Explanation(losses)
