"""The jobs of one study. A method that returns a `Spec` is named as its rule, and takes that
rule's wildcards."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from xai_audit.config.catalogue import MethodChoice
from xai_audit.config.sources import Source
from xai_audit.config.studies import ExplainedStudy, ImportancesStudy, Study
from xai_audit.core.environments import Environment, Extra
from xai_audit.metrics.base import Requires
from xai_audit.plan.digests import PACKAGE
from xai_audit.plan.paths import check_readable, path_of
from xai_audit.plan.spec import Spec

S = TypeVar("S", bound=Study)
E = TypeVar("E", bound=ExplainedStudy)


@dataclass(frozen=True)
class StudyPlan(Generic[S]):
    name: str
    study: S
    seed: int

    @property
    def sources(self) -> list[Source]:
        return self.study.sources

    @property
    def own_files(self) -> list[Path]:
        """The user's files."""
        return [path_of(source) for source in self.sources if isinstance(source, str)]

    @property
    def parts(self) -> dict[str, list[str]]:
        """The data sets that one job of a method covers."""
        return {}

    @property
    def methods(self) -> dict[str, MethodChoice]:
        return {}

    @property
    def controls(self) -> list[str]:
        return [label for label, choice in self.methods.items() if choice.is_control]

    @property
    def reference_datasets(self) -> list[tuple[str, int]]:
        """Each by its part, and its number in that."""
        parts = self.parts if self.study.requires(Requires.REFERENCE) else {}
        return [(part, n) for part, names in parts.items() for n in range(1, len(names) + 1)]

    @property
    def curve_labels(self) -> list[str]:
        return list(self.methods) if self.study.requires(Requires.CURVES) else []

    @property
    def trains(self) -> bool:
        return False

    @property
    def model_facts(self) -> dict[str, str]:
        return {}

    @property
    def installs(self) -> list[Environment | Extra]:
        names = (choice.method.environment for choice in self.methods.values())
        return [Environment(name) for name in names if name]

    def check(self) -> None:
        """Refuse what can be seen quickly, since Snakemake clears a job's outputs as it starts."""
        for need in self.installs:
            need.check()
        for path in self.own_files:
            check_readable(path)

    def collect(self) -> Spec:
        return self._spec("collect the importances", {"order": [*self.methods, *self.parts]})

    def tabulate_reference(self) -> Spec:
        return self._spec("collect the drop-column importances")

    def evaluate(self) -> Spec:
        metrics = {metric.name: metric.module for metric in self.study.chosen_metrics}
        settings = {
            "seed": self.seed,
            "metrics": metrics,
            "controls": self.controls,
        }
        return self._spec("compute the metrics", settings, modules=sorted({*metrics.values()}))

    def figures(self) -> Spec:
        return self._spec("draw the figures")

    def report(self) -> Spec:
        settings = {
            "name": self.name,
            "model": self.model_facts,
            "methods": {label: choice.method.summary for label, choice in self.methods.items()},
            "metrics": {metric.name: metric.summary for metric in self.study.chosen_metrics},
        }
        return self._spec("write the report", settings, files=templates())

    def _reading(self, doing: str, settings: dict[str, Any], **rest: Any) -> Spec:
        """For the job that reads the sources, whose order decides that of the rows."""
        order = [None if isinstance(s, str) else path_of(s).name for s in self.sources]
        files = [*self.own_files, *rest.pop("files", [])]
        return self._spec(doing, settings | {"sources": order}, files=files, **rest)

    def _spec(self, doing: str, settings: dict[str, Any] | None = None, **rest: Any) -> Spec:
        return Spec(f"{self.name}: {doing}", settings or {}, **rest)


class ImportancesPlan(StudyPlan[ImportancesStudy]):
    @property
    def controls(self) -> list[str]:
        return ["random"]

    def read_importances(self) -> Spec:
        asked_for = {metric.name: metric.module for metric in self.study.metrics or []}
        settings = {"dialect": self.study.dialect, "metrics": asked_for, "controls": self.controls}
        return self._reading("read the importances", settings, modules=[*asked_for.values()])


class ExplainedPlan(StudyPlan[E]):
    model_modules: ClassVar[tuple[str, ...]]
    """Where the stored models' classes are, which a job imports as it loads them."""

    @cached_property
    def methods(self) -> dict[str, MethodChoice]:
        return {choice.label: choice for choice in self.study.chosen_methods}

    @property
    def score(self) -> str | None:
        return None

    @property
    def learner(self) -> dict[str, Any]:
        """The settings with which the model is trained."""
        raise NotImplementedError

    @property
    def background_rows(self) -> int | None:
        return None

    @property
    def model_files(self) -> list[Path]:
        """The user's files that a job reads when it calls the model."""
        return []

    def coalitions(self, part: str) -> Spec:
        doing = f"score the coalitions{self._of(part)}"
        return self._model_spec(doing, self._case(part))

    def explain(self, label: str, part: str) -> Spec:
        return self._method_spec(
            f"explain the rows{self._of(part)} by {label}", label, self._case(part)
        )

    def drop_column(self, part: str, number: str) -> Spec:
        name = self.parts[part][int(number) - 1]
        return self._model_spec(f"retrain {name} without each feature", self._training([name]))

    def drop_cumulative(self, label: str, part: str) -> Spec:
        settings = self._training(self.parts[part]) | {"seed": self.seed}
        return self._model_spec(
            f"retrain without the top features of {label}{self._of(part)}", settings
        )

    def _training(self, datasets: list[str]) -> dict[str, Any]:
        return {"datasets": datasets, "learner": self.learner, "score": self.score}

    def _model_spec(self, doing: str, settings: dict[str, Any], **more: list[Any]) -> Spec:
        files = [*self.model_files, *more.get("files", [])]
        modules = [*self.model_modules, *more.get("modules", [])]
        return self._spec(doing, settings, files=files, modules=modules)

    def _of(self, part: str) -> str:
        return f" of {self.parts[part][0]}" if len(self.parts) > 1 else ""

    def _case(self, part: str) -> dict[str, Any]:
        return {
            "datasets": self.parts[part],
            "seed": self.seed,
            "score": self.score,
            "explain_rows": self.study.explain_rows,
            "background_rows": self.background_rows,
        }

    def _method_spec(self, doing: str, label: str, settings: dict[str, Any]) -> Spec:
        choice = self.methods[label]
        method = {
            "module": choice.method.module,
            "method": choice.method.name,
            "label": label,
            "parameters": choice.parameters,
            "seed": self.seed,
        }
        name = choice.method.environment
        files = Environment(name).files if name else []
        return self._model_spec(
            doing, method | settings, modules=[choice.method.module], files=files
        )


def templates() -> list[Path]:
    return sorted((PACKAGE / "report" / "templates").iterdir())
