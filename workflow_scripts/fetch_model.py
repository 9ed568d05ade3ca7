from xai_audit.core.job import Job, run
from xai_audit.models.downloads import fetch_from_hub, fetch_from_torchvision


def fetch_model(job: Job) -> None:
    if "hub" in job.settings:
        fetch_from_hub(job.settings["hub"], job.outputs["folder"])
    else:
        fetch_from_torchvision(job.settings["torchvision"], job.outputs["folder"])


if __name__ == "__main__":
    run(fetch_model)
