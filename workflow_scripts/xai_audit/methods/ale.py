"""Accumulated local effects."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.common.scores import log_odds, of_true_class
from xai_audit.core.attribution import Curve, CurveKind, Explanation
from xai_audit.methods._axes import Axes, quantile_edges
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import Game
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map


@method(Family.MUTATION, kinds=["table", "ranking"])
def ale(
    case: Case, *, bins: Annotated[int, Interval(ge=1, le=10_000)] | None = None
) -> Explanation:
    """Mean absolute height of the centred curve of accumulated local effects, over quantile
    `bins`: by default one per 25 rows, but from 10 to 40."""
    game = Game(case)
    schema = case.schema
    rows = case.rows(2 * game.size + 1)
    # A tree's whole jump is measured on the rows of one bin, so small bins are noisy.
    size = bins or min(max(len(rows) // 25, 10), 40)
    _, vary = case.evaluator.around(rows.x)
    axes = Axes(game)

    def effect(column: int) -> tuple[Array, list[Curve]]:
        values, feature = rows.x[:, column], schema.features[column]
        positions = axes.positions(column, values)
        edges = quantile_edges(positions, size)
        if not len(edges):
            return np.zeros(len(rows)), []
        order = np.argsort(positions, kind="stable")
        at_edges = values[order[np.searchsorted(positions[order], edges)]]
        heights, per_row = accumulate(
            positions, edges, at_edges, lambda tried: log_odds(vary(column, tried))
        )
        missing = np.flatnonzero(np.isnan(positions))
        kind: CurveKind = "level" if feature.unordered else "number"
        curves = [
            Curve(
                feature.name,
                output,
                "text" if schema.is_opaque(column) else kind,
                edges,
                heights[:, number],
                feature.labels(at_edges),
                float(per_row[missing[0], number]) if len(missing) else None,
            )
            for number, output in enumerate(schema.outputs)
        ]
        return of_true_class(schema.task, per_row, rows.y), curves

    per_row, curves = zip(*thread_map(effect, game.players, case.threads, "columns"), strict=True)
    return Explanation.from_rows(
        game.widen(np.column_stack(per_row)),
        curves=[curve for some in curves for curve in some],
        notes=axes.notes,
    )


def accumulate(
    positions: Array, edges: Array, at_edges: Array, outputs_with: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The curve at the edges and at each row, by output, centred on its mean over the rows.

    A bin holds its upper edge. Missing values are one more step, taken from the middle edge.
    """
    missing = np.isnan(positions)
    middle = len(edges) // 2
    upper = np.clip(np.searchsorted(edges, positions), 1, len(edges) - 1)
    ends = np.where(missing, [[at_edges[middle]], [np.nan]], at_edges[[upper - 1, upper]])
    low, high = outputs_with(ends)
    slot = np.where(missing, len(edges), upper)
    totals = np.column_stack([np.bincount(slot, d, len(edges) + 1) for d in (high - low).T])
    steps = totals / np.maximum(np.bincount(slot, minlength=len(edges) + 1), 1)[:, None]
    heights = np.cumsum(steps[:-1], axis=0)
    per_row = np.column_stack([np.interp(positions, edges, line) for line in heights.T])
    per_row[missing] = heights[middle] + steps[-1]
    centre = per_row.mean(axis=0)
    return heights - centre, per_row - centre
