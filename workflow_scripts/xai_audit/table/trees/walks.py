"""Sending rows down the trees.

These loops are compiled once, and then kept on disk. They spell out what NumPy has a call for,
since each such call adds up to seconds to that first time.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.compiling import compiled

# Rows that go down a tree side by side, so that no step waits for the one before.
BLOCK_ROWS = 256
WORD = 64

type Trees = tuple[Array, Array, Array, Array, Array]
"""A forest's `nodes`, `level_sets`, `value`, `roots` and `first_output`."""


def _inlined[F: Callable[..., Any]](function: F) -> F:
    return numba.njit(function, inline="always")


@_inlined
def _goes_right(node: Any, level_sets: Array, value: float) -> Any:
    if np.isnan(value):
        return np.uint32(node.missing_right)
    if node.levels:
        level = int(value)
        known = 0 <= level < 8 * level_sets.shape[1]
        return np.uint32(level_sets[node.levels, level >> 3] >> (level & 7) & 1 if known else 0)
    return np.uint32(value >= node.threshold)


@_inlined
def _is_past(value: float, threshold: Any, if_missing: bool) -> Any:
    """`_goes_right` for numbers, without a branch, so that many rows go at once."""
    return (value >= threshold) | (if_missing & np.isnan(value))


@_inlined
def _descend(
    nodes: Array, level_sets: Array, x: Array, rows: Array, at: Array, moving: Array, size: int
) -> None:
    """Move the first `size` of `at`, each with its row of `x`, down to their leaves."""
    for walker in range(size):
        moving[walker] = walker
    while size:
        still = np.uint32(0)
        for number in range(size):
            walker = moving[number]
            node = nodes[at[walker]]
            below = node.left + _goes_right(node, level_sets, x[rows[walker], node.column])
            at[walker] = below
            # Without a branch, which the processor would guess wrong at every leaf.
            moving[still] = walker
            still += nodes[below].is_split
        size = int(still)


@compiled
def add_leaves(trees: Trees, x: Array, sums: Array, leaves: Array) -> None:
    """Add each row's leaves to `sums`, by output and row. `leaves`, by tree and row, gets their
    numbers unless it is empty."""
    nodes, level_sets, value, roots, first_output = trees
    at, moving = np.empty(BLOCK_ROWS, np.uint32), np.empty(BLOCK_ROWS, np.uint32)
    rows = np.empty(BLOCK_ROWS, np.uint32)
    # Each tree stays in the cache for several blocks.
    for first in range(0, len(x), 8 * BLOCK_ROWS):
        for tree in range(len(roots)):
            for start in range(first, min(first + 8 * BLOCK_ROWS, len(x)), BLOCK_ROWS):
                size = min(BLOCK_ROWS, len(x) - start)
                for walker in range(size):
                    rows[walker], at[walker] = start + walker, roots[tree]
                _descend(nodes, level_sets, x, rows, at, moving, size)
                _collect(value, first_output, tree, at[:size], start, sums, leaves)


