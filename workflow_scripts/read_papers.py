from pathlib import Path

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data.judgements import Membership, RelevanceTable
from xai_audit.data.records import read_records
from xai_audit.data.subsets import cut_into_subsets


def read_papers(job: Job) -> None:
    settings = job.settings
    paths = list(map(Path, job.settings["paths"]))
    teacher: Membership | RelevanceTable | None = None
    if "relevance" in settings:
        teacher = RelevanceTable(
            Path(settings["relevance"]["path"]), settings["relevance"]["encoding"]
        )
    elif "membership" in settings:
        teacher = Membership(**settings["membership"])
    subsets = zip(paths, settings["subset_of_file"] or [None] * len(paths), strict=True)
    records = ((record, subset) for path, subset in subsets for record in read_records(path))
    files = {name: job.outputs[f"subset_{number}"] for number, name in enumerate(settings["parts"])}
    overview = cut_into_subsets(records, files, teacher.observe if teacher else lambda *_: None)
    save(job.outputs["overview"], overview)
    save(job.outputs["judgements"], teacher and teacher.judgements())


if __name__ == "__main__":
    run(read_papers)
