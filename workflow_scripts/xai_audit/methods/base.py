"""How a method describes itself, and what it is given."""

import importlib
import inspect
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, Literal

import numpy as np

from xai_audit.core.errors import InputError
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.model import Model
from xai_audit.core.parallel import thread_map
from xai_audit.core.registry import Described
from xai_audit.core.results import Coalitions, Effort, Finding
from xai_audit.core.scores import Score, explained_output, log_odds, predicted_class
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array, Dataset, Rows, Schema
from xai_audit.methods.returned import explanation_from
from xai_audit.models.user_code import load_object

MODEL_ROW_BUDGET = 2_000_000
GLIMPSE_ROWS = 50
KINDS = ("table", "ranking", "text", "image")


class Family(Enum):
    """The branches of Huang's taxonomy."""

    SPECIFIC = "Model-specific"
    MASKING = "Model-agnostic, feature importance by masking"
    MUTATION = "Model-agnostic, feature importance by mutation"
    SIMPLIFICATION = "Model-agnostic, simplification"
    OWN = "Your own"
    CONTROL = "Control"


class Need(Enum):
    LABELS = "labelled rows"
    TREES = "a model made of trees"
    RETRAINING = "a model that can be retrained"
    XGBOOST = "an XGBoost model"


@dataclass
class Case:
    """One model and one data set, as a method sees them."""

    dataset: Dataset
    evaluator: Evaluator
    score: Score
    seed: int = 0
    label: str = ""
    explain_rows: int | Literal["all"] | None = None
    threads: int = 1
    second_model: Model | None = None
    background_rows: int | None = None
    coalitions: Coalitions | None = None
    budget: int = MODEL_ROW_BUDGET
    spent: Effort = field(default_factory=Effort)
    """What other jobs have done for the method: the coalitions, or its second model."""
    explained: Rows | None = field(default=None, init=False)
    glimpse: Array | None = field(default=None, init=False)

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    def rng(self, *purpose: str) -> np.random.Generator:
        return stream(self.seed, "method", self.label, self.dataset.name, *purpose)

    def rows(self, model_rows_each: float = 1) -> Rows:
        """The rows to explain: as many as the user asked for, or else as the budget allows."""
        if self.explain_rows == "all":
            return self.first_rows(len(self.dataset.explain))
        cost = max(1, model_rows_each) * self.evaluator.model.cost
        return self.first_rows(self.explain_rows or max(1, int(self.budget / cost)))

    @property
    def row_order(self) -> Array:
        """All methods draw from this, so a smaller sample lies within a larger one."""
        return stream(self.seed, "rows", self.dataset.name).permutation(len(self.dataset.explain))

    def first_rows(self, size: int) -> Rows:
        """Make this many the explained ones."""
        available, order = self.dataset.explain, self.row_order
        self.explained = rows = available.take(np.sort(order[:size]))
        if self.schema.classes and np.isnan(rows.y).all():
            self.explained = replace(rows, y=predicted_class(self.evaluator.predict(rows.x)) * 1.0)
        self.glimpse = np.searchsorted(np.sort(order[:size]), order[: min(size, GLIMPSE_ROWS)])
        return self.explained

    def sample_of_training_rows(self, size: int) -> Array:
        """The same for every method."""
        train = self.dataset.train
        rng = stream(self.seed, "background", self.dataset.name)
        if train.weight is not None:
            return train.x[
                np.sort(rng.choice(len(train), size, p=train.weight / train.weight.sum()))
            ]
        return train.x[np.sort(rng.permutation(len(train))[:size])]

    def explained_output(self, outputs: Array, y: Array) -> Array:
        """From the evaluator's answers to the log-odds of the class `y`, or the predicted value."""
        return explained_output(self.schema.task, outputs, np.asarray(y))

    @staticmethod
    def log_odds(outputs: Array) -> Array:
        """From the evaluator's answers to one number for each of `schema.outputs`."""
        return log_odds(outputs)

    def frame(self, x: Array) -> Any:
        """Rows of a table as a DataFrame, with the user's columns and types."""
        from xai_audit.core.frames import frame_maker

        return frame_maker(self.schema)(x)

    def per_column(self, importance: Callable[[int], float]) -> Array:
        """Each column's importance, on the job's threads. A constant one gets 0 unasked."""
        values = np.zeros(len(self.schema.features))
        varying = self.schema.varying
        values[varying] = thread_map(importance, varying, self.threads)
        return values


@dataclass(frozen=True)
class Method(Described):
    family: Family
    kinds: frozenset[str]
    needs: frozenset[Need]
    function: Callable[..., Any]
    """From a `Case` to an `Explanation`, or for images from a `View` to a map."""
    train_second_model: Callable[..., Model] | None = None
    """For a method that explains a model of its own. This runs as a separate job per data set."""
    uses_coalitions: bool = False
    """Whether it reads `Case.coalitions`, which one job computes for all such methods."""
    environment: str | None = None
    """For a method that runs in an environment of its own, that one's name in envs/."""
    by_column: bool = False
    """Whether it sees a group's columns apart. Their values are then added up."""

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The keyword-only parameters of `function`, which the user can set."""
        declared = inspect.signature(self.function, eval_str=True).parameters
        return {name: p for name, p in declared.items() if p.kind is p.KEYWORD_ONLY}

    def explain(self, case: Case, **parameters: Any) -> Finding:
        started = time.perf_counter()
        returned = self.function(case, **parameters)
        explanation = explanation_from(returned, self.name, case.schema, case.explained)
        return Finding(
            case.dataset.name,
            case.label or self.name,
            explanation,
            rows_explained=len(case.explained or []),
            rows_available=len(case.dataset.explain),
            private_features=[f.name for f in case.schema.features if f.private],
            private_dataset=case.schema.private_datasets,
            effort=case.spent + case.evaluator.effort(started),
            row_ids=case.explained.ids if case.explained else None,
            glimpse=case.glimpse,
        )


def method_of(described: Mapping[str, Any]) -> Method:
    """The one at an `origin` of `module:name` or `file.py:name`. It may be a plain function."""
    place, _, name = described["origin"].rpartition(":")
    if place.endswith(".py"):
        found = load_object(Path(place), name)
    else:
        found = getattr(importlib.import_module(place), name)
    if not isinstance(found, Method) and not inspect.isfunction(found):
        raise InputError(f"The method {described['origin']} is not a function.")
    return found if isinstance(found, Method) else method(Family.OWN, KINDS)(found)


def method(
    family: Family, kinds: Iterable[str], needs: Iterable[Need] = (), **options: Any
) -> Callable[[Callable[..., Any]], Method]:
    """Make a method of a function that takes a `Case`, and whose docstring opens with the summary.

    `options` are the optional fields of `Method`.
    """

    def describe(function: Callable[..., Any]) -> Method:
        described = (family, frozenset(kinds), frozenset(needs))
        return Method(*described, function, **options)

    return describe
