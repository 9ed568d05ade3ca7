"""From a user's table to a matrix with folds, refusing what could not be trained on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.common.results import Overview
from xai_audit.core.split import Feature, RowNames, Rows, Schema
from xai_audit.readers.columns import holds_numbers, settled, with_numbers
from xai_audit.readers.header import Dialect, Header
from xai_audit.readers.levels import check_digits
from xai_audit.readers.limits import within_memory
from xai_audit.readers.places import Origin
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, count, suggestion
from xai_audit.table import encoding
from xai_audit.table.cards import GivenToRead, TableCard, probed_rows
from xai_audit.table.files import read_table
from xai_audit.table.folded import TRAINING, FoldedTable
from xai_audit.table.folding import Folding, fold_table, groups_of
from xai_audit.table.frames import frame_maker, stacked
from xai_audit.table.given_columns import (
    check_gaps_are_alike,
    columns_for,
    words_learned_as_missing,
)
from xai_audit.table.recipe import TableRecipe
from xai_audit.table.remarks import facts_of, near_copies, remarks_on, warnings_on
from xai_audit.table.roles import row_names, subgroups_of, usable_rows
from xai_audit.table.targets import target_of_given, target_to_learn

__all__ = ["prepare_table", "read_table"]


@within_memory()
def prepare_table(
    frame: pd.DataFrame,
    recipe: TableRecipe,
    model: GivenToRead | None = None,
    first_test_row: int | None = None,
    background: pd.DataFrame | None = None,
) -> tuple[FoldedTable, Overview]:
    """`frame` comes from `read_table`, or is any of the user's, which the last two arguments are
    for. It is never changed."""
    card = model.card if model else None
    trains = not (card and card.fitted)
    origin, labels_of = frame.attrs.get("origin"), dict[str, Any]()
    if not isinstance(origin, Origin):
        size, origin = len(frame), Origin(first_test_row=first_test_row)
        # Together, so that a level has one position in both.
        whole = frame if background is None else stacked(frame, background)
        whole, labels_of = _as_if_read(whole, recipe, card)
        frame, background = whole.iloc[:size], None if background is None else whole.iloc[size:]
    kept, roles, row_notes = usable_rows(frame, recipe, card, origin)
    names = row_names(frame[recipe.id]) if recipe.id else np.arange(len(frame)) * origin.every
    frame, ids = frame if kept.all() else frame[kept], np.flatnonzero(kept)
    tested = None if origin.first_test_row is None else ids >= origin.first_test_row
    subgroups, levels = subgroups_of(frame, recipe.subgroups, origin)
    frame = frame if background is None else pd.concat([frame, background])
    schema, x, column_notes = _features(frame, recipe, card, origin, labels_of)
    unsure = model and not trains and not origin.typed and origin.missing is None
    if model and unsure and (words := words_learned_as_missing(model, schema, x)):
        schema, x, _ = _features(frame, recipe, card, replace(origin, missing=words), labels_of)
    x, beside = np.split(x, [len(ids)])
    labels = roles.get("target")
    if model and not trains:
        check_gaps_are_alike(model, schema, x)
        answers = model.answers(frame_maker(schema)(x[probed_rows(len(x))]))
        target = target_of_given(model.card, answers, labels, len(x), recipe)
    else:
        assert labels is not None
        target = target_to_learn(labels, recipe, card)
    schema = replace(schema, task=target.task, classes=target.classes, subgroups=subgroups)
    score = target.score(recipe)
    if tested is not None and trains:
        target.check_all_learned(tested)

    weights = roles["weight"].to_numpy() if recipe.weight else None
    rows = Rows(x, target.y, names[ids], weights, levels=levels)
    by = roles.get("datasets_by")
    schema = replace(schema, private_splits=by is not None and encoding.is_identifier(by))
    folding = Folding(recipe, trains, tested, roles)
    groups, copies_in_words = groups_of(x, folding)
    table = fold_table(schema, replace(rows, group=groups), groups, folding, score)
    held_out = rows.ids[table.fold != TRAINING]
    table = replace(
        table, row_names=RowNames(recipe.id, names, held_out, origin.every, origin.first_test_row)
    )
    if len(beside):
        unknown = np.full(len(beside), np.nan)
        table = replace(table, background=Rows(beside, unknown, np.arange(len(beside))))
    facts = facts_of(table, f"{folding.in_words(len(table.names))}. {copies_in_words}", recipe)
    notes = [*origin.notes, *row_notes, *column_notes, *target.notes, *remarks_on(schema, rows)]
    return table, Overview(
        list(schema.units), facts, notes, warnings_on(schema, rows), near_copies(schema, x)
    )


def _as_if_read(
    frame: pd.DataFrame, recipe: TableRecipe, card: TableCard | None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A user's DataFrame as its Parquet file would be read, and its own label for each column."""
    if frame.empty:
        raise InputError("The table has no rows, or no columns.")
    named = [*recipe.roles, *recipe.categorical, *recipe.ignore, *recipe.subgroups]
    names = Header([str(label).strip() for label in frame]).naming("The table", named).names
    labels = dict(zip(names, frame.columns, strict=True))
    frame = frame.set_axis(names, axis=1).drop(columns=recipe.unread)
    for name in frame:
        frame[name] = settled(frame[name])
    others = [n for n in frame.columns if n not in (*recipe.categorical, recipe.group, recipe.id)]
    return frame if card else with_numbers(frame, others, Dialect(), ",", recipe.roles), labels


