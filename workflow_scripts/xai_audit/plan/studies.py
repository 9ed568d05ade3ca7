"""The jobs of one study. A method that returns a `Spec` is named as its rule, and takes that
rule's wildcards."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from xai_audit.config.catalogue import MethodChoice
from xai_audit.config.sources import Source
from xai_audit.config.studies import ExplainedStudy, ImportancesStudy, Study, TableStudy
from xai_audit.data.header import Dialect, read_header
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
        return self.study.data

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
    def reference_datasets(self) -> list[str]:
        wanted = self.study.requires(Requires.REFERENCE)
        return [name for part in self.parts.values() for name in part if wanted]

    @property
    def curve_labels(self) -> list[str]:
        return list(self.methods) if self.study.requires(Requires.CURVES) else []

    def check(self) -> None:
        """Refuse what can be seen quickly, since Snakemake clears a job's outputs as it starts."""
        for path in self.own_files:
            check_readable(path)

    def collect(self) -> Spec:
        return self._spec("collect the importances")

    def tabulate_reference(self) -> Spec:
        return self._spec("collect the drop-column importances")

    def evaluate(self) -> Spec:
        metrics = {metric.name: metric.module for metric in self.study.chosen_metrics}
        settings = {
            "seed": self.seed,
            "metrics": metrics,
            "asked_for": self.study.metrics is not None,
            "controls": self.controls,
        }
        return self._spec("compute the metrics", settings, modules=sorted({*metrics.values()}))

    def figures(self) -> Spec:
        return self._spec("draw the figures")

    def report(self) -> Spec:
        settings = {
            "name": self.name,
            "methods": {label: choice.method.summary for label, choice in self.methods.items()},
            "metrics": {metric.name: metric.summary for metric in self.study.chosen_metrics},
        }
        return self._spec("write the report", settings, files=templates())

    def _spec(self, doing: str, settings: dict[str, Any] | None = None, **rest: Any) -> Spec:
        return Spec(f"{self.name}: {doing}", settings or {}, **rest)


class ImportancesPlan(StudyPlan[ImportancesStudy]):
    @property
    def controls(self) -> list[str]:
        return ["random"]

    def read_importances(self) -> Spec:
        settings = {"dialect": self.study.dialect}
        return self._spec("read the importances", settings, files=self.own_files)


class ExplainedPlan(StudyPlan[E]):
    @cached_property
    def methods(self) -> dict[str, MethodChoice]:
        return {choice.label: choice for choice in self.study.chosen_methods}

    @property
    def score(self) -> str | None:
        return None

    def explain(self, label: str, part: str) -> Spec:
        settings = {
            "datasets": self.parts[part],
            "score": self.score,
            "explain_rows": self.study.explain_rows,
        }
        where = f" {part}" if len(self.parts) > 1 else ""
        return self._method_spec(f"explain{where} by {label}", label, settings)

    def _method_spec(self, doing: str, label: str, settings: dict[str, Any]) -> Spec:
        choice = self.methods[label]
        method = {
            "module": choice.method.module,
            "method": choice.method.name,
            "label": label,
            "parameters": choice.parameters,
            "seed": self.seed,
        }
        return self._spec(doing, method | settings, modules=[choice.method.module])


class TablePlan(ExplainedPlan[TableStudy]):
    @property
    def parts(self) -> dict[str, list[str]]:
        # Most methods finish a fold in less time than a job takes to start.
        return {"folds": self.study.datasets}

    @property
    def score(self) -> str | None:
        return self.study.score

    def check(self) -> None:
        super().check()
        study = self.study
        for path in self.own_files:
            named = [*study.ignore, *study.categorical]
            read_header(path, Dialect(**study.dialect), [study.target], named)

    def prepare_table(self) -> Spec:
        keys = {"target", "folds", "ignore", "categorical", "task", "score", "equal_rows"}
        recipe = self.study.model_dump(include=keys)
        recipe |= {"seed": self.seed, "halved": self.study.explain_rows != "all"}
        settings = {"dialect": self.study.dialect, "recipe": recipe}
        return self._spec("read and split the table", settings, files=self.own_files)

    def train(self) -> Spec:
        return self._spec("train the model", self._training(self.study.datasets))

    def train_second_model(self, label: str, dataset: str) -> Spec:
        settings = {"datasets": [dataset], "learner": self._learner}
        return self._method_spec(f"train the model of {label} on {dataset}", label, settings)

    def drop_column(self, dataset: str) -> Spec:
        return self._spec(f"retrain {dataset} without each column", self._training([dataset]))

    def drop_cumulative(self, label: str, part: str) -> Spec:
        settings = self._training(self.parts[part]) | {"seed": self.seed}
        return self._spec(f"retrain without the top features of {label}", settings)

    @property
    def _learner(self) -> dict[str, Any]:
        return self.study.xgboost.model_dump() | {"seed": self.seed}

    def _training(self, datasets: list[str]) -> dict[str, Any]:
        return {"datasets": datasets, "learner": self._learner, "score": self.score}


PLANS: dict[str, type[StudyPlan[Any]]] = {"table": TablePlan, "importances": ImportancesPlan}


def templates() -> list[Path]:
    return sorted((PACKAGE / "report" / "templates").iterdir())
