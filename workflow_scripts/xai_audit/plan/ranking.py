"""The jobs that only a ranking study has."""

import re
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from xai_audit.config.ranking import RankingStudy, S2Search
from xai_audit.config.sources import Function, check_readable, path_of
from xai_audit.models.user_code import files_behind
from xai_audit.plan.explained import ExplainedPlan
from xai_audit.plan.paths import part_names
from xai_audit.plan.spec import Spec


class RankingPlan(ExplainedPlan[RankingStudy]):
    @property
    def libraries(self) -> tuple[str, ...]:
        return ("sklearn", "xgboost")

    @property
    def model_modules(self) -> tuple[str, ...]:
        return ("xai_audit.models.rankers.built_in", "xai_audit.models.rankers.function")

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        return part_names(self.study.datasets)

    @property
    def few_features(self) -> bool:
        return True

    @property
    def trains(self) -> bool:
        return self.study.model == "xgboost"

    @cached_property
    def model_files(self) -> list[Path]:
        model = self.study.model
        if isinstance(model, S2Search):
            return [path_of(model.s2search) / "lightgbm_model.pickle"]
        return files_behind(path_of(model.file)) if isinstance(model, Function) else []

    @property
    def model_facts(self) -> dict[str, str]:
        model = self.study.model
        if isinstance(model, Function):
            return {"Ranker": f"{Path(model.file).name}:{model.function}"}
        if isinstance(model, S2Search):
            return {"Ranker": f"s2search as of {model.year}, without its correction"}
        teacher = "the given relevances" if self.study.relevance else "which papers are in a subset"
        return {"Ranker": f"XGBoost on match features, trained on {teacher}. It is not s2search."}

    @property
    def learner(self) -> dict[str, Any]:
        return self.study.xgboost.model_dump() | {"seed": self.seed}

    def check(self, memory_mb: float | None = None) -> None:
        super().check(memory_mb)
        for path in (*self.model_files[:1], *self._relevance):
            check_readable(path)

    @property
    def reading_rule(self) -> str:
        """A rule of its own, since its outputs are this study's subsets."""
        return "read_papers_" + re.sub(r"\W", lambda found: f"_{ord(found[0])}_", self.name)

    def read_papers(self) -> Spec:
        study = self.study
        settings = dict[str, Any]()
        settings["parts"] = {name: part for part, (name,) in self.parts.items()}
        settings["paths"] = [str(path_of(source)) for source in self.sources]
        settings["subset_of_file"] = list(study.data) if isinstance(study.data, dict) else None
        if study.relevance:
            settings["relevance"] = {
                "path": str(path_of(study.relevance)),
                "encoding": study.encoding,
            }
        elif self.trains:
            settings["membership"] = {"queries": study.query_of, "seed": self.seed}
        return self._reading("read the papers", settings, files=self._relevance)

    def train_ranker(self) -> Spec:
        settings = {"learner": self.learner}
        return self._spec("train the ranker", settings)

    def prepare_subset(self, part: str) -> Spec:
        (name,) = self.parts[part]
        model = self.study.model
        settings = {
            "subset": {"name": name, "seed": self.seed, "halved": self.study.explain_rows != "all"},
            "query": self.study.query_of[name],
            "source": None,
        }
        if isinstance(model, Function):
            settings["source"] = asdict(model) | {"file": str(path_of(model.file))}
        elif isinstance(model, S2Search):
            settings["source"] = {"s2search": str(path_of(model.s2search)), "year": model.year}
        return self._spec(f"prepare {name}", settings)

    @property
    def _relevance(self) -> list[Path]:
        return [path_of(self.study.relevance)] if self.study.relevance else []
