"""The adapter for a sum of trees."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from xai_audit.core.model import TreeModel, TreeShap, Variation
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map
from xai_audit.table.trees.conversions import Conversions, converted
from xai_audit.table.trees.forest import Forest

# Up to this depth a leaf's table is small, and 32-bit floats are enough for its products.
SHALLOW = 8
MOST_NODES_TO_SWEEP = 300
# The leaves of all rows then take 512 MB.
MOST_KEPT_LEAVES = 2**27


def explained_sums(count: int, scale: str) -> Array:
    """By raw output, the weight of each of the trees' sums in it. Two classes have one output: the
    second's probability, or its logit less the first's."""
    if count != 2:
        return np.eye(count)
    return np.array([[0.0 if scale == "probability" else -1.0, 1.0]])


@dataclass(eq=False)
class ForestModel(TreeModel):
    """The compiled loops are imported when first needed, since that takes a third of a second."""

    forest: Forest
    conversions: Conversions = field(default_factory=dict)
    link: Callable[[Array], Array] = np.asarray
    """From the trees' sums to the raw outputs."""
    scale: str = "margin"
    """That of the sums."""
    shap_scale: str = "margin"

    def predict(self, x: Array) -> Array:
        x = converted(self.conversions, x)
        # A sweep rounds as it reads, which spares a wide table two copies.
        rows = np.require(x, float, ["C", "W"]) if self._sweeps else self.forest.rounded(x)
        return self._raw(self._walk(rows, keep_leaves=False)[0])

    def shortcut_around(self, rows: Array, outputs: Array) -> Variation | None:
        from xai_audit.table.trees.walks import BLOCK_ROWS, add_changes

        forest = self.forest
        if len(rows) * len(forest.roots) > MOST_KEPT_LEAVES:
            return None
        x = self._numbers(rows)
        sums, leaves = self._walk(x, keep_leaves=True)
        unused = forest.first_uses(x.shape[1]) == len(forest.roots)

        def vary(column: int, values: Array) -> Array:
            if unused[column]:
                return np.tile(outputs, (len(values), 1, 1))
            changed = np.tile(sums, (len(values), 1, 1))
            tried = forest.rounded(self.conversions.get(column, np.asarray)(values))
            room = np.empty(len(forest.nodes), np.uint32), np.empty((4, BLOCK_ROWS), np.uint32)
            add_changes(forest.trees, x.copy(), leaves, column, tried, changed, *room)
            return self._raw(changed.reshape(-1, sums.shape[1])).reshape(*values.shape, -1)

        return vary

    def shap_cost(self, background_rows: int = 0) -> int:
        if self.forest.deepest <= SHALLOW:
            return super().shap_cost()
        # A prediction walks one path of each tree, and these most of them.
        nodes = len(self.forest.nodes) / len(self.forest.roots)
        return max(super().shap_cost(), int(nodes * max(1 / 4, 2 * background_rows / 100)))

    def tree_shap(self, x: Array, outputs: Array, threads: int = 1) -> TreeShap:
        weights = explained_sums(len(self.forest.base), self.scale)
        values = np.empty(x.shape)
        for output in np.unique(outputs):
            rows = outputs == output
            values[rows] = self._path_dependent(self._numbers(x[rows]), weights[output], threads)
        return TreeShap(values, (weights @ self.forest.means)[outputs])

    def by_sum(self, x: Array) -> Array:
        """TreeSHAP by row, sum and column, with the base as the last column."""
        x, means = self._numbers(x), self.forest.means
        values = np.stack([self._path_dependent(x, one, 1) for one in np.eye(len(means))], axis=1)
        return np.dstack([values, np.tile(means, (len(x), 1))])

    def shapley_against(self, background: Array) -> Callable[[Array, int], Array] | None:
        single = self.scale != "probability" and len(self.forest.base) == 1
        return partial(self._interventional, background) if single else None

    def _numbers(self, x: Array) -> Array:
        return self.forest.rounded(converted(self.conversions, x))

    def _raw(self, sums: Array) -> Array:
        return self.link(sums / self.forest.divisor)

    @property
    def _sweeps(self) -> bool:
        forest = self.forest
        small = len(forest.nodes) <= MOST_NODES_TO_SWEEP * len(forest.roots)
        return small and forest.single_precision and len(forest.level_sets) == 1

    def _walk(self, x: Array, keep_leaves: bool) -> tuple[Array, Array]:
        """Either way gives the same sums, to the last bit."""
        from xai_audit.table.trees.walks import BLOCK_ROWS, add_leaves, sweep_leaves

        forest = self.forest
        sums = np.repeat(forest.base[:, None], len(x), axis=1)
        leaves = np.empty((len(forest.roots) * keep_leaves, len(x)), dtype=np.uint32)
        if self._sweeps:
            block = np.zeros((x.shape[1], BLOCK_ROWS), np.float32)
            sweep_leaves(forest.trees, x, sums, leaves, np.empty(BLOCK_ROWS, np.uint32), block)
        else:
            add_leaves(forest.trees, x, sums, leaves)
        return sums.T.astype(float, copy=False), leaves

    def _turns(self, x: Array) -> Array:
        from xai_audit.table.trees.walks import turns_by_node

        return turns_by_node(self.forest.nodes, self.forest.level_sets, x)

    def _path_dependent(self, x: Array, weights: Array, threads: int) -> Array:
        from xai_audit.table.trees.shapley_walks import LANES, path_dependent, quadrature

        forest = self.forest
        roots, value = forest.of_output(weights)
        trees = forest.nodes, value, forest.cover, roots, forest.deepest, x.shape[1]
        precision = np.float32 if forest.deepest <= SHALLOW else np.float64
        rule = quadrature(min(forest.deepest, x.shape[1])).astype(precision)

        def explain(start: int) -> Array:
            lanes = x.take(np.arange(start, start + LANES), axis=0, mode="wrap")
            return path_dependent(*trees, self._turns(lanes), *rule).T

        return np.concatenate(thread_map(explain, range(0, len(x), LANES), threads))[: len(x)]

    def _interventional(self, background: Array, x: Array, threads: int) -> Array:
        from xai_audit.table.trees import leaf_tables
        from xai_audit.table.trees.shapley_walks import interventional
        from xai_audit.table.trees.walks import WORD

        forest = self.forest
        background = self._numbers(background)
        x = self._numbers(x)
        if forest.deepest <= SHALLOW:
            return leaf_tables.interventional(forest, background, x, threads)
        roots, value = forest.of_output(np.ones(1))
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
