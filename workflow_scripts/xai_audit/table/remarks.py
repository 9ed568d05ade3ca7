"""What a reader of the report should know about a table's columns and classes."""

from collections import defaultdict

import numpy as np

from xai_audit.core.split import Rows, Schema
from xai_audit.readers import missing
from xai_audit.support.arrays import Array, equal_rows
from xai_audit.support.errors import listing
from xai_audit.support.seeds import stream
from xai_audit.table.folded import FoldedTable
from xai_audit.table.recipe import TableRecipe

COPY_CORRELATION = 0.95
RARE_CLASS_ROWS = 10
SAMPLE_ROWS = 20_000
LEAK_SHARE = 0.02
_HALVED = "Half of the held-out rows are explained, and the other half judge."
_WHOLE = "The same held-out rows are explained and judge."


def facts_of(table: FoldedTable, split: str, recipe: TableRecipe) -> dict[str, str]:
    schema = table.schema
    kind = f"{len(schema.classes)} classes: {listing(schema.classes)}"
    target = recipe.target or "None, so the prediction is explained"
    facts = {
        "Target": f"{target} ({kind if schema.classes else 'regression'})",
        "Rows": f"{len(table.rows):,}",
        "Features": f"{len(schema.features):,}",
        **{f"Group {name}": listing(members) for name, members in recipe.groups.items()},
        "Data sets": f"{split}. {_HALVED if table.halved else _WHOLE}",
    }
    if recipe.weight:
        facts["Rows"] += f", weighted by {recipe.weight}"
    if categorical := [feature.name for feature in schema.features if feature.unordered]:
        facts["Features"] += f"; categorical: {listing(categorical)}"
    return facts


def remarks_on(schema: Schema, rows: Rows) -> list[str]:
    labelled = schema.classes and not np.isnan(rows.y).any()
    sizes = (
        np.bincount(rows.y.astype(int), minlength=len(schema.classes)) if labelled else np.zeros(0)
    )
    public = [feature for feature in schema.features if not feature.private]
    levels = {"the target": schema.classes} | {repr(f.name): f.levels or [] for f in public}
    private = [feature.name for feature in schema.features if feature.private]
    named = {
        "Identifiers, whose values only the CSV files give": private,
        "Taken as values, unless `missing` lists them": [
            f"{level!r} in {name}"
            for name, some in levels.items()
            for level in some
            if level.lower() in missing.WORDS
        ],
        "Constant, so of importance 0": [f.name for f in schema.features if f.constant],
        "Taken as different values, though they differ only in letter case or a full stop": [
            pair for values in levels.values() for pair in _lookalikes(values)
        ],
        f"Classes with fewer than {RARE_CLASS_ROWS} rows, which some folds can hardly judge": [
            name
            for name, size in zip(schema.classes, sizes, strict=False)
            if size < RARE_CLASS_ROWS
        ],
    }
    return [f"{remark}: {listing(names)}." for remark, names in named.items() if names]


def warnings_on(schema: Schema, rows: Rows) -> list[str]:
    counters = (np.diff(rows.x[:SAMPLE_ROWS], axis=0) == 1).all(axis=0)
    warnings = []
    if columns := leaks(schema, rows):
        warnings.append(
            f"{_each_of(schema, columns)} alone gives the label away. If it would not be known "
            "when the model is used, list it under `ignore`."
        )
    if columns := np.flatnonzero(counters).tolist():
        warnings.append(
            f"{_each_of(schema, columns)} counts the rows, and probably belongs under `ignore`."
        )
    return warnings


def _each_of(schema: Schema, columns: list[int]) -> str:
    names = listing((schema.names[column] for column in columns), 5)
    return f"Each of {names}" if len(columns) > 1 else names


def leaks(schema: Schema, rows: Rows) -> list[int]:
    """Columns in whose order neighbouring rows have nearly always the same label."""
    sample = rows.take(stream(0, "leaks").permutation(len(rows))[:SAMPLE_ROWS])
    sample = sample.take(np.sort(equal_rows(sample.x)[0]))

    def unrest(y: Array) -> float:
        return float(np.mean(np.diff(y) != 0 if schema.classes else np.diff(y) ** 2))

    if np.isnan(sample.y).any() or len(sample) < 3:
        return []
    # One change per class is needed in any order.
    floor = max(0, len(schema.classes) - 1) / len(sample)
    usual = unrest(sample.y)
    orders = ((c, np.argsort(sample.x[:, c], kind="stable")) for c in schema.varying)
    return [
        c
        for c, order in orders
        if unrest(sample.y[order]) - floor < LEAK_SHARE * (usual - floor) and usual > 10 * floor
    ]


def _lookalikes(values: list[str]) -> list[str]:
    first: dict[str, str] = {}
    pairs = ((first.setdefault(value.casefold().rstrip("."), value), value) for value in values)
    return [f"{a!r} and {b!r}" for a, b in pairs if a != b]


def near_copies(schema: Schema, x: Array) -> list[list[str]]:
    """Sets of features, or of the user's groups, whose columns stand in for each other."""
    sample = x[:: max(1, len(x) // SAMPLE_ROWS)]
    unit_of = {column: name for name, columns in schema.units.items() for column in columns}
    linked = {name: {name} for name in schema.units}
    for a, b in (*_correlated(schema, sample), *_recoded(schema, sample)):
        merged = linked[unit_of[a]] | linked[unit_of[b]]
        linked |= dict.fromkeys(merged, merged)
    distinct = dict.fromkeys(frozenset(names) for names in linked.values() if len(names) > 1)
    return [[name for name in schema.units if name in names] for names in distinct]


def _correlated(schema: Schema, x: Array) -> list[tuple[int, int]]:
    """By ranks, because one shared outlier makes the plain correlation of two columns near 1."""
    numeric = [column for column in schema.varying if not schema.features[column].unordered]
    centred = np.zeros((len(numeric), len(x)), dtype=np.float32)
    for row, values in zip(centred, x.T[numeric], strict=True):
        _, which, times = np.unique(values, return_inverse=True, return_counts=True)
        row[:] = (2 * np.cumsum(times) - times - len(x))[which]
        row /= np.linalg.norm(row) or 1
    close = np.triu(np.abs(centred @ centred.T) > COPY_CORRELATION, k=1)
    return [(numeric[a], numeric[b]) for a, b in np.argwhere(close)]


def _recoded(schema: Schema, x: Array) -> list[tuple[int, int]]:
    """Columns that cut the rows into the same few classes, under other names."""
    alike = defaultdict(list)
    for column in schema.varying:
        _, first, which = np.unique(x[:, column], return_index=True, return_inverse=True)
        if 1 < len(first) <= len(x) / 10:
            alike[hash(first[which].tobytes())].append(column)
    return [(columns[0], other) for columns in alike.values() for other in columns[1:]]
