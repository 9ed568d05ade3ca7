from xai_audit.core.files import load
from xai_audit.core.job import Job, run
from xai_audit.models.hub import from_pretrained
from xai_audit.models.text.fine_tuning import FineTuner
from xai_audit.models.text.tokens import Tokens


def fine_tune(job: Job) -> None:
    settings = job.settings
    base = job.input("base")
    prepared = job.input("texts") / f"{settings['part']}.zip"
    dataset, texts = load(prepared)
    tuner = FineTuner(Tokens.of(texts, base, settings["max_tokens"]), **settings["options"])
    checkpoint = job.sidecar("model", depends_on=[prepared, base])
    network = tuner.train(dataset.schema, dataset.train.x, dataset.train.y, checkpoint)
    network.save_pretrained(job.outputs["model"])
    from_pretrained("AutoTokenizer", base).save_pretrained(job.outputs["model"])
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    run(fine_tune)
