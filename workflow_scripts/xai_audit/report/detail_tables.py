"""The CSV files of one method's job: values per row, curves and rules."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from xai_audit.core.files import write_csv
from xai_audit.core.results import Finding
from xai_audit.core.types import Array

_Rows = Iterator[Sequence[Any]]


def write_details(folder: Path, features: list[str], findings: Sequence[Finding]) -> None:
    folder.mkdir()
    keys = ["dataset", "row"]

    def write(
        name: str, header: list[str], parts: list[_Rows], numbers_from: int | None = None
    ) -> None:
        if parts:
            write_csv(folder / name, header, itertools.chain(*parts), numbers_from)

    for name, field in (("rows.csv", "per_row"), ("standard_errors.csv", "per_row_errors")):
        found = ((finding, getattr(finding.explanation, field)) for finding in findings)
        parts = [_per_row(finding, values) for finding, values in found if values is not None]
        write(name, [*keys, *features], parts, numbers_from=len(keys))
    curves = [_curves(finding) for finding in findings if finding.explanation.curves]
    write("curves.csv", ["dataset", "feature", "output", "position", "value", "effect"], curves)
    rules = [_rules(finding) for finding in findings if finding.explanation.rules]
    write("rules.csv", [*keys, "rule", "outcome", "precision", "coverage", "confirmed"], rules)


def _per_row(finding: Finding, values: Array) -> _Rows:
    assert finding.row_ids is not None
    for row, line in zip(finding.row_ids.tolist(), values + 0.0, strict=True):
        yield finding.dataset, row, *line.tolist()


def _curves(finding: Finding) -> _Rows:
    for curve in finding.explanation.curves:
        start = (finding.dataset, curve.feature, curve.output)
        positions = curve.positions.tolist()
        for cells in zip(positions, curve.labels or positions, curve.effects.tolist(), strict=True):
            yield *start, *cells
        if curve.if_missing is not None:
            yield *start, "", "(missing)", curve.if_missing


def _rules(finding: Finding) -> _Rows:
    explanation = finding.explanation
    assert finding.row_ids is not None and explanation.rule_of_row is not None
    for row, number in zip(finding.row_ids.tolist(), explanation.rule_of_row, strict=True):
        rule = explanation.rules[number]
        measured = rule.precision, rule.coverage, rule.confirmed
        yield finding.dataset, row, rule.words, rule.outcome, *measured
