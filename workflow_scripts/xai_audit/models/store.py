"""From a job's files to models. Their modules are imported by name, and the plan puts just those
that a study uses into its jobs' keys."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xai_audit.core.files import load
from xai_audit.core.job import Job
from xai_audit.core.model import Model
from xai_audit.core.scores import score_for
from xai_audit.core.types import Dataset
from xai_audit.models.learner import Learner
from xai_audit.models.retraining import Retraining


class PerDataset(dict[str, Any]):
    """By the name of a data set. One that stands alone serves all."""

    def __missing__(self, name: str) -> Any:
        (only,) = self.values()
        return only


def models_in(paths: Iterable[Path], threads: int = 1) -> PerDataset:
    models = PerDataset({name: one for path in paths for name, one in load(path).items()})
    for model in models.values():
        model.threads = threads
    return models


def given_module(name: str = "loading") -> Any:
    return importlib.import_module(f"xai_audit.models.given.{name}")


def learner_from(settings: dict[str, Any], model: Any = None) -> Learner:
    module, options = importlib.import_module(settings["module"]), settings["options"]
    if "source" in options:
        predictor = given_module().load_predictor(**options["source"])
        return module.EstimatorLearner(predictor, options["seed"])
    if "base" in options:
        return module.FineTuner(model.tokens, **options)
    return module.BoostedLearner(**options)


def retraining_of(job: Job, dataset: Dataset, model: Model) -> Retraining:
    settings = job.settings
    learner = learner_from(settings["learner"], model)
    score = score_for(dataset.schema.task, settings["score"])
    own = None if model.given else model
    whole = Retraining(dataset, learner, score, own, job.threads, settings["seed"])
    return whole.within(settings["retrain_rows"])
