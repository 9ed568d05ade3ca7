"""What a reader of the report should know about a table's columns and classes."""

import numpy as np

from xai_audit.core.errors import listing
from xai_audit.core.types import Array, Rows, Schema

COPY_CORRELATION = 0.99
RARE_CLASS_ROWS = 10
SAMPLE_ROWS = 20_000


def remarks_on(schema: Schema, rows: Rows) -> list[str]:
    sizes = np.bincount(rows.y.astype(int)) if schema.classes else np.zeros(0)
    counters = (np.diff(rows.x, axis=0) == 1).all(axis=0)
    named = {
        "Constant, so of importance 0": [f.name for f in schema.features if f.constant],
        "These count the rows, and probably belong under `ignore`": [
            name for name, counts in zip(schema.names, counters, strict=True) if counts
        ],
        f"Near-copies (correlation above {COPY_CORRELATION}), where dropping one costs a "
        "retrained model little however much the fixed model uses it": [
            f"{schema.names[a]} and {schema.names[b]}" for a, b in near_copies(schema, rows.x)
        ],
        "Taken as different values, though they differ only in letter case or a full stop": [
            pair
            for values in (schema.classes, *(feature.levels or [] for feature in schema.features))
            for pair in _lookalikes(values)
        ],
        f"Classes with fewer than {RARE_CLASS_ROWS} rows, which some folds can hardly judge": [
            name for name, size in zip(schema.classes, sizes, strict=True) if size < RARE_CLASS_ROWS
        ],
    }
    return [f"{remark}: {listing(names)}." for remark, names in named.items() if names]


def _lookalikes(values: list[str]) -> list[str]:
    first: dict[str, str] = {}
    pairs = ((first.setdefault(value.casefold().rstrip("."), value), value) for value in values)
    return [f"{a!r} and {b!r}" for a, b in pairs if a != b]


def near_copies(schema: Schema, x: Array) -> list[tuple[int, int]]:
    """Pairs of numeric columns whose ranks are almost perfectly correlated.

    Ranks, because one shared outlier makes the plain correlation of any two columns near 1.
    """
    numeric = [column for column in schema.varying if not schema.features[column].unordered]
    sample = x[:: max(1, len(x) // SAMPLE_ROWS)]
    centred = np.zeros((len(numeric), len(sample)))
    for row, values in zip(centred, sample.T[numeric], strict=True):
        ordered = np.sort(values)
        row[:] = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
        row -= row.mean()
        row /= np.linalg.norm(row) or 1
    close = np.triu(np.abs(centred @ centred.T) > COPY_CORRELATION, k=1)
    return [(numeric[a], numeric[b]) for a, b in np.argwhere(close)]
