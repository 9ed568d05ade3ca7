"""What each method looked at and what that cost, over all data sets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xai_audit.core.files import write_csv
from xai_audit.core.results import Effort, Finding

MOST_NOTES = 4


@dataclass(frozen=True)
class Work:
    rows_explained: int
    rows_available: int
    effort: Effort
    notes: list[str]
    figures: dict[str, float]


def by_method(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    for finding in findings:
        found[finding.method].append(finding)
    return dict(found)


def work_of(findings: Sequence[Finding]) -> Work:
    figures = [finding.explanation.figures for finding in findings]
    names = dict.fromkeys(name for some in figures for name in some)
    return Work(
        sum(finding.rows_explained for finding in findings),
        sum(finding.rows_available for finding in findings),
        sum((finding.effort for finding in findings), Effort()),
        list(dict.fromkeys(note for f in findings for note in f.explanation.notes))[:MOST_NOTES],
        {name: float(np.mean([some[name] for some in figures if name in some])) for name in names},
    )


def write_effort(path: Path, findings: Sequence[Finding]) -> None:
    works = {method: work_of(own) for method, own in by_method(findings).items()}
    rows = (
        (
            method,
            w.rows_explained,
            w.rows_available,
            w.effort.calls,
            w.effort.model_rows,
            w.effort.seconds,
        )
        for method, w in works.items()
    )
    header = ["method", "rows_explained", "rows_available", "model_calls", "model_rows", "seconds"]
    write_csv(path, header, rows)
