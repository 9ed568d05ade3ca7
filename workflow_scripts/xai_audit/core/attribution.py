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
    signed: bool | None = None
    """Whether the values per row speak for or against a class. By default, if any is negative."""
    base: Array | None = None
    """By row, the output that its values start from. By default, the background's mean."""
    caveat: str = ""
    """A few words that stand beside the method's name in the verdict."""
    map: Array | None = None
    """An image's map as it was drawn. The importances are its cells on the judge's grid."""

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
    """What a model made of one image or text. A class is its number and its name."""

    explained: tuple[int, str]
    predicted: tuple[int, str]
    label: int | None
    facts: dict[str, str] = field(default_factory=dict)
    """For the page, the same for all of a study's rows."""
    picture: bytes | None = None
    """A JPEG of the network's input, for the images that a page may show."""
    text: str = ""
    spans: Array | None = None
    """Where each word of the text starts and ends."""
    sign: int = 1
    """What turns values about the explained class into those of files, about the second of two."""
    answers: tuple[Array, Array] | None = None
    """What the methods have asked the model, as keys and outputs, for the judge."""

    @property
    def words(self) -> list[str]:
        return [] if self.spans is None else [self.text[a:b] for a, b in self.spans.tolist()]


@dataclass(frozen=True)
class Explained:
    """The rows that a method's values are about."""

    ids: Array
    classes: Array
    """By name. Of two classes, signed values are always about the second."""
    predictions: Array
    """The explained output."""
    bases: Array
    turns: Array
    """When each comes in the order from which all methods draw."""


@dataclass(frozen=True)
class Attribution:
    """An explanation, with where it came from and what it cost."""

    split: str
    method: str
    explanation: Explanation
    rows_explained: int = 0
    rows_available: int = 0
    effort: Effort = Effort()
    cost: float = 0
    """Of explaining one row, in rows of the model."""
    rows: Explained | None = None
    control: bool = False
    seen: Seen | None = None
    """Set for an image or a text, whose importances are signed and about the explained class."""
    change: float = np.nan
    """For an image, Huang's prediction change."""
    inside: tuple[float, float] = (np.nan, np.nan)
    """Where people have marked the image or text: how much of its peak lies inside, and how much
    of its positive value."""
    private_features: list[str] = field(default_factory=list)
    """Identifiers, whose values no page may show."""
    private_split: bool = False
    """Whether the data set's name is such a value."""
    private_rows: bool = False
    """Whether the rows' names are."""

    @property
    def signed_rows(self) -> Array | None:
        """Its values per row, if they have a direction. An image or a text is one row."""
        explanation = self.explanation
        if self.seen:
            return explanation.importance[None]
        return explanation.per_row if explanation.signed else None

    def first_rows(self, most: int) -> Self:
        """With values for only the rows that are drawn first, and in that order."""
        if self.seen:
            return replace(self, explanation=replace(self.explanation, map=None))
        if self.rows is None or (values := self.explanation.per_row) is None:
            return self
        first = np.argsort(self.rows.turns)[:most]
        brief = replace(
            self.explanation, per_row=values[first], per_row_errors=None, rule_of_row=None
        )
        rows = Explained(*(part[first] for part in vars(self.rows).values()))
        return replace(self, explanation=replace(brief, base=None), rows=rows)


def by_method(attributions: Iterable[Attribution]) -> dict[str, list[Attribution]]:
    found = defaultdict(list)
    for attribution in attributions:
        found[attribution.method].append(attribution)
    return dict(found)
