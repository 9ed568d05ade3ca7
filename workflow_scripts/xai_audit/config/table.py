"""A study of a table."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.config import surveys
from xai_audit.config.base import HowMany, OneOrMore, ScoreName, Text, Whole, checked
from xai_audit.config.boosting import XGBoost
from xai_audit.config.sources import Download, Example, Function, Source, function_in
from xai_audit.config.studies import DelimitedStudy, ExplainedStudy
from xai_audit.core.cards import TableCard
from xai_audit.core.errors import listing
from xai_audit.data.folded import fold_names
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import ROLES
from xai_audit.methods.base import Method, Need
from xai_audit.models.user_code import files_behind

BUILT_IN = "xgboost"
_RECIPE = ("folds", "ignore", "categorical", "task", "score", "equal_rows", "groups", "classes")


def _model(given: Any) -> str | Download | Function:
    source = function_in(given) or checked(Source, given)
    if isinstance(source, Example) or str(source).endswith(".py"):
        raise ValueError(f'expected xgboost, a saved model or "file.py:name", but found {given!r}.')
    return source


class TableStudy(DelimitedStudy, ExplainedStudy):
    """A table in CSV, TSV, Parquet, Excel or JSON Lines, compressed or not. Each fold is one data
    set."""

    default_methods = (
        *("drop_min", "drop_max", "drop_mean", "drop_zero", "permutation", "tree_shap", "hfd"),
        *("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "ale", "anchor"),
        "random",
    )

    kind: Literal["table"] = "table"
    target: Text | None = None
    """The column to predict, by name, as `last`, or by its number from 1. A given model can do
    without."""
    model: Annotated[str | Download | Function, PlainValidator(_model)] = BUILT_IN
    """`xgboost`, which the workflow trains on each fold; a saved model, by path or `{url, sha256}`;
    or `"file.py:name"`. Loading a model can run its code, so name only one that you trust."""
    test: OneOrMore[Source] = []
    """Files of test rows, which are cut into the data sets. `data` then only trains."""
    ignore: OneOrMore[Text] = []
    """Columns that are not features."""
    categorical: OneOrMore[Text] = []
    """Columns whose values are unordered levels, though they may look like numbers."""
    groups: dict[Text, Annotated[list[Text], Field(min_length=2)]] = {}
    """Columns that are removed and retrained together and get one importance, as
    `name: [column, column]`."""
    task: Literal["classification", "regression"] | None = None
    """Default: what the model or `score` fits; else classification for text or at most 20 whole
    numbers."""
    classes: OneOrMore[Text] = []
    """The labels in the order of a given model's outputs. Default: its own, or else sorted."""
    output: Literal["probability", "margin"] | None = None
    """What a classifier that is a function or a PyTorch module returns. Default: probability, if
    its answers could be that."""
    score: ScoreName | None = None
    """`log_loss` (the default), `accuracy`, `balanced_accuracy` or `roc_auc`; for regression,
    `squared_error` (the default), `absolute_error` or `r2`."""
    folds: Whole = Field(5, ge=1, le=1000)
    """1 is a single split with 80% of the rows for training, or all rows for a given model."""
    weight: Text | None = None
    """A column of sample weights."""
    group: Text | None = None
    """A column, such as a patient's number, whose rows stay on one side of every split."""
    time: Text | None = None
    """A column of numbers or ISO dates. Each data set is then a period, and trains on the past."""
    datasets_by: Text | None = None
    """A column, such as a region, each of whose values is one data set in place of a fold."""
    equal_rows: Literal["together", "independent"] = "together"
    """Rows with equal features stay on one side of a split. Set `independent` if they are
    separate observations and not copies."""
    background_rows: Annotated[Whole, Field(ge=1, le=10_000)] | None = None
    """How many sampled training rows stand in for a removed feature. Default: 100, or fewer where
    every coalition is scored."""
    retrain_rows: HowMany = None
    """The most training rows for a retraining, or `all`. Default: from 2,000 to 50,000 by what a
    row costs, and for XGBoost fewer bins if there are very many columns or classes."""
    retrain_features: HowMany = None
    """How many features drop-column leaves out in turn, or `all`. Default: all of up to 100, and
    else the 50 that move the model most."""
    xgboost: XGBoost = Field(default_factory=XGBoost)
    """The settings of `model: xgboost`."""

    @property
    def sources(self) -> list[Source]:
        return [*self.data, *self.test]

    @cached_property
    def model_source(self) -> dict[str, Any] | None:
        """As a job is told of a user's model."""
        if isinstance(model := self.model, Function):
            return {"file": str(surveys.at_hand(model.file)), "name": model.function}
        return None if model == BUILT_IN else {"file": str(surveys.at_hand(model))}

    @cached_property
    def card(self) -> TableCard | None:
        return surveys.card_of(self.model_source) if self.model_source else None

    @cached_property
    def model_files(self) -> list[Path]:
        if self.card is None or self.model_source is None:
            return []
        return list(
            dict.fromkeys(
                [*files_behind(Path(self.model_source["file"])), *map(Path, self.card.code)]
            )
        )

    @property
    def recipe(self) -> dict[str, Any]:
        """How the table is read and split, but for the seed."""
        chosen = self.model_dump(include={*_RECIPE, *ROLES})
        return chosen | {"halved": self.explain_rows != "all", "test_files": len(self.test)}

    @cached_property
    def failures(self) -> dict[str, str]:
        if self.model_source is None:
            return {}
        return surveys.failures_of(
            self.model_source, self.model_files, self.sources, Dialect(**self.dialect), self.recipe
        )

    def misfit(self, method: Method) -> str | None:
        retrains = Need.RETRAINING in method.needs
        if failure := self.failures.get(method.name) or (
            retrains and self.failures.get("retraining")
        ):
            return f"failed in a trial on a few rows ({failure})"
        return super().misfit(method)

    @property
    def is_given(self) -> bool:
        """Whether the model is explained as it is, and not trained per data set."""
        return bool(self.card and self.card.fitted)

    @cached_property
    def datasets(self) -> list[str]:
        if self.datasets_by is None:
            return fold_names(self.folds)
        return surveys.values_of(
            self.datasets_by, self.test or self.data, Dialect(**self.dialect), self.target
        )

    @cached_property
    def allows(self) -> set[Need]:
        if (card := self.card) is None:
            return set(Need)
        # Retraining needs rows that are not judged.
        spare_rows = not card.fitted or bool(self.test) or len(self.datasets) > 1
        held = {
            Need.LABELS: self.target is not None,
            Need.TREES: card.trees,
            Need.XGBOOST: card.xgboost,
            Need.RETRAINING: "retraining" not in self.failures
            and card.retrainable
            and self.target is not None
            and spare_rows,
        }
        return {need for need, holds in held.items() if holds}

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.target is None and not self.is_given:
            raise ValueError("`target` is required, to train the model.")
        if self.model != BUILT_IN and BUILT_IN in self.model_fields_set:
            raise ValueError(
                "`xgboost` is for the model that the workflow trains, but `model` names another."
            )
        if not self.is_given and (unused := {"classes", "output"} & self.model_fields_set):
            raise ValueError(f"`{min(unused)}` is for a model that is already trained.")
        if self.datasets_by and "folds" in self.model_fields_set:
            raise ValueError("`datasets_by` takes the place of `folds`. Give only one.")
        for role in ROLES:
            if getattr(self, role) in self.ignore:
                raise ValueError(
                    f"the {role} {getattr(self, role)!r} is also listed under `ignore`."
                )
        if both := set(self.ignore) & set(self.categorical):
            raise ValueError(f"{listing(sorted(both))}: under both `ignore` and `categorical`.")
        members = Counter(column for columns in self.groups.values() for column in columns)
        if twice := [column for column, times in members.items() if times > 1]:
            raise ValueError(f"{listing(twice)}: more than once under `groups`.")
        return self
