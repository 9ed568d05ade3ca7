from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data import table
from xai_audit.data.header import Dialect


def prepare_table(job: Job) -> None:
    dialect, recipe = (
        Dialect(**job.settings["dialect"]),
        table.TableRecipe(**job.settings["recipe"]),
    )
    folded, overview = table.prepare_table(job.inputs["files"], dialect, recipe)
    save(job.outputs["data"], folded)
    save(job.outputs["overview"], overview)


if __name__ == "__main__":
    run(prepare_table)
