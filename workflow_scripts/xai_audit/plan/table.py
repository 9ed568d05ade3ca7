"""The jobs that only a table has."""

import itertools
from pathlib import Path
from typing import Any

from xai_audit.config import surveys
from xai_audit.config.table import TableStudy
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import TableRecipe
from xai_audit.plan.explained import ExplainedPlan
from xai_audit.plan.spec import Spec


class TablePlan(ExplainedPlan[TableStudy]):
    @property
    def libraries(self) -> tuple[str, ...]:
        return (
            "pandas",
            "sklearn",
            "xgboost",
            *(("catboost", "lightgbm", "shap", "torch") if self.study.card else ()),
        )

    @property
    def model_modules(self) -> tuple[str, ...]:
        return (f"xai_audit.models.{'given.learner' if self.study.card else 'boosted.learner'}",)

    @property
    def parts(self) -> dict[str, list[str]]:
        # Most methods finish a fold in less time than a job takes to start.
        return {"folds": self.study.datasets}

    @property
    def score(self) -> str | None:
        return self.study.score

    @property
    def background_rows(self) -> int | None:
        return self.study.background_rows

    @property
    def trains(self) -> bool:
        return True

    @property
    def model_files(self) -> list[Path]:
        return self.study.model_files

    @property
    def model_facts(self) -> dict[str, str]:
        if (card := self.study.card) is None:
            return {"Model": "XGBoost, trained by the workflow"}
        how = (
            "as given. If it was trained on these rows, its scores flatter it"
            if card.fitted
            else "trained by the workflow"
        )
        return {
            "Model": f"{getattr(self.study.model, 'url', self.study.model)} ({card.kind}), {how}"
        }

    @property
    def learner(self) -> dict[str, Any]:
        study = self.study
        own = {"source": study.model_source} if study.card else study.xgboost.model_dump()
        return {"module": self.model_modules[0], "options": own | {"seed": self.seed}}

    @property
    def retrain_rows(self) -> int | str | None:
        return self.study.retrain_rows

    @property
    def retrain_features(self) -> int | str | None:
        return self.study.retrain_features

    @property
    def shares_training(self) -> bool:
        return bool(self.study.test) or bool(self.study.datasets_by and not self.study.is_given)

    def check(self, memory_mb: float | None = None) -> None:
        super().check(memory_mb)
        study = self.study
        required = [
            *TableRecipe(**study.recipe).roles,
            *((study.card and study.card.columns) or []),
        ]
        named = [*study.ignore, *study.categorical, *itertools.chain(*study.groups.values())]
        for path in self.own_files:
            surveys.check_table(
                path, Dialect(**study.dialect), required, named, len(study.ignore), memory_mb
            )

    def prepare_table(self) -> Spec:
        study = self.study
        recipe = study.recipe | {"seed": self.seed}
        settings = {"dialect": study.dialect, "recipe": recipe, "source": study.model_source}
        modules = self.model_modules if study.card else ()
        return self._reading(
            "read and split the table", settings, files=self.model_files, modules=modules
        )

    def train(self) -> Spec:
        study = self.study
        settings: dict[str, Any] = {
            "datasets": study.datasets,
            "learner": self.learner,
            "score": self.score,
        }
        settings |= {
            "given": study.is_given,
            "output": study.output,
            "shared": self.shares_training,
        }
        return self._model_spec(
            "assess the model" if study.is_given else "train the model", settings
        )

    def train_second_model(self, label: str, number: str) -> Spec:
        dataset = self.study.datasets[int(number) - 1]
        spec = self._model_spec(
            f"train the model of {label} on {dataset}", self._training([dataset])
        )
        return self._with_methods(spec, [label], self.methods[label].described)
