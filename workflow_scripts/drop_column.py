from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.types import Reference
from xai_audit.data.store import datasets_in
from xai_audit.models.store import models_in, retraining_of


def drop_column(job: Job) -> None:
    """Its data sets, if several, share their training rows."""
    first, *others = datasets_in(job.input("data"), job.settings["datasets"])
    retraining = retraining_of(job, first, models_in(job.inputs["models"])[first.name])
    losses = retraining.drop_columns([dataset.judge for dataset in (first, *others)])
    save(job.outputs["reference"], list(map(Reference, job.settings["datasets"], losses)))


if __name__ == "__main__":
    run(drop_column)
