"""The columns that have a job besides being features: labels, weights, groups, times, parts."""

import numpy as np
import pandas as pd

from xai_audit.core.split import MISSING
from xai_audit.readers import missing
from xai_audit.readers.columns import holds_numbers
from xai_audit.readers.levels import check_digits, tidy
from xai_audit.readers.places import Origin, place_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, count
from xai_audit.table.cards import TableCard
from xai_audit.table.encoding import encode_numbers, is_identifier
from xai_audit.table.recipe import ROLES, TableRecipe
from xai_audit.table.targets import MOST_INFERRED_CLASSES

# From here on, a float is spelt with an exponent.
_SPELT_ROUNDED = 1e15
MOST_LEVELS = 50


def usable_rows(
    frame: pd.DataFrame, recipe: TableRecipe, card: TableCard | None, origin: Origin
) -> tuple[Array, dict[str, pd.Series], list[str]]:
    """Which rows have a value in every role, those values by role, and notes."""
    roles = {
        role: _values(role, frame[name], recipe, card, origin)
        for role in ROLES
        if role != "id" and (name := getattr(recipe, role))
    }
    kept = np.ones(len(frame), dtype=bool)
    notes = []
    for role, column in roles.items():
        kind, value = ("target", "label") if role == "target" else ("column", column.name)
        lacking = column.isna().to_numpy() & kept
        kept &= ~lacking
        if not kept.any():
            raise InputError(f"The {kind} {column.name!r} is empty in every row.")
        if lacking.any():
            notes.append(f"Left out: {count(int(lacking.sum()), 'row')} with no {value}.")
    return kept, {role: column[kept] for role, column in roles.items()}, notes


def row_names(column: pd.Series) -> Array:
    check_digits(column)
    names = tidy(column, [])
    if names.hasnans:
        raise InputError(f"{place_of(names.isna())}: the id {column.name!r} is empty.")
    if (again := names.duplicated()).any():
        raise InputError(
            f"{place_of(again)}: {names[again].iloc[0]!r} comes a second time in {column.name!r}, "
            "but an `id` must name one row. For rows that belong together, use `group`."
        )
    return names.to_numpy(str)


def subgroups_of(
    frame: pd.DataFrame, columns: list[str], origin: Origin
) -> tuple[dict[str, list[str]], Array | None]:
    """Each column's levels, and by row and column the position among them."""
    levels, codes = {}, []
    for name in dict.fromkeys(columns):
        positions, distinct = pd.factorize(tidy(frame[name], origin.missing).fillna(MISSING), True)
        if not 1 < len(distinct) <= MOST_LEVELS or is_identifier(frame[name]):
            raise InputError(
                f"`subgroups` names {name!r}, which has {count(len(distinct), 'value')}. It takes "
                f"a column of 2 to {MOST_LEVELS} levels that is no identifier, such as age bands."
            )
        levels[name] = list(distinct)
        codes.append(positions.astype(np.int8))
    return levels, np.column_stack(codes) if codes else None


def _values(
    role: str, column: pd.Series, recipe: TableRecipe, card: TableCard | None, origin: Origin
) -> pd.Series:
    """As floats or text, or as the times that they are."""
    if role == "weight":
        return _weights(column)
    if role == "time" and column.dtype.kind == "M":
        return column
    if role in ("group", "datasets_by"):
        check_digits(column)
    if column.dtype == "category" and column.cat.categories.dtype.kind in "iuf":
        column = column.astype(column.cat.categories.dtype if column.notna().all() else float)
    if role != "group" and holds_numbers(column):
        floats = pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=column.name)
        if role == "time" and column.dtype.kind != "f":
            floats[:] = encode_numbers(column, None)[1]
        task = recipe.task or (card and card.task)
        classes = task == "classification" or (
            not task and column.nunique() <= MOST_INFERRED_CLASSES
        )
        names = role == "datasets_by" or (role == "target" and classes)
        if not names or not (floats.abs() >= _SPELT_ROUNDED).any():
            return floats
        check_digits(column)
    text = tidy(column, origin.missing)
    if role == "time":
        return text.mask(missing.among_numbers(text, None))
    if role == "target" and card and card.classes:
        # The model tells which of the words that look missing are its classes.
        words = tidy(column, [])
        text = text.mask(text.isin(missing.TO_PANDAS)).mask(words.isin(card.classes), words)
    return text


def _weights(column: pd.Series) -> pd.Series:
    weights = pd.to_numeric(column, errors="coerce").astype(float)
    if (odd := column.notna() & ~weights.between(0, np.inf, inclusive="left")).any():
        raise InputError(
            f"{place_of(odd)}: the weight {column.name!r} must be a finite number, at least 0."
        )
    return weights.mask(weights == 0)
