"""From a job's files to models. The plan names their modules, so that edits to them count."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from xai_audit.core.files import load
from xai_audit.core.job import Job
from xai_audit.core.scores import score_for
from xai_audit.core.types import Dataset, Model
from xai_audit.models.learner import Learner
from xai_audit.models.retraining import Retraining


@runtime_checkable
class Retrainable(Protocol):
    def learner(self, settings: dict[str, Any]) -> Learner: ...


def models_in(paths: Iterable[Path], threads: int = 1) -> dict[str, Model]:
    """By the name of their data set. A file holds models, or records that can `open` one."""
    stored = {name: model for path in paths for name, model in load(path).items()}
    models = {name: m if isinstance(m, Model) else m.open() for name, m in stored.items()}
    for model in models.values():
        model.threads = threads
    return models


def retraining_of(job: Job, dataset: Dataset, model: Model) -> Retraining:
    assert isinstance(model, Retrainable)
    score = score_for(dataset.schema.task, job.settings["score"])
    return Retraining(dataset, model, model.learner(job.settings["learner"]), score, job.threads)
