"""From a table to its folds and their models."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xai_audit.common.learner import Learner
from xai_audit.common.quality import quality_of
from xai_audit.common.scores import score_for
from xai_audit.common.stages import Need, Prepared, Probe, Shard, Trained
from xai_audit.core.model import Model
from xai_audit.core.split import Schema
from xai_audit.settings.sources import Function, Live, path_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.parallel import thread_map
from xai_audit.table.cards import TableCard, probed_rows
from xai_audit.table.folded import FoldedTable
from xai_audit.table.masker import ColumnMasker
from xai_audit.table.settings import BUILT_IN, SHARD, TableStudy

if TYPE_CHECKING:
    from xai_audit.table.given.predictor import Predictor


@dataclass(frozen=True)
class Table:
    folds: FoldedTable
    trainings: list[list[str]]
    predictor: Predictor | None
    """The user's model, fitted or not."""


def prepare(study: TableStudy, files: dict[str, Path]) -> Prepared:
    from xai_audit.table.preparing import prepare_table, read_table

    predictor = predictor_for(study)
    card = predictor.card if predictor else None
    if not (given := bool(card and card.fitted)):
        study.check_for_training()
    if isinstance(live := study.data[0], Live):
        held = live.value
        folds, overview = prepare_table(
            held.frame, study.recipe, predictor, held.first_test_row, held.background
        )
    else:
        frame = read_table(list(map(path_of, study.sources)), study.dialect, study.recipe, card)
        folds, overview = prepare_table(frame, study.recipe, predictor)
    outline = study.outline_of(folds.names, given)
    if card:
        smooth = (Need.GRADIENTS,) if predictor and predictor.tensors else ()
        outline = replace(outline, allows=(*_allowed(card, study, len(folds.names)), *smooth))
    overview = replace(overview, facts=overview.facts | {"Model": _in_words(study, card)})
    if card:
        whose = "the model's " if study.python else ""
        overview = replace(overview, versions={whose + k: v for k, v in card.versions.items()})
    data = Table(folds, outline.shards[SHARD], predictor)
    return Prepared(outline, overview, data, _probe(data))


def train(study: TableStudy, data: Table, shard: str, fitted: Any, threads: int) -> Trained:
    table, predictor = data.folds, data.predictor
    learner, notes = _learner(study, predictor), []

    def fit(names: list[str]) -> Model:
        assert learner is not None
        rows = table.split(names[0]).train
        return learner.fit(table.schema, rows.x, rows.y, rows.weight)

    given = bool(predictor and predictor.card.fitted)
    if predictor and given:
        from xai_audit.table.given.model import adapted, quickest

        asked = adapted(predictor, table.schema, table.rows.x, study.output)
        models = dict.fromkeys(table.names, quickest(asked, table.rows.x))
        notes = [asked.reading.in_words]
    else:
        trained = thread_map(fit, data.trainings, threads if learner and learner.thread_safe else 1)
        pairs = zip(data.trainings, trained, strict=True)
        models = {name: model for names, model in pairs for name in names}
    score = score_for(table.schema.task, study.score)
    qualities = [
        replace(quality_of(model, table.split(name), score), notes=notes, given=given)
        for name, model in models.items()
    ]
    whole = Shard(data.trainings, table.split, models, ColumnMasker, given=given)
    return Trained(whole, qualities, learner, _probe(data))


def predictor_for(study: TableStudy) -> Predictor | None:
    if (model := study.model) == BUILT_IN:
        return None
    from xai_audit.table.given.loading import load_predictor

    if isinstance(model, Live):
        return model.value
    if isinstance(model, Function):
        return load_predictor(str(path_of(model.file)), model.function, study.interpreter)
    return load_predictor(str(path_of(model)), python=study.interpreter)


def _learner(study: TableStudy, predictor: Predictor | None) -> Learner | None:
    if predictor is None:
        from xai_audit.table.boosted.learner import BoostedLearner

        return BoostedLearner(**study.xgboost.model_dump(), seed=study.seed)
    if not predictor.card.retrainable:
        if not predictor.card.fitted:
            raise InputError("The model is not fitted, and cannot be cloned to train it.")
        return None
    from xai_audit.table.given.learner import EstimatorLearner

    return EstimatorLearner(predictor, study.seed)


def _allowed(card: TableCard, study: TableStudy, splits: int) -> tuple[Need, ...]:
    labelled = study.target is not None
    # Retraining needs rows that are not judged.
    spare_rows = not card.fitted or bool(study.test) or splits > 1
    held = {
        Need.LABELS: labelled,
        Need.TREES: card.trees,
        Need.XGBOOST: card.xgboost,
        Need.RETRAINING: card.retrainable and labelled and spare_rows,
    }
    return tuple(need for need, holds in held.items() if holds)


def _in_words(study: TableStudy, card: TableCard | None) -> str:
    if card is None:
        return "XGBoost, trained by the workflow"
    flattered = "as given. If it was trained on these rows, its scores flatter it"
    name = card.kind if isinstance(study.model, Live) else f"{study.model} ({card.kind})"
    return f"{name}, {flattered if card.fitted else 'trained by the workflow'}"


def _probe(data: Table) -> Probe | None:
    if data.predictor is None:
        return None
    x = data.folds.rows.x
    return partial(_answers, data.predictor, data.folds.schema, x[probed_rows(len(x))])


def _answers(predictor: Predictor, schema: Schema, x: Array) -> list[Any]:
    """Its settings count too, since its clones are trained with them."""
    from xai_audit.table.frames import frame_maker

    settings: dict[str, Any] = getattr(predictor.estimator, "get_params", dict)()
    plain = {k: v for k, v in settings.items() if isinstance(v, int | float | str | None)}
    found: list[Any] = [repr(predictor.card), repr(plain)]
    return [*found, predictor.answers(frame_maker(schema)(x))] if predictor.card.fitted else found
