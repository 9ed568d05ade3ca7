from xai_audit.core.evaluator import Evaluator
from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.registry import defined_in
from xai_audit.core.scores import score_for
from xai_audit.data.store import datasets_in
from xai_audit.methods.base import Case, Method
from xai_audit.models.store import models_in


def explain(job: Job) -> None:
    settings = job.settings
    method = defined_in(settings["module"], Method)[settings["method"]]
    models, second_models = models_in(job.inputs["models"]), models_in(job.inputs["second_models"])
    findings = []
    for dataset in datasets_in(job.input("data"), settings["datasets"]):
        case = Case(
            dataset,
            Evaluator(models[dataset.name].open()),
            score_for(dataset.schema.task, settings["score"]),
            settings["seed"],
            settings["label"],
            settings["explain_rows"],
            job.threads,
            second_models[dataset.name].open() if second_models else None,
        )
        findings.append(method.explain(case, **settings["parameters"]))
    save(job.outputs["findings"], findings)


if __name__ == "__main__":
    run(explain)
