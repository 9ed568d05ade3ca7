"""A model's trees as flat arrays, read through Treelite."""

import json
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from xai_audit.core.model import Uncached
from xai_audit.support.arrays import Array

NODE = np.dtype(
    [
        # A value at or above it goes right. NaN in a leaf and in a split by levels.
        ("threshold", np.float64),
        # The right child comes next to the left one. A leaf is its own left child.
        ("left", np.uint32),
        ("column", np.uint32),
        # A line of `level_sets`, or 0 for a split of numbers.
        ("levels", np.uint32),
        ("missing_right", np.uint16),
        ("is_split", np.uint16),
    ]
)
_TREELITE_BY_LEVELS, _TREELITE_AT_MOST = 2, 3


@dataclass(frozen=True)
class Forest(Uncached):
    """Each tree's nodes stand together, with parents before their children."""

    nodes: Array
    level_sets: Array
    """Per split by levels, those that go right, as bits."""
    value: Array
    """By leaf, what it adds to its tree's first output and to any that follow."""
    cover: Array
    """The weight of the training rows that reached each node."""
    deepest: int
    roots: Array
    first_output: Array
    base: Array
    """Where each output's sum starts, in the type in which the library adds."""
    divisor: int
    """The number of trees that are averaged, or 1 if they are added."""
    single_precision: bool
    """Whether the library rounds a row to 32-bit floats."""

    @classmethod
    def of_xgboost(cls, booster: Any) -> Self:
        import treelite

        model = treelite.frontend.from_xgboost(booster)
        return replace(cls._read(model, "sum_hess", True), base=_base_margin(booster))

    @classmethod
    def of_lightgbm(cls, booster: Any) -> Self:
        import treelite

        # By way of a file, which needs no LightGBM here.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(booster.model_to_string(), file=file, flush=True)
            return cls._read(treelite.frontend.load_lightgbm_model(file.name), "data_count", False)

    @classmethod
    def of_scikit_learn(cls, ensemble: Any) -> Self:
        import treelite

        model = treelite.sklearn.import_model(ensemble)
        if type(ensemble).__name__.startswith("HistGradient"):
            return cls._read(model, "data_count", False)
        return cls._read(model, "sum_hess", True)

    @classmethod
    def _read(cls, model: Any, cover: str, single_precision: bool) -> Self:
        header = model.get_header_accessor().get_field
        trees = [model.get_tree_accessor(number).get_field for number in range(model.num_tree)]

        def field(name: str) -> Array:
            return np.concatenate([tree(name) for tree in trees])

        sizes = [len(tree("cleft")) for tree in trees]
        tree_of = np.repeat(np.arange(len(trees)), sizes)
        starts = np.cumsum(sizes) - sizes
        is_split = field("cleft") >= 0
        by_levels = field("node_type") == _TREELITE_BY_LEVELS
        # Here the listed levels always go right, so some children change sides.
        swapped = by_levels & (field("category_list_right_child") == 0)
        children = np.column_stack([field("cleft"), field("cright")]) + starts[tree_of, None]
        children[swapped] = children[swapped, ::-1]
        order, deepest = _top_down(starts, children, is_split, tree_of)
        place = np.zeros(len(tree_of), dtype=int)
        place[order] = np.arange(len(order))

        nodes = np.zeros(len(tree_of), NODE)
        threshold = field("threshold").astype(float)
        at_most = field("cmp") == _TREELITE_AT_MOST
        threshold[at_most] = np.nextafter(threshold[at_most], np.inf)
        if single_precision:
            threshold = _next_single(threshold)
        nodes["threshold"] = np.where(is_split & ~by_levels, threshold, np.nan)
        nodes["left"] = np.where(is_split, place[children[:, 0]], place)
        nodes["column"] = field("split_index") * is_split
        nodes["levels"] = np.cumsum(by_levels) * by_levels
        nodes["missing_right"] = is_split & ((field("default_left") == 0) ^ swapped)
        nodes["is_split"] = is_split

        value = field("leaf_value").astype(float)[:, None]
        if len(vectors := field("leaf_vector")):
            value = np.zeros((len(nodes), len(vectors) // np.sum(~is_split)))
            value[~is_split] = vectors.reshape(-1, value.shape[1])
        listed = (field("category_list_end") - field("category_list_begin"))[by_levels]
        return cls(
            nodes[order],
            _as_bits(field("category_list"), listed.astype(int)),
            value[order],
            field(cover).astype(float)[order],
            deepest,
            place[starts],
            np.maximum(header("class_id"), 0).astype(int),
            header("base_scores").astype(float),
            len(trees) if header("average_tree_output")[0] else 1,
            single_precision,
        )

    @property
    def trees(self) -> tuple[Array, Array, Array, Array, Array]:
        """As the compiled loops take them."""
        return self.nodes, self.level_sets, self.value, self.roots, self.first_output

    def rounded(self, x: Array) -> Array:
        """As the library sees these values."""
        return np.ascontiguousarray(x.astype(np.float32) if self.single_precision else x, float)

    def of_output(self, weights: Array) -> tuple[Array, Array]:
        """The roots of the trees that add to this weighted sum of the outputs, and by leaf what it
        adds beyond its tree's mean. That changes no Shapley value, but if large would blur them."""
        by_tree = weights[self._outputs]
        centred = self.value - self._tree_means[self._tree_of]
        value = np.vecdot(centred, by_tree[self._tree_of]) / self.divisor
        return self.roots[by_tree.any(axis=1)], value

    @cached_property
    def means(self) -> Array:
        """Each output's mean over the training rows."""
        sums = np.bincount(self._outputs.ravel(), self._tree_means.ravel())
        return (self.base + sums) / self.divisor

    def first_uses(self, width: int) -> Array:
        """Per column, the first tree that splits on it, or else the number of trees."""
        splits = np.flatnonzero(self.nodes["is_split"])
        first = np.full(width, len(self.roots))
        np.minimum.at(first, self.nodes["column"][splits], self._tree_of[splits])
        return first

    def thresholds(self, column: int) -> Array:
        own = self.nodes["threshold"][self.nodes["column"] == column]
        return np.unique(own[~np.isnan(own)])

    @property
    def _outputs(self) -> Array:
        """By tree, those that it adds to."""
        return self.first_output[:, None] + np.arange(self.value.shape[1])

    @cached_property
    def _tree_of(self) -> Array:
        return np.repeat(np.arange(len(self.roots)), np.diff(self.roots, append=len(self.nodes)))

    @cached_property
    def _tree_means(self) -> Array:
        weight = (self.cover * (self.nodes["is_split"] == 0))[:, None]
        total = np.add.reduceat(weight, self.roots)
        return np.add.reduceat(self.value * weight, self.roots) / np.where(total, total, 1)


def _trees_in(saved: dict[str, Any]) -> dict[str, Any]:
    """Of XGBoost's JSON, where an older DART model has them a level deeper."""
    booster = saved["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _base_margin(booster: Any) -> Array:
    """What it predicts without trees. Treelite rounds that otherwise, or misses a link."""
    saved = json.loads(booster[:1].save_raw("json"))
    trees = _trees_in(saved)
    trees.update(trees=[], tree_info=[], iteration_indptr=[0])
    trees["gbtree_model_param"]["num_trees"] = "0"
    bare = type(booster)({"nthread": 1}, model_file=bytearray(json.dumps(saved), "utf-8"))
    row = np.full((1, booster.num_features()), np.nan)
    return bare.inplace_predict(row, predict_type="margin", validate_features=False).ravel()


def _top_down(roots: Array, children: Array, is_split: Array, tree: Array) -> tuple[Array, int]:
    """The nodes by tree and then by depth, without pruned ones, and the greatest depth."""
    layers = [roots]
    while len(below := children[layers[-1][is_split[layers[-1]]]].ravel()):
        layers.append(below)
    nodes = np.concatenate(layers)
    return nodes[np.argsort(tree[nodes], kind="stable")], len(layers) - 1


def _next_single(values: Array) -> Array:
    """The least 32-bit floats that are not below these."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return np.where(single < values, np.nextafter(single, np.float32(np.inf)), single)


def _as_bits(levels: Array, sizes: Array) -> Array:
    bits = np.zeros((len(sizes) + 1, int(levels.max(initial=0)) // 8 + 1), dtype=np.uint8)
    starts = np.repeat(np.arange(1, len(bits)) * bits.shape[1], sizes)
    np.add.at(bits.reshape(-1), starts + levels // 8, (1 << levels % 8).astype(np.uint8))
    return bits
