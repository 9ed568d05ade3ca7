from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.report.importance_tables import write_importances


def collect(job: Job) -> None:
    findings = [finding.in_brief() for path in job.inputs["findings"] for finding in load(path)]
    write_importances(job.outputs["table"], load(job.input("overview")).features, findings)
    save(job.outputs["findings"], findings)


if __name__ == "__main__":
    run(collect)
