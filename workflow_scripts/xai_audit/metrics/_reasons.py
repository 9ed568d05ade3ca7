"""A row's reasons, and whether removing them bears them out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xai_audit.common.results import Listed
from xai_audit.common.scores import explained_output
from xai_audit.core.masker import Masker
from xai_audit.core.split import Rows, Schema
from xai_audit.metrics._trial import Trial, by_removal
from xai_audit.support.arrays import Array

MOST_REASONS, MOST_AGAINST = 4, 2
# The reasons are held against the best that can be picked from this many features.
CANDIDATES = 16
FAITHFUL_SHARE = 0.5
BLOCK_CELLS = 500_000


def toward_the_class(masker: Masker, values: Array) -> tuple[Array, Array]:
    """From the signed values of the masker's explained rows to their effects on the explained
    class, and that class."""
    classes = masker.look(masker.split.explain)[1]
    against = (classes == 0) & (masker.split.schema.task == "binary")
    rounding = np.abs(values) <= 1e-9 * np.abs(values).max(axis=1, keepdims=True)
    return np.where(rounding, 0, values) * np.where(against, -1, 1)[:, None], classes


def first_reasons(effects: Array) -> Array:
    return np.where(effects.max(axis=1) > 0, effects.argmax(axis=1), -1)


def cost_of_checking(width: int, draws: int) -> int:
    return (min(width, CANDIDATES) + 2) * (1 + draws)


def borne_out(masker: Masker, effects: Array, classes: Array, draws: int, threads: int) -> Array:
    """Whether removing a row's reasons lowers the output for its class, and by at least half as
    much as removing as many of the features that lower it most on their own. None of them may be
    a feature whose removal moves no row at all."""
    candidates = np.argsort(-np.abs(effects).mean(axis=0), kind="stable")[:CANDIDATES]
    alone = np.eye(masker.width, dtype=bool)[candidates, None]
    used = ~alone.any(axis=(0, 1))
    found, step = [], max(1, BLOCK_CELLS // masker.width)
    for block in np.split(np.arange(len(effects)), range(step, len(effects), step)):
        trial = Trial(masker, masker.split.explain.take(block), draws, "reasons", threads)
        sign = (
            np.where(trial.classes == classes[block], 1, -1) if masker.split.schema.classes else 1
        )
        own = _leading(effects[block], MOST_REASONS)
        singly = np.zeros(own.shape)
        singly[:, candidates] = (-sign * by_removal(moves := trial.changes(alone)).mean(axis=-1)).T
        best = _leading(singly, own.sum(axis=1, keepdims=True))
        drop, most = -sign * by_removal(trial.changes(np.stack([own, best]))).mean(axis=-1)
        found.append((drop > 0) & (drop >= FAITHFUL_SHARE * most))
        used[candidates] |= moves.any(axis=(1, 2))
    return np.concatenate(found) & ~_leading(effects, MOST_REASONS)[:, ~used].any(axis=1)


def reason_lines(
    schema: Schema, rows: Rows, effects: Array, classes: Array, faithful: Array
) -> dict[str, Array]:
    """The columns of reasons.csv."""
    order = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_REASONS]
    row, place = np.nonzero(np.take_along_axis(effects, order, axis=1) > 0)
    unit = order[row, place]
    names = np.array(schema.classes or [""], object)
    return {
        "row": rows.ids[row],
        "rank": place + 1,
        "feature": np.array(list(schema.units), object)[unit],
        "value": _cells(schema, rows.x, row, unit),
        "effect": effects[row, unit],
        "faithful": faithful[row],
        "class": names[classes[row].astype(int) if schema.classes else 0 * row],
    }


def listed(
    split: str, method: str, ids: Array, classes: Sequence[str], outputs: Array, effects: Array
) -> Listed:
    """The reasons, and then what speaks most against them. `outputs` are the explained ones."""
    order = np.argsort(-effects, axis=1, kind="stable")
    ends = order[:, :MOST_REASONS], order[:, ::-1][:, :MOST_AGAINST]
    helping, hindering = (np.take_along_axis(effects, end, axis=1) for end in ends)
    chances = np.exp(-np.logaddexp(0, -outputs))
    predictions = [
        f"{chance:.1%} for {name}" if name else f"{output:z,.6g}"
        for name, output, chance in zip(classes, outputs.tolist(), chances.tolist(), strict=True)
    ]
    shown = np.hstack([np.maximum(helping, 0), np.minimum(hindering, 0)])
    return Listed(split, method, ids, predictions, np.hstack(ends), shown)


def listed_with_cells(
    masker: Masker, schema: Schema, rows: Rows, method: str, values: Array
) -> Listed:
    """Of the masker's explained rows, which `rows` holds with their groups still apart."""
    effects, classes = toward_the_class(masker, values)
    outputs = explained_output(schema.task, masker.look(masker.split.explain)[0], classes)
    names = [schema.classes[int(number)] if schema.classes else "" for number in classes]
    found = listed(masker.split.name, method, rows.ids, names, outputs, effects)
    if masker.model.judged_by_labels:
        said = [
            name if output > 0 else f"not {name}"
            for name, output in zip(names, outputs, strict=True)
        ]
        found = replace(found, predictions=said)
    row = np.arange(len(rows)).repeat(found.features.shape[1])
    cells = _cells(schema, rows.x, row, found.features.ravel())
    return replace(found, cells=cells.reshape(len(rows), -1))


def _cells(schema: Schema, x: Array, row: Array, unit: Array) -> Array:
    """As the user's table has them. A group's value is that of each of its columns."""
    values = np.empty(len(row), object)
    for number, (name, columns) in enumerate(schema.units.items()):
        cells, again = np.unique(x[np.ix_(row[unit == number], columns)], True, True, axis=0)[::2]
        labels = [f"{schema.names[c]} = " * (name in schema.groups) for c in columns]
        features = [schema.features[column] for column in columns]
        words = [
            "; ".join(
                label + f.spell(v) for label, f, v in zip(labels, features, line, strict=True)
            )
            for line in cells.tolist()
        ]
        values[unit == number] = np.array(words, object)[again]
    return values


def _leading(effects: Array, most: int | Array) -> Array:
    places = np.argsort(np.argsort(-effects, axis=1, kind="stable"), axis=1)
    return (effects > 0) & (places < most)
