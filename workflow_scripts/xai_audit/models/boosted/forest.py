"""A booster's trees as arrays."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xgboost

from xai_audit.core.types import Array


@dataclass(frozen=True)
class Tree:
    """Nodes by number, with the root at 0. A leaf has no children, and its value in `value`."""

    output: int
    left: list[int]
    right: list[int]
    column: Array
    value: Array
    """A split's threshold, below which rows go left, or a leaf's value."""
    missing_left: Array
    cover: list[float]
    categories: dict[int, list[int]]
    """For each categorical split, the levels that go right."""

    @cached_property
    def splits(self) -> Array:
        return np.flatnonzero(np.array(self.left) >= 0)

    def edges(self, node: int) -> list[float]:
        """The values at which the split's answer can change."""
        if node in self.categories:
            return [level + step for level in self.categories[node] for step in (0, 1)]
        return [self.value[node]]

    def goes_right(self, node: int, values: Array) -> Array:
        """Where the split sends each of these float32 values of its column."""
        if node in self.categories:
            right = np.isin(values, self.categories[node])
            return right if self.missing_left[node] else right | np.isnan(values)
        threshold = self.value[node]
        return values >= threshold if self.missing_left[node] else ~(values < threshold)


def trees_of(booster: xgboost.Booster) -> list[Tree]:
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return [_tree(*pair) for pair in zip(model["trees"], model["tree_info"], strict=True)]


def _tree(nodes: dict[str, Any], output: int) -> Tree:
    spans = zip(
        nodes["categories_nodes"],
        nodes["categories_segments"],
        nodes["categories_sizes"],
        strict=True,
    )
    return Tree(
        output=output,
        left=nodes["left_children"],
        right=nodes["right_children"],
        column=np.array(nodes["split_indices"]),
        value=np.array(nodes["split_conditions"], dtype=np.float32),
        missing_left=np.array(nodes["default_left"], dtype=bool),
        cover=nodes["sum_hessian"],
        categories={node: nodes["categories"][at : at + size] for node, at, size in spans},
    )
