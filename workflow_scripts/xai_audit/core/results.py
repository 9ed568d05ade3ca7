"""What jobs find, and pass on to the summaries."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from xai_audit.core.types import Array


@dataclass(frozen=True)
class Curve:
    """A feature's effect on one output."""

    feature: str
    output: str
    kind: Literal["number", "level", "text"]
    positions: Array
    """The feature's values or, for unordered ones, the model's score with each value alone."""
    effects: Array
    labels: list[str] = field(default_factory=list)
    """The value at each position, unless that is the position itself."""
    if_missing: float | None = None


@dataclass(frozen=True)
class Rule:
    features: list[str]
    words: str
    outcome: str
    precision: float
    coverage: float
    confirmed: bool
    """Whether the precision was shown to reach the threshold."""
    rows: int = 0
    """How many explained rows got it."""


@dataclass(frozen=True)
class Explanation:
    """What one method says of one data set."""

    importance: Array
    per_row: Array | None = None
    notes: list[str] = field(default_factory=list)
    """Sentences for the report."""
    figures: dict[str, float] = field(default_factory=dict)
    """Named numbers for the report, which shows their mean over data sets."""
    per_row_errors: Array | None = None
    curves: list[Curve] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    rule_of_row: Array | None = None
    averaged: bool = False
    """Whether the importance is the mean size of the values per row."""

    @classmethod
    def from_rows(cls, values: Array, **rest: Any) -> Self:
        return cls(np.abs(values).mean(axis=0, dtype=np.float64), values, averaged=True, **rest)


@dataclass(frozen=True)
class Effort:
    model_rows: int = 0
    calls: int = 0
    seconds: float = 0

    def __add__(self, other: Effort) -> Effort:
        return Effort(
            self.model_rows + other.model_rows,
            self.calls + other.calls,
            self.seconds + other.seconds,
        )


@dataclass(frozen=True)
class Coalitions:
    """The explained output of some rows under every choice of features to keep."""

    values: Array
    """By row and coalition. Bit i of a coalition's number keeps the i-th varying feature."""
    background_rows: int
    effort: Effort = Effort()


@dataclass(frozen=True)
class Finding:
    """An explanation, with where it came from and what it cost."""

    dataset: str
    method: str
    explanation: Explanation
    rows_explained: int = 0
    rows_available: int = 0
    effort: Effort = Effort()
    row_ids: Array | None = None
    glimpse: Array | None = None
    """Positions of the explained rows that come first in the order which all methods draw from."""
    private_features: list[str] = field(default_factory=list)
    """Identifiers, whose values no page may show."""
    private_dataset: bool = False
    """Whether the data set's name is such a value."""

    def in_brief(self) -> Self:
        """Without what grows with the rows. Values per row are kept for the glimpse alone."""
        values, ids = self.explanation.per_row, self.row_ids
        if values is not None and ids is not None and self.glimpse is not None:
            values, ids = values[self.glimpse], ids[self.glimpse]
        else:
            values = ids = None
        brief = replace(self.explanation, per_row=values, per_row_errors=None, rule_of_row=None)
        return replace(self, explanation=brief, row_ids=ids, glimpse=None)


@dataclass(frozen=True)
class Overview:
    """What the summaries need to know of a study's data."""

    features: list[str]
    facts: dict[str, str]
    notes: list[str]
    doubts: list[str] = field(default_factory=list)
    copies: list[list[str]] = field(default_factory=list)
    """Sets of features that are near-copies of each other."""


@dataclass(frozen=True)
class Quality:
    """A model's score on one data set's judging rows, beside that of a constant prediction."""

    dataset: str
    score: str
    value: float
    baseline: float
    notes: list[str] = field(default_factory=list)
    given: bool = False
    """Whether the user trained the model."""


@dataclass(frozen=True)
class Reference:
    """Drop-column importance on one data set."""

    dataset: str
    values: Array
    """NaN for a feature that was not tried."""
    note: str = ""
