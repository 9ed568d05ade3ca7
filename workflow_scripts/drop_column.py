from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data.store import datasets_in
from xai_audit.models.store import models_in, retraining_of


def drop_column(job: Job) -> None:
    """Its data sets, if several, share their training rows."""
    datasets = list(datasets_in(job.input("data"), job.settings["datasets"]))
    retraining = retraining_of(job, datasets[0], models_in(job.inputs["models"])[datasets[0].name])
    save(job.outputs["reference"], retraining.drop_columns(datasets, job.settings["features"]))


if __name__ == "__main__":
    run(drop_column)
