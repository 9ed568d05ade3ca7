from xai_audit.core.files import load
from xai_audit.core.job import Job, run
from xai_audit.report.page import study_page


def report(job: Job) -> None:
    page = study_page(
        load(job.input("overview")),
        job.load_all("findings"),
        load(job.input("summary")),
        job.load_all("captions"),
        job.input("figures"),
        **job.settings,
    )
    job.outputs["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(report)
