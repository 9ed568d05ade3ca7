from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data.corpus import read_java, read_text_table
from xai_audit.data.text_sets import TextRecipe, prepare_texts


def read_texts(job: Job) -> None:
    settings, corpora = job.settings, {}
    for name, path in zip(settings["corpora"], job.inputs["files"], strict=True):
        if path.is_dir():
            corpora[name] = read_java(path, **settings["java"])
        else:
            corpora[name] = read_text_table(path, **settings["table"])
    prepared, overview = prepare_texts(corpora, TextRecipe(**settings["recipe"]))
    job.outputs["texts"].mkdir()
    for part, dataset_and_texts in zip(settings["parts"], prepared, strict=True):
        save(job.outputs["texts"] / f"{part}.zip", dataset_and_texts)
    save(job.outputs["overview"], overview)


if __name__ == "__main__":
    run(read_texts)
