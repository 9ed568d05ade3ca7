"""A study of a table."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from xai_audit.config.base import OneOrMore, ScoreName, Text, Whole
from xai_audit.config.boosting import XGBoost
from xai_audit.config.studies import DelimitedStudy, ExplainedStudy
from xai_audit.core.errors import listing
from xai_audit.data.folded import fold_names
from xai_audit.methods.base import Need


class TableStudy(DelimitedStudy, ExplainedStudy):
    """A table in CSV or TSV, compressed or not. Each fold is one data set."""

    default_methods = (
        *("drop_min", "drop_max", "drop_mean", "drop_zero", "permutation", "tree_shap", "hfd"),
        *("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "ale", "anchor"),
        "random",
    )

    kind: Literal["table"] = "table"
    target: Text
    """The column to predict."""
    ignore: OneOrMore[Text] = []
    """Columns that are not features."""
    categorical: OneOrMore[Text] = []
    """Columns whose values are unordered levels, though they may look like numbers."""
    groups: dict[Text, Annotated[list[Text], Field(min_length=2)]] = {}
    """Columns that are removed and retrained together and get one importance, as
    `name: [column, column]`."""
    task: Literal["classification", "regression"] | None = None
    """Default: what `score` fits; else classification for text or at most 20 whole numbers."""
    score: ScoreName | None = None
    """`log_loss` (the default), `accuracy`, `balanced_accuracy` or `roc_auc`; for regression,
    `squared_error` (the default), `absolute_error` or `r2`."""
    folds: Whole = Field(5, ge=1, le=100)
    """1 is a single split with 80% of the rows for training."""
    equal_rows: Literal["together", "independent"] = "together"
    """Rows with equal features stay on one side of a split. Set `independent` if they are
    separate observations and not copies."""
    background_rows: Annotated[Whole, Field(ge=1, le=10_000)] | None = None
    """How many sampled training rows stand in for a removed feature. Default: 100, or fewer where
    every coalition is scored."""
    model: Literal["xgboost"] = "xgboost"
    """The model that the workflow trains on each fold."""
    xgboost: XGBoost = Field(default_factory=XGBoost)
    """Its settings."""

    @property
    def datasets(self) -> list[str]:
        return fold_names(self.folds)

    @property
    def allows(self) -> set[Need]:
        return set(Need)

    @model_validator(mode="after")
    def _columns_have_one_role(self) -> Self:
        if self.target in self.ignore:
            raise ValueError(f"the target {self.target!r} is also listed under `ignore`.")
        if both := set(self.ignore) & set(self.categorical):
            raise ValueError(f"{listing(sorted(both))}: under both `ignore` and `categorical`.")
        members = Counter(column for columns in self.groups.values() for column in columns)
        if twice := [column for column, times in members.items() if times > 1]:
            raise ValueError(f"{listing(twice)}: more than once under `groups`.")
        return self
