from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.registry import defined_in
from xai_audit.core.seeds import stream
from xai_audit.data.store import datasets_in
from xai_audit.methods.base import Method
from xai_audit.models.boosted.stored import StoredModel, learner_for


def train_second_model(job: Job) -> None:
    settings = job.settings
    train = defined_in(settings["module"], Method)[settings["method"]].train_second_model
    assert train is not None
    (dataset,) = datasets_in(job.input("data"), settings["datasets"])
    rng = stream(settings["seed"], "second model", settings["label"], dataset.name)
    model = train(dataset, learner_for(settings["learner"]), rng, **settings["parameters"])
    save(job.outputs["model"], {dataset.name: StoredModel.of(model)})


if __name__ == "__main__":
    run(train_second_model)
