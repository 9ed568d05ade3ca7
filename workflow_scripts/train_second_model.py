import time

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.core.results import Effort
from xai_audit.core.seeds import stream
from xai_audit.data.store import datasets_in
from xai_audit.methods.base import method_of
from xai_audit.models.store import learner_from


def train_second_model(job: Job) -> None:
    settings = job.settings
    train = method_of(job.settings).train_second_model
    assert train is not None
    (dataset,) = datasets_in(job.input("data"), settings["datasets"])
    rng = stream(settings["seed"], "second model", settings["label"], dataset.name)
    learner = learner_from(settings["learner"])
    started = time.perf_counter()
    model = train(dataset, learner, rng, **settings["parameters"])
    effort = Effort(seconds=time.perf_counter() - started)
    save(job.outputs["model"], [dataset.name, model, effort])


if __name__ == "__main__":
    run(train_second_model)
