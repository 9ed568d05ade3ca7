"""Kim's Hybrid Feature Dropout."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Gt

from xai_audit.common.learner import Learner
from xai_audit.common.scores import predicted_class
from xai_audit.common.stages import Need
from xai_audit.core.attribution import Explanation
from xai_audit.core.model import Model, TreeModel
from xai_audit.core.split import Rows, Split, Task
from xai_audit.methods._dropout_stack import DropoutStack, Flags, rows_per_copy
from xai_audit.methods.base import Case, Family, method
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.shapley import shapley
from xai_audit.methods.tree_shap import true_class_shap
from xai_audit.support.arrays import Array


def train_on_dropouts(
    split: Split, learner: Learner, rng: np.random.Generator, *, memory_mb: float | None = None
) -> Model:
    flags = Flags.of(split, prune=learner.ignores_redundant_columns)
    size = rows_per_copy(split, learner, memory_mb)
    model = learner.fit_large(DropoutStack(split, flags, size, rng))
    model.rows_seen = size
    return model


@method(
    Family.SPECIFIC,
    kinds=["table"],
    needs=[Need.RETRAINING],
    train_second_model=train_on_dropouts,
    by_column=True,
)
def hfd(case: Case, *, memory_mb: Annotated[float, Gt(0)] | None = None) -> Explanation:
    """TreeSHAP of a second model, trained on copies of the rows with one feature zeroed in each
    and with a was-zero flag per feature. A stack larger than `memory_mb` is sampled; by default,
    one that would take long to train on."""
    split = case.split
    second = case.second_model
    width = len(case.schema.features)
    assert second is not None
    flags = Flags.of(split, prune=getattr(second, "width", 2 * width) < 2 * width)
    if isinstance(second, TreeModel):
        rows = case.rows(second.shap_cost())
        notes = []
        both = true_class_shap(
            second, case.schema.task, flags.append_to(rows.x), rows.y, case.threads
        )
        values = both[:, :width].copy()
        values[:, flags.columns] += both[:, width:]
    else:
        rows, values = _shapley_with_flags(case, _Flagging(second, flags))
        notes = ["Its model has no trees to read, so a value and its flag share one Shapley value."]
    # Zeroing makes even a constant column vary, but that marks a copy and tells nothing of a row.
    values[:, [feature.constant for feature in case.schema.features]] = 0
    if (kept := second.rows_seen or len(split.train)) < len(split.train):
        notes.append(
            f"To save memory and time, each zeroed copy holds a sample of {kept:,} training rows."
        )
    outputs = case.evaluator.predict(rows.x), second.predict(flags.append_to(rows.x))
    return Explanation.from_rows(
        values, notes=notes, figures=_agreement(case.schema.task, *outputs)
    )


@dataclass
class _Flagging(Model):
    model: Model
    flags: Flags

    def predict(self, x: Array) -> Array:
        return self.model.predict(self.flags.append_to(x))


def _shapley_with_flags(case: Case, model: Model) -> tuple[Rows, Array]:
    own = replace(case, masker=replace(case.masker, model=model))
    own.coalitions = coalitions_of(own)
    values = shapley.function(own).per_row
    assert own.explained is not None
    case.explained, case.preview = own.explained, own.preview
    return own.explained, values


def _agreement(task: Task, first: Array, second: Array) -> dict[str, float]:
    if task != "regression":
        same = predicted_class(first) == predicted_class(second)
        return {"Share of rows on which its own model predicts the same class": same.mean()}
    spread = np.var(first)
    r2 = 1 - np.mean((first - second) ** 2) / spread if spread else np.nan
    return {"R² of its own model's predictions against the audited model's": r2}
