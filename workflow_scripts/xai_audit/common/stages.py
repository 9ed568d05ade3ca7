"""The values that pass between the first stages, and what a kind of study must supply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from xai_audit.common.learner import Learner
from xai_audit.common.results import Overview, Quality
from xai_audit.core.masker import Masker
from xai_audit.core.model import Model
from xai_audit.core.split import Rows, Split

type Probe = Callable[[], Any]
"""Loads a user's model anew and asks it about fixed rows, which shows whether it has changed."""
# Of the largest answer. A GPU or another batch size rounds less than this.
TOLERANCE = 1e-5


class Need(Enum):
    LABELS = "labelled rows"
    TREES = "a model made of trees"
    RETRAINING = "a model that can be retrained"
    XGBOOST = "an XGBoost model"
    GRADIENTS = "a PyTorch model that has gradients"
    ATTENTION = "a transformer whose attention can be read"
    LAYER = "a network with a layer that is a grid"
    MARKS = "boxes, masks or marked words"


ONE_ROW_FORMS = frozenset(["image", "words"])


@dataclass(frozen=True)
class Outline:
    """All that decides which work a study has."""

    shards: dict[str, list[list[str]]]
    """A shard is the data sets that one job covers. Those that share a trained model stand in
    one list."""
    allows: tuple[Need, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)
    """Why the model cannot have a method, or lacks a need such as `retraining`."""
    fits: bool = False
    """Whether a network or a ranker is trained before the shards are."""
    given_methods: tuple[str, ...] = ()
    """Those whose importances came with the data."""
    forms: tuple[str, ...] = ()
    """The kinds of method that fit, if not just the study's own kind. A text is explained by its
    parts or by its `words`, and until it has been read it may be either."""
    passes: float = np.inf
    """How many passes of the network the budget allows a method for each image."""

    @property
    def has_one_row(self) -> bool:
        """Whether each image or text is a data set of its own."""
        return bool(self.forms) and ONE_ROW_FORMS.issuperset(self.forms)

    @property
    def splits(self) -> list[str]:
        return [name for shard in self.shards.values() for names in shard for name in names]


@dataclass(frozen=True)
class Prepared:
    outline: Outline
    overview: Overview
    data: Any
    """Whatever the kind's own `train` takes."""
    probe: Probe | None = None


@dataclass(frozen=True)
class Shard:
    """Some data sets, with their models."""

    trainings: list[list[str]]
    split: Callable[[str], Split]
    """Makes one when it is wanted, since all folds of a table together would fill the memory."""
    models: dict[str, Model]
    masker: type[Masker]
    offset: int = 0
    """How many of the study's data sets come before these."""
    given: bool = False
    """Whether the user trained the models, on rows that the workflow does not know."""

    @property
    def names(self) -> list[str]:
        return [name for names in self.trainings for name in names]

    def training(self, number: int) -> Iterator[Split]:
        """The data sets of one trained model, by its number from 1."""
        return map(self.split, self.trainings[number - 1])

    def explaining(self, name: str, rows: Rows) -> Shard:
        """One of its data sets, with these rows in the place of its explained ones."""
        return self.of_one(replace(self.split(name), explain=rows), self.models[name], self.masker)

    @classmethod
    def of_one(cls, split: Split, model: Model, masker: type[Masker]) -> Shard:
        name = split.name
        return cls([[name]], {name: split}.__getitem__, {name: model}, masker)


@dataclass(frozen=True)
class Trained:
    shard: Shard
    qualities: list[Quality] = field(default_factory=list)
    learner: Learner | None = None
    probe: Probe | None = None


class Kind(Protocol):
    """The module `stages` of a kind of study. `study` is that kind's own settings."""

    def prepare(self, study: Any, files: dict[str, Path]) -> Prepared:
        """`files` are for a kind that cannot hold all its shards in memory, and writes them."""

    def train(self, study: Any, data: Any, shard: str, fitted: Any, threads: int) -> Trained:
        """`fitted` is what the study's network or ranker was trained to, if it `fits` one."""


def are_equal(now: Any, before: Any) -> bool:
    """Of a probe's answers."""
    if isinstance(before, list):
        return len(now) == len(before) and all(map(are_equal, now, before, strict=True))
    if isinstance(before, np.ndarray) and before.dtype.kind == "f":
        near = TOLERANCE * np.ptp(before)
        return now.shape == before.shape and np.allclose(now, before, rtol=1e-9, atol=near)
    return np.array_equal(now, before)
