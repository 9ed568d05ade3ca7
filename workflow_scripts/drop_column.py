from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.scores import score_for
from xai_audit.core.types import Retrained
from xai_audit.data.store import datasets_in
from xai_audit.models.retraining import Retraining
from xai_audit.models.store import learner_of, models_in


def drop_column(job: Job) -> None:
    (dataset,) = datasets_in(job.input("data"), job.settings["datasets"])
    model = models_in(job.inputs["models"])[dataset.name]
    score = score_for(dataset.schema.task, job.settings["score"])
    retraining = Retraining(
        dataset, model, learner_of(model, job.settings["learner"]), score, job.threads
    )
    save(job.outputs["reference"], [Retrained(dataset.name, retraining.drop_column())])


if __name__ == "__main__":
    run(drop_column)
