from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.parallel import thread_map
from xai_audit.core.scores import score_for
from xai_audit.core.types import Dataset, Quality
from xai_audit.data.store import datasets_in
from xai_audit.models.boosted.stored import StoredModel, learner_for
from xai_audit.models.retraining import quality_of


def train(job: Job) -> None:
    learner = learner_for(job.settings["learner"])

    def fit(dataset: Dataset) -> tuple[StoredModel, Quality]:
        model = learner.fit(dataset.schema, dataset.train.x, dataset.train.y)
        score = score_for(dataset.schema.task, job.settings["score"])
        return StoredModel.of(model), quality_of(model, dataset, score)

    trained = thread_map(fit, datasets_in(job.input("data"), job.settings["datasets"]), job.threads)
    save(job.outputs["models"], {quality.dataset: model for model, quality in trained})
    save(job.outputs["qualities"], [quality for _, quality in trained])


if __name__ == "__main__":
    run(train)
