"""How a method describes itself, and how it is run."""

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

from xai_audit.common.stages import Need
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.core.model import Model, Uncached
from xai_audit.image.masker import PixelMasker
from xai_audit.image.views import View, as_map
from xai_audit.methods.case import Case
from xai_audit.methods.returned import explanation_from
from xai_audit.methods.word_case import WordCase
from xai_audit.support.environments import Environment
from xai_audit.support.errors import InputError
from xai_audit.support.registry import Described
from xai_audit.support.user_code import call_users, load_object
from xai_audit.text.words.masker import WordMasker

KINDS = ("table", "ranking", "text", "words", "image")


class Family(Enum):
    """The branches of Huang's taxonomy."""

    SPECIFIC = "Model-specific"
    MASKING = "Model-agnostic, feature importance by masking"
    MUTATION = "Model-agnostic, feature importance by mutation"
    SIMPLIFICATION = "Model-agnostic, simplification"
    OWN = "Your own"
    CONTROL = "Control"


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
    given: bool = False
    """Whether its values came from elsewhere, so that it cannot be run on other rows."""
    takes_view: bool = True
    """Whether it gets a `View` of an image, and not a `Case`."""
    passes: int = 2
    """About how many passes of the network one image takes."""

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

    @property
    def is_ours(self) -> bool:
        return self.module.startswith("xai_audit.")

    @property
    def reads_weights(self) -> bool:
        """Whether it can be run, and might say the same of a model that answers otherwise."""
        asks_only = self.is_ours and self.family in (Family.MASKING, Family.SIMPLIFICATION)
        return not (self.given or asks_only)

    def explain(self, case: Case, **parameters: Any) -> Attribution:
        started, rows = time.perf_counter(), None
        draw = partial(self.function, **parameters)
        if isinstance(case.masker, PixelMasker):
            explanation = self._map(case, case.masker, draw)
        elif isinstance(whole := case.masker, WordMasker):
            masker = whole if self.reads_weights or self.given else whole.in_spans
            case = WordCase(masker, case.options, case.label, case.threads)
            explanation = masker.explanation_of(self._explanation(case, draw))
        else:
            explanation = self._explanation(case, draw)
        effort, size = case.evaluator.effort(started), len(case.explained or [])
        if explanation.per_row is not None:
            explanation, rows = case.about_rows(explanation)
        return Attribution(
            case.split.name,
            case.label or self.name,
            explanation,
            rows_explained=size or case.masker.has_one_row * 1,
            rows_available=len(case.split.explain),
            effort=case.spent + effort,
            cost=np.inf if self.given else max(case.cost, effort.model_rows / max(1, size)),
            rows=rows,
            control=self.family is Family.CONTROL,
            private_features=[f.name for f in case.schema.features if f.private],
            private_rows=bool(case.split.names and case.split.names.column),
            private_split=case.schema.private_splits,
        )

    def _map(self, case: Case, masker: PixelMasker, draw: Callable[[Any], Any]) -> Explanation:
        """A map of the layer's cells counts as a class activation map, with no negative part."""
        with np.errstate(all="ignore"):
            drawn = draw(view := masker.view(case.label) if self.takes_view else case)
        if not self.takes_view:
            found = drawn if drawn.per_row is None else replace(drawn, importance=drawn.per_row[0])
            return masker.explanation_of(found)
        assert isinstance(view, View)
        case.evaluator.count(self.passes)
        values = as_map(drawn, f"The map that {case.label} gave for {view.name}", not self.is_ours)
        return masker.explanation_of(Explanation(values), of_layer=values.shape == view.shape)

    def _explanation(self, case: Case, draw: Callable[[Case], Any]) -> Explanation:
        """A user's method may take `y` for the labels. Only if it gives signed values about some
        other class of several than the explained one is it asked again, with that class."""
        labelled = Need.LABELS in self.needs or not (self.is_ours or case.masker.has_one_row)
        for case.labelled in (labelled, False):
            found = explanation_from(draw(case), self.name, case.schema, case.explained)
            if found.signed is None and (values := found.per_row) is not None:
                found = replace(
                    found, signed=self.is_ours or case.options.signed or bool((values < 0).any())
                )
            if not (found.signed and case.explained and case.schema.task == "multiclass"):
                break
            if (case.explained.y == case.look()[1]).all():
                break
        return found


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
        return (
            explain()
            if self.method.is_ours
            else call_users(f"The method {self.method.name}", explain)
        )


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
