"""The CSV files of the metrics."""

from pathlib import Path

from xai_audit.core.files import write_csv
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


def write_distances(path: Path, summary: Summary) -> None:
    methods = list(summary.evidence.importances)
    rows = (
        (method, other, value)
        for method, line in zip(methods, between_methods(summary.evidence).mean(0), strict=True)
        for other, value in zip(methods, line.tolist(), strict=True)
    )
    write_csv(path, ["method", "other", "value"], rows)


def write_curves(path: Path, summary: Summary) -> None:
    rows = (
        (dataset, method, dropped, score)
        for method, curves in summary.evidence.curves.items()
        for dataset, curve in zip(summary.evidence.datasets, curves.tolist(), strict=True)
        for dropped, score in enumerate(curve, start=1)
    )
    write_csv(path, ["dataset", "method", "dropped", "score"], rows)
