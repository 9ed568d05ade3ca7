"""The CSV files of one method's job: values per row, curves and rules."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from xai_audit.core.files import write_csv
from xai_audit.core.types import Array, Finding

_Rows = Iterator[Sequence[Any]]


def write_details(folder: Path, features: list[str], findings: Sequence[Finding]) -> None:
    folder.mkdir()
    keys = ["dataset", "row"]
    tables: dict[str, tuple[list[str], list[_Rows]]] = {
        "rows.csv": (
            [*keys, *features],
            [
                _per_row(f, values)
                for f in findings
                if (values := f.explanation.per_row) is not None
            ],
        ),
        "standard_errors.csv": (
            [*keys, *features],
            [_per_row(f, v) for f in findings if (v := f.explanation.per_row_errors) is not None],
        ),
        "curves.csv": (
            ["dataset", "feature", "output", "position", "value", "effect"],
            [_curves(finding) for finding in findings if finding.explanation.curves],
        ),
        "rules.csv": (
            [*keys, "rule", "outcome", "precision", "coverage", "confirmed"],
            [_rules(finding) for finding in findings if finding.explanation.rules],
        ),
    }
    for name, (header, parts) in tables.items():
        if parts:
            write_csv(folder / name, header, (row for part in parts for row in part))


def _per_row(finding: Finding, values: Array) -> _Rows:
    assert finding.row_ids is not None
    for row, line in zip(finding.row_ids.tolist(), values + 0.0, strict=True):
        yield finding.dataset, row, *line.tolist()


def _curves(finding: Finding) -> _Rows:
    for curve in finding.explanation.curves:
        start, positions = (finding.dataset, curve.feature, curve.output), curve.positions.tolist()
        for cells in zip(positions, curve.labels or positions, curve.effects.tolist(), strict=True):
            yield *start, *cells
        if curve.if_missing is not None:
            yield *start, "", "(missing)", curve.if_missing


def _rules(finding: Finding) -> _Rows:
    explanation = finding.explanation
    assert finding.row_ids is not None and explanation.rule_of_row is not None
    for row, number in zip(finding.row_ids.tolist(), explanation.rule_of_row, strict=True):
        rule = explanation.rules[number]
        yield (
            finding.dataset,
            row,
            rule.words,
            rule.outcome,
            rule.precision,
            rule.coverage,
            rule.confirmed,
        )
