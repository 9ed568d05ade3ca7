"""Which of the user's columns each output of a pipeline's first steps comes from."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.core.split import Schema
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, in_prose
from xai_audit.support.seeds import stream
from xai_audit.table.given.boosters import dense

ROWS = 300


def origins(transform: Callable[[Array], Any], front: Any, schema: Schema, x: Array) -> Array:
    """Found by changing one column at a time. An output of no column gets their number."""
    rng = stream(0, "origins")
    rows = np.column_stack([_every_kind(column, rng) for column in x.T])
    before = dense(transform(rows))
    found = np.full(before.shape[1], len(schema.features))
    for column in schema.varying:
        changed = rows.copy()
        changed[:, column] = np.roll(rows[:, column], 1)
        after = dense(transform(changed))
        gaps = pd.isna(before), pd.isna(after)
        moved = np.any((gaps[0] != gaps[1]) | _differ(before, after, ~(gaps[0] | gaps[1])), axis=0)
        if (other := found[moved].min(initial=column)) < column:
            both = in_prose([schema.names[other], schema.names[column]])
            raise InputError(f"Its pipeline mixes {both} before the trees.")
        found[moved] = column
    # The mark of a level or a gap that these rows lack never moves, but its name tells.
    with suppress(AttributeError, ValueError, IndexError):
        names = front.get_feature_names_out()
        longest_first = sorted(schema.varying, key=lambda column: -len(schema.names[column]))
        for output in np.flatnonzero(found == len(schema.features)):
            own = re.sub("^missingindicator_", "", names[output].rpartition("__")[2]) + "_"
            fitting = (c for c in longest_first if own.startswith(schema.names[c] + "_"))
            found[output] = next(fitting, found[output])
    return found


def _differ(before: Array, after: Array, where: Array) -> Array:
    return np.where(where, before, 0) != np.where(where, after, 0)


def _every_kind(column: Array, rng: np.random.Generator) -> Array:
    """Values from end to end, and a gap if the column has any."""
    distinct = np.unique(column)
    return rng.permutation(distinct[np.linspace(0, len(distinct) - 1, ROWS).round().astype(int)])
