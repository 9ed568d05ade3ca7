"""What the stages find, besides the attributions."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from xai_audit.core.attribution import Effort
from xai_audit.support.arrays import Array


@dataclass(frozen=True)
class Coalitions:
    """The explained output of some rows under every choice of features to keep."""

    values: Array
    """By row and coalition. Bit i of a coalition's number keeps the i-th varying feature."""
    background_rows: int
    outputs: Array
    """Of the whole rows."""
    effort: Effort = field(default_factory=Effort)


@dataclass(frozen=True)
class Overview:
    """What the summaries need to know of a study's data."""

    features: list[str]
    facts: dict[str, str]
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    copies: list[list[str]] = field(default_factory=list)
    """Sets of features that are near-copies of each other."""
    checksums: dict[str, str] = field(default_factory=dict)
    """Of the files that the data and the model came from."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of the libraries that have read the data and run the model."""


@dataclass(frozen=True)
class Quality:
    """A model's score on one data set's judging rows, beside that of a constant prediction."""

    split: str
    score: str
    value: float
    baseline: float
    notes: list[str] = field(default_factory=list)
    given: bool = False
    """Whether the user trained the model."""


@dataclass(frozen=True)
class Reference:
    """Drop-column importance on one data set."""

    split: str
    values: Array
    """NaN for a feature that was not tried."""
    note: str = ""


@dataclass(frozen=True)
class RowScores:
    """Each method's gain over chance, or another score, on the rows of one data set."""

    name: str
    """Of the question or the metric."""
    split: str
    ids: Array
    methods: dict[str, Array]
    """By removal and row."""
    weight: Array | None = None
    group: Array | None = None
    best: Array | None = None
    """The gains of the order that the search found."""
    chance: dict[str, Array] = field(default_factory=dict)
    """By method, how much higher each random order's mean gain is than its own."""
    rows: int = 0
    """How many rows judged, where several share one entry."""

    def take(self, index: Array) -> Self:
        weight, group, best = (
            None if part is None else part[..., index]
            for part in (self.weight, self.group, self.best)
        )
        methods = {method: scores[:, index] for method, scores in self.methods.items()}
        return replace(
            self, ids=self.ids[index], methods=methods, weight=weight, group=group, best=best
        )


@dataclass(frozen=True)
class Subgroup:
    """The gains on some rows of one level."""

    column: str
    level: str
    gains: RowScores


@dataclass(frozen=True)
class Listed:
    """What one method says most for and against each of some rows, for the page that shows them."""

    split: str
    method: str
    ids: Array
    predictions: list[str]
    features: Array
    """By row and place, their positions."""
    effects: Array
    """On the explained class. 0 where a place is empty."""
    cells: Array | None = None
    """The row's own values of those features."""
    faithful: Array | None = None


@dataclass(frozen=True)
class Reasons:
    """What one method gives as the reasons for each row's prediction."""

    method: str | None = None
    columns: dict[str, Array] = field(default_factory=dict)
    """Those of reasons.csv."""
    rows: int = 0
    rows_available: int = 0
    named: bool = False
    """Whether the rows have ids of their own, and not just their positions."""
    faithful: float = 0
    """The share of the rows with reasons in which removal bears those out."""
    repeated: tuple[int, int] = (0, 0)
    """How many rows got another first reason under another seed and data set, and of how many."""
    disagreement: dict[str, float] = field(default_factory=dict)
    """By method, the share of rows for which it gives another first reason."""
    listed: list[Listed] = field(default_factory=list)


@dataclass(frozen=True)
class Judged:
    """The curves of one data set's orders, with the steps on their last axis."""

    split: str
    steps: Array
    methods: dict[str, Array]
    chance: Array
    """By random order."""
    rows: int = 0
    """How many rows judged, or trained."""
    note: str = ""
    whole: float = 0
    """The value with no feature removed."""

    @classmethod
    def of(
        cls, split: str, steps: Array, methods: list[str], curves: Array, *how: Any, **more: Any
    ) -> Self:
        """The methods' curves come first, and then those of the random orders."""
        own = dict(zip(methods, curves, strict=False))
        return cls(split, steps, own, curves[len(methods) :], *how, **more)
