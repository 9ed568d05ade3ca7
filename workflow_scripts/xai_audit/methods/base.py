"""How a method describes itself, and what it is given."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np

from xai_audit.core.evaluator import Evaluator
from xai_audit.core.parallel import thread_map
from xai_audit.core.registry import Described
from xai_audit.core.scores import Score
from xai_audit.core.seeds import stream
from xai_audit.core.types import (
    Array,
    Coalitions,
    Dataset,
    Explanation,
    Finding,
    Model,
    Rows,
    Schema,
)

MODEL_ROW_BUDGET = 2_000_000


class Family(Enum):
    """The branches of Huang's taxonomy."""

    SPECIFIC = "Model-specific"
    MASKING = "Model-agnostic, feature importance by masking"
    MUTATION = "Model-agnostic, feature importance by mutation"
    SIMPLIFICATION = "Model-agnostic, simplification"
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
    explained: Rows | None = field(default=None, init=False)

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    def rng(self, *purpose: str) -> np.random.Generator:
        return stream(self.seed, "method", self.label, self.dataset.name, *purpose)

    def rows(self, model_rows_each: float) -> Rows:
        """The rows to explain: as many as the user asked for, or else as the budget allows.

        All methods draw from one order, so a smaller sample lies within a larger one.
        """
        available, cost = self.dataset.explain, max(1, model_rows_each) * self.evaluator.model.cost
        if self.explain_rows == "all":
            size = len(available)
        else:
            size = self.explain_rows or max(1, int(MODEL_ROW_BUDGET / cost))
        order = stream(self.seed, "rows", self.dataset.name).permutation(len(available))
        self.explained = available.take(np.sort(order[:size]))
        return self.explained

    def sample_of_training_rows(self, size: int) -> Array:
        """The same for every method."""
        train = self.dataset.train.x
        order = stream(self.seed, "background", self.dataset.name).permutation(len(train))
        return train[np.sort(order[:size])]

    def per_column(self, importance: Callable[[int], float]) -> Array:
        """Each column's importance, on the job's threads. A constant one gets 0 unasked."""
        values, varying = np.zeros(len(self.schema.features)), self.schema.varying
        values[varying] = thread_map(importance, varying, self.threads)
        return values


@dataclass(frozen=True)
class Method(Described):
    family: Family
    kinds: frozenset[str]
    needs: frozenset[Need]
    function: Callable[..., Explanation]
    train_second_model: Callable[..., Model] | None = None
    """For a method that explains a model of its own. This runs as a separate job per data set."""
    uses_coalitions: bool = False
    """Whether it reads `Case.coalitions`, which one job computes for all such methods."""
    environment: str | None = None
    """For a method that runs in an environment of its own, that one's name in envs/."""

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The keyword-only parameters of `function`, which the user can set."""
        declared = inspect.signature(self.function).parameters
        return {name: p for name, p in declared.items() if p.kind is p.KEYWORD_ONLY}

    def explain(self, case: Case, **parameters: Any) -> Finding:
        explanation = self.function(case, **parameters)
        return Finding(
            case.dataset.name,
            case.label or self.name,
            explanation,
            rows_explained=len(case.explained or []),
            rows_available=len(case.dataset.explain),
            model_rows=case.evaluator.model_rows,
            row_ids=case.explained.ids if case.explained else None,
        )


def method(
    family: Family, kinds: Iterable[str], needs: Iterable[Need] = (), **options: Any
) -> Callable[[Callable[..., Explanation]], Method]:
    """Make a method of a function that takes a `Case`, and whose docstring opens with the summary.

    `options` are the optional fields of `Method`.
    """

    def describe(function: Callable[..., Explanation]) -> Method:
        described = (family, frozenset(kinds), frozenset(needs))
        return Method(*described, function, **options)

    return describe
