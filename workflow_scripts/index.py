from xai_audit.core.files import load
from xai_audit.core.job import Job, run
from xai_audit.report.page import index_page


def index(job: Job) -> None:
    page = index_page(job.settings["kinds"], [load(path) for path in job.inputs["overviews"]])
    job.outputs["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(index)
