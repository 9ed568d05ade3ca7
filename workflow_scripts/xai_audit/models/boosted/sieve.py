"""Predictions for rows with one column changed, without walking the trees.

Each split rules out the leaves on the side that a row does not take, and one leaf per tree is
left (the idea of QuickScorer). With leaves as bits, what the other columns rule out is found
once, and a new value costs a few operations on each tree that reads its column.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xai_audit.core.types import Array
from xai_audit.models.boosted.forest import Tree

WORD = 64
# Past these, a walk is as quick, or the bits of all rows take more than 512 MB.
MOST_WORDS_PER_TREE = 4
MOST_WORDS = 2**25
_CACHED_WORDS = 2**17


@dataclass(frozen=True)
class _Word:
    """Up to 64 leaves of one tree."""

    tree: Tree
    leaves: list[int]
    under: list[int]
    """Per node, those of the leaves that lie under it, as bits."""


@dataclass(frozen=True)
class _Column:
    """What a column's values rule out, in the words of the trees that read it."""

    edges: Array
    words: Array
    ruled_out: Array
    """By cell and word. Cells lie between the edges, and the last is for a missing value."""

    def cells(self, values: Array) -> Array:
        between = np.searchsorted(self.edges, values.astype(np.float32), "right")
        return np.where(np.isnan(values), len(self.edges) + 1, between)


def pays(trees: list[Tree], rows: int) -> bool:
    words = sum(-(-(len(tree.splits) + 1) // WORD) for tree in trees)
    return words <= MOST_WORDS_PER_TREE * len(trees) and words * rows <= MOST_WORDS


class Sieve:
    """Some rows, and the leaves that their columns rule out."""

    def __init__(self, trees: list[Tree], rows: Array, outputs: Array) -> None:
        self._rows, self._outputs = rows, outputs
        words = [word for tree in trees for word in _words(tree)]
        self._columns = _columns(words)
        self._to_output = np.eye(outputs.shape[1])[[word.tree.output for word in words]]
        # The slot past the last bit is for a row whose leaf is in another word.
        self._values = np.zeros((len(words), WORD + 1))
        for padded, word in zip(self._values, words, strict=True):
            padded[: len(word.leaves)] = word.tree.value[word.leaves]
        spare = ~np.array([2 ** len(word.leaves) - 1 for word in words], dtype=np.uint64)
        # By word and row: the leaves that at least one column rules out, and at least two.
        self._once = np.repeat(spare[:, None], len(rows), axis=1)
        self._twice = self._once.copy()
        for number, column in self._columns.items():
            ruled_out = column.ruled_out.T.take(column.cells(rows[:, number]), axis=1)
            self._twice[column.words] |= self._once[column.words] & ruled_out
            self._once[column.words] |= ruled_out

    def vary(self, number: int, values: Array) -> Array:
        answers = np.tile(self._outputs, (len(values), 1, 1))
        if (column := self._columns.get(number)) is None:
            return answers
        old, new = column.cells(self._rows[:, number]), column.cells(values)
        step, allowed = max(1, _CACHED_WORDS // len(column.words)), ~column.ruled_out
        for start in range(0, len(old), step):
            part = slice(start, start + step)
            once, twice = (bits[column.words, part].T for bits in (self._once, self._twice))
            own = allowed.take(old[part], axis=0)
            left_by_others = ~np.bitwise_or(own & once, twice, order="C")
            before = self._sum(column, own & left_by_others)
            for cells, answer in zip(new[:, part], answers[:, part], strict=True):
                changed = np.flatnonzero(cells != old[part])
                left = allowed.take(cells[changed], axis=0)
                left &= left_by_others.take(changed, axis=0)
                answer[changed] += self._sum(column, left) - before[changed]
        return answers

    def _sum(self, column: _Column, left: Array) -> Array:
        """By row and output, the values of the leaves that are left."""
        # A word has one leaf left or none, and subtracting 1 sets the bits below it.
        left -= np.uint64(1)
        slots = np.bitwise_count(left) + column.words * (WORD + 1)
        return self._values.take(slots, mode="wrap") @ self._to_output[column.words]


def _words(tree: Tree) -> Iterator[_Word]:
    # From the root, since pruning leaves unreachable nodes in a tree's arrays.
    top_down = [0]
    for node in top_down:
        top_down += [tree.left[node], tree.right[node]] if tree.left[node] >= 0 else []
    leaves = [node for node in top_down if tree.left[node] < 0]
    for start in range(0, len(leaves), WORD):
        members, under = leaves[start : start + WORD], [0] * len(tree.left)
        for bit, leaf in enumerate(members):
            under[leaf] = 1 << bit
        for node in reversed(top_down):
            if tree.left[node] >= 0:
                under[node] = under[tree.left[node]] | under[tree.right[node]]
        yield _Word(tree, members, under)


def _columns(words: list[_Word]) -> dict[int, _Column]:
    splits = defaultdict(list)
    for number, word in enumerate(words):
        for node in word.tree.splits.tolist():
            if word.under[node]:
                splits[int(word.tree.column[node])].append((number, word, node))
    return {column: _column(found) for column, found in splits.items()}


def _column(splits: list[tuple[int, _Word, int]]) -> _Column:
    edges = np.unique([edge for _, word, node in splits for edge in word.tree.edges(node)])
    # One value from each cell.
    samples = np.array([-np.inf, *edges, np.nan], dtype=np.float32)
    right = np.array([word.tree.goes_right(node, samples) for _, word, node in splits])
    sides = [[w.under[w.tree.left[n]], w.under[w.tree.right[n]]] for _, w, n in splits]
    left_leaves, right_leaves = np.array(sides, dtype=np.uint64).T[:, :, None]
    words, starts = np.unique([number for number, _, _ in splits], return_index=True)
    ruled_out = np.bitwise_or.reduceat(np.where(right, left_leaves, right_leaves), starts)
    return _Column(edges.astype(np.float32), words, np.ascontiguousarray(ruled_out.T))
