"""Shapley values of trees of any depth, by one walk through each tree.

Rows come as their *turns*: by word and node, a bit per row that is set if it would go right.
"""

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.compiling import compiled
from xai_audit.table.trees.walks import WORD

LANES = 2 * WORD
_OPEN, _ROW, _BACKGROUND = 2, 0, 1


def quadrature(factors: int) -> Array:
    """Points from 0 to 1, and their weights, that are exact for a product of all but one factor."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (factors + 1) // 2))
    return np.array([points + 1, weights]) / 2


def path_dependent(
    nodes: Array,
    value: Array,
    cover: Array,
    roots: Array,
    deepest: int,
    width: int,
    turns: Array,
    points: Array,
    weights: Array,
) -> Array:
    """TreeSHAP by column and row, for LANES rows side by side.

    A leaf's worth is a product with one factor per column on its path: `met` if the column is
    present, and else the `share` of training rows that it lets through. A factor's Shapley value
    is (met - share) times the integral over t of the others' t·met + (1-t)·share, which the
    quadrature's `points` and `weights` give exactly. So products are carried down a tree and their
    sums back up, and each edge is credited with the difference that it makes to its factor.
    Products have the precision of `points`.
    """
    levels, real = deepest + 2, points.dtype.type
    values, products = np.zeros((width, LANES)), np.ones((levels, len(points), LANES), real)
    by_column = values, np.ones((width, LANES), real), np.ones(width)
    by_level = np.ones((levels, LANES), real), np.zeros((levels, LANES), real), np.ones(levels)
    walk = np.zeros(levels, np.int64), np.zeros(levels, np.int64), np.zeros(LANES, real)
    room = *by_column, *by_level, *walk, products, np.zeros_like(products)
    _walk_paths(nodes, value, cover, roots, turns, points, weights, room)
    return values


@compiled
def _walk_paths(
    nodes: Array,
    value: Array,
    cover: Array,
    roots: Array,
    turns: Array,
    points: Array,
    weights: Array,
    room: tuple[Array, ...],
) -> None:
    values, met, share, met_before, right, share_before = room[:6]
    path, sides_done, credit, products, sums = room[6:]
    real = points.dtype.type
    for root in roots:
        level, path[0], sides_done[0] = 0, root, 0
        while level or (sides_done[0] < 2 and nodes[root].is_split):
            node = nodes[path[level]]
            if node.is_split and sides_done[level] < 2:
                side, column = sides_done[level], node.column
                if not side:
                    for word in range(LANES // WORD):
                        bits = turns[word, path[level]]
                        for bit in range(WORD):
                            right[level, word * WORD + bit] = (bits >> np.uint64(bit)) & np.uint64(
                                1
                            ) != 0
                    for point in range(len(points)):
                        for lane in range(LANES):
                            sums[level, point, lane] = 0
                child = node.left + side
                step = real(cover[child] / cover[path[level]] if cover[child] else 0)
                before = share_before[level] = share[column]
                share[column] *= step
                for lane in range(LANES):
                    met_before[level, lane] = met[column, lane]
                    met[column, lane] *= real(right[level, lane] == real(side))
                for point in range(len(points)):
                    t = points[point]
                    old = t + (1 - t) * before
                    if_lost = real((1 - t) * share[column] / old)
                    if_met = real(if_lost + t / old)
                    for lane in range(LANES):
                        factor = if_lost if met_before[level, lane] else step
                        factor = if_met if met[column, lane] else factor
                        products[level + 1, point, lane] = products[level, point, lane] * factor
                sides_done[level] += 1
                level += 1
                path[level], sides_done[level] = child, 0
                continue
            below, scale = (
                (sums, real(1)) if node.is_split else (products, real(value[path[level]]))
            )
            level -= 1
            column = nodes[path[level]].column
            before, now = share_before[level], share[column]
            for point in range(len(points)):
                t = points[point]
                old = (1 - before) / (t + (1 - t) * before)
                if_met = real(weights[point] * ((1 - now) / (t + (1 - t) * now) - old))
                if_lost = real(weights[point] * (-1 / (1 - t) - old))
                for lane in range(LANES):
                    worth = below[level + 1, point, lane] * scale
                    gain = if_met if met[column, lane] else if_lost
                    credit[lane] += worth * gain
                    sums[level, point, lane] += worth
            share[column] = before
            for lane in range(LANES):
                values[column, lane] += credit[lane] * met_before[level, lane]
                met[column, lane], credit[lane] = met_before[level, lane], 0


@compiled
def interventional(
    nodes: Array,
    value: Array,
    roots: Array,
    shape: tuple[int, int],
    turns: Array,
    background_turns: Array,
    background_rows: int,
    chances: Array,
) -> Array:
    """By row and column, the Shapley values of one word of rows against a background.

    Where a row and a background row part ways, the column is taken once from each. A leaf that
    needs a columns of the row and b of the other gives `chances[a - 1, b]` of its value to each of
    the first, and takes `chances[a, b - 1]` from each of the second. Background rows that have
    made the same choices go together, as bits.
    """
    values, source_of, one = np.zeros(shape), np.full(shape[1], _OPEN), np.uint64(1)
    taken, totals, room = np.zeros(2, np.int64), np.zeros(2), 3 * len(chances)
    # A pending walk: its node, and the column and source that it decides. Node -1 undoes that.
    pending, groups = np.empty((room, 3), np.int64), np.empty(room, np.uint64)
    for tree, word, row in np.ndindex(len(roots), len(background_turns), len(values)):
        spare = np.uint64(max(0, (word + 1) * WORD - background_rows))
        pending[0, 0], pending[0, 2] = roots[tree], _OPEN
        groups[0], top = ~np.uint64(0) >> spare, 1
        totals[:] = 0
        while top:
            top -= 1
            at = pending[top, 0]
            column = pending[top, 1]
            source = pending[top, 2]
            group = groups[top]
            if at < 0:
                values[row, column] += totals[source]
                source_of[column] = _OPEN
                taken[source] -= 1
                continue
            if source != _OPEN:
                values[row, column] -= totals[source]
                source_of[column] = source
                taken[source] += 1
                pending[top, 0], top = -1, top + 1
            while group and nodes[at].is_split:
                node, right = nodes[at], (turns[at] >> np.uint64(row)) & one
                apart = group & (background_turns[word, at] ^ (np.uint64(0) - right))
                at, other = np.int64(node.left + right), np.int64(node.left + one - right)
                column, source = np.int64(node.column), source_of[node.column]
                if apart and source != _ROW:
                    pending[top, 0], pending[top, 1] = other, column
                    pending[top, 2] = _BACKGROUND if source == _OPEN else _OPEN
                    groups[top], group, top = apart, group ^ apart, top + 1
                if apart and source == _OPEN:
                    pending[top, 0], pending[top, 1], pending[top, 2] = at, column, _ROW
                    groups[top], top = apart, top + 1
            if group:
                worth, a, b = value[at] * _count(group), taken[_ROW], taken[_BACKGROUND]
                totals[_ROW] += worth * chances[max(a - 1, 0), b]
                totals[_BACKGROUND] -= worth * chances[a, max(b - 1, 0)]
    return values / background_rows


@compiled
def _count(bits: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count
