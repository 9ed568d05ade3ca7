"""The one shape into which every library's model is put."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from xai_audit.core.cards import TableCard

Scale: TypeAlias = Literal["probability", "margin", "value"]


@dataclass(frozen=True)
class Predictor:
    card: TableCard
    predict: Callable[[Any], Any]
    """From a DataFrame to one number per row, or one column per class."""
    scale: Scale | None = None
    """None if only its answers can tell."""
    tree_shap: Callable[[Any], Any] | None = None
    """By row, output and column, with the base as the last column."""
    shap_scale: str = "margin"
    shap_cost: int = 20
    estimator: Any = None
    """What scikit-learn can clone."""
    booster: Any = None
    thread_safe: bool = True
