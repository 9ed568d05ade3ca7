"""From what a method returns to an explanation."""

from dataclasses import replace
from typing import Any

import numpy as np

from xai_audit.common.groups import summed
from xai_audit.core.attribution import Explanation
from xai_audit.core.split import Rows, Schema
from xai_audit.support.errors import InputError, listing


def explanation_from(returned: Any, name: str, schema: Schema, rows: Rows | None) -> Explanation:
    found = returned if isinstance(returned, Explanation) else _from_values(returned, name, schema)
    width = len(schema.features)
    per_row = found.per_row
    if np.shape(found.importance) != (width,) or (
        per_row is not None and per_row.shape != (len(rows or []), width)
    ):
        shape = np.shape(found.importance if per_row is None else per_row)
        raise InputError(
            f"The method {name} returned the shape {shape}. It must return one value for each of "
            f"the {width} features, or a row of them for each row of `case.rows()`."
        )
    if not np.isfinite(found.importance).all():
        raise InputError(f"The method {name} returned NaN or an infinite importance.")
    if schema.groups:
        per_row = None if per_row is None else summed(schema, per_row)
        found = replace(found, importance=summed(schema, found.importance), per_row=per_row)
    weight = rows.weight if rows else None
    if (schema.groups or weight is not None) and found.averaged and per_row is not None:
        found = replace(found, importance=np.average(np.abs(per_row), axis=0, weights=weight))
    return found


def _from_values(returned: Any, name: str, schema: Schema) -> Explanation:
    # A DataFrame's keys are its columns, and a Series' its index.
    if hasattr(returned, "keys"):
        if lacking := [feature for feature in schema.names if feature not in returned]:
            raise InputError(f"The method {name} returned no value for {listing(lacking)}.")
        returned = np.transpose([returned[feature] for feature in schema.names])
    try:
        values = np.asarray(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The method {name} returned {returned!r:.60}, not numbers.") from error
    return Explanation.from_rows(values) if values.ndim == 2 else Explanation(values)
