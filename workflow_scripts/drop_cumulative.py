from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.orders import most_important_first, tie_breaks
from xai_audit.core.progress import Progress
from xai_audit.core.scores import score_for
from xai_audit.core.types import Retrained
from xai_audit.data.store import datasets_in
from xai_audit.models.retraining import Retraining
from xai_audit.models.store import learner_of, models_in


def drop_cumulative(job: Job) -> None:
    settings, findings = job.settings, job.load_all("findings")
    models = models_in(job.inputs["models"])
    datasets = datasets_in(job.input("data"), settings["datasets"])
    curves, progress = [], Progress(len(findings), "data sets")
    for dataset, finding in zip(datasets, findings, strict=True):
        draws = tie_breaks(settings["seed"], dataset.name, dataset.schema.names)
        order = most_important_first(finding.explanation.importance, draws)
        score = score_for(dataset.schema.task, settings["score"])
        learner = learner_of(models[dataset.name], settings["learner"])
        retraining = Retraining(dataset, models[dataset.name], learner, score, job.threads)
        curves.append(Retrained(dataset.name, retraining.drop_curve(order), finding.method))
        progress.advance()
    save(job.outputs["curves"], curves)


if __name__ == "__main__":
    run(drop_cumulative)
