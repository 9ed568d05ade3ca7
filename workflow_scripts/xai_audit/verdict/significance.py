"""How sure a mean over rows is, and how often chance would do as well."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from xai_audit.metrics._pooled import Pooled
from xai_audit.support.arrays import Array

DRAWS = 200_000


@dataclass(frozen=True)
class Mean:
    """A mean over rows, with the two parts of its variance."""

    value: float
    of_rows: float
    of_splits: float
    """What the data sets differ by beyond that, as when a method's order is a matter of luck."""
    units: int
    splits: int

    @classmethod
    def of(cls, rows: Pooled, values: Array, made_up: float | None = None) -> Self:
        """The value of a `made_up` row counts for the variance alone. It stands for a failure that
        is too rare to be among the rows."""
        mean = rows.mean(values)
        deviations = (values - mean) * rows.weight
        by_unit, by_split = (np.bincount(which, deviations) for which in (rows.unit, rows.split))
        units, splits = len(by_unit), len({part.split for part in rows.parts})
        unseen = 0 if made_up is None else (made_up - mean) / units
        of_rows = (by_unit @ by_unit + unseen**2) * units / (units - 1) if units > 1 else np.nan
        beyond = by_split @ by_split * splits / (splits - 1) - of_rows if splits > 1 else 0
        return cls(mean, float(of_rows), max(0, float(beyond)), units, splits)

    def with_at_most(self, of_splits: float) -> Self:
        return replace(self, of_splits=min(self.of_splits, of_splits))

    @property
    def p_above_zero(self) -> float:
        """Of the one-sided t test that would show it to be above zero."""
        if not self._error > 0:
            return 0.0 if self._error == 0 and self.value > 0 else 1.0
        return float(stdtr(self._freedom, -self.value / self._error))

    def reach(self, level: float) -> float:
        """How far it may be off in one direction, but for a chance of `level`."""
        return float(self._error and -stdtrit(self._freedom, level) * self._error)

    def times_the_rows(self, level: float) -> float:
        """About how many times as many rows would show it to be above zero."""
        if self.value <= 0 or not self.of_rows >= 0:
            return np.inf
        return (self.reach(level) / self.value) ** 2

    @property
    def _error(self) -> float:
        return float(np.sqrt(self.of_rows + self.of_splits))

    @property
    def _freedom(self) -> float:
        """By Satterthwaite's rule."""
        share = self.of_splits / (self.of_rows + self.of_splits)
        return 1 / ((1 - share) ** 2 / max(1, self.units - 1) + share**2 / max(1, self.splits - 1))


def chance_of_doing_as_well(leads: Sequence[Array], rng: np.random.Generator) -> float:
    """If the method's order were one more random order, how often would a draw of one order per
    data set have a mean as high as its own? `leads` are by data set, and tell how far each random
    order is ahead of it. The answer is exact where the draws can be listed."""
    choices = [np.append(0, some) for some in leads]
    if np.prod([float(len(some)) for some in choices]) <= DRAWS:
        totals = reduce(np.add.outer, choices).ravel()
    else:
        # The method's own draw is counted, so that the estimate is never 0.
        totals = np.append(sum(rng.choice(some, DRAWS - 1) for some in choices), 0)
    return float(np.mean(totals >= -1e-6 * np.abs(totals).max()))
