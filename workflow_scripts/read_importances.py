from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data import importances
from xai_audit.data.header import Dialect


def read_importances(job: Job) -> None:
    dialect = Dialect(**job.settings["dialect"])
    findings, overview = importances.read_importances(job.inputs["files"], dialect)
    save(job.outputs["findings"], findings)
    save(job.outputs["overview"], overview)


if __name__ == "__main__":
    run(read_importances)
