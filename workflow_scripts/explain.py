from functools import partial

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.methods.base import method_of
from xai_audit.methods.cases import cases_of
from xai_audit.models.user_code import call_users
from xai_audit.report.detail_tables import write_details


def explain(job: Job) -> None:
    method = method_of(job.settings)
    findings = []
    for case in cases_of(job, method.by_column):
        explain_case = partial(method.explain, case, **job.settings["parameters"])
        ours = method.module.startswith("xai_audit.")
        findings.append(
            explain_case() if ours else call_users(f"The method {method.name}", explain_case)
        )
    save(job.outputs["findings"], [finding.in_brief() for finding in findings])
    write_details(job.outputs["details"], list(case.schema.units), findings)


if __name__ == "__main__":
    run(explain)
