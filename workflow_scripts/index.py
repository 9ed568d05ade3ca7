from xai_audit.core.files import load
from xai_audit.core.job import Job, run
from xai_audit.report.pages import render
from xai_audit.report.words import cards


def index(job: Job) -> None:
    facts = (load(path).facts for path in job.inputs["overviews"])
    verdicts = (cards(load(path)) for path in job.inputs["summaries"])
    kinds = job.settings["kinds"]
    page = render("index.html", studies=zip(kinds, kinds.values(), facts, verdicts, strict=True))
    job.outputs["page"].write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run(index)
