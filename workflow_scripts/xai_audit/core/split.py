"""One data set: its features, and the rows that train, are explained and judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.seeds import stream

type Task = Literal["binary", "multiclass", "regression"]

MISSING = "(missing)"


def spell_number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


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
    """Each level as the user's model knows it, and last None for a missing one."""
    gaps: tuple[Any, ...] = field(default=(np.nan,), compare=False)
    """What its column holds for a missing value. Objects can hold None or NA, or several kinds."""
    full_dtype: Any = None
    """pandas' own record of a type whose name does not tell all: categories, or a time zone."""
    exact: tuple[Array, Array] | None = field(default=None, compare=False)
    """Ascending floats that rows hold in place of long whole numbers or infinity, and those."""
    ranks: Array | None = field(default=None, compare=False)
    """Where 32-bit floats would merge its values, the ascending values to rank them by."""
    model_name: Any = None
    """Its name as the user's model spells it."""
    private: bool = False
    """Whether it is an identifier, whose values no page may show."""
    flag: bool = False
    """Whether Hybrid Feature Dropout has added it."""

    @property
    def unordered(self) -> bool:
        return self.levels is not None

    @property
    def heading(self) -> Any:
        """Of its column in the DataFrame that a model gets."""
        return self.name if self.model_name is None else self.model_name

    def spell(self, value: float) -> str:
        """One of its values as the user's table has it."""
        if value != value:
            return MISSING
        if self.levels is not None:
            return self.levels[int(value)]
        if self.exact:
            floats, exact = self.exact
            if (at := floats.searchsorted(value)) < len(floats) and floats[at] == value:
                return str(exact[at])
        return spell_number(value)

    def labels(self, values: Array) -> list[str]:
        """For a curve over these values. It needs none if they speak for themselves."""
        return list(map(self.spell, values)) if self.levels or self.exact else []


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
    private_splits: bool = False
    """Whether the data sets are named by the values of an identifier."""
    subgroups: dict[str, list[str]] = field(default_factory=dict)
    """The levels of each column within which fidelity is also measured."""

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
    """Each row's name: its position in the user's table, counted from 0, or its id."""
    weight: Array | None = None
    group: Array | None = None
    """Rows of one number are not independent of each other."""
    levels: Array | None = None
    """By row and column of the schema's subgroups, the position of its level."""

    def __len__(self) -> int:
        return len(self.x)

    def take(self, index: Array) -> Rows:
        return Rows(*(None if part is None else part[index] for part in vars(self).values()))  # type: ignore[arg-type]

    def __add__(self, other: Rows) -> Rows:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Rows(*(None if a is None or b is None else np.concat([a, b]) for a, b in pairs))  # type: ignore[arg-type]


@dataclass(frozen=True)
class RowNames:
    """All rows of the user's table, to which values from elsewhere are matched."""

    column: str | None
    ids: Array
    held_out: Array
    """The ids of those that are explained or judge, in any data set."""
    every: int = 1
    """One row in this many was read."""
    first_test_row: int | None = None


@dataclass(frozen=True)
class Split:
    """One unit of comparison: each method gives one order of the features for it."""

    name: str
    schema: Schema
    train: Rows
    explain: Rows
    judge: Rows
    background: Rows | None = None
    """Set where data sets are compared with each other, and so share what they are held against."""
    names: RowNames | None = None

    def draw_order(self, seed: int) -> Array:
        """Of the explained rows. All methods draw from it, so a smaller sample lies within a
        larger one."""
        return stream(seed, "rows", self.name).permutation(len(self.explain))

    @property
    def held_out(self) -> Rows:
        """The explained rows, and then those that only judge."""
        return self.explain + self.judge.take(~np.isin(self.judge.ids, self.explain.ids))

    @property
    def reference(self) -> Rows:
        """The rows from which removed features get their values."""
        return self.train if self.background is None else self.background

    def sample(self, size: int, seed: int) -> Array:
        """Rows that stand for the data, the same for every method."""
        rows = self.reference
        rng = stream(seed, "background", self.name if self.background is None else "")
        if rows.weight is not None:
            return rows.x[np.sort(rng.choice(len(rows), size, p=rows.weight / rows.weight.sum()))]
        return rows.x[np.sort(rng.permutation(len(rows))[:size])]
