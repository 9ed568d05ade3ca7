from xai_audit.core.job import Job, run
from xai_audit.models.hub import fetch


def fetch_model(job: Job) -> None:
    fetch(job.settings["name"], job.outputs["folder"])


if __name__ == "__main__":
    run(fetch_model)
