"""Shapley values of shallow trees against a background, from tables instead of a walk per row.

A leaf's share in a row's values depends only on which of the columns on its path the row
satisfies: its *pattern*, a few bits. So each leaf has a small table. Neighbouring leaves hang on
few splits, and are summed once per distinct outcome of those splits. What is left per row is one
look-up per group of leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.walks import compiled, turns_by_row

GROUP_SPLITS = 12
CHUNK_ROWS = 50_000

type _Path = tuple[tuple[int, bool], ...]
"""The splits above a node, and whether the way to it goes right at each."""


@dataclass(frozen=True)
class Group:
    """Neighbouring leaves of one tree. Bit i of a row's *key* is its way at the i-th split."""

    splits: Array
    leaves: slice


@dataclass(frozen=True)
class Layout:
    """Per leaf, one slot for each distinct column on its path. Spare slots are always satisfied."""

    forest: Forest
    groups: list[Group]
    value: Array
    column: Array
    mask: Array
    wanted: Array
    """A key satisfies a slot when its bits under `mask` are these."""

    def patterns(self, group: Group, keys: Array) -> Array:
        """By key and leaf of the group, the slots that are satisfied, as bits."""
        satisfied = keys[:, None, None] & self.mask[group.leaves] == self.wanted[group.leaves]
        return satisfied.view(np.uint8) @ (1 << np.arange(self.mask.shape[1], dtype=np.uint8))


def interventional(forest: Forest, background: Array, x: Array, threads: int) -> Array:
    """By row and column, for the forest's one output."""
    layout = _lay_out(forest)
    return _attribute(layout, _tables(layout, background), x, threads)


def _lay_out(forest: Forest) -> Layout:
    groups: list[Group] = []
    leaves: list[int] = []
    slots: list[list[list[int]]] = []
    roots, value = forest.of_output(0)
    left = forest.nodes["left"].tolist()
    columns = forest.nodes["column"].tolist()
    for root in roots.tolist():
        for splits, members in _neighbours(_paths(left, root)):
            groups.append(Group(np.array(splits), slice(len(leaves), len(leaves) + len(members))))
            for leaf, path in members:
                by_column: dict[int, list[int]] = {}
                for node, right in path:
                    slot = by_column.setdefault(columns[node], [columns[node], 0, 0])
                    bit = 1 << splits.index(node)
                    slot[1] += bit
                    slot[2] += bit * right
                leaves.append(leaf)
                slots.append(list(by_column.values()))
    width = max(map(len, slots), default=1)
    # A spare slot borrows a column of its leaf, to which it adds exactly nothing.
    padded = [leaf + [[leaf[0][0], 0, 0]] * (width - len(leaf)) for leaf in slots]
    column, mask, wanted = np.moveaxis(np.array(padded, np.uint16).reshape(-1, width, 3), 2, 0)
    return Layout(forest, groups, value[leaves], column, mask, wanted)


def _tables(layout: Layout, background: Array) -> Array:
    """By leaf, pattern and slot, the Shapley value when absent columns come from `background`.

    A leaf is reached when the slots that only the row satisfies are all present, and those that
    only the background row satisfies are all absent. That game has a closed form.
    """
    slots = layout.mask.shape[1]
    seen = np.zeros((len(layout.value), 2**slots))
    for group, keys in _keys_by_group(layout, np.ascontiguousarray(background.T)):
        leaves = np.arange(group.leaves.start, group.leaves.stop)
        np.add.at(seen, (leaves, layout.patterns(group, keys)), 1)
    bits = (np.arange(2**slots)[:, None] >> np.arange(slots) & 1).astype(bool)
    other, own = bits[:, None], bits[None]
    present, absent = own & ~other, other & ~own
    a = present.sum(axis=2, keepdims=True)
    b = absent.sum(axis=2, keepdims=True)
    factorial = np.cumprod([1.0, *range(1, slots + 1)])
    chance = (
        (own | other).all(axis=2, keepdims=True) * factorial[a] * factorial[b] / factorial[a + b]
    )
    worth = chance * (present / np.maximum(a, 1) - absent / np.maximum(b, 1))
    weighted = seen * layout.value[:, None] / len(background)
    return np.tensordot(weighted.astype(np.float32), worth.astype(np.float32), axes=1)


def _attribute(layout: Layout, tables: Array, x: Array, threads: int) -> Array:
    """Per row and column, the sum over leaves of the tables' entries for the row's patterns."""

    def attribute_chunk(rows: Array) -> Array:
        by_column = np.ascontiguousarray(rows.T)
        total = np.zeros(by_column.shape, dtype=np.float32)
        for group, keys in _keys_by_group(layout, by_column):
            seen = np.flatnonzero(np.bincount(keys))
            leaves = np.arange(group.leaves.start, group.leaves.stop)
            entries = tables[leaves, layout.patterns(group, seen.astype(np.uint16))]
            columns, slot_to_column = np.unique(layout.column[leaves], return_inverse=True)
            merge = np.arange(len(columns))[:, None] == slot_to_column.ravel()
            by_key = np.empty((len(columns), int(seen[-1]) + 1), dtype=np.float32)
            by_key[:, seen] = merge.astype(np.float32) @ entries.reshape(len(seen), -1).T
            _add_entries(total, columns, by_key, keys)
        return total.T

    chunks = np.array_split(x, -(-len(x) // CHUNK_ROWS))
    return np.concatenate(thread_map(attribute_chunk, chunks, threads))


@compiled
def _add_entries(total: Array, columns: Array, by_key: Array, keys: Array) -> None:
    for number in range(len(columns)):
        line, entries = total[columns[number]], by_key[number]
        for row in range(len(keys)):
            line[row] += entries[keys[row]]


def _keys_by_group(layout: Layout, by_column: Array) -> Iterator[tuple[Group, Array]]:
    for group in layout.groups:
        yield (
            group,
            turns_by_row(layout.forest.nodes, layout.forest.level_sets, group.splits, by_column),
        )


def _paths(left: list[int], root: int) -> Iterator[tuple[int, _Path]]:
    """The leaves from left to right, each with its path."""
    pending: list[tuple[int, _Path]] = [(root, ())]
    while pending:
        node, path = pending.pop()
        if left[node] == node:
            yield node, path
        else:
            pending.append((left[node] + 1, (*path, (node, True))))
            pending.append((left[node], (*path, (node, False))))


def _neighbours(
    paths: Iterator[tuple[int, _Path]],
) -> Iterator[tuple[list[int], list[tuple[int, _Path]]]]:
    """Runs of leaves whose paths together hold at most GROUP_SPLITS splits, with those splits."""
    splits: set[int] = set()
    members: list[tuple[int, _Path]] = []
    for leaf, path in paths:
        own = {node for node, _ in path}
        if len(splits | own) > GROUP_SPLITS:
            yield sorted(splits), members
            splits = set()
            members = []
        splits |= own
        members.append((leaf, path))
    if splits:  # A tree that is one leaf credits no column.
        yield sorted(splits), members
