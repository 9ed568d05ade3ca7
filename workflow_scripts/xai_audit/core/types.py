"""The data, models and results that pass between the layers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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
    members: int = 0
    """For a group that is seen as one feature, the number of its columns."""
    dtype: str = "float64"
    originals: list[Any] | None = None
    """Each level as the user's model knows it, and last what it takes for a missing one."""
    flag: bool = False
    """Whether Hybrid Feature Dropout has added it."""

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
    groups: dict[str, list[int]] = field(default_factory=dict)
    """Columns that are removed and retrained together, and get one importance."""

    @cached_property
    def units(self) -> dict[str, list[int]]:
        """All that gets an importance, with its columns. A group takes its first one's place."""
        group_of = {column: name for name, columns in self.groups.items() for column in columns}
        names = (group_of.get(column, name) for column, name in enumerate(self.names))
        return {name: self.groups.get(name, [column]) for column, name in enumerate(names)}

    @property
    def outputs(self) -> list[str]:
        classes = self.classes[1:] if self.task == "binary" else self.classes
        return [f"log-odds of {name}" for name in classes] or ["output"]

    def is_opaque(self, column: int) -> bool:
        """Whether its values are known only by how the model scores them, as texts are."""
        feature = self.features[column]
        return feature.unordered and bool(self.optional or feature.members)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def varying(self) -> list[int]:
        """The columns worth asking a model about."""
        return [column for column, feature in enumerate(self.features) if not feature.constant]

    def select(self, columns: Sequence[int]) -> Self:
        return replace(self, features=[self.features[column] for column in columns], groups={})


@dataclass(frozen=True)
class Rows:
    x: Array
    """One float per row and feature. NaN is a missing value."""
    y: Array
    """The class's position in the schema, or the regression target. NaN if there are no labels."""
    ids: Array
    """Each row's position in the user's table, counted from 0, or a paper's id."""
    weight: Array | None = None

    def __len__(self) -> int:
        return len(self.x)

    def take(self, index: Array) -> "Rows":
        weight = None if self.weight is None else self.weight[index]
        return Rows(self.x[index], self.y[index], self.ids[index], weight)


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
    given = False
    """Whether the user trained it, on rows that the workflow does not know."""
    rows_seen: int | None = None
    """For a method's second model, how many of the training rows went into it at a time."""

    rows_worth_a_shortcut = 0
    """Fewer are predicted sooner than `shortcut_around` is set up."""

    @abstractmethod
    def predict(self, x: Array) -> Array:
        """Raw outputs, one row per row: the log-odds of class 1, a logit per class, or a value."""

    def open(self) -> Self:
        """A model that is a dataclass is its own record, which jobs can pass on."""
        return self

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
    shap_scale = "margin"

    def shap_cost(self, background_rows: int = 0) -> int:
        """About what explaining one row costs, in predictions."""
        return 20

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

    def __add__(self, other: "Effort") -> "Effort":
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


@dataclass(frozen=True)
class Reference:
    """Drop-column importance on one data set."""

    dataset: str
    values: Array
    """NaN for a feature that was not tried."""
    note: str = ""
