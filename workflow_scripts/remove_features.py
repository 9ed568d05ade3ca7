from xai_audit.core.files import save
from xai_audit.core.groups import grouped
from xai_audit.core.job import Job, run
from xai_audit.core.subsets import removal_sets
from xai_audit.data.store import datasets_in
from xai_audit.metrics._feature_removal import removal_scores, sets_wanted
from xai_audit.models.store import models_in


def remove_features(job: Job) -> None:
    settings = job.settings
    models = models_in(job.inputs["models"], job.threads)
    datasets = datasets_in(job.input("data"), settings["datasets"])
    options = settings["seed"], settings["budget"], settings["rows"], job.threads
    scores = [
        removal_scores(*grouped(dataset, models[dataset.name]), sets, *options)
        for dataset, sets in sets_wanted(job, datasets, removal_sets)
    ]
    save(job.outputs["removals"], scores)


if __name__ == "__main__":
    run(remove_features)
