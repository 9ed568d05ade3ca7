from xai_audit.core.errors import InputError
from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.registry import defined_in
from xai_audit.data import importances
from xai_audit.data.header import Dialect
from xai_audit.metrics.base import Metric
from xai_audit.verdict.evidence import gather


def read_importances(job: Job) -> None:
    dialect = Dialect(**job.settings["dialect"])
    findings, overview = importances.read_importances(job.inputs["files"], dialect)
    # Refused here, while the study's earlier results are still whole.
    offers = gather(overview.features, findings, controls=job.settings["controls"]).offers
    for name, module in job.settings["metrics"].items():
        if misfit := defined_in(module, Metric)[name].misfit(offers):
            raise InputError(misfit)
    save(job.outputs["findings"], findings)
    save(job.outputs["overview"], overview)


if __name__ == "__main__":
    run(read_importances)
