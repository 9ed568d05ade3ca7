from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.report.figures.drawing import draw_all


def figures(job: Job) -> None:
    job.outputs["folder"].mkdir()
    captions = draw_all(load(job.input("summary")), job.load_all("findings"), job.outputs["folder"])
    save(job.outputs["captions"], captions)


if __name__ == "__main__":
    run(figures)
