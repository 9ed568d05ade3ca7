from xai_audit.core.job import Job, run
from xai_audit.data.sources import write_example


def example(job: Job) -> None:
    write_example(job.settings["name"], job.outputs["file"])


if __name__ == "__main__":
    run(example)
