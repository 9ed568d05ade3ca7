from xai_audit.core.digests import digest_of
from xai_audit.core.files import load
from xai_audit.core.job import Job, run
from xai_audit.report.study_page import Described, study_page


def report(job: Job) -> None:
    described = Described(**job.settings)
    described.provenance["SHA-256"] |= {str(path): digest_of(path) for path in job.inputs["made"]}
    overview = load(job.input("overview"))
    summary = load(job.input("summary"))
    findings = job.load_all("findings")
    captions = job.load_all("captions")
    page = study_page(described, overview, findings, summary, captions, job.input("figures"))
    job.outputs["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(report)
