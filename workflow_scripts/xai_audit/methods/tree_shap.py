"""TreeSHAP, which Kim calls "Perturbation"."""

import numpy as np

from xai_audit.common.stages import Need
from xai_audit.core.attribution import Explanation
from xai_audit.core.model import TreeModel, TreeShap
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array


@method(Family.SPECIFIC, kinds=["table"], needs=[Need.TREES], by_column=True)
def tree_shap(case: Case) -> Explanation:
    """Mean absolute TreeSHAP value of the explained class's margin, or of the regression value."""
    model = case.evaluator.model
    assert isinstance(model, TreeModel)
    rows = case.rows(model.shap_cost())
    found = class_shap(model, case, rows.x, rows.y)
    scale = model.shap_scale
    if scale == "margin" and case.schema.task != "multiclass":
        return Explanation.from_rows(found.values, base=found.base)
    scale = scale.replace("margin", "logit")
    note = f"Values add up to the class's {scale}, since trees do not add up to its log-odds."
    caveat = f"explains the {scale}, not the log-odds"
    return Explanation.from_rows(found.values, notes=[note], caveat=caveat)


def class_shap(model: TreeModel, case: Case, x: Array, y: Array) -> TreeShap:
    task = case.schema.task
    outputs = y.astype(int) if task == "multiclass" else np.zeros(len(y), dtype=int)
    found = model.tree_shap(x, outputs, case.threads)
    sign = np.where((y == 0) & (task == "binary"), -1, 1).astype(np.int8)
    return TreeShap(found.values * sign[:, None], found.base * sign)
