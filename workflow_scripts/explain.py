from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.registry import defined_in
from xai_audit.methods.base import Method
from xai_audit.methods.cases import cases_of
from xai_audit.report.detail_tables import write_details


def explain(job: Job) -> None:
    method = defined_in(job.settings["module"], Method)[job.settings["method"]]
    findings = []
    for case in cases_of(job):
        findings.append(method.explain(case, **job.settings["parameters"]))
    save(job.outputs["findings"], findings)
    write_details(job.outputs["details"], case.schema.names, findings)


if __name__ == "__main__":
    run(explain)
