"""The jobs that only a table has."""

import itertools
from typing import Any

from xai_audit.config.table import TableStudy
from xai_audit.data.header import Dialect, read_header
from xai_audit.plan.explained import ExplainedPlan
from xai_audit.plan.spec import Spec


class TablePlan(ExplainedPlan[TableStudy]):
    libraries = ("pandas", "sklearn", "xgboost")
    model_modules = ("xai_audit.models.boosted.stored",)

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

    def check(self) -> None:
        super().check()
        study = self.study
        for path in self.own_files:
            named = [*study.ignore, *study.categorical, *itertools.chain(*study.groups.values())]
            read_header(path, Dialect(**study.dialect), [study.target], named)

    def prepare_table(self) -> Spec:
        keys = {"target", "folds", "ignore", "categorical", "task", "score", "equal_rows", "groups"}
        recipe = self.study.model_dump(include=keys)
        recipe |= {"seed": self.seed, "halved": self.study.explain_rows != "all"}
        settings = {"dialect": self.study.dialect, "recipe": recipe}
        return self._reading("read and split the table", settings)

    def train(self) -> Spec:
        return self._spec("train the model", self._training(self.study.datasets))

    def train_second_model(self, label: str, dataset: str) -> Spec:
        settings = {"datasets": [dataset], "learner": self.learner, "seed": self.seed}
        spec = self._model_spec(f"train the model of {label} on {dataset}", settings)
        return self._with_methods(spec, [label], self.methods[label].described)

    @property
    def learner(self) -> dict[str, Any]:
        return self.study.xgboost.model_dump() | {"seed": self.seed}
