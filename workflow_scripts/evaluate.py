from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.core.registry import defined_in
from xai_audit.metrics.base import Metric
from xai_audit.report import score_tables, verdict_files
from xai_audit.report.disputes import disputes
from xai_audit.report.doubts import doubts_about
from xai_audit.report.effort import by_method, work_of, write_effort
from xai_audit.report.leaders import vote
from xai_audit.verdict.evidence import gather, gather_images
from xai_audit.verdict.summary import summarise


def evaluate(job: Job) -> None:
    settings = job.settings
    outputs = job.outputs
    overview = load(job.input("overview"))
    findings, qualities, removals = map(job.load_all, ("findings", "qualities", "removals"))
    shared = {name: settings[name] for name in ("controls", "seed", "top_k")}
    if job.inputs["maps"]:
        maps = load(job.input("maps"))
        evidence = gather_images(maps, removals, job.load_all("randomised"), **shared)
    else:
        retraining = job.load_all("reference"), job.load_all("retrained")
        shared["score"] = qualities[0].score if qualities else None
        evidence = gather(
            overview.features, findings, *retraining, removals, settings["random_orders"], **shared
        )
    summary = summarise(
        evidence,
        [defined_in(module, Metric)[name] for name, module in settings["metrics"].items()],
        qualities,
        {method: work_of(own).effort.model_rows for method, own in by_method(findings).items()},
        *(settings[name] for name in ("own_model", "thresholds", "untried")),
    )
    save(outputs["summary"], summary)
    score_tables.write_scores(outputs["scores"], summary)
    score_tables.write_scores_by_dataset(outputs["by_dataset"], summary)
    score_tables.write_agreement(outputs["agreement"], summary)
    score_tables.write_drop_curves(outputs["drop_curves"], summary)
    score_tables.write_removal_curves(outputs["removal_curves"], summary)
    verdict_files.write_verdict(outputs["verdict"], summary, doubts_about(summary, overview))
    verdict_files.write_standings(outputs["standings"], summary)
    verdict_files.write_top_features(outputs["top_features"], vote(summary))
    verdict_files.write_disputes(outputs["disputes"], disputes(findings, summary))
    write_effort(outputs["effort"], findings)


if __name__ == "__main__":
    run(evaluate)
