from xai_audit.core.job import Job, run
from xai_audit.data.sources import write_photographs


def example_photographs(job: Job) -> None:
    write_photographs(job.outputs["folder"])


if __name__ == "__main__":
    run(example_photographs)
