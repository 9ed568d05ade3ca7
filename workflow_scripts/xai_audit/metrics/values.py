"""What a row's values show by themselves, with no further call of the model."""

import numpy as np

from xai_audit.core.attribution import Attribution
from xai_audit.core.metric import Requires
from xai_audit.metrics.base import Evidence, Measure, metric
from xai_audit.support.arrays import Array


@metric([Requires.ROWS, Requires.ORDERS])
def completeness(evidence: Evidence) -> list[Measure]:
    """How far a row's values are from adding up to its output less the base, in standard
    deviations of the output. It shows up values that were computed for another model."""
    longest = (
        max((a.rows.predictions for a in own if a.rows), key=len)
        for own in zip(*evidence.signed.values(), strict=True)
    )
    spread = np.concatenate(list(longest)).std() or np.nan

    def shortfall(attribution: Attribution) -> Array:
        rows, values = attribution.rows, attribution.signed_rows
        assert rows is not None and values is not None
        return np.abs(values.sum(axis=1) - (rows.predictions - rows.bases)) / spread

    return [evidence.of_values("completeness", "lower", shortfall)]


@metric([Requires.ROWS])
def sparseness(evidence: Evidence) -> list[Measure]:
    """The Gini index of a row's absolute values: 0 if all are equal, and near 1 if one feature has
    it all."""

    def gini(attribution: Attribution) -> Array:
        values = attribution.signed_rows
        assert values is not None
        sizes = np.sort(np.abs(values).reshape(len(values), -1))
        width, totals = sizes.shape[1], sizes.sum(axis=1)
        return sizes @ np.arange(1 - width, width, 2) / (width * np.where(totals, totals, 1))

    return [evidence.of_values("sparseness", "higher", gini)]
