"""How a method describes itself, and what it is given."""

import inspect
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from xai_audit.common.options import ExplainOptions
from xai_audit.common.results import Coalitions
from xai_audit.common.scores import explained_output, log_odds, predicted_class, score_for
from xai_audit.common.stages import Need
from xai_audit.core.attribution import Attribution, Effort, Explanation
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker
from xai_audit.core.model import Model, Uncached
from xai_audit.core.split import Rows, Schema
from xai_audit.image.masker import PixelMasker
from xai_audit.methods.returned import explanation_from
from xai_audit.support.arrays import Array
from xai_audit.support.environments import Environment
from xai_audit.support.errors import InputError
from xai_audit.support.parallel import thread_map
from xai_audit.support.registry import Described
from xai_audit.support.seeds import stream
from xai_audit.support.user_code import call_users, load_object

PREVIEW_ROWS = 50
KINDS = ("table", "ranking", "text", "image")


class Family(Enum):
    """The branches of Huang's taxonomy."""

    SPECIFIC = "Model-specific"
    MASKING = "Model-agnostic, feature importance by masking"
    MUTATION = "Model-agnostic, feature importance by mutation"
    SIMPLIFICATION = "Model-agnostic, simplification"
    OWN = "Your own"
    CONTROL = "Control"


@dataclass
class Case:
    """One model and one data set, as a method sees them."""

    masker: Masker
    options: ExplainOptions = field(default_factory=ExplainOptions)
    label: str = ""
    threads: int = 1
    second_model: Model | None = None
    coalitions: Coalitions | None = None
    spent: Effort = field(default_factory=Effort)
    """What other jobs have done for the method: the coalitions, or its second model."""
    explained: Rows | None = field(default=None, init=False)
    preview: Array | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.split, self.evaluator = self.masker.split, Evaluator(self.masker.model)
        self.score = score_for(self.schema.task, self.options.score)
        self.seed, self.budget = self.masker.seed, self.options.budget
        self.explain_rows = self.options.explain_rows

    @property
    def schema(self) -> Schema:
        return self.split.schema

    def rng(self, *purpose: str) -> np.random.Generator:
        return stream(self.seed, "method", self.label, self.split.name, *purpose)

    def rows(self, model_rows_each: float = 1) -> Rows:
        """The rows to explain: as many as the user asked for, or else as the budget allows."""
        if self.explain_rows == "all":
            return self.first_rows(len(self.split.explain))
        cost = max(1, model_rows_each) * self.evaluator.model.cost
        return self.first_rows(self.explain_rows or max(1, int(self.budget / cost)))

    @property
    def row_order(self) -> Array:
        """All methods draw from this, so a smaller sample lies within a larger one."""
        return stream(self.seed, "rows", self.split.name).permutation(len(self.split.explain))

    def first_rows(self, size: int) -> Rows:
        """Make this many the explained ones."""
        available, order = self.split.explain, self.row_order
        self.explained = rows = available.take(np.sort(order[:size]))
        if self.schema.classes and np.isnan(rows.y).all():
            self.explained = replace(rows, y=predicted_class(self.evaluator.predict(rows.x)) * 1.0)
        self.preview = np.searchsorted(np.sort(order[:size]), order[: min(size, PREVIEW_ROWS)])
        return self.explained

    def sample_of_training_rows(self, size: int) -> Array:
        """The same for every method."""
        return self.split.sample(size, self.seed)

    def explained_output(self, outputs: Array, y: Array) -> Array:
        """From the evaluator's answers to the log-odds of the class `y`, or the predicted value."""
        return explained_output(self.schema.task, outputs, np.asarray(y))

    @staticmethod
    def log_odds(outputs: Array) -> Array:
        """From the evaluator's answers to one number for each of `schema.outputs`."""
        return log_odds(outputs)

    def frame(self, x: Array) -> Any:
        """Rows of a table as a DataFrame, with the user's columns and types."""
        from xai_audit.table.frames import frame_maker

        return frame_maker(self.schema)(x)

    def per_column(self, importance: Callable[[int], float]) -> Array:
        """Each column's importance, on the job's threads. A constant one gets 0 unasked."""
        values = np.zeros(len(self.schema.features))
        varying = self.schema.varying
        values[varying] = thread_map(importance, varying, self.threads, "columns")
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

    @property
    def runs_as_it_is(self) -> bool:
        """Whether it needs no parameter to be set, and nothing more to be installed."""
        settled = all(p.default is not p.empty for p in self.parameters.values())
        return settled and self.environment is None

    def explain(self, case: Case, **parameters: Any) -> Attribution:
        started = time.perf_counter()
        if isinstance(masker := case.masker, PixelMasker):
            explanation = Explanation(
                masker.map_by(case.label, partial(self.function, **parameters))
            )
        else:
            returned = self.function(case, **parameters)
            explanation = explanation_from(returned, self.name, case.schema, case.explained)
        return Attribution(
            case.split.name,
            case.label or self.name,
            explanation,
            rows_explained=len(case.explained or []),
            rows_available=len(case.split.explain),
            private_features=[f.name for f in case.schema.features if f.private],
            private_split=case.schema.private_splits,
            effort=case.spent + case.evaluator.effort(started),
            row_ids=case.explained.ids if case.explained else None,
            preview=case.preview,
        )


@dataclass(frozen=True)
class MethodChoice(Uncached):
    origin: str | Method | Callable[..., Any]
    """`module:name`, `file.py:name`, or the function itself."""
    label: str
    """Its name in the results."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """Every parameter, with the defaults filled in."""

    @cached_property
    def method(self) -> Method:
        return call_users(f"Loading the method {self.label}", _method_at, self.origin)

    @property
    def is_control(self) -> bool:
        return self.method.family is Family.CONTROL

    @property
    def files(self) -> list[Path]:
        """What it reads without Python's help, or before it is run."""
        declared, name = self.method.parameters, self.method.environment
        named = [Path(v) for key, v in self.parameters.items() if declared[key].annotation is Path]
        return named + (Environment(name).files if name else [])

    def explain(self, case: Case) -> Attribution:
        explain = partial(self.method.explain, case, **self.parameters)
        ours = self.method.module.startswith("xai_audit.")
        return explain() if ours else call_users(f"The method {self.method.name}", explain)


def _method_at(origin: Any) -> Method:
    found = origin
    if isinstance(origin, str):
        place, _, name = origin.rpartition(":")
        found = load_object(Path(place), name) if place.endswith(".py") else resolve_name(origin)
    if not isinstance(found, Method) and not inspect.isfunction(found):
        raise InputError(f"The method {origin} is not a function.")
    return found if isinstance(found, Method) else method(Family.OWN, KINDS)(found)


def method(
    family: Family, kinds: Iterable[str], needs: Iterable[Need] = (), **options: Any
) -> Callable[[Callable[..., Any]], Method]:
    """Make a method of a function that takes a `Case`, and whose docstring opens with the summary.

    `options` are the optional fields of `Method`.
    """
    return partial(Method, family, frozenset(kinds), frozenset(needs), **options)
