"""The kinds of study."""

from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from xai_audit.config.base import OneOrMore, Settings, Text, Whole, one_of
from xai_audit.config.catalogue import (
    MethodChoice,
    all_methods,
    all_metrics,
    choose_method,
    choose_metric,
)
from xai_audit.config.sources import Delimited, Source
from xai_audit.core.errors import listing
from xai_audit.core.scores import SCORES
from xai_audit.data.folded import fold_names
from xai_audit.methods.base import Method, Need
from xai_audit.metrics.base import Metric, Requires


def _rows_to_explain(given: Any) -> Any:
    if given not in ("all", None) and not (type(given) is int and given > 0):
        raise ValueError(f"should be a whole number above 0, or `all`, but is {given!r}.")
    return given


class Study(Settings):
    kind: str
    data: OneOrMore[Source] = Field(min_length=1)
    """A path, `{url, sha256}` or `{example: name}`; or a list of them, read as one."""
    metrics: OneOrMore[Annotated[Metric, PlainValidator(choose_metric)]] | None = None
    """Default: all that fit. Only the jobs that they need run, and `[]` only explains."""

    @property
    def offers(self) -> set[Requires]:
        """What the metrics can count on, or what only the data can rule out."""
        return {Requires.TWO_DATASETS, Requires.TWO_METHODS}

    @property
    def chosen_metrics(self) -> list[Metric]:
        if self.metrics is None:
            return [metric for metric in all_metrics().values() if metric.requires <= self.offers]
        return list(dict.fromkeys(self.metrics))

    def requires(self, evidence: Requires) -> bool:
        return any(evidence in metric.requires for metric in self.chosen_metrics)

    @model_validator(mode="after")
    def _metrics_fit(self) -> Self:
        for metric in self.chosen_metrics:
            if misfit := metric.misfit(self.offers):
                raise ValueError(misfit)
        return self


class ImportancesStudy(Delimited, Study):
    """Importances that another tool computed, in the columns `dataset,method,feature,value`.
    A method named `random` counts as a control."""

    kind: Literal["importances"]


class ExplainedStudy(Study):
    """A study in which the workflow runs the methods."""

    default_methods: ClassVar[tuple[str, ...]]

    methods: (
        Annotated[
            OneOrMore[Annotated[MethodChoice, PlainValidator(choose_method)]], Field(min_length=1)
        ]
        | None
    ) = None
    """Names, or `{name: ..., as: label, parameter: value}`. Default: the papers' methods that fit,
    and the `random` control."""
    explain_rows: Annotated[int | Literal["all"] | None, PlainValidator(_rows_to_explain)] = None
    """Rows to explain per data set. Default: as many as each method's budget allows. With `all`,
    every held-out row is both explained and used to judge."""

    @property
    def datasets(self) -> list[str]:
        raise NotImplementedError

    @property
    def allows(self) -> set[Need]:
        """What the methods can count on."""
        raise NotImplementedError

    @property
    def chosen_methods(self) -> list[MethodChoice]:
        if self.methods is not None:
            return self.methods
        fitting = [name for name in self.default_methods if not self._misfit(all_methods()[name])]
        return [choose_method(name) for name in fitting]

    @property
    def offers(self) -> set[Requires]:
        held = {
            Requires.TWO_DATASETS: len(self.datasets) > 1,
            Requires.TWO_METHODS: sum(not choice.is_control for choice in self.chosen_methods) > 1,
            Requires.REFERENCE: Need.RETRAINING in self.allows,
            Requires.CURVES: Need.RETRAINING in self.allows,
        }
        return {requirement for requirement, holds in held.items() if holds}

    def _misfit(self, method: Method) -> str | None:
        if self.kind not in method.kinds:
            return f"fits only these kinds of study: {listing(sorted(method.kinds))}"
        if lacking := method.needs - self.allows:
            return f"needs {listing(sorted(need.value for need in lacking))}"
        return None

    @model_validator(mode="after")
    def _methods_fit(self) -> Self:
        for choice in self.chosen_methods:
            if misfit := self._misfit(choice.method):
                raise ValueError(f"the method {choice.method.name} {misfit}.")
        # Labels name files, and some file systems ignore the case of letters.
        for label, times in Counter(c.label.casefold() for c in self.chosen_methods).items():
            if times > 1:
                raise ValueError(f"{times} methods are called {label}. Tell them apart with `as`.")
        return self


class XGBoost(Settings):
    """How the workflow trains a table's model. The defaults are Kim's, and else XGBoost's."""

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


class TableStudy(Delimited, ExplainedStudy):
    """A table in CSV or TSV, compressed or not. Each fold is one data set."""

    default_methods = (
        *("drop_min", "drop_max", "drop_mean", "drop_zero", "permutation", "tree_shap", "hfd"),
        "random",
    )

    kind: Literal["table"] = "table"
    target: Text
    """The column to predict."""
    ignore: OneOrMore[Text] = []
    """Columns that are not features."""
    categorical: OneOrMore[Text] = []
    """Columns whose values are unordered levels, though they may look like numbers."""
    task: Literal["classification", "regression"] | None = None
    """Default: what `score` fits; else classification for text or at most 20 whole numbers."""
    score: Annotated[str, BeforeValidator(lambda v: one_of("score", v, list(SCORES)))] | None = None
    """`log_loss` (the default), `accuracy`, `balanced_accuracy` or `roc_auc`; for regression,
    `squared_error` (the default), `absolute_error` or `r2`."""
    folds: Whole = Field(5, ge=1, le=100)
    """1 is a single split with 80% of the rows for training."""
    equal_rows: Literal["together", "independent"] = "together"
    """Rows with equal features stay on one side of a split. Set `independent` if they are
    separate observations and not copies."""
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
        return self


KINDS: dict[str, type[Study]] = {"table": TableStudy, "importances": ImportancesStudy}
