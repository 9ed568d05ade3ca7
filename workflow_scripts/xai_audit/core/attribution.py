"""One method's values, per row or overall, with their cost."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from xai_audit.support.arrays import Array

type CurveKind = Literal["number", "level", "text"]


@dataclass(frozen=True)
class Curve:
    """A feature's effect on one output."""

    feature: str
    output: str
    kind: CurveKind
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
class Seen:
    """What a network made of one image. A class is its number and its name."""

    explained: tuple[int, str]
    predicted: tuple[int, str]
    labelled: bool
    layer: str
    picture: bytes | None
    """A JPEG of the network's input. It is kept only for the images that the page may show."""


@dataclass(frozen=True)
class Attribution:
    """An explanation, with where it came from and what it cost."""

    split: str
    method: str
    explanation: Explanation
    rows_explained: int = 0
    rows_available: int = 0
    effort: Effort = Effort()
    row_ids: Array | None = None
    preview: Array | None = None
    """Positions of the explained rows that come first in the order which all methods draw from."""
    image: Seen | None = None
    change: float = np.nan
    """For an image, whose importances are its map, Huang's prediction change."""
    private_features: list[str] = field(default_factory=list)
    """Identifiers, whose values no page may show."""
    private_split: bool = False
    """Whether the data set's name is such a value."""

    def in_brief(self) -> Self:
        """Without what grows with the rows. Values per row are kept for the preview alone."""
        if self.preview is None or self.row_ids is None:
            return self
        values = self.explanation.per_row
        values = None if values is None else values[self.preview]
        brief = replace(self.explanation, per_row=values, per_row_errors=None, rule_of_row=None)
        return replace(self, explanation=brief, row_ids=self.row_ids[self.preview], preview=None)


def by_method(attributions: Iterable[Attribution]) -> dict[str, list[Attribution]]:
    found = defaultdict(list)
    for attribution in attributions:
        found[attribution.method].append(attribution)
    return dict(found)
