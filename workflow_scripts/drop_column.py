from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.types import Reference
from xai_audit.data.store import datasets_in
from xai_audit.models.store import models_in, retraining_of


def drop_column(job: Job) -> None:
    (dataset,) = datasets_in(job.input("data"), job.settings["datasets"])
    retraining = retraining_of(job, dataset, models_in(job.inputs["models"])[dataset.name])
    save(job.outputs["reference"], [Reference(dataset.name, retraining.drop_column())])


if __name__ == "__main__":
    run(drop_column)
