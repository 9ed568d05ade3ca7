from xai_audit.core.files import load
from xai_audit.core.job import Job, run
from xai_audit.report.importance_tables import write_reference


def tabulate_reference(job: Job) -> None:
    features = load(job.input("overview")).features
    write_reference(job.outputs["table"], features, job.load_all("reference"))


if __name__ == "__main__":
    run(tabulate_reference)
