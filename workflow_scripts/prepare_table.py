from functools import partial

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data import table
from xai_audit.data.header import Dialect
from xai_audit.models.store import given_module


def prepare_table(job: Job) -> None:
    settings, card, probe = job.settings, None, None
    if settings["source"]:
        predictor = given_module().load_predictor(**settings["source"])
        card, probe = predictor.card, partial(given_module().probe, predictor)
    dialect, recipe = Dialect(**settings["dialect"]), table.TableRecipe(**settings["recipe"])
    folded, overview = table.prepare_table(job.inputs["files"], dialect, recipe, card, probe)
    save(job.outputs["data"], folded)
    save(job.outputs["overview"], overview)


if __name__ == "__main__":
    run(prepare_table)
