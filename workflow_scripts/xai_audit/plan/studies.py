"""The jobs of one study. A method that returns a `Spec` is named as its rule, and takes that
rule's wildcards."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xai_audit.config.catalogue import MethodChoice
from xai_audit.config.sources import Source, check_readable, path_of
from xai_audit.config.studies import ImportancesStudy, Study
from xai_audit.core.digests import digest_of
from xai_audit.core.environments import PACKAGE, Environment, Extra
from xai_audit.metrics.base import Requires
from xai_audit.plan.provenance import settings_of, versions_of
from xai_audit.plan.spec import Spec


@dataclass(frozen=True)
class StudyPlan[S: Study]:
    name: str
    study: S
    seed: int

    @property
    def sources(self) -> list[Source]:
        return self.study.sources

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those whose versions the report gives."""
        return ()

    @property
    def shares_training(self) -> bool:
        """Whether all data sets have the same training rows, and so the same retrained models."""
        return False

    def trained_datasets(self, part: str) -> range:
        """By their numbers in the part."""
        return range(1, 2 if self.shares_training else len(self.parts[part]) + 1)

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
        return [(part, n) for part in parts for n in self.trained_datasets(part)]

    def judged_labels(self, requirement: Requires) -> list[str]:
        """Whose orders have jobs of their own, for the metrics that require this."""
        return []

    @property
    def judging(self) -> dict[str, Any]:
        return {"random_orders": 0, "own_model": [], "untried": []}

    @property
    def left_out(self) -> dict[str, list[str]]:
        return {}

    @property
    def model_files(self) -> list[Path]:
        """The user's files that a job reads when it calls the model."""
        return []

    @property
    def checksums(self) -> dict[str, str]:
        """Those of downloads stand in the settings."""
        return self._checksums_of([*self.own_files, *self.model_files])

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

    def check(self, memory_mb: float | None = None) -> None:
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
            "top_k": self.study.top_k,
            "thresholds": self.study.thresholds,
            **self.judging,
        }
        return self._spec("compute the metrics", settings, modules=sorted({*metrics.values()}))

    def figures(self) -> Spec:
        return self._spec("draw the figures")

    def report(self) -> Spec:
        parameters = {
            label: json.dumps(c.parameters) for label, c in self.methods.items() if c.parameters
        }
        settings = {
            "title": self.study.report.title or self.name,
            "top_features": self.study.report.top_features,
            "left_out": self.left_out,
            "provenance": {
                "SHA-256": self.checksums,
                "Settings": {"seed": str(self.seed)} | settings_of(self.study) | parameters,
                "Versions": versions_of(["numpy", "scipy", *self.libraries]),
            },
            "model": self.model_facts,
            "methods": {label: choice.method.summary for label, choice in self.methods.items()},
            "metrics": {metric.name: metric.summary for metric in self.study.chosen_metrics},
        }
        return self._spec("write the report", settings, files=templates())

    def _checksums_of(self, paths: list[Path]) -> dict[str, str]:
        return {str(path): digest_of(path) for path in paths}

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


def templates() -> list[Path]:
    return sorted((PACKAGE / "report" / "templates").iterdir())
