"""The jobs of a study in which the workflow runs the methods."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

from xai_audit.config.catalogue import MethodChoice, built_in_methods
from xai_audit.config.sources import check_readable
from xai_audit.config.studies import ExplainedStudy
from xai_audit.methods.base import Need
from xai_audit.metrics.base import Requires
from xai_audit.plan.spec import Spec
from xai_audit.plan.studies import StudyPlan

CHANCE = "_chance"
"""Takes a method's place in the job that scores the random orders."""


class ExplainedPlan[E: ExplainedStudy](StudyPlan[E]):
    @property
    def model_modules(self) -> tuple[str, ...]:
        """Where the stored models' classes are, which a job imports as it loads them."""
        return ()

    @property
    def retrain_rows(self) -> int | str | None:
        return "all"

    @property
    def retrain_features(self) -> int | str | None:
        return "all"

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
    def few_features(self) -> bool:
        """Whether one job scores every set of features, which then serves all orders."""
        return False

    @property
    def judging(self) -> dict[str, Any]:
        own_model = [
            label for label, choice in self.methods.items() if choice.method.train_second_model
        ]
        untried = self.study.untried if self.study.thresholds else []
        return {
            "random_orders": self.study.random_orders,
            "own_model": own_model,
            "untried": untried,
        }

    @property
    def left_out(self) -> dict[str, list[str]]:
        study = self.study
        reasons = defaultdict(list)
        for name in study.default_methods if study.methods is None else []:
            if reason := study.misfit(built_in_methods()[name]):
                reasons[reason].append(name)
        if study.metrics is None and study.kind != "image" and Need.RETRAINING not in study.allows:
            reasons[f"needs {Need.RETRAINING.value}"] += ["drop-column", "cumulative_auc"]
        return dict(reasons)

    def check(self, memory_mb: float | None = None) -> None:
        super().check(memory_mb)
        for file in (file for choice in self.methods.values() for file in choice.files):
            if not file.is_dir():
                check_readable(file)

    def judged_labels(self, requirement: Requires) -> list[str]:
        if not self.study.requires(requirement):
            return []
        chance = [CHANCE] if self.study.random_orders else []
        return [CHANCE] if self.few_features else [*self.methods, *chance]

    def coalitions(self, part: str) -> Spec:
        return self._model_spec(f"score the coalitions{self._of(part)}", self._case(part))

    def explain(self, label: str, part: str) -> Spec:
        spec = self._model_spec(f"explain the rows{self._of(part)} by {label}", self._case(part))
        return self._with_methods(spec, [label], self.methods[label].described)

    def remove_features(self, label: str, part: str) -> Spec:
        rows = self.study.explain_rows
        settings = {
            "datasets": self.parts[part],
            "budget": self.study.budget,
            "rows": None if rows == "all" else rows,
        }
        doing = f"remove the top features of {_who(label)}{self._of(part, 'in')}"
        return self._model_spec(doing, settings | self._orders(label))

    def drop_column(self, part: str, number: str) -> Spec:
        name = self.parts[part][int(number) - 1]
        names = self.parts[part] if self.shares_training else [name]
        settings = self._retraining(names) | {"features": self.retrain_features}
        return self._model_spec(f"retrain {name} without each feature", settings)

    def drop_cumulative(self, label: str, part: str) -> Spec:
        doing = f"retrain without the top features of {_who(label)}{self._of(part, 'in')}"
        settings = self._retraining(self.parts[part]) | {"shared": self.shares_training}
        basis = self._model_spec(doing, settings)
        return replace(basis, settings=settings | self._orders(label), basis=basis)

    def _orders(self, label: str) -> dict[str, Any]:
        chance = {"random_orders": self.study.random_orders, "every_order": self.few_features}
        return {"seed": self.seed} | (chance if label == CHANCE else {})

    def _training(self, datasets: list[str]) -> dict[str, Any]:
        return {"datasets": datasets, "seed": self.seed, "learner": self.learner}

    def _retraining(self, datasets: list[str]) -> dict[str, Any]:
        return self._training(datasets) | {"score": self.score, "retrain_rows": self.retrain_rows}

    def _case(self, part: str) -> dict[str, Any]:
        return {
            "datasets": self.parts[part],
            "seed": self.seed,
            "score": self.score,
            "explain_rows": self.study.explain_rows,
            "background_rows": self.background_rows,
            "budget": self.study.budget,
        }

    def _model_spec(self, doing: str, settings: dict[str, Any]) -> Spec:
        return self._spec(doing, settings, files=self.model_files, modules=self.model_modules)

    def _with_methods(self, spec: Spec, labels: list[str], settings: dict[str, Any]) -> Spec:
        choices = [self.methods[label] for label in labels]
        return replace(
            spec,
            settings=spec.settings | settings,
            files=[*spec.files, *(file for choice in choices for file in choice.files)],
            modules=[*spec.modules, *(choice.method.module for choice in choices)],
        )

    def _of(self, part: str, word: str = "of") -> str:
        return f" {word} {self.parts[part][0]}" if len(self.parts) > 1 else ""


def _who(label: str) -> str:
    return "random orders" if label == CHANCE else label
