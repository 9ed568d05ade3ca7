from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.report.importance_tables import write_prediction_changes
from xai_audit.verdict.maps import merge


def collect_images(job: Job) -> None:
    labelled = bool(load(job.input("images")).labels)
    maps, findings = merge(map(load, job.inputs["shards"]), job.settings["controls"], labelled)
    write_prediction_changes(job.outputs["table"], maps)
    save(job.outputs["maps"], maps)
    save(job.outputs["findings"], findings)


if __name__ == "__main__":
    run(collect_images)
