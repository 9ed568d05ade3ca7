"""The CSV files of importances."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from xai_audit.core.files import write_csv
from xai_audit.core.images import Mapped
from xai_audit.core.orders import ranks
from xai_audit.core.results import Finding, Reference


def write_importances(path: Path, features: Sequence[str], findings: Iterable[Finding]) -> None:
    rows = (
        (finding.dataset, finding.method, *cells)
        for finding in findings
        for values in [finding.explanation.importance]
        for cells in zip(features, values.tolist(), ranks(values).tolist(), strict=True)
    )
    write_csv(path, ["dataset", "method", "feature", "value", "rank"], rows)


def write_reference(path: Path, features: Sequence[str], reference: Iterable[Reference]) -> None:
    rows = (
        (part.dataset, *cells)
        for part in reference
        for cells in zip(features, part.values.tolist(), strict=True)
    )
    write_csv(path, ["dataset", "feature", "value"], rows)


def write_prediction_changes(path: Path, maps: Mapped) -> None:
    rows = (
        (image, *cells)
        for image, changes in zip(maps.names, maps.changes.tolist(), strict=True)
        for cells in zip(maps.methods, changes, strict=True)
    )
    write_csv(path, ["image", "method", "value"], rows)
