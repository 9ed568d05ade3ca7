"""How a metric asks the model about one method's values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps

import numpy as np

from xai_audit.common.scores import Direction
from xai_audit.core.metric import Metric, Requires
from xai_audit.core.split import Split
from xai_audit.metrics._trial import Trial, by_removal
from xai_audit.metrics.base import Evidence, Measure
from xai_audit.support.arrays import Array


@dataclass(frozen=True)
class Claim:
    """One method's signed values for the judged rows of one data set."""

    values: Array
    trial: Trial
    rng: np.random.Generator
    """It starts alike for every method."""
    split: Split
    """With the columns of a group apart."""
    explain: Callable[[Array, Array], Array | None]
    """Takes rows and the classes to explain. It gives the method's values, if it can be run."""

    def outputs_without(self, masks: Array, read: Callable[[Array], Array]) -> Array:
        """By set and row, the mean of what `read` makes of the explained output."""
        outputs = self.trial.before[:, None] + self.trial.changes(masks)
        return by_removal(read(outputs)).mean(axis=-1)


def asking_metric(
    better: Direction, requires: Iterable[Requires] = ()
) -> Callable[[Callable[[Claim], Array]], Metric]:
    """Make a metric of a function from a `Claim` to a value per row."""

    def make(ask: Callable[[Claim], Array]) -> Metric:
        @wraps(ask)
        def measures(evidence: Evidence) -> list[Measure]:
            return [evidence.over_rows(ask.__name__, better, evidence.by_row[ask.__name__])]

        return Metric(frozenset([Requires.ROWS, *requires]), measures, ask)

    return make
