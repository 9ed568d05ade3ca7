import numpy as np

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.progress import Progress
from xai_audit.core.subsets import SubsetScores, retraining_sets
from xai_audit.data.store import datasets_in
from xai_audit.metrics._feature_removal import sets_wanted
from xai_audit.models.store import models_in, retraining_of


def drop_cumulative(job: Job) -> None:
    models, names = models_in(job.inputs["models"]), job.settings["datasets"]
    scores, progress = [], Progress(len(names), "data sets")
    for dataset, sets in sets_wanted(job, datasets_in(job.input("data"), names), retraining_sets):
        retraining = retraining_of(job, dataset, models[dataset.name])
        sets = np.vstack([np.zeros_like(sets[0]), sets])
        scores.append(
            SubsetScores(dataset.name, sets, retraining.scores(sets), len(retraining.dataset.train))
        )
        progress.advance()
    save(job.outputs["retrained"], scores)


if __name__ == "__main__":
    run(drop_cumulative)