@compiled
def sweep_leaves(
    trees: Trees, x: Array, sums: Array, leaves: Array, at: Array, block: Array
) -> None:
    """As `add_leaves`, for small trees on 32-bit numbers. Every split looks at every row, which
    the processor does for many at once, and that is sooner done than a walk. `at` and
    `block` are room for the nodes and the columns of BLOCK_ROWS rows."""
    nodes, _, value, roots, first_output = trees
    for start in range(0, len(x), BLOCK_ROWS):
        size = min(BLOCK_ROWS, len(x) - start)
        for row in range(size):
            for column in range(x.shape[1]):
                block[column, row] = x[start + row, column]
        for tree in range(len(roots)):
            root = roots[tree]
            for row in range(BLOCK_ROWS):
                at[row] = root
            for number in range(root, roots[tree + 1] if tree + 1 < len(roots) else len(nodes)):
                node = nodes[number]
                if not node.is_split:
                    continue
                here, left, right = np.uint32(number), node.left, np.uint32(node.left + 1)
                column, threshold = node.column, np.float32(node.threshold)
                if_missing = node.missing_right > 0
                for row in range(-(-size // WORD) * WORD):
                    below = right if _is_past(block[column, row], threshold, if_missing) else left
                    at[row] = below if at[row] == here else at[row]
            _collect(value, first_output, tree, at[:size], start, sums, leaves)


@_inlined
def _collect(
    value: Array, first_output: Array, tree: int, at: Array, start: int, sums: Array, leaves: Array
) -> None:
    for extra in range(value.shape[1]):
        line = sums[first_output[tree] + extra, start:]
        for row in range(len(at)):
            line[row] += value[at[row], extra]
    if len(leaves):
        kept = leaves[tree, start:]
        for row in range(len(at)):
            kept[row] = at[row]


@compiled
def add_changes(
    trees: Trees,
    x: Array,
    leaves: Array,
    column: int,
    tried: Array,
    sums: Array,
    fork: Array,
    room: Array,
) -> None:
    """Add to `sums`, by trial, row and output, what changes when a column takes the values `tried`.

    Only a path that reads the column can change, and only from where it first does. `fork` is room
    for that place by node, and `room` for four lines of BLOCK_ROWS. `x` is written over.
    """
    nodes, level_sets, value, roots, first_output = trees
    never = np.uint32(len(nodes))
    for root in roots:
        fork[root] = never
    for number in range(len(nodes)):
        node = nodes[number]
        if node.is_split:
            here = fork[number] == never and node.column == column
            fork[node.left] = fork[node.left + 1] = number if here else fork[number]
    rows, turned, at, moving = room[0], room[1], room[2], room[3]
    for start in range(0, len(x), BLOCK_ROWS):
        block = x[start : start + BLOCK_ROWS]
        for tree in range(len(leaves)):
            own, size = leaves[tree, start : start + BLOCK_ROWS], 0
            for row in range(len(own)):
                rows[size], turned[size] = row, fork[own[row]]
                size += turned[size] != never
            for trial in range(len(tried) if size else 0):
                values, answers = tried[trial, start:], sums[trial, start:, first_output[tree] :]
                for walker in range(size):
                    block[rows[walker], column] = values[rows[walker]]
                    at[walker] = turned[walker]
                _descend(nodes, level_sets, block, rows, at, moving, size)
                for extra in range(value.shape[1]):
                    for walker in range(size):
                        row = rows[walker]
                        answers[row, extra] += value[at[walker], extra] - value[own[row], extra]


@compiled
def mark_turns(node: Any, level_sets: Array, values: Array, right: Array) -> None:
    threshold, if_missing = node.threshold, node.missing_right > 0
    if node.levels:
        for row in range(len(values)):
            right[row] = _goes_right(node, level_sets, values[row])
    else:
        for row in range(len(values)):
            right[row] = _is_past(values[row], threshold, if_missing)


def turns_by_node(nodes: Array, level_sets: Array, x: Array) -> Array:
    """By word and node, a bit per row that says whether it would go right."""
    words = np.zeros((-(-len(x) // WORD), len(nodes)), np.uint64)
    for word, start in zip(words, range(0, len(x), WORD), strict=True):
        by_column = x[start : start + WORD].T.copy()
        _pack_turns(nodes, level_sets, by_column, np.empty(WORD, np.uint16), word)
    return words


@compiled
def _pack_turns(
    nodes: Array, level_sets: Array, by_column: Array, right: Array, word: Array
) -> None:
    for number in range(len(nodes)):
        if nodes[number].is_split:
            mark_turns(nodes[number], level_sets, by_column[nodes[number].column], right)
            bits = np.uint64(0)
            for row in range(by_column.shape[1]):
                bits |= np.uint64(right[row]) << np.uint64(row)
            word[number] = bits
