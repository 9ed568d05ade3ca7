"""The data, models and results that pass between the layers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Task: TypeAlias = Literal["binary", "multiclass", "regression"]
Variation: TypeAlias = Callable[[int, Array], Array]
"""Takes a column and its values by trial and row, and gives outputs by trial and row."""


@dataclass(frozen=True)
class Feature:
    name: str
    levels: list[str] | None = None
    """Names of an unordered feature's values, which rows hold as positions in this list."""
    constant: bool = False

    @property
    def unordered(self) -> bool:
        return self.levels is not None


@dataclass(frozen=True)
class Schema:
    features: list[Feature]
    task: Task
    classes: list[str] = field(default_factory=list)
    optional: bool = False
    """Whether a feature is removed by leaving it out, as a ranker's field is. If not, a removed
    feature takes its values from a background of other rows."""

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def varying(self) -> list[int]:
        """The columns worth asking a model about."""
        return [column for column, feature in enumerate(self.features) if not feature.constant]

    def select(self, columns: Sequence[int]) -> Self:
        return replace(self, features=[self.features[column] for column in columns])


@dataclass(frozen=True)
class Rows:
    x: Array
    """One float per row and feature. NaN is a missing value."""
    y: Array
    """The class's position in the schema, or the regression target. NaN if there are no labels."""
    ids: Array
    """Each row's position in the user's table, counted from 0, or a paper's id."""

    def __len__(self) -> int:
        return len(self.x)

    def take(self, index: Array) -> "Rows":
        return Rows(self.x[index], self.y[index], self.ids[index])


@dataclass(frozen=True)
class Dataset:
    """One unit of comparison: each method gives one order of the features for it."""

    name: str
    schema: Schema
    train: Rows
    explain: Rows
    judge: Rows


class Model(ABC):
    cost = 1
    """How many rows of a method's budget one of its rows takes."""
    threads = 1
    """For a model that answers one call at a time, how many it may use for that."""

    @abstractmethod
    def predict(self, x: Array) -> Array:
        """Raw outputs, one row per row: the log-odds of class 1, a logit per class, or a value."""

    def shortcut_around(self, rows: Array, outputs: Array) -> Variation | None:
        """A quicker way than `predict` to vary these rows, whose outputs are given."""
        return None


@dataclass(frozen=True)
class Attribution:
    """Per-row values that, with the base, add up to the explained output."""

    values: Array
    base: Array


class TreeModel(Model):
    width: int
    """The number of columns that it was trained on."""

    @abstractmethod
    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> Attribution:
        """Path-dependent TreeSHAP of one raw output per row, given by its position."""

    def shapley_against(self, background: Array) -> Callable[[Array, int], Array] | None:
        """A quick way to the exact Shapley values of a single raw output, given rows and threads,
        when removed features come from `background`."""
        return None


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
    """The unordered value at each position."""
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

    @classmethod
    def from_rows(cls, values: Array, **rest: Any) -> Self:
        return cls(np.abs(values).mean(axis=0, dtype=np.float64), values, **rest)


@dataclass(frozen=True)
class Coalitions:
    """The explained output of some rows under every choice of features to keep."""

    values: Array
    """By row and coalition. Bit i of a coalition's number keeps the i-th varying feature."""
    background_rows: int


@dataclass(frozen=True)
class Finding:
    """An explanation, with where it came from and what it cost."""

    dataset: str
    method: str
    explanation: Explanation
    rows_explained: int = 0
    rows_available: int = 0
    model_rows: int = 0
    row_ids: Array | None = None

    def in_brief(self) -> Self:
        """Without what grows with the rows."""
        brief = replace(self.explanation, per_row=None, per_row_errors=None, rule_of_row=None)
        return replace(self, explanation=brief, row_ids=None)


@dataclass(frozen=True)
class Overview:
    """What the summaries need to know of a study's data."""

    features: list[str]
    facts: dict[str, str]
    notes: list[str]


@dataclass(frozen=True)
class Quality:
    """A model's score on one data set's judging rows, beside that of a constant prediction."""

    dataset: str
    score: str
    value: float
    baseline: float
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Retrained:
    """What retraining found on one data set: the reference, or one method's curve."""

    dataset: str
    values: Array
    method: str | None = None
