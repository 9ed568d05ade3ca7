"""The jobs that only a text study has."""

from functools import cached_property
from pathlib import Path
from typing import Any

from xai_audit.config.sources import Repository, check_readable, path_of
from xai_audit.config.text import TextStudy
from xai_audit.core.environments import TORCH, Environment, Extra
from xai_audit.core.errors import InputError, count
from xai_audit.data.header import Dialect, read_header
from xai_audit.metrics.base import Requires
from xai_audit.plan.explained import ExplainedPlan
from xai_audit.plan.paths import part_names, path_of_model
from xai_audit.plan.spec import Spec

FEW_PARTS = 4


class TextPlan(ExplainedPlan[TextStudy]):
    @property
    def libraries(self) -> tuple[str, ...]:
        return ("sklearn", "torch", "transformers", "tree_sitter_java")

    @property
    def model_modules(self) -> tuple[str, ...]:
        return ("xai_audit.models.text.fine_tuning",)

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        return part_names(self.study.datasets)

    @cached_property
    def few_features(self) -> bool:
        source, study = self.sources[0], self.study
        if isinstance(source, Repository) or path_of(source).is_dir():
            return True
        if not isinstance(source, str) or study.target is None:
            return False
        names = read_header(path_of(source), Dialect(study.encoding), [study.target]).names
        return len(names) - 1 - len(study.ignore) <= FEW_PARTS

    @property
    def installs(self) -> list[Environment | Extra]:
        return [*super().installs, TORCH]

    @property
    def score(self) -> str | None:
        return self.study.score

    @property
    def model_folder(self) -> Path:
        return Path(self.study.model_folder or path_of_model(self.study.model))

    @property
    def model_files(self) -> list[Path]:
        return [self.model_folder] if self.study.model_folder else []

    @property
    def learner(self) -> dict[str, Any]:
        own = self.study.training.model_dump() | {"base": str(self.model_folder), "seed": self.seed}
        return {"module": self.model_modules[0], "options": own}

    @property
    def model_facts(self) -> dict[str, str]:
        name = self.model_folder.name if self.study.model_folder else self.study.model
        return {
            "Model": name + (", fine-tuned per data set" if self.study.fine_tunes else ", as given")
        }

    def check(self, memory_mb: float | None = None) -> None:
        study = self.study
        for need in self.installs:
            need.check()
        for source in self.sources:
            if isinstance(source, Repository) or (path := path_of(source)).is_dir():
                continue
            if isinstance(source, str):
                check_readable(path)
            if study.target is None:
                raise InputError(f"`target` must name the column of labels in {source}.")
            if isinstance(source, str):
                read_header(path, Dialect(study.encoding), [study.target], study.ignore)
        outputs = len(study.card.classes)
        if study.fine_tunes:
            return
        if not study.card.classifies:
            raise InputError(
                f"{study.model} is not a sequence classifier, so it must be fine-tuned."
            )
        if study.requires(Requires.REFERENCE) or study.requires(Requires.CURVES):
            raise InputError("Those metrics retrain the model, which needs `fine_tune: true`.")
        if study.classes and len(study.classes) != outputs:
            listed = count(len(study.classes), "label")
            raise InputError(f"`classes` lists {listed}, but {study.model} has {outputs} classes.")

    def read_texts(self) -> Spec:
        study = self.study
        recipe = {
            "seed": self.seed,
            "folds": study.fold_count,
            "halved": study.explain_rows != "all",
            "score": study.score,
            "classes": None if study.fine_tunes else study.classes or study.card.classes,
        }
        settings = {
            "corpora": list(study.data),
            "parts": list(self.parts),
            "recipe": recipe,
            "table": study.model_dump(include={"target", "ignore", "encoding"}),
            "java": study.model_dump(
                include={"keep_leaks", "juliet_cwes", "rare_share", "encoding"}
            ),
        }
        return self._reading("read and split the texts", settings)

    def fine_tune(self, part: str) -> Spec:
        settings = {"part": part, "max_tokens": self.study.max_tokens, **self.learner}
        return self._spec(f"fine-tune on {self.parts[part][0]}", settings, files=self.model_files)

    def prepare_classifier(self, part: str) -> Spec:
        settings = {"part": part, "max_tokens": self.study.max_tokens, "score": self.score}
        return self._spec(
            f"assess the model on {self.parts[part][0]}", settings, files=self.model_files
        )
