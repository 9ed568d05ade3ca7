from xai_audit.core.job import Job, run
from xai_audit.data import sources


def download(job: Job) -> None:
    sources.download(job.settings["url"], job.settings["sha256"], job.outputs["file"])


if __name__ == "__main__":
    run(download)
