"""Kim's Hybrid Feature Dropout."""

from typing import Annotated

import numpy as np
from annotated_types import Gt

from xai_audit.core.scores import predicted_class
from xai_audit.core.types import Array, Dataset, Explanation, Model, Task, TreeModel
from xai_audit.methods._dropout_stack import DropoutStack, Flags, rows_per_copy
from xai_audit.methods.base import Case, Family, Need, method
from xai_audit.methods.tree_shap import MODEL_ROWS_EACH, true_class_shap
from xai_audit.models.learner import Learner

MEMORY_MB = 1000


def train_on_dropouts(
    dataset: Dataset, learner: Learner, rng: np.random.Generator, *, memory_mb: float = MEMORY_MB
) -> Model:
    flags = Flags.of(dataset, prune=learner.ignores_redundant_columns)
    return learner.fit_large(DropoutStack(dataset, flags, rows_per_copy(dataset, memory_mb), rng))


@method(
    Family.SPECIFIC,
    kinds=["table"],
    needs=[Need.TREES, Need.RETRAINING],
    train_second_model=train_on_dropouts,
    by_column=True,
)
def hfd(case: Case, *, memory_mb: Annotated[float, Gt(0)] = MEMORY_MB) -> Explanation:
    """TreeSHAP of a second model, trained on copies of the rows with one feature zeroed in each
    and with a was-zero flag per feature. A stack larger than `memory_mb` is sampled."""
    assert isinstance(case.second_model, TreeModel)
    dataset, rows = case.dataset, case.rows(MODEL_ROWS_EACH)
    width = rows.x.shape[1]
    flags = Flags.of(dataset, prune=case.second_model.width < 2 * width)
    flagged = flags.append_to(rows.x)
    both = true_class_shap(case.second_model, case.schema.task, flagged, rows.y, case.threads)
    values = both[:, :width].copy()
    values[:, flags.columns] += both[:, width:]
    # Zeroing makes even a constant column vary, but that marks a copy and tells nothing of a row.
    values[:, [feature.constant for feature in case.schema.features]] = 0

    kept, notes = rows_per_copy(dataset, memory_mb), []
    if kept < len(dataset.train):
        notes.append(
            f"To stay within {memory_mb:g} MB, each zeroed copy holds a sample of {kept:,} "
            "training rows."
        )
    outputs = case.evaluator.predict(rows.x), case.second_model.predict(flagged)
    return Explanation.from_rows(
        values, notes=notes, figures=_agreement(case.schema.task, *outputs)
    )


def _agreement(task: Task, first: Array, second: Array) -> dict[str, float]:
    if task != "regression":
        same = predicted_class(first) == predicted_class(second)
        return {"Share of rows on which its own model predicts the same class": same.mean()}
    spread = np.var(first)
    r2 = 1 - np.mean((first - second) ** 2) / spread if spread else np.nan
    return {"R² of its own model's predictions against the audited model's": r2}
