"""From a user's files to a table with folds, refusing what could not be trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from xai_audit.core.cards import TableCard, probed_rows
from xai_audit.core.errors import InputError, count, listing, suggestion
from xai_audit.core.scores import SCORES, score_for
from xai_audit.core.types import Array, Overview, Rows, Schema, Task
from xai_audit.data.encoding import (
    encode_features,
    encode_target,
    in_workable_units,
    reason_to_leave_out,
)
from xai_audit.data.folded import FoldedTable
from xai_audit.data.folding import Split, check_parts, fold_table
from xai_audit.data.given_columns import (
    check_order,
    classes_for,
    columns_for,
    truths_as_numbers,
    typed,
)
from xai_audit.data.header import Dialect
from xai_audit.data.remarks import doubts_on, near_copies, remarks_on
from xai_audit.data.table_files import align_labels, joined, place_of, read_files

Probe = Callable[[Schema, Array], Array]
"""Gives a given model's answers for these rows."""


@dataclass(frozen=True)
class TableRecipe:
    target: str | None
    seed: int = 0
    folds: int = 5
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    task: Literal["classification", "regression"] | None = None
    score: str | None = None
    equal_rows: Literal["together", "independent"] = "together"
    halved: bool = True
    groups: dict[str, list[str]] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    test_files: int = 0
    """How many of the last files hold the test rows."""
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    datasets_by: str | None = None

    @property
    def roles(self) -> list[str]:
        """The columns that have a job besides being features."""
        return [c for c in (self.target, self.weight, self.group, self.time, self.datasets_by) if c]


def prepare_table(
    paths: Sequence[Path],
    dialect: Dialect,
    recipe: TableRecipe,
    card: TableCard | None = None,
    probe: Probe | None = None,
) -> tuple[FoldedTable, Overview]:
    given = card if card and card.fitted else None
    frame, ids, tested, notes = _usable_rows(paths, dialect, recipe, card)
    schema, x, more = _features(frame, recipe, card)
    labels = frame[recipe.target] if recipe.target else None
    if given and probe:
        answers = probe(schema, x[some := probed_rows(len(x))])
        task, classes, y = _given_target(given, answers.shape[1], labels, recipe)
        if classes and y is not None and not recipe.classes and classes != given.classes:
            check_order(classes, answers, y[some])
            more.append(f"The model's outputs are taken to be for: {listing(classes)}.")
    else:
        assert labels is not None
        task, classes, y = encode_target(
            labels, recipe.task or (card.task if card else None), recipe.score
        )
        if task == "regression" and card is None:
            y, rescaled = in_workable_units(y, str(labels.name))
            more += rescaled
    schema = replace(schema, task=task, classes=classes)
    rows = Rows(x, np.full(len(x), np.nan) if y is None else y, ids, _weights(frame, recipe.weight))
    if task not in (score := score_for(task, recipe.score)).tasks:
        found = f"{len(classes)} classes" if classes else "a regression target"
        raise InputError(
            f"The score {score.name} fits only {' or '.join(score.tasks)} tasks, but "
            f"{recipe.target!r} has {found}."
        )
    if (
        tested is not None
        and classes
        and not given
        and len(unseen := np.setdiff1d(rows.y[tested], rows.y[~tested]))
    ):
        raise InputError(
            f"The test rows have labels that no training row has: "
            f"{listing(classes[int(c)] for c in unseen)}."
        )
    by_column = (
        frame[name] if name else None for name in (recipe.group, recipe.time, recipe.datasets_by)
    )
    split = Split(
        recipe.seed,
        recipe.folds,
        recipe.halved,
        not given,
        recipe.equal_rows == "together",
        tested,
        *by_column,
    )
    table, words = fold_table(schema, rows, split)
    check_parts(table, score, trains=not given)
    notes += [*more, *remarks_on(schema, rows)]
    return table, Overview(
        list(schema.units),
        _facts(table, words, recipe),
        notes,
        doubts_on(schema, rows),
        near_copies(schema, x),
    )


def _usable_rows(
    paths: Sequence[Path], dialect: Dialect, recipe: TableRecipe, card: TableCard | None
) -> tuple[pd.DataFrame, Array, Array | None, list[str]]:
    """The rows, their positions, which are test rows, and notes."""
    required = list(dict.fromkeys([*recipe.roles, *((card and card.columns) or [])]))
    levelled = [*recipe.categorical, *(card.categories if card else [])]
    named = bool(card and card.columns)
    # A model that does not tell its levels has learned them as pandas reads this file.
    tidy_only = None
    if card and card.fitted and not card.is_function:
        tidy_only = [*recipe.roles, *(name for name, known in card.categories.items() if known)]
    frames = read_files(paths, dialect, required, levelled, recipe.ignore, named, tidy_only)
    notes = align_labels(frames, recipe.target) if recipe.target else []
    notes += [f"Only one row in {dialect.every} was read."] * (dialect.every > 1)
    frame, trained_on = joined(frames), sum(map(len, frames[: len(frames) - recipe.test_files]))
    kept = np.ones(len(frame), dtype=bool)
    for name in recipe.roles:
        lacking = (
            frame[name].isna() | (name == recipe.weight and frame[name] == 0)
        ).to_numpy() & kept
        if not (kept := kept & ~lacking).any():
            raise InputError(
                f"The {'target' if name == recipe.target else 'column'} {name!r} is empty in "
                f"every row."
            )
        if lacking.any():
            notes.append(
                f"Left out: {count(int(lacking.sum()), 'row')} with no "
                f"{'label' if name == recipe.target else name}."
            )
    ids = np.flatnonzero(kept)
    return (
        frame if kept.all() else frame[kept],
        ids * dialect.every,
        ids >= trained_on if recipe.test_files else None,
        notes,
    )


