from functools import partial

import numpy as np

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.seeds import stream
from xai_audit.core.subsets import SubsetScores, retraining_sets
from xai_audit.data.store import datasets_in
from xai_audit.metrics._feature_removal import sets_wanted
from xai_audit.metrics._shared_scores import SharedScores
from xai_audit.models.store import models_in, retraining_of


def drop_cumulative(job: Job) -> None:
    names = job.settings["datasets"]
    shared = SharedScores.of(job, "retrained")
    models = models_in(job.inputs["models"])
    found = dict[str, SubsetScores]()
    # Jobs that run side by side start apart, so that each finds what the other has done.
    order = stream(0, str(job.inputs["findings"])).permutation(len(names))
    datasets = sets_wanted(
        job, datasets_in(job.input("data"), [names[n] for n in order]), retraining_sets
    )
    for wanted in [list(datasets)] if job.settings["shared"] else ([one] for one in datasets):
        first = min((dataset for dataset, _ in wanted), key=lambda d: names.index(d.name))
        retraining = retraining_of(job, first, models[first.name])
        sets = {d.name: np.vstack([np.zeros_like(own[0]), own]) for d, own in wanted}
        values = shared.scores(sets, partial(retraining.scores, [d.judge for d, _ in wanted]))
        how = len(retraining.dataset.train), retraining.note
        found |= {name: SubsetScores(name, sets[name], values[name], *how) for name in sets}
    save(job.outputs["retrained"], [found[name] for name in names])


if __name__ == "__main__":
    run(drop_cumulative)
