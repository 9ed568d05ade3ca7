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
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.shapley import shapley
from xai_audit.methods.tree_shap import class_shap
from xai_audit.support.arrays import Array


@dataclass
class Flagged(Model):
    """The second model, which takes each row with its flags."""

    model: Model
    flags: Flags
    rows_per_copy: int

    def predict(self, x: Array) -> Array:
        return self.model.predict(self.flags.append_to(x))


def train_on_dropouts(
    split: Split, learner: Learner, rng: np.random.Generator, *, memory_mb: float | None = None
) -> Flagged:
    flags = Flags.of(split, prune=learner.ignores_redundant_columns)
    size = rows_per_copy(split, learner, memory_mb)
    return Flagged(learner.fit_large(DropoutStack(split, flags, size, rng)), flags, size)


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
    second = case.second_model
    assert isinstance(second, Flagged)
    notes = []
    if isinstance(trees := second.model, TreeModel):
        rows = case.rows(trees.shap_cost())
        both = class_shap(trees, case, second.flags.append_to(rows.x), rows.y).values
        values, of_flags = np.hsplit(both, [rows.x.shape[1]])
        values[:, second.flags.columns] += of_flags
    else:
        rows, values = _shapley_with_flags(case, second)
        notes = ["Its model has no trees to read, so a value and its flag share one Shapley value."]
    # Zeroing makes even a constant column vary, but that marks a copy and tells nothing of a row.
    values[:, [feature.constant for feature in case.schema.features]] = 0
    if (kept := second.rows_per_copy) < len(case.split.train):
        notes.append(
            f"To save memory and time, each zeroed copy holds a sample of {kept:,} training rows."
        )
    outputs = case.evaluator.predict(rows.x), second.predict(rows.x)
    return Explanation.from_rows(
        values, notes=notes, figures=_agreement(case.schema.task, *outputs)
    )


def _shapley_with_flags(case: Case, model: Model) -> tuple[Rows, Array]:
    # The class to explain is the audited model's, also where the second predicts another.
    rows = case.split.explain
    split = replace(case.split, explain=replace(rows, y=case.masker.look(rows)[1]))
    own = replace(case, masker=replace(case.masker, split=split, model=model, toward="label"))
    own.coalitions = coalitions_of(own)
    values = shapley.function(own).per_row
    case.cost = own.cost
    return case.first_rows(len(values)), values


def _agreement(task: Task, first: Array, second: Array) -> dict[str, float]:
    if task != "regression":
        same = predicted_class(first) == predicted_class(second)
        return {"Share of rows on which its own model predicts the same class": same.mean()}
    spread = np.var(first)
    r2 = 1 - np.mean((first - second) ** 2) / spread if spread else np.nan
    return {"R² of its own model's predictions against the audited model's": r2}