def _features(
    frame: pd.DataFrame, recipe: TableRecipe, card: TableCard | None
) -> tuple[Schema, Array, list[str]]:
    types, given = frame.attrs["types"], bool(card and card.fitted)
    spared = (card and card.columns) or []
    if card and card.is_function:
        spared = [name for name in recipe.roles if name != recipe.weight]
    frame = frame.drop(
        columns=[
            name
            for name in dict.fromkeys(recipe.roles)
            if name not in spared or name == recipe.target
        ]
    )
    frame, notes = columns_for(card, frame) if card else (frame, [])
    if card:
        frame = truths_as_numbers(frame, types, card)
    if given:
        notes += [
            f"The model gets {name!r}, though {reason.partition('. ')[0]}."
            for name, column in frame.items()
            if (reason := reason_to_leave_out(column))
        ]
    features, x, left_out = encode_features(
        frame, list(frame.columns) if given else recipe.categorical
    )
    gaps = [bool(np.isnan(column).any()) for column in x.T]
    features = [typed(f, types[f.name], card, gap) for f, gap in zip(features, gaps, strict=True)]
    return _with_groups(Schema(features, "regression"), recipe.groups), x, notes + left_out


def _given_target(
    card: TableCard, width: int, labels: pd.Series | None, recipe: TableRecipe
) -> tuple[Task, list[str], Array | None]:
    task = recipe.task or card.task
    if task is None and recipe.score:
        task = "regression" if "regression" in SCORES[recipe.score].tasks else "classification"
    two_labels = labels is not None and (labels.nunique() <= 2 or labels.dtype.kind != "f")
    if task == "regression" or (
        task is None and width == 1 and not two_labels and not recipe.classes
    ):
        return (
            "regression",
            [],
            None if labels is None else encode_target(labels, "regression", None)[2],
        )
    classes, y = classes_for(recipe.classes or card.classes, width, labels, bool(recipe.classes))
    return "binary" if len(classes) == 2 else "multiclass", classes, y


def _weights(frame: pd.DataFrame, name: str | None) -> Array | None:
    if name is None:
        return None
    weights = pd.to_numeric(frame[name], errors="coerce")
    if (odd := ~weights.between(0, np.inf, inclusive="neither")).any():
        raise InputError(
            f"{place_of(odd)}: the weight {name!r} must be a finite number, at least 0."
        )
    return weights.to_numpy(float)


def _with_groups(schema: Schema, groups: dict[str, list[str]]) -> Schema:
    members = {member for some in groups.values() for member in some}
    if unknown := sorted(members - set(schema.names)):
        hint = suggestion(unknown[0], schema.names)
        raise InputError(f"`groups` names {unknown[0]!r}, which is not a feature. {hint}")
    if taken := sorted(set(groups) & set(schema.names) - members):
        raise InputError(f"The group {taken[0]!r} has the name of a column outside it.")
    columns = {name: sorted(map(schema.names.index, some)) for name, some in groups.items()}
    if len((schema := replace(schema, groups=columns)).units) < 2:
        raise InputError("`groups` leaves 1 feature, but ordering them takes at least 2.")
    return schema


def _facts(table: FoldedTable, split: str, recipe: TableRecipe) -> dict[str, str]:
    schema = table.schema
    categorical = [feature.name for feature in schema.features if feature.unordered]
    kind = (
        f"{len(schema.classes)} classes: {listing(schema.classes)}"
        if schema.classes
        else "regression"
    )
    halves = (
        "Half of the held-out rows are explained, and the other half judge."
        if table.halved
        else "The same held-out rows are explained and judge."
    )
    together = " Equal rows stay on one side." * (recipe.equal_rows == "together")
    return {
        "Target": f"{recipe.target or 'None, so the prediction is explained'} ({kind})",
        "Rows": f"{len(table.rows):,}"
        + (f", weighted by {recipe.weight}" if recipe.weight else ""),
        "Features": f"{len(schema.features):,}"
        + (f"; categorical: {listing(categorical)}" if categorical else ""),
        **{f"Group {name}": listing(members) for name, members in recipe.groups.items()},
        "Data sets": f"{split}. {halves}{together}",
    }
