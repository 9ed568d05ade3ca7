from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.core.registry import defined_in
from xai_audit.metrics.base import Metric
from xai_audit.report import score_tables
from xai_audit.verdict.summary import gather, summarise


def evaluate(job: Job) -> None:
    settings, qualities = job.settings, job.load_all("qualities")
    evidence = gather(
        load(job.input("overview")).features,
        job.load_all("findings"),
        job.load_all("reference") + job.load_all("curves"),
        qualities,
        settings["controls"],
        settings["seed"],
    )
    metrics = [defined_in(module, Metric)[name] for name, module in settings["metrics"].items()]
    summary = summarise(evidence, metrics, qualities)
    save(job.outputs["summary"], summary)
    score_tables.write_scores(job.outputs["scores"], summary)
    score_tables.write_scores_by_dataset(job.outputs["by_dataset"], summary)
    score_tables.write_distances(job.outputs["distances"], summary)
    score_tables.write_curves(job.outputs["curves"], summary)


if __name__ == "__main__":
    run(evaluate)
