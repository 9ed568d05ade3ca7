"""From a job's files to models. Their modules are imported by name, and the plan puts just those
that a study uses into its jobs' keys."""

import importlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.core.files import load
from xai_audit.core.job import Job
from xai_audit.core.scores import score_for
from xai_audit.core.seeds import stream
from xai_audit.core.types import Dataset, Model
from xai_audit.models.learner import Learner
from xai_audit.models.retraining import Retraining


class PerDataset(dict[str, Any]):
    """By the name of a data set. One that stands alone serves all."""

    def __missing__(self, name: str) -> Any:
        (only,) = self.values()
        return only


def models_in(paths: Iterable[Path], threads: int = 1) -> PerDataset:
    """A file holds records that can `open` a model."""
    models = PerDataset({name: one.open() for path in paths for name, one in load(path).items()})
    for model in models.values():
        model.threads = threads
    return models


def given_module() -> Any:
    return importlib.import_module("xai_audit.models.given.model")


def learner_from(settings: dict[str, Any], model: Model | None = None) -> Learner:
    own = {name: value for name, value in settings.items() if name != "module"}
    return importlib.import_module(settings["module"]).learner_for(own, model)


def retraining_of(job: Job, dataset: Dataset, model: Model) -> Retraining:
    settings, train = job.settings, dataset.train
    if sampled := len(train) > (settings["retrain_rows"] or len(train)):
        order = stream(settings["seed"], "retraining", dataset.name).permutation(len(train))
        dataset = replace(dataset, train=train.take(np.sort(order[: settings["retrain_rows"]])))
    learner, score = (
        learner_from(settings["learner"], model),
        score_for(dataset.schema.task, settings["score"]),
    )
    if sampled or model.given:
        # What is lost must be measured from a model of the same rows.
        model = learner.fit(dataset.schema, dataset.train.x, dataset.train.y, dataset.train.weight)
    return Retraining(dataset, model, learner, score, job.threads)
