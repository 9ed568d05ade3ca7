"""The CSV files of the metrics."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.core.files import write_csv
from xai_audit.metrics import agreement
from xai_audit.metrics.base import Curves
from xai_audit.metrics.distances import between_methods
from xai_audit.verdict.summary import Summary


def write_scores(path: Path, summary: Summary) -> None:
    rows = (
        (method, name, found.value, found.low, found.high, summary.measures[name].better)
        for name, estimates in summary.estimates.items()
        for method, found in estimates.items()
    )
    write_csv(path, ["method", "metric", "value", "low", "high", "better"], rows)


def write_scores_by_dataset(path: Path, summary: Summary) -> None:
    rows = (
        (dataset, method, name, value)
        for name, measure in summary.measures.items()
        for method, values in measure.values.items()
        for dataset, value in zip(summary.evidence.datasets, values.tolist(), strict=True)
    )
    write_csv(path, ["dataset", "method", "metric", "value"], rows)


def write_agreement(path: Path, summary: Summary) -> None:
    evidence = summary.evidence
    matrices = {"distance": between_methods(evidence)}
    if evidence.maps:
        matrices["map_similarity"] = evidence.maps.similarity
    else:
        matrices["feature_agreement"] = agreement.shared_features(evidence)
        matrices["rank_agreement"] = agreement.shared_ranks(evidence)
        matrices["rank_correlation"] = agreement.correlations(evidence.by_dataset)
    means = np.dstack([np.nanmean(matrix, axis=0) for matrix in matrices.values()])
    pairs = itertools.product(evidence.importances, repeat=2)
    rows = zip(pairs, means.reshape(-1, len(matrices)).tolist(), strict=True)
    write_csv(path, ["method", "other", *matrices], ((*pair, *values) for pair, values in rows))


def write_drop_curves(path: Path, summary: Summary) -> None:
    write_csv(
        path,
        ["dataset", "method", "dropped", "score"],
        _points(summary, summary.evidence.retrained),
    )


def write_removal_curves(path: Path, summary: Summary) -> None:
    write_csv(
        path,
        ["dataset", "method", "amount", "deletion", "insertion"],
        _points(summary, summary.evidence.removals),
    )


def _points(summary: Summary, curves: Curves | None) -> Iterator[tuple[Any, ...]]:
    for method, lines in curves.methods.items() if curves else []:
        assert curves is not None
        for dataset, line in zip(summary.evidence.datasets, lines, strict=True):
            if not np.isnan(line).all():
                points = zip(curves.steps.tolist(), np.atleast_2d(line).T.tolist(), strict=True)
                yield from ((dataset, method, step, *values) for step, values in points)
