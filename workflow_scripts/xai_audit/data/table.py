"""From a user's files to a table with folds, refusing what could not be trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from xai_audit.core.errors import InputError, count, listing, suggestion
from xai_audit.core.rows import equal_rows
from xai_audit.core.scores import Score, score_for
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array, Overview, Rows, Schema
from xai_audit.data.delimited import read_delimited
from xai_audit.data.encoding import encode_features, encode_target, in_workable_units
from xai_audit.data.folded import FoldedTable, fold_names
from xai_audit.data.header import Dialect
from xai_audit.data.remarks import doubts_on, near_copies, remarks_on
from xai_audit.data.split import folds_and_halves, quantile_strata

FEWEST_ROWS_PER_FOLD = 4
SINGLE_SPLIT_PARTS = 5


@dataclass(frozen=True)
class TableRecipe:
    target: str
    seed: int = 0
    folds: int = 5
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    task: Literal["classification", "regression"] | None = None
    score: str | None = None
    equal_rows: Literal["together", "independent"] = "together"
    halved: bool = True
    groups: dict[str, list[str]] = field(default_factory=dict)


def prepare_table(
    paths: Sequence[Path], dialect: Dialect, recipe: TableRecipe
) -> tuple[FoldedTable, Overview]:
    frame = _read_all(paths, dialect, recipe)
    labelled = frame[recipe.target].notna().to_numpy()
    if not labelled.any():
        raise InputError(f"The target {recipe.target!r} is empty in every row.")
    frame = frame[labelled]
    task, classes, y = encode_target(frame[recipe.target], recipe.task, recipe.score)
    features, x, notes = encode_features(frame.drop(columns=recipe.target), recipe.categorical)
    if task == "regression":
        y, rescaled = in_workable_units(y, recipe.target)
        notes += rescaled
    if not labelled.all():
        notes.append(f"Left out: {count(int((~labelled).sum()), 'row')} with no label.")
    schema = _with_groups(Schema(features, task, classes), recipe.groups)
    rows = Rows(x, y, np.flatnonzero(labelled))
    score = score_for(task, recipe.score)
    if task not in score.tasks:
        found = f"{len(classes)} classes" if classes else "a regression target"
        raise InputError(
            f"The score {score.name} fits only {' or '.join(score.tasks)} tasks, "
            f"but {recipe.target!r} has {found}."
        )

    groups = equal_rows(x)[1] if recipe.equal_rows == "together" else np.arange(len(x))
    table = _fold(schema, rows, groups, recipe)
    check_parts(table, score)
    notes += remarks_on(schema, rows)
    facts = _facts(table, groups, recipe)
    return table, Overview(
        list(schema.units), facts, notes, doubts_on(schema, rows), near_copies(schema, x)
    )


def _with_groups(schema: Schema, groups: dict[str, list[str]]) -> Schema:
    members = {member for some in groups.values() for member in some}
    if unknown := sorted(members - set(schema.names)):
        raise InputError(
            f"`groups` names {unknown[0]!r}, which is not a feature. "
            f"{suggestion(unknown[0], schema.names)}"
        )
    if taken := sorted(set(groups) & set(schema.names) - members):
        raise InputError(f"The group {taken[0]!r} has the name of a column outside it.")
    columns = {name: sorted(map(schema.names.index, some)) for name, some in groups.items()}
    if len((schema := replace(schema, groups=columns)).units) < 2:
        raise InputError("`groups` leaves 1 feature, but ordering them takes at least 2.")
    return schema


def _read_all(paths: Sequence[Path], dialect: Dialect, recipe: TableRecipe) -> pd.DataFrame:
    frames = [
        read_delimited(path, dialect, [recipe.target], recipe.categorical, recipe.ignore)
        for path in paths
    ]
    for path, frame in zip(paths, frames, strict=True):
        if odd := set(frame.columns) ^ set(frames[0].columns):
            raise InputError(f"{paths[0]} and {path} differ in columns: {listing(sorted(odd))}.")
        frame.index = f"{path}, line " + frame.index.astype(str)
    for name in frames[0]:
        if len({frame[name].dtype.kind for frame in frames if frame[name].notna().any()}) > 1:
            raise InputError(
                f"Column {name!r} holds numbers in one file and text in another. "
                "List it under `categorical` to read it as text in all."
            )
    return pd.concat(frames)


def _fold(schema: Schema, rows: Rows, groups: Array, recipe: TableRecipe) -> FoldedTable:
    parts = recipe.folds if recipe.folds > 1 else SINGLE_SPLIT_PARTS
    needed, distinct = FEWEST_ROWS_PER_FOLD * parts, int(groups.max()) + 1
    if len(rows) < needed:
        raise InputError(
            f"Too few rows: the table has {len(rows)}, and `folds: {recipe.folds}` needs {needed}."
        )
    if distinct < needed:
        raise InputError(
            f"Too few distinct rows: the table has {distinct}, and `folds: {recipe.folds}` needs "
            f"{needed}, since equal rows stay on one side of a split. If equal rows are separate "
            "observations and not copies, set `equal_rows: independent`."
        )
    strata = quantile_strata(rows.y) if schema.task == "regression" else rows.y.astype(int)
    fold, judging = folds_and_halves(groups, strata, parts, stream(recipe.seed, "folds"))
    return FoldedTable(schema, rows, fold_names(recipe.folds), fold, judging, recipe.halved)


def check_parts(table: FoldedTable, score: Score, trains: bool = True) -> None:
    for name in table.names:
        dataset = table.dataset(name)
        held_out = (dataset.explain, dataset.judge)
        if not all(map(len, held_out)):
            raise InputError(
                f"Too few distinct rows: {name} cannot be halved, since so many rows are equal. "
                "Use fewer `folds`."
            )
        if trains and np.ptp(dataset.train.y) == 0:
            raise InputError(
                f"The training rows of {name} have only one class or value: all other labels "
                "are on one row, or on equal rows."
            )
        if not all(score.is_defined_on(rows.y) for rows in held_out):
            raise InputError(
                f"Half of the held-out rows of {name} have only one class or value, so "
                f"{score.name} is undefined. Use fewer `folds` or another `score`."
            )


def _facts(table: FoldedTable, groups: Array, recipe: TableRecipe) -> dict[str, str]:
    schema, rows = table.schema, len(table.rows)
    repeats = rows - int(groups.max()) - 1
    categorical = [feature.name for feature in schema.features if feature.unordered]
    kind = f"{len(schema.classes)} classes: {listing(schema.classes)}"
    split = f"{recipe.folds} folds" if recipe.folds > 1 else "One split, 80% for training"
    halves = (
        "Half of the held-out rows are explained, and the other half judge."
        if table.halved
        else "The same held-out rows are explained and judge."
    )
    return {
        "Target": f"{recipe.target} ({kind if schema.classes else 'regression'})",
        "Rows": f"{rows:,}"
        + (f", of which {repeats:,} repeat another and stay on its side" if repeats else ""),
        "Features": f"{len(schema.features):,}"
        + (f"; categorical: {listing(categorical)}" if categorical else ""),
        **{f"Group {name}": listing(members) for name, members in recipe.groups.items()},
        "Data sets": f"{split}. {halves}",
    }
