"""From a user's files to a table with folds, refusing what could not be trained on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from xai_audit.core.cards import GivenToRead, TableCard, probed_rows
from xai_audit.core.errors import InputError, count, suggestion
from xai_audit.core.frames import frame_maker
from xai_audit.core.results import Overview
from xai_audit.core.types import Array, Rows, Schema
from xai_audit.data.columns import tidy
from xai_audit.data.encoding import encode_features, reason_to_leave_out
from xai_audit.data.folded import FoldedTable
from xai_audit.data.folding import Split, check_parts, fold_table
from xai_audit.data.given_columns import columns_for, truths_as_numbers, typed
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import TableRecipe
from xai_audit.data.remarks import doubts_on, facts_of, near_copies, remarks_on
from xai_audit.data.table_files import Origin, align_labels, joined, place_of, read_files
from xai_audit.data.targets import target_of_given, target_to_learn


def prepare_table(
    frame: pd.DataFrame, recipe: TableRecipe, model: GivenToRead | None = None
) -> tuple[FoldedTable, Overview]:
    """`frame` comes from `read_table`, or is any of the user's. It is never changed."""
    card = model.card if model else None
    trains = not (card and card.fitted)
    frame, ids, tested, row_notes = _usable_rows(frame, recipe, card)
    schema, x, column_notes = _features(frame, recipe, card)
    labels = frame[recipe.target] if recipe.target else None
    if model and not trains:
        answers = model.answers(frame_maker(schema)(x[probed_rows(len(x))]))
        target = target_of_given(model.card, answers, labels, len(x), recipe)
    else:
        assert labels is not None
        target = target_to_learn(labels, recipe, card)
    schema = replace(schema, task=target.task, classes=target.classes)
    score = target.score(recipe)
    if tested is not None and trains:
        target.check_all_learned(tested)

    rows = Rows(x, target.y, ids, _weights(frame, recipe.weight))
    group, time, by = (frame.get(name) for name in (recipe.group, recipe.time, recipe.datasets_by))
    together = recipe.equal_rows == "together"
    split = Split(
        recipe.seed, recipe.folds, recipe.halved, trains, together, tested, group, time, by
    )
    table, split_in_words = fold_table(schema, rows, split)
    check_parts(table, score, trains)
    facts = facts_of(table, split_in_words, recipe)
    notes = [*row_notes, *column_notes, *target.notes, *remarks_on(schema, rows)]
    return table, Overview(
        list(schema.units), facts, notes, doubts_on(schema, rows), near_copies(schema, x)
    )


def read_table(
    paths: Sequence[Path], dialect: Dialect, recipe: TableRecipe, card: TableCard | None = None
) -> pd.DataFrame:
    """The files as one table, indexed by file and line."""
    required = list(dict.fromkeys([*recipe.roles, *((card and card.columns) or [])]))
    levelled = [*recipe.categorical, *(card.categories if card else [])]
    named = bool(card and card.columns)
    if recipe.group and not (card and (card.is_function or recipe.group in (card.columns or []))):
        # As floats, identifiers of 17 digits or more would merge.
        levelled.append(recipe.group)
    # A model that does not tell its levels has learned them as pandas reads this file.
    tidy_only = None
    if card and card.fitted and not card.is_function:
        tidy_only = [*recipe.roles, *(name for name, known in card.categories.items() if known)]
    frames = read_files(paths, dialect, required, levelled, recipe.ignore, named, tidy_only)
    notes = align_labels(frames, recipe.target) if recipe.target else []
    if dialect.every > 1:
        notes.append(f"Only one row in {dialect.every} was read.")
    frame = joined(frames)
    trained_on = sum(map(len, frames[: len(frames) - recipe.test_files]))
    frame.attrs["origin"] = Origin(notes, dialect.every, trained_on if recipe.test_files else None)
    return frame


def _usable_rows(
    frame: pd.DataFrame, recipe: TableRecipe, card: TableCard | None
) -> tuple[pd.DataFrame, Array, Array | None, list[str]]:
    """The rows, their positions, which are test rows, and notes."""
    if "origin" not in frame.attrs:
        text = [*recipe.categorical, *(card.categories if card else [])]
        types = {str(name): str(column.dtype) for name, column in frame.items()}
        frame = pd.DataFrame(
            {str(n): tidy(c, [], n in text) for n, c in frame.items() if n not in recipe.ignore}
        )
        frame.attrs["types"] = types
    origin = frame.attrs.get("origin", Origin())
    notes = list(origin.notes)
    kept = np.ones(len(frame), dtype=bool)
    for name in recipe.roles:
        role, value = ("target", "label") if name == recipe.target else ("column", name)
        empty = frame[name].isna() | (name == recipe.weight and frame[name] == 0)
        lacking = empty.to_numpy() & kept
        kept &= ~lacking
        if not kept.any():
            raise InputError(f"The {role} {name!r} is empty in every row.")
        if lacking.any():
            notes.append(f"Left out: {count(int(lacking.sum()), 'row')} with no {value}.")
    ids = np.flatnonzero(kept)
    tested = None if origin.first_test_row is None else ids >= origin.first_test_row
    return frame if kept.all() else frame[kept], ids * origin.every, tested, notes


def _features(
    frame: pd.DataFrame, recipe: TableRecipe, card: TableCard | None
) -> tuple[Schema, Array, list[str]]:
    types = frame.attrs["types"]
    given = bool(card and card.fitted)
    spared = (card and card.columns) or []
    if card and card.is_function:
        spared = [name for name in recipe.roles if name != recipe.weight]
    others = {name for name in recipe.roles if name not in spared or name == recipe.target}
    frame = frame.drop(columns=list(others))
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
