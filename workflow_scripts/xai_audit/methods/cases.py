"""From a job's files to the cases that methods explain."""

from collections.abc import Iterator

from xai_audit.core.evaluator import Evaluator
from xai_audit.core.files import load
from xai_audit.core.groups import grouped
from xai_audit.core.job import Job
from xai_audit.core.results import Effort
from xai_audit.core.scores import score_for
from xai_audit.data.store import datasets_in
from xai_audit.methods.base import Case
from xai_audit.models.store import PerDataset, models_in


def cases_of(job: Job, by_column: bool = False) -> Iterator[Case]:
    settings, inputs = job.settings, job.inputs
    models = models_in(inputs["models"], job.threads)
    stored = map(load, inputs.get("second_models", []))
    second_models = PerDataset({name: (model, spent) for name, model, spent in stored})
    coalitions = load(job.input("coalitions")) if inputs.get("coalitions") else {}
    for dataset in datasets_in(job.input("data"), settings["datasets"]):
        model = models[dataset.name]
        second, spent = second_models[dataset.name] if second_models else (None, Effort())
        if not by_column:
            dataset, model = grouped(dataset, model)
        yield Case(
            dataset,
            Evaluator(model),
            score_for(dataset.schema.task, settings["score"]),
            seed=settings["seed"],
            label=settings.get("label", ""),
            explain_rows=settings["explain_rows"],
            threads=job.threads,
            second_model=second,
            background_rows=settings["background_rows"],
            coalitions=coalitions.get(dataset.name),
            budget=settings["budget"],
            spent=spent,
        )
