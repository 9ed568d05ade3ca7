from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data import table
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import TableRecipe
from xai_audit.models.store import given_module


def prepare_table(job: Job) -> None:
    source = job.settings["source"]
    model = source and given_module().load_predictor(**source)
    dialect = Dialect(**job.settings["dialect"])
    recipe = TableRecipe(**job.settings["recipe"])
    frame = table.read_table(job.inputs["files"], dialect, recipe, model and model.card)
    folded, overview = table.prepare_table(frame, recipe, model)
    save(job.outputs["data"], folded)
    save(job.outputs["overview"], overview)


if __name__ == "__main__":
    run(prepare_table)
