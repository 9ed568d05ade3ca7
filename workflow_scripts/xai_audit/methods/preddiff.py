"""Prediction difference: what the output loses when one feature is removed."""

from dataclasses import replace

import numpy as np

from xai_audit.common.scores import explained_output
from xai_audit.core.attribution import Explanation
from xai_audit.methods._mixture import first_centres, fit_two
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import Game, table_of
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map

_preddiff_method = method(Family.MASKING, kinds=["table", "ranking", "text"], uses_coalitions=True)


@_preddiff_method
def preddiff(case: Case) -> Explanation:
    """Mean absolute change of the output when the feature alone is removed."""
    return _differences(case)[1]


@_preddiff_method
def mean_centroid_preddiff(case: Case) -> Explanation:
    """The angle, in radians, of the mean centroid of two clusters of the points (absolute change
    when the feature is removed, original output)."""
    outputs, found = _differences(case)
    differences = found.per_row
    assert differences is not None
    points = np.stack(np.broadcast_arrays(np.abs(differences.T), outputs), axis=2)
    centroids = np.abs(_mean_centroids(points, case.rng()))
    angles = np.arctan2(*centroids.T) * differences.any(axis=0)
    return replace(found, importance=angles, averaged=False)


def _differences(case: Case) -> tuple[Array, Explanation]:
    """The rows' outputs, and their change by feature."""
    game = Game(case)
    if table := table_of(case):
        outputs = table.values[:, -1]
        without = table.values[:, -1 - 2 ** np.arange(game.size)]
        # Alone, it would need only this part of the table.
        case.cost = game.size * table.background_rows + 1
        values, notes = game.widen(outputs[:, None] - without), game.notes(table.background_rows)
        return outputs, Explanation.from_rows(values, notes=notes, base=table.values[:, 0])
    rows = case.rows(game.size * len(game.background) + 1)
    task = case.schema.task
    raw, vary = case.evaluator.around(rows.x)
    outputs = explained_output(task, raw, rows.y)

    def difference(column: int) -> Array:
        values, times = np.unique(game.background[:, column], return_counts=True)
        changes = outputs - explained_output(task, vary(column, values[:, None]), rows.y)
        return np.average(changes, axis=0, weights=times)

    differences = np.column_stack(thread_map(difference, game.players, case.threads, "columns"))
    return outputs, Explanation.from_rows(game.widen(differences), notes=game.notes())


def _mean_centroids(points: Array, rng: np.random.Generator) -> Array:
    """From points by column, row and axis."""
    # The mixture's floor on variances is absolute, so it is fitted at unit scale.
    centre = points.mean(axis=1)
    scale = points.std(axis=1).max(axis=1, keepdims=True)
    unit = (points - centre[:, None]) / np.where(scale, scale, 1)[:, None]
    means, shares = fit_two(unit, first_centres(unit, rng))
    return centre + scale * (means * shares[..., None]).sum(axis=1)
