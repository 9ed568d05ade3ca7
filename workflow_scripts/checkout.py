from xai_audit.core.job import Job, run
from xai_audit.data.sources import check_out


def checkout(job: Job) -> None:
    check_out(job.settings["git"], job.settings["commit"], job.outputs["folder"])


if __name__ == "__main__":
    run(checkout)
