"""TreeSHAP, which Kim calls "Perturbation"."""

import numpy as np

from xai_audit.common.stages import Need
from xai_audit.core.attribution import Explanation
from xai_audit.core.model import TreeModel
from xai_audit.methods.base import Case, Family, method
from xai_audit.support.arrays import Array


@method(Family.SPECIFIC, kinds=["table"], needs=[Need.TREES], by_column=True)
def tree_shap(case: Case) -> Explanation:
    """Mean absolute TreeSHAP value of the true class's margin, or of the regression value."""
    model = case.evaluator.model
    assert isinstance(model, TreeModel)
    rows = case.rows(model.shap_cost())
    values = true_class_shap(model, case, rows.x, rows.y)
    return Explanation.from_rows(
        values, notes=[f"Values add up to the model's {model.shap_scale}."]
    )


def true_class_shap(model: TreeModel, case: Case, x: Array, y: Array) -> Array:
    task = case.schema.task
    outputs = y.astype(int) if task == "multiclass" else np.zeros(len(y), dtype=int)
    values = model.tree_shap(x, outputs, case.threads).values
    if task == "binary":
        values[y == 0] *= -1
    return values
