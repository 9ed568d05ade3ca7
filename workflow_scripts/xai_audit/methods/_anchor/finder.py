"""From rows to their rules, with finer conditions for those that need them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xai_audit.core.attribution import Rule
from xai_audit.core.split import Schema
from xai_audit.methods._anchor.conditions import Condition, conditions_on, in_words
from xai_audit.methods._anchor.search import Found, Search
from xai_audit.support.arrays import Array

# Rows that find no rule try again with this many times the bins.
FINENESS = (1, 4, 16)
MOST_CONDITION_BYTES = 500_000_000


@dataclass
class Finder:
    schema: Schema
    positions: dict[int, Array]
    """For the columns that rules can name, each reference row's place on a line."""
    candidates: Array
    """The reference rows that may be explained."""
    bins: int
    start_search: Callable[[Array, Array], Search]
    """From the rows that meet each condition, and the conditions' columns."""
    may_refine: Callable[[], bool]
    """Whether there is time for finer conditions than any row has had."""

    def __post_init__(self) -> None:
        self._levels: list[tuple[list[Condition], Search]] = []

    def find(self, rows: Array) -> None:
        """`rows` are positions among the candidates."""
        for level, fineness in enumerate(FINENESS):
            if level == len(self._levels):
                if level and not self.may_refine():
                    return
                conditions, met = conditions_on(
                    self.schema, self.positions, self.candidates, self.bins * fineness
                )
                columns = np.array([condition.column for condition in conditions], dtype=int)
                self._levels.append((conditions, self.start_search(met, columns)))
            search = self._levels[level][1]
            rows = search.run(rows)
            if not len(rows) or 4 * search.trials.met.size > MOST_CONDITION_BYTES:
                return

    def rule_of(self, row: int) -> tuple[int, Found]:
        """The coarsest that is confirmed, or else the finest, and its level."""
        for level, (_, search) in enumerate(self._levels):
            if (found := search.found(row)).confirmed:
                return level, found
        return level, found

    def describe(self, level: int, found: Found) -> tuple[Rule, Array]:
        """The rule in words, and the precision that each feature adds to it."""
        conditions, search = self._levels[level]
        rule = found.conditions
        trials = search.trials
        precisions = [trials.precision(rule[:size], found.outcome) for size in range(len(rule) + 1)]
        if not found.confirmed:
            rule = rule[: int(np.argmax(precisions))]
        columns = trials.columns[list(rule)]
        described = Rule(
            [self.schema.features[column].name for column in dict.fromkeys(columns)],
            in_words(self.schema, [conditions[number] for number in rule]),
            trials.outcomes.names[found.outcome],
            precisions[len(rule)],
            trials.coverage(rule),
            found.confirmed,
        )
        width = len(self.schema.features)
        return described, added_precision(columns, precisions[1 : len(rule) + 1], width)


def added_precision(columns: Array, precisions: list[float], width: int) -> Array:
    """Per feature, what its conditions added to a rule. The first also takes the base rate."""
    return np.bincount(columns, np.diff([0.0, *precisions]), minlength=width).astype(float)
