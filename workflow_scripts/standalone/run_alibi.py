"""Runs one of alibi's explainers on an XGBoost model. It imports nothing from xai_audit.

Usage: python run_alibi.py REQUEST.npz ANSWER.json
"""

import json
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xgboost
from alibi.explainers import AnchorTabular
from alibi.explainers.ale import ale_num
from numpy.typing import NDArray
from scipy.special import logsumexp

Array = NDArray[Any]
Answers = Iterator[dict[str, Any]]
FEW_VALUES = 10


def finest_grid(values: Array, min_bin_points: int) -> Array:
    """The grid that alibi would choose. Its own search calls NumPy in a way that is gone."""
    if len(distinct := np.unique(values)) <= FEW_VALUES:
        return distinct

    def grid(quantiles: int) -> Array:
        return np.unique(np.percentile(values, np.linspace(0, 100, quantiles)))

    def is_too_fine(quantiles: int) -> bool:
        sizes = np.bincount(np.maximum(np.searchsorted(grid(quantiles), values), 1))
        return bool((sizes[1:] <= min_bin_points).any())

    return grid(max(2, bisect_left(range(len(values)), True, key=is_too_fine) - 1))


def ale(
    margins: Callable[[Array], Array],
    x: Array,
    grids: list[list[float]] | None = None,
    min_bin_points: int = 4,
) -> Answers:
    def log_odds(rows: Array) -> Array:
        outputs = margins(rows)
        if outputs.shape[1] == 1:
            return outputs
        rest = [logsumexp(np.delete(outputs, k, axis=1), axis=1) for k in range(outputs.shape[1])]
        return outputs - np.column_stack(rest)

    for column, values in enumerate(x.T):
        grid = np.array(grids[column]) if grids else finest_grid(values, min_bin_points)
        edges, heights, _ = ale_num(log_odds, x, column, grid, extrapolate_constant=False)
        yield {"edges": edges.tolist(), "heights": heights.tolist()}


class Anchors(AnchorTabular):  # type: ignore[misc]
    def add_names_to_exp(self, explanation: dict[str, Any]) -> None:
        # alibi merges a column's conditions here, but still gives a precision for each.
        explanation["columns"] = [self.enc2feat_idx[number] for number in explanation["feature"]]
        super().add_names_to_exp(explanation)


def anchor(
    margins: Callable[[Array], Array],
    x: Array,
    train: Array,
    names: list[str],
    seed: int,
    edges: list[float] | None,
    threshold: float,
    levels: dict[int, list[str]] | None = None,
) -> Answers:
    def outcome(rows: Array) -> Array:
        outputs = margins(rows)
        if outputs.shape[1] > 1:
            return outputs.argmax(axis=1)
        return np.searchsorted(edges or [0], outputs[:, 0])

    explainer = Anchors(outcome, names, categorical_names=levels, seed=seed).fit(train)
    for row in x:
        found = explainer.explain(row, threshold=threshold)
        yield {
            "words": found.anchor,
            "outcome": int(found.raw["prediction"][0]),
            "columns": [int(column) for column in found.raw["columns"]],
            "precisions": [float(value) for value in found.raw["precision"]],
            "precision": float(np.ravel(found.precision)[0]),
            "coverage": float(found.coverage),
            "success": bool(found.raw["success"]),
        }


def main(asked: str, answered: str) -> None:
    arrays = np.load(asked)
    request = json.loads(arrays["request"].item())
    booster = xgboost.Booster(model_file=bytearray(arrays["model"]))
    booster.set_param({"nthread": request["threads"]})
    varying = request["varying"]
    train = arrays["train"]
    options = request["options"]
    x = arrays["x"][:, varying]
    constants = train[:1].astype(np.float32)

    def margins(rows: Array) -> Array:
        whole = constants.repeat(len(rows), axis=0)
        whole[:, varying] = rows
        return booster.inplace_predict(whole, predict_type="margin").reshape(len(rows), -1)

    started = time.perf_counter()
    names = [request["names"][column] for column in varying]
    if request["explainer"] == "ale":
        answers = list(ale(margins, x, **options))
    else:
        answers = list(anchor(margins, x, train[:, varying], names, request["seed"], **options))
    seconds = time.perf_counter() - started
    Path(answered).write_text(json.dumps({"answers": answers, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
