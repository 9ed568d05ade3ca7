from xai_audit.core.files import load, save
from xai_audit.core.job import Job, run
from xai_audit.core.model import Model
from xai_audit.data.subsets import read_subset
from xai_audit.models.rankers.function import FunctionRanker


def prepare_subset(job: Job) -> None:
    settings = job.settings
    dataset, texts = read_subset(job.input("subset"), **settings["subset"])
    if settings["source"]:
        model: Model = FunctionRanker(settings["source"], settings["query"], texts)
    else:
        model = load(job.input("ranker")).bind(settings["query"], texts)
    save(job.outputs["data"], dataset)
    save(job.outputs["models"], {dataset.name: model})


if __name__ == "__main__":
    run(prepare_subset)
