"""Shapley values of shallow trees from tables, instead of a walk through each tree for each row.

A leaf's share in a row's values depends only on which of the columns on its path the row
satisfies: its *pattern*, a few bits. So each leaf has a small table. Neighbouring leaves hang on
few splits, and are summed once per distinct outcome of those splits. What is left per row is one
look-up per group of leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xai_audit.core.parallel import thread_map
from xai_audit.core.types import Array
from xai_audit.models.boosted.forest import Tree

DEEPEST = 8
GROUP_SPLITS = 12
CHUNK_ROWS = 50_000

_Path = tuple[tuple[int, bool], ...]
"""The splits above a node, and whether the way to it goes right at each."""


@dataclass(frozen=True)
class Group:
    """Neighbouring leaves of one tree. Bit i of a row's *key* is its way at the i-th split."""

    tree: Tree
    splits: list[int]
    leaves: slice


@dataclass(frozen=True)
class Layout:
    """Per leaf, one slot for each distinct column on its path. Spare slots are always satisfied."""

    groups: list[Group]
    value: Array
    column: Array
    share: Array
    """The share of training weight that the slot's splits send towards the leaf."""
    mask: Array
    wanted: Array
    """A key satisfies a slot when its bits under `mask` are these."""

    def patterns(self, group: Group, keys: Array) -> Array:
        """By key and leaf of the group, the slots that are satisfied, as bits."""
        satisfied = keys[:, None, None] & self.mask[group.leaves] == self.wanted[group.leaves]
        return satisfied.view(np.uint8) @ (1 << np.arange(self.mask.shape[1], dtype=np.uint8))


def lay_out(trees: list[Tree]) -> Layout | None:
    """None for trees so deep that their tables would be too large."""
    groups: list[Group] = []
    values: list[float] = []
    slots: list[list[list[float]]] = []
    for tree in trees:
        paths = list(_paths(tree))
        if max(len(path) for _, path in paths) > DEEPEST:
            return None
        columns = tree.column.tolist()
        for splits, members in _neighbours(paths):
            groups.append(Group(tree, splits, slice(len(values), len(values) + len(members))))
            for leaf, path in members:
                by_column: dict[int, list[float]] = {}
                for node, right in path:
                    slot = by_column.setdefault(columns[node], [columns[node], 1.0, 0, 0])
                    child = tree.right[node] if right else tree.left[node]
                    bit = 1 << splits.index(node)
                    slot[1] *= tree.cover[child] / tree.cover[node]
                    slot[2] += bit
                    slot[3] += bit * right
                values.append(tree.value[leaf])
                slots.append(list(by_column.values()))
    width = max(map(len, slots), default=1)
    # A spare slot borrows a column of its leaf, to which it adds exactly nothing.
    padded = [leaf + [[leaf[0][0], 1.0, 0, 0]] * (width - len(leaf)) for leaf in slots]
    column, share, mask, wanted = np.moveaxis(np.reshape(padded, (-1, width, 4)), 2, 0)
    bits = mask.astype(np.uint16), wanted.astype(np.uint16)
    return Layout(groups, np.array(values), column.astype(int), share, *bits)


