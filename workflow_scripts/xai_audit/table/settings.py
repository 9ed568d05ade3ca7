"""A study of a table."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.common.stages import Need, Outline
from xai_audit.readers.limits import check_table
from xai_audit.settings.base import HowMany, OneOrMore, ScoreName, Text, Toward, Whole, checked
from xai_audit.settings.boosting import TREE_LIBRARIES, XGBoost
from xai_audit.settings.sources import (
    Delimited,
    Download,
    Example,
    Function,
    Live,
    Source,
    check_readable,
    function_in,
    path_of,
)
from xai_audit.settings.study import GRADIENT_METHODS, DelimitedStudy, ExplainedStudy
from xai_audit.support.errors import InputError, listing
from xai_audit.table.folded import fold_names
from xai_audit.table.recipe import ROLES, TableRecipe
from xai_audit.table.remote.interpreter import Python

BUILT_IN = "xgboost"
# Most methods finish a fold in less time than a job takes to start, so one job covers all folds.
SHARD = "folds"
MOST_SHARING = 5
_RECIPE = [field.name for field in fields(TableRecipe) if field.name != "test_files"]


def _model(given: Any) -> str | Download | Function | Live:
    source = function_in(given) or checked(Source, given)
    if isinstance(source, Example) or (isinstance(source, str) and source.endswith(".py")):
        raise ValueError(f'expected xgboost, a saved model or "file.py:name", but found {given!r}.')
    return source


class TableStudy(DelimitedStudy, ExplainedStudy):
    """A table in CSV, TSV, Parquet, Excel or JSON Lines, compressed or not. Each fold is one data
    set."""

    default_methods = (
        *("drop_min", "drop_max", "drop_mean", "drop_zero", "permutation", "tree_shap", "hfd"),
        *("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "ale", "anchor"),
        *("lime", "random"),
    )

    prepared_by = (
        "data",
        "test",
        "model",
        "python",
        "patience",
        "output",
        *Delimited.model_fields,
        *_RECIPE,
    )
    trained_by = ("model", "output", "score", "xgboost")

    kind: Literal["table"] = "table"
    target: Text | None = None
    """The column to predict, by name, as `last`, or by its number from 1. A given model can do
    without."""
    model: Annotated[str | Download | Function | Live, PlainValidator(_model)] = BUILT_IN
    """`xgboost`, which the workflow trains on each fold; a saved model, by path or `{url, sha256}`;
    or `"file.py:name"`. Loading a model can run its code, so name only one that you trust."""
    python: Text | None = None
    """The interpreter in which `model` loads and answers, such as `../prod/.venv/bin/python`. It
    needs Python 3.9 or newer, and nothing of ours. Default: the one that runs xai-audit."""
    patience: float = Field(60, gt=0)
    """For how many seconds that interpreter may neither answer nor compute. While it computes, it
    gets 60 times as long."""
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
    id: Text | None = None
    """A column that names each row, in the results and in imported values. Default: the rows are
    counted from 0."""
    subgroups: OneOrMore[Text] = []
    """Columns within whose levels fidelity is also measured. List one under `ignore` too, if it is
    not a feature."""
    toward: Toward = None
    """The class that is explained: `predicted` (the default), `label`, or a class's name."""
    equal_rows: Literal["together", "independent"] | None = None
    """Whether rows with equal features are copies, which stay on one side of a split, or separate
    observations. Default: copies, unless the columns have so few values that rows repeat by
    chance."""
    background_rows: Annotated[Whole, Field(ge=1, le=10_000)] | None = None
    """How many sampled training rows stand in for a removed feature. Default: 100, or fewer where
    every coalition is scored."""
    retrain_rows: HowMany = None
    """The most training rows for a retraining, or `all`. Default: from 2,000 to 20,000 by what a
    row costs, with fewer trees, bins and steps. Any value turns those three savings off, for
    `hfd` too."""
    retrain_features: HowMany = None
    """How many features drop-column leaves out in turn, or `all`. Default: all of up to 100, and
    else the 50 that move the model most."""
    xgboost: XGBoost = Field(default_factory=XGBoost)
    """The settings of `model: xgboost`."""

    @property
    def sources(self) -> list[Source]:
        return [*self.data, *self.test]

    @property
    def model_files(self) -> list[Path]:
        if (model := self.model) == BUILT_IN or isinstance(model, Live):
            return []
        return [path_of(model.file if isinstance(model, Function) else model)]

    @property
    def heavy_imports(self) -> tuple[str, ...]:
        unknown = self.python or isinstance(self.model, Function)
        return () if unknown else TREE_LIBRARIES

    @property
    def sharing(self) -> int:
        return 1 if "budget" in self.model_fields_set else min(self.folds, MOST_SHARING)

    @property
    def interpreter(self) -> Python | None:
        return Python(os.path.expanduser(self.python), self.patience) if self.python else None  # noqa: PTH111

    @property
    def recipe(self) -> TableRecipe:
        return TableRecipe(**{n: getattr(self, n) for n in _RECIPE}, test_files=len(self.test))

    @property
    def used_defaults(self) -> list[str]:
        used = {"folds": not self.datasets_by, BUILT_IN: self.model == BUILT_IN}
        # Once stated, the budget would no longer be shared.
        usual = (name for name in super().used_defaults if name != "budget")
        return [*usual, *filter(used.get, used)]

    @property
    def best_case(self) -> Outline:
        return self.outline_of(fold_names(self.folds), given=False)

    @property
    def is_foreseeable(self) -> bool:
        return self.model == BUILT_IN and self.datasets_by is None

    def outline_of(self, splits: list[str], given: bool) -> Outline:
        shared = self.test or (self.datasets_by and not given)
        allows = [Need.LABELS, Need.TREES, Need.RETRAINING, Need.XGBOOST]
        allows += [] if self.model == BUILT_IN else [Need.GRADIENTS]
        return Outline({SHARD: [splits] if shared else [[n] for n in splits]}, tuple(allows))

    def usual_methods(self, outline: Outline) -> Sequence[str]:
        tried = Need.GRADIENTS in outline.allows or "gradients" in outline.failures
        return (*GRADIENT_METHODS * tried, *self.default_methods)

    def check_files(self, memory_mb: float | None = None) -> None:
        super().check_files()
        if self.interpreter:
            self.interpreter.check()
        if not isinstance(self.model, Download):
            for path in self.model_files:
                check_readable(path)
        named = [*self.ignore, *self.categorical, *self.subgroups, *chain(*self.groups.values())]
        for path in filter(Path.exists, map(path_of, self.sources)):
            check_table(
                path, self.dialect, self.recipe.roles, named, len(self.recipe.unread), memory_mb
            )

    def check_for_training(self) -> None:
        """For a model that is not fitted yet."""
        if self.target is None:
            raise InputError("`target` is required, to train the model.")
        if self.classes or self.output:
            unused = "classes" if self.classes else "output"
            raise InputError(f"`{unused}` is for a model that is already trained.")

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.model == BUILT_IN:
            self.check_for_training()
        if self.model != BUILT_IN and BUILT_IN in self.model_fields_set:
            raise ValueError(
                "`xgboost` is for the model that the workflow trains, but `model` names another."
            )
        if self.python and (self.model == BUILT_IN or isinstance(self.model, Live)):
            raise ValueError('`python` is for a model in a file, or "file.py:name".')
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
