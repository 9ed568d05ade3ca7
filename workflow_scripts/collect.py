from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.report.importance_tables import write_importances


def collect(job: Job) -> None:
    findings = job.load_all("findings")
    write_importances(job.outputs["table"], load(job.input("overview")).features, findings)
    save(job.outputs["findings"], findings)


if __name__ == "__main__":
    run(collect)
