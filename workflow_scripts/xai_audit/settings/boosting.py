"""The settings of the models that the workflow trains."""

from pydantic import Field

from xai_audit.settings.base import Settings, Whole

TREE_LIBRARIES = ("xgboost.sklearn", "treelite", "numba")


class XGBoost(Settings):
    """How the workflow trains a model. The defaults are Kim's, and else XGBoost's."""

    n_estimators: Whole = Field(100, ge=1)
    """Boosting rounds."""
    learning_rate: float = Field(0.1, gt=0)
    """The shrinkage of each tree."""
    max_depth: Whole = Field(6, ge=1)
    """The depth of a tree."""
    min_child_weight: float = Field(1, ge=0)
    """The least sum of Hessians in a leaf."""
    gamma: float = Field(0, ge=0)
    """The least gain for a split."""
    reg_lambda: float = Field(1, ge=0)
    """The L2 penalty on leaf values."""
    reg_alpha: float = Field(0, ge=0)
    """The L1 penalty on leaf values."""
    max_bin: Whole = Field(256, ge=2)
    """Bins per numeric column."""
    subsample: float = Field(1, gt=0, le=1)
    """The share of rows per tree. Below 1, retraining takes no shortcuts."""
    colsample_bytree: float = Field(1, gt=0, le=1)
    """The share of columns per tree. Below 1, retraining takes no shortcuts."""
