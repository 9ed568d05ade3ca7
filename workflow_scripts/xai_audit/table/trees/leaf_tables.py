"""Shapley values of shallow trees against a background, from tables instead of a walk per row.

Each distinct column on the path to a node has a *slot*. A leaf's share in a row's values depends
only on the slots in which the row leaves that path: its *pattern*, a few bits. So the leaves right
below a split have one small table, whose *key* is the split's pattern and the row's turn there.
"""

from functools import cache, partial

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.compiling import compiled
from xai_audit.support.parallel import thread_map
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.walks import mark_turns

CHUNK_ROWS = 4096
_SPARE = -1


def interventional(forest: Forest, background: Array, x: Array, threads: int) -> Array:
    """By row and column, for the forest's one output."""
    roots, value = forest.of_output(np.ones(1))
    value = value * (forest.nodes["is_split"] == 0)
    slots = max(1, min(forest.deepest, x.shape[1]))
    chunks = [x[start : start + CHUNK_ROWS].T.copy() for start in range(0, len(x), CHUNK_ROWS)]
    values = [np.zeros(chunk.shape, np.float32) for chunk in chunks]

    def add_tree(root: int, nodes: Array) -> None:
        keys_of = partial(_keys, nodes, forest.level_sets, root, slots)
        keys, columns, own_slot = keys_of(background.T.copy())
        children = nodes["left"][:, None] + nodes["is_split"][:, None] * np.arange(2)
        splits = np.flatnonzero(nodes["is_split"] * value[children].any(axis=1))
        tables = _tables(keys[splits], own_slot[splits], value[children[splits]], slots)

        def add_chunk(number: int) -> None:
            _add_entries(values[number], tables, splits, columns, keys_of(chunks[number])[0])

        thread_map(add_chunk, range(len(chunks)), threads)

    for root, nodes in zip(roots, np.split(forest.nodes, roots[1:]), strict=True):
        add_tree(root, nodes)
    return np.hstack(values).T


def _tables(background: Array, own_slot: Array, leaves: Array, slots: int) -> Array:
    """By split, slot and key. `background` holds keys, and `leaves` the value on either side."""
    splits, every_key = np.arange(len(leaves))[:, None], np.arange(2 * 2**slots)
    tables = np.zeros((len(leaves), slots, len(every_key)), np.float32)
    for side in range(2):
        seen = np.zeros((len(leaves), 2**slots), np.float32)
        np.add.at(seen, (splits, _pattern(background, own_slot[:, None], side)), np.float32(1))
        seen *= leaves[:, [side]] / background.shape[1]
        by_pattern = np.tensordot(seen, _worth(slots), axes=1)
        tables += by_pattern[splits, :, _pattern(every_key, own_slot[:, None], side)].mT
    return tables


@cache
def _worth(slots: int) -> Array:
    """By a background row's pattern, slot and a row's pattern, the Shapley value of a leaf of 1.

    The leaf is reached when the slots in which only the background row leaves its path are all
    present, and those in which only the row does are all absent. That game has a closed form.
    """
    bits = (np.arange(2**slots) >> np.arange(slots)[:, None] & 1).astype(bool)
    present, absent = bits.T[:, :, None], bits[None]
    a, b = present.sum(axis=1, keepdims=True), absent.sum(axis=1, keepdims=True)
    factorial = np.cumprod([1.0, *range(1, 2 * slots + 1)])
    reachable = ~(present & absent).any(axis=1, keepdims=True)
    chance = reachable * factorial[a] * factorial[b] / factorial[a + b]
    return (chance * (present / np.maximum(a, 1) - absent / np.maximum(b, 1))).astype(np.float32)


def _pattern(key: Array, own_slot: Array, side: int) -> Array:
    """At the child on that side of a split."""
    return (key >> 1) | (((key & 1) ^ side) << own_slot)


def _keys(
    nodes: Array, level_sets: Array, root: int, slots: int, by_column: Array
) -> tuple[Array, Array, Array]:
    """By split of one tree: each row's key, each slot's column, and the slot of its own column."""
    keys = np.zeros((len(nodes), by_column.shape[1]), np.uint16)
    columns, own_slot = np.full((len(nodes), slots), _SPARE), np.zeros(len(nodes), np.uint16)
    right = np.empty(by_column.shape[1], np.uint16)
    _fill_keys(nodes, level_sets, root, by_column, right, keys, columns, own_slot)
    return keys, columns, own_slot


@compiled
def _fill_keys(
    nodes: Array,
    level_sets: Array,
    root: int,
    by_column: Array,
    right: Array,
    keys: Array,
    columns: Array,
    own_slot: Array,
) -> None:
    for at in range(len(nodes)):
        node, own, slot = nodes[at], keys[at], 0
        if not node.is_split:
            continue
        while columns[at, slot] != _SPARE and columns[at, slot] != node.column:
            slot += 1
        own_slot[at] = slot
        columns[at, slot] = node.column
        mark_turns(node, level_sets, by_column[node.column], right)
        for row in range(len(own)):
            own[row] |= right[row]
        for side in range(2):
            child, bit = node.left - root + side, np.uint16(2 << slot)
            if nodes[child].is_split:
                for other in range(columns.shape[1]):
                    columns[child, other] = columns[at, other]
                below, stays = keys[child], np.uint16(side)
                for row in range(len(own)):
                    below[row] = (own[row] ^ right[row]) | bit * (right[row] ^ stays)


@compiled
def _add_entries(values: Array, tables: Array, splits: Array, columns: Array, keys: Array) -> None:
    for number, split in enumerate(splits):
        own = keys[split]
        for slot, column in enumerate(columns[split]):
            if column != _SPARE:
                line, entries = values[column], tables[number, slot]
                for row in range(len(own)):
                    line[row] += entries[own[row]]
