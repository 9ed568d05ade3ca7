"""The yardstick: a greedy search for the order of the highest gain, from both of its ends."""

from collections.abc import Callable

import numpy as np

from xai_audit.support.arrays import Array

# A step ranks again only the features that looked best before: twice those it needs, and these.
SPARE_CANDIDATES = 12


def best_places(worth: Callable[[Array], Array], rows: int, width: int, sizes: Array) -> Array:
    """Each feature's place, by row. Those between the two ends share the middle one.

    `worth` takes masks by set, row and feature, and gives by set and row what an order gains at
    the step that has this set on top. A set at the bottom gains its negative.
    """
    alone = np.eye(width, dtype=bool)
    first = worth(np.broadcast_to(alone[:, None], (width, rows, width))).T
    promise, taken = np.stack([first, -first]), np.zeros((2, rows, width), bool)
    places, each = np.full((rows, width), width // 2, np.int32), np.arange(rows)[:, None]
    for end, done, needed, tried in _moves(width, sizes):
        free = np.where(taken.any(axis=0), np.inf, -promise[end])
        candidates = np.argsort(free, kind="stable")[:, : tried or needed]
        if tried:
            found = (1 - 2 * end) * worth(
                np.vstack([taken[end, None], taken[end] | alone[candidates.T]])
            )
            promise[end, each, candidates] = added = (found[1:] - found[0]).T
            candidates = candidates[each, np.argsort(-added, kind="stable")[:, :needed]]
        taken[end, each, candidates] = True
        next_places = done + np.arange(needed)
        places[each, candidates] = width - 1 - next_places if end else next_places
    return places


def sets_searched(width: int, sizes: Array) -> int:
    """For one row, counting each set and its complement."""
    sets = width + sum(tried + 1 for *_, tried in _moves(width, sizes) if tried)
    return min(2 * sets, 2**width)


def _moves(width: int, sizes: Array) -> list[tuple[int, int, int, int]]:
    """The end that grows, how many features it has, how many it needs, and how many are tried."""
    moves, done = [], 0
    for size in sizes[sizes <= width // 2].tolist():
        for end, needed in enumerate([size - done] * 2):
            tried = min(width - 2 * done - end * needed, 2 * needed + SPARE_CANDIDATES)
            moves.append((end, done, needed, tried if done and tried > needed else 0))
        done = size
    return moves