def _features(
    frame: pd.DataFrame,
    recipe: TableRecipe,
    card: TableCard | None,
    origin: Origin,
    labels_of: dict[str, Any],
) -> tuple[Schema, Array, list[str]]:
    others = set(recipe.roles)
    if card and (card.is_function or card.columns):
        others = {*filter(None, [recipe.target, *(recipe.weight, recipe.id) * card.is_function])}
    others |= set(recipe.ignore)
    if card and not card.columns and card.width == len(set(frame) - others - set(recipe.subgroups)):
        others |= set(recipe.subgroups)
    taken, notes = {name: name for name in frame.columns if name not in others}, list[str]()
    if card:
        taken, notes = columns_for(card, frame, others)
        notes = [] if set(frame) <= {*taken, *recipe.roles, *recipe.subgroups} else notes
    given = bool(card and card.fitted)
    features, columns = list[Feature](), []
    for name, own_name in taken.items():
        column, known = frame[name], card.categories.get(own_name) if card else None
        if card and not card.columns and len(features) in card.levelled:
            known = []
        listed = name in recipe.categorical
        reason = encoding.reason_to_leave_out(column)
        if reason and not given and not listed:
            notes.append(f"Column {name!r} was left out: {reason}.")
            continue
        if reason and given:
            notes.append(f"The model gets {name!r}, though {reason.partition('. ')[0]}.")
        numbers = holds_numbers(column) or (card and encoding.holds_truths(column))
        if numbers and not listed and known is None:
            feature, values = encoding.encode_numbers(column, card)
        else:
            if listed and not given:
                check_digits(column)
            feature, values = encoding.encode_levels(column, card, known, origin)
        constant = bool((values == values[0]).all() or np.isnan(values).all())
        private = bool(reason) and encoding.is_identifier(column)
        own_name = own_name if card and card.columns else labels_of.get(name, name)
        if feature.dtype == "object" and origin.typed and column.hasnans:
            kinds = {repr(gap): gap for gap in column[column.isna()]}
            feature = replace(feature, gaps=tuple(kinds.values()))
        features.append(replace(feature, constant=constant, private=private, model_name=own_name))
        columns.append(values)
    if len(features) < 2 or all(feature.constant for feature in features):
        raise InputError(
            f"The table has {count(len(features), 'feature')}, but ordering them takes at least "
            f"2, not all constant. {' '.join(notes)}".strip()
        )
    schema = _with_groups(Schema(features, "regression"), recipe.groups)
    return schema, np.column_stack(columns), notes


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
