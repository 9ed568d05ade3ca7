"""Fitting a table to a model that the user gives."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from xai_audit.core.split import Schema
from xai_audit.readers import missing
from xai_audit.readers.header import find_name
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing
from xai_audit.table.cards import GivenToRead, TableCard
from xai_audit.table.frames import frame_maker

COMPARED_ROWS = 500


def columns_for(
    card: TableCard, frame: pd.DataFrame, others: set[str]
) -> tuple[dict[str, str], list[str]]:
    """The names of the columns that it takes, each with its own spelling, and notes."""
    free = [name for name in frame.columns if name not in others]
    if card.columns is None:
        if card.width not in (None, len(free)):
            raise InputError(
                f"The model takes {card.width} columns and does not name them, but the table has "
                f"{len(free)}: {listing(free)}. List the others under `ignore`."
            )
        return {name: name for name in free}, []
    names = list(frame.columns)
    taken = {names[find_name("The table", names, name)]: name for name in card.columns}
    if lacking := [name for name in taken if name in others]:
        raise InputError(
            f"The model needs {listing(lacking)}, which the config gives another role."
        )
    unused = [name for name in free if name not in taken]
    notes = [f"Left out, as the model does not take them: {listing(unused)}."] if unused else []
    return taken, notes


def words_learned_as_missing(model: GivenToRead, schema: Schema, x: Array) -> list[str]:
    """A file cannot tell whether NA is a level. Where the model does not either, it is tried both
    ways, and if it takes both and answers differently, the user is asked."""
    card = model.card
    doubtful = {*missing.TO_PANDAS, *(missing.SIGNS if card.is_function else ())}
    as_gaps = x.copy()
    found = {}
    for column, feature in enumerate(schema.features):
        if feature.levels and not card.categories.get(feature.model_name or feature.name):
            for code in (n for n, level in enumerate(feature.levels) if level in doubtful):
                as_gaps[x[:, column] == code, column] = np.nan
                found[f"{feature.levels[code]!r} in {feature.name!r}"] = feature.levels[code]
    if not found:
        return []
    rows = np.flatnonzero((np.isnan(as_gaps) != np.isnan(x)).any(axis=1))
    rows = rows[:: -(-len(rows) // COMPARED_ROWS)]
    answers = {}
    for reading, values in (("levels", x), ("gaps", as_gaps)):
        with suppress(InputError):
            answers[reading] = model.answers(frame_maker(schema)(values[rows]))
    words = sorted(set(found.values()))
    if len(answers) == 2 and not _alike(answers["levels"], answers["gaps"]):
        raise InputError(
            f"The model does not tell whether it learned {listing(found)} as a level or as "
            f"missing, and its answers depend on that. Set `missing: {words}` if missing, as "
            "pandas reads NA by default, or `missing: []` if a level."
        )
    return words if list(answers) == ["gaps"] else []


def check_gaps_are_alike(model: GivenToRead, schema: Schema, x: Array) -> None:
    """Rows hold one kind of missing value, but an encoder takes None and NaN for two levels."""
    for column, feature in enumerate(schema.features):
        rows, answers = x[np.isnan(x[:, column])][:COMPARED_ROWS], []
        for gap in feature.gaps if len(feature.gaps) > 1 and len(rows) else ():
            features = [replace(f, gaps=(gap,)) if f is feature else f for f in schema.features]
            answers.append(model.answers(frame_maker(replace(schema, features=features))(rows)))
        if not all(_alike(answers[0], other) for other in answers):
            raise InputError(
                f"Column {feature.name!r} marks missing values as {listing(feature.gaps)}, "
                "and the model tells those apart. Use one of them, or give each a level's name."
            )


def _alike(first: Array, second: Array) -> bool:
    """A model's answers may be words."""
    numbers = first.dtype.kind == second.dtype.kind == "f"
    return np.allclose(first, second) if numbers else np.array_equal(first, second)
