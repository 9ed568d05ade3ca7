"""The adapter for a sum of trees."""

import math
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from xai_audit.core.model import TreeModel, TreeShap, Variation
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map
from xai_audit.table.trees.forest import Forest

# Up to this depth a leaf's table is small, and 32-bit floats are enough for its products.
SHALLOW = 8
FEWEST_ROWS_FOR_TABLES = 400
MOST_NODES_TO_SWEEP = 300
# The leaves of all rows then take 512 MB.
MOST_KEPT_LEAVES = 2**27


class ForestModel(TreeModel):
    """The compiled loops are imported when first needed, since that takes a third of a second."""

    forest: Forest
    additive = True
    """Whether the raw outputs are the trees' sums themselves, or the difference of two."""

    @classmethod
    def of(cls, forest: Forest, width: int) -> Self:
        model = cls()
        model.forest, model.width = forest, width
        return model

    def numbers(self, x: Array, column: int | None = None) -> Array:
        """Rows, or values of one column, as the trees take them."""
        return self.forest.rounded(x)

    def raw(self, sums: Array) -> Array:
        """From the trees' sums, by row and output."""
        return sums / self.forest.divisor

    def predict(self, x: Array) -> Array:
        return self.raw(self._walk(self.numbers(x), keep_leaves=False)[0])

    def shortcut_around(self, rows: Array, outputs: Array) -> Variation | None:
        from xai_audit.table.trees.walks import add_changes

        forest = self.forest
        if len(rows) * len(forest.roots) > MOST_KEPT_LEAVES:
            return None
        x = self.numbers(rows)
        sums, leaves = self._walk(x, keep_leaves=True)
        unused = forest.first_uses(self.width) == len(forest.roots)

        def vary(column: int, values: Array) -> Array:
            if unused[column]:
                return np.tile(outputs, (len(values), 1, 1))
            changed = np.tile(sums, (len(values), 1, 1))
            tried = self.numbers(values, column)
            trees = forest.nodes, forest.level_sets, forest.value, forest.first_output
            add_changes(*trees, x, leaves, column, tried, changed)
            return self.raw(changed.reshape(-1, sums.shape[1])).reshape(*values.shape, -1)

        return vary

    def shap_cost(self, background_rows: int = 0) -> int:
        if self.forest.deepest <= SHALLOW:
            return super().shap_cost()
        # A prediction walks one path of each tree, and these most of them.
        nodes = len(self.forest.nodes) / len(self.forest.roots)
        return max(super().shap_cost(), int(nodes * max(1 / 4, 2 * background_rows / 100)))

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> TreeShap:
        if len(self.forest.base) != 2:
            return self._tree_shap(x, outputs, threads)
        # Two classes have one output: the second's probability, or its logit less the first's.
        second = self._tree_shap(x, np.ones_like(outputs), threads)
        if not self.additive:
            return second
        first = self._tree_shap(x, np.zeros_like(outputs), threads)
        return TreeShap(second.values - first.values, second.base - first.base)

    def by_output(self, x: Array) -> Array:
        """TreeSHAP of every sum, by row, output and column, with the base as the last column."""
        found = (self._tree_shap(x, np.full(len(x), n), 1) for n in range(len(self.forest.base)))
        return np.stack([np.column_stack([one.values, one.base]) for one in found], axis=1)

    def shapley_against(self, background: Array) -> Callable[[Array, int], Array] | None:
        single = self.additive and len(self.forest.base) == 1
        return partial(self._interventional, background) if single else None

    def _tree_shap(self, x: Array, outputs: Array, threads: int) -> TreeShap:
        values = np.empty(x.shape)
        for output in np.unique(outputs).tolist():
            rows = outputs == output
            values[rows] = self._path_dependent(self.numbers(x[rows]), output, threads)
        return TreeShap(values, self.forest.means[outputs])

    @property
    def _sweeps(self) -> bool:
        forest = self.forest
        small = len(forest.nodes) <= MOST_NODES_TO_SWEEP * len(forest.roots)
        return small and forest.single_precision and len(forest.level_sets) == 1

    def _walk(self, x: Array, keep_leaves: bool) -> tuple[Array, Array]:
        """Either way gives the same sums, to the last bit."""
        from xai_audit.table.trees.walks import add_leaves, sweep_leaves

        forest = self.forest
        sums = np.repeat(forest.base[:, None], len(x), axis=1)
        leaves = np.empty((len(forest.roots) * keep_leaves, len(x)), dtype=np.uint32)
        rest = forest.value, forest.roots, forest.first_output, x, sums, leaves
        if self._sweeps:
            sweep_leaves(forest.nodes, *rest)
        else:
            add_leaves(forest.nodes, forest.level_sets, *rest)
        return sums.T.astype(float, copy=False), leaves

    def _turns(self, x: Array) -> Array:
        from xai_audit.table.trees.walks import turns_by_node

        return turns_by_node(self.forest.nodes, self.forest.level_sets, x)

    def _path_dependent(self, x: Array, output: int, threads: int) -> Array:
        from xai_audit.table.trees.shapley_walks import LANES, path_dependent, quadrature

        forest = self.forest
        roots, value = self.forest.of_output(output)
        trees = forest.nodes, value, forest.cover, roots, forest.deepest, self.width
        precision = np.float32 if forest.deepest <= SHALLOW else np.float64
        rule = quadrature(min(forest.deepest, self.width)).astype(precision)

        def explain(start: int) -> Array:
            lanes = x.take(np.arange(start, start + LANES), axis=0, mode="wrap")
            return path_dependent(*trees, self._turns(lanes), *rule).T

        return np.concatenate(thread_map(explain, range(0, len(x), LANES), threads))[: len(x)]

    def _interventional(self, background: Array, x: Array, threads: int) -> Array:
        from xai_audit.table.trees import leaf_tables
        from xai_audit.table.trees.shapley_walks import interventional
        from xai_audit.table.trees.walks import WORD

        forest = self.forest
        background = self.numbers(background)
        x = self.numbers(x)
        if forest.deepest <= SHALLOW and len(x) >= FEWEST_ROWS_FOR_TABLES:
            return leaf_tables.interventional(forest, background, x, threads)
        roots, value = forest.of_output(0)
        sizes = range(forest.deepest + 1)
        chances = np.array(
            [[1 / ((a + b + 1) * math.comb(a + b, a)) for b in sizes] for a in sizes]
        )
        others = self._turns(background), len(background), chances

        def explain(start: int) -> Array:
            rows = x[start : start + WORD // 2]
            return interventional(
                forest.nodes, value, roots, rows.shape, self._turns(rows)[0], *others
            )

        return np.concatenate(thread_map(explain, range(0, len(x), WORD // 2), threads))
