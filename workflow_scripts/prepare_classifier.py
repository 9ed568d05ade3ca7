from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.core.scores import score_for
from xai_audit.models.text.assessment import assess
from xai_audit.models.text.classifier import TextClassifier
from xai_audit.models.text.tokens import Tokens


def prepare_classifier(job: Job) -> None:
    settings = job.settings
    folder = job.input("model")
    dataset, texts = load(job.input("texts") / f"{settings['part']}.zip")
    model = TextClassifier.saved_in(folder, Tokens.of(texts, folder, settings["max_tokens"]))
    score = score_for(dataset.schema.task, settings["score"])
    model.threads = job.threads
    save(job.outputs["qualities"], assess(model, dataset, score))
    save(job.outputs["data"], dataset)
    save(job.outputs["models"], {dataset.name: model})


if __name__ == "__main__":
    run(prepare_classifier)
