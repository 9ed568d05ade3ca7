"""Partial dependence (Friedman, 2001)."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.api import Array, Case, Curve, Explanation, Family, method


@method(Family.MUTATION, kinds=["table"])
def pdp(case: Case, *, points: Annotated[int, Interval(ge=2, le=1000)] = 20) -> Explanation:
    """Mean absolute height of the centred curve of partial dependence, over `points` quantiles.
    With several classes, the mean over those."""
    rows = case.rows(points * len(case.schema.varying))
    _, vary = case.evaluator.around(rows.x)
    curves, per_row = {}, np.zeros(rows.x.shape)

    def height(column: int) -> float:
        feature = case.schema.features[column]
        seen = rows.x[:, column]
        grid, times = np.unique(seen, return_counts=True)
        if len(grid) > points:
            middles = ((np.arange(points) + 0.5) * len(seen) / points).astype(int)
            grid, times = np.unique(np.sort(seen)[middles], return_counts=True)
        means = np.average(case.log_odds(vary(column, grid[:, None])), axis=1, weights=rows.weight)
        means -= np.average(means, axis=0, weights=times)
        per_row[:, column] = case.of_class(_at(seen, grid, means, feature.unordered), rows.y)
        if (known := ~np.isnan(grid)).any() and not feature.members:
            labels = feature.labels(grid[known])
            curves[column] = [
                Curve(
                    feature.name,
                    name,
                    "level" if feature.levels else "number",
                    grid[known],
                    line[known],
                    labels,
                    None if known.all() else line[-1],
                )
                for name, line in zip(case.schema.outputs, means.T, strict=True)
            ]
        return float(np.average(np.abs(means).mean(axis=1), weights=times))

    importance = case.per_column(height)
    return Explanation(
        importance, per_row, curves=[one for c in sorted(curves) for one in curves[c]]
    )


def _at(values: Array, grid: Array, heights: Array, unordered: bool) -> Array:
    """By row and output. A level that is not on the grid gets the curve's mean, which is 0."""
    place = np.searchsorted(grid, values).clip(max=len(grid) - 1)
    on_grid = (grid[place] == values) | (np.isnan(grid[place]) & np.isnan(values))
    found = np.where(on_grid[:, None], heights[place], 0)
    if not unordered and (known := ~np.isnan(grid)).any():
        between = ~on_grid & ~np.isnan(values)
        lines = [np.interp(values[between], grid[known], line) for line in heights[known].T]
        found[between] = np.transpose(lines)
    return found
