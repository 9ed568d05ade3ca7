from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.core.seeds import stream
from xai_audit.models.rankers import built_in


def train_ranker(job: Job) -> None:
    settings = job.settings["learner"]
    rng = stream(settings["seed"], "unseen papers")
    ranker, quality = built_in.train_ranker(load(job.input("judgements")), settings, rng)
    save(job.outputs["ranker"], ranker)
    save(job.outputs["qualities"], [quality])


if __name__ == "__main__":
    run(train_ranker)
