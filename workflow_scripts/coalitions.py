from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.methods.cases import cases_of
from xai_audit.methods.game import coalitions_of


def coalitions(job: Job) -> None:
    tables = {case.dataset.name: coalitions_of(case) for case in cases_of(job)}
    save(job.outputs["coalitions"], tables)


if __name__ == "__main__":
    run(coalitions)