def path_dependent(layout: Layout) -> Array:
    """By leaf, pattern and slot, the Shapley value when absent columns follow the training weight.

    For a product of factors, each `satisfied` if present and `share` if absent, the value of one
    is (satisfied - share) times the integral over t of the others' t·satisfied + (1-t)·share.
    That is a polynomial, so Gauss-Legendre quadrature is exact.
    """
    slots = layout.share.shape[1]
    satisfied = (np.arange(2**slots) >> np.arange(slots)[:, None] & 1)[:, None, :]
    share = layout.share.T[:, :, None]
    gain = satisfied - share
    integral = np.zeros_like(gain)
    for node, weight in zip(*np.polynomial.legendre.leggauss((slots + 1) // 2), strict=True):
        factors = share + gain * ((node + 1) / 2)
        integral += factors.prod(axis=0) * (weight / 2) / factors
    return np.moveaxis(layout.value[:, None] * gain * integral, 0, 2).astype(np.float32, order="C")


def interventional(layout: Layout, background: Array) -> Array:
    """By leaf, pattern and slot, the Shapley value when absent columns come from `background`.

    A leaf is reached when the slots that only the row satisfies are all present, and those that
    only the background row satisfies are all absent. That game has a closed form.
    """
    slots = layout.share.shape[1]
    seen = np.zeros((len(layout.value), 2**slots))
    for group, keys in keys_by_group(layout, np.ascontiguousarray(background.T, dtype=np.float32)):
        leaves = np.arange(group.leaves.start, group.leaves.stop)
        np.add.at(seen, (leaves, layout.patterns(group, keys.astype(np.uint16))), 1)
    bits = (np.arange(2**slots)[:, None] >> np.arange(slots) & 1).astype(bool)
    other, own = bits[:, None], bits[None]
    present, absent = own & ~other, other & ~own
    a, b = present.sum(axis=2, keepdims=True), absent.sum(axis=2, keepdims=True)
    factorial = np.cumprod([1.0, *range(1, slots + 1)])
    chance = (
        (own | other).all(axis=2, keepdims=True) * factorial[a] * factorial[b] / factorial[a + b]
    )
    worth = chance * (present / np.maximum(a, 1) - absent / np.maximum(b, 1))
    weighted = seen * layout.value[:, None] / len(background)
    return np.tensordot(weighted.astype(np.float32), worth.astype(np.float32), axes=1)


def attribute(layout: Layout, tables: Array, x: Array, threads: int) -> Array:
    """Per row and column, the sum over leaves of the tables' entries for the row's patterns."""

    def attribute_chunk(rows: Array) -> Array:
        by_column = np.ascontiguousarray(rows.T, dtype=np.float32)
        total = np.zeros_like(by_column)
        for group, keys in keys_by_group(layout, by_column):
            seen = np.flatnonzero(np.bincount(keys))
            leaves = np.arange(group.leaves.start, group.leaves.stop)
            entries = tables[leaves, layout.patterns(group, seen.astype(np.uint16))]
            columns, slot_to_column = np.unique(layout.column[leaves], return_inverse=True)
            merge = np.arange(len(columns))[:, None] == slot_to_column.ravel()
            by_key = np.empty((len(columns), seen[-1] + 1), dtype=np.float32)
            by_key[:, seen] = merge.astype(np.float32) @ entries.reshape(len(seen), -1).T
            for column, lookup in zip(columns, by_key, strict=True):
                total[column] += lookup.take(keys, mode="wrap")
        return total.T

    chunks = np.array_split(x, -(-len(x) // CHUNK_ROWS))
    return np.concatenate(thread_map(attribute_chunk, chunks, threads))


def keys_by_group(layout: Layout, by_column: Array) -> Iterator[tuple[Group, Array]]:
    for group in layout.groups:
        keys = np.zeros(by_column.shape[1], dtype=np.uint16)
        for node in reversed(group.splits):
            keys += keys
            keys += group.tree.goes_right(node, by_column[group.tree.column[node]])
        yield group, keys.astype(np.intp)


def _paths(tree: Tree) -> Iterator[tuple[int, _Path]]:
    """The leaves from left to right, each with its path."""
    pending: list[tuple[int, _Path]] = [(0, ())]
    while pending:
        node, path = pending.pop()
        if tree.left[node] < 0:
            yield node, path
        else:
            pending.append((tree.right[node], (*path, (node, True))))
            pending.append((tree.left[node], (*path, (node, False))))


def _neighbours(
    paths: list[tuple[int, _Path]],
) -> Iterator[tuple[list[int], list[tuple[int, _Path]]]]:
    """Runs of leaves whose paths together hold at most GROUP_SPLITS splits, with those splits."""
    splits: set[int] = set()
    members: list[tuple[int, _Path]] = []
    for leaf, path in paths:
        own = {node for node, _ in path}
        if len(splits | own) > GROUP_SPLITS:
            yield sorted(splits), members
            splits, members = set(), []
        splits |= own
        members.append((leaf, path))
    if splits:  # A tree that is one leaf credits no column.
        yield sorted(splits), members
