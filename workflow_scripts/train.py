from dataclasses import replace

from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.core.model import Model
from xai_audit.core.parallel import thread_map
from xai_audit.core.scores import score_for
from xai_audit.models.quality import quality_of
from xai_audit.models.store import given_module, learner_from


def train(job: Job) -> None:
    settings = job.settings
    table = load(job.input("data"))
    notes = []
    names = settings["datasets"]
    score = score_for(table.schema.task, settings["score"])

    def fit(name: str) -> Model:
        rows = table.dataset(name).train
        return learner.fit(table.schema, rows.x, rows.y, rows.weight)

    if settings["given"]:
        predictor = given_module().load_predictor(**settings["learner"]["options"]["source"])
        model, reading = given_module("model").as_given(
            predictor, table.schema, table.rows.x, settings["output"]
        )
        trained = [model]
        notes = [reading.in_words]
    else:
        learner = learner_from(settings["learner"])
        trained = thread_map(fit, names[: 1 if settings["shared"] else None], job.threads)
    models = dict(zip(names, trained * (len(names) // len(trained)), strict=True))
    qualities = [quality_of(model, table.dataset(name), score) for name, model in models.items()]
    save(job.outputs["models"], dict(zip(names, trained, strict=False)))
    save(job.outputs["qualities"], [replace(quality, notes=notes) for quality in qualities])


if __name__ == "__main__":
    run(train)
