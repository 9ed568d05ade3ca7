from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.report.figures import draw_all


def figures(job: Job) -> None:
    job.outputs["folder"].mkdir()
    save(job.outputs["captions"], draw_all(load(job.input("summary")), job.outputs["folder"]))


if __name__ == "__main__":
    run(figures)
