"""A study's evidence with its measures: all that tables, figures and the page are made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from xai_audit.core.types import Array, Finding, Quality, Retrained
from xai_audit.metrics.base import Evidence, Measure, Metric
from xai_audit.verdict.intervals import Estimate, estimate


@dataclass(frozen=True)
class Summary:
    evidence: Evidence
    qualities: list[Quality]
    measures: dict[str, Measure]
    estimates: dict[str, dict[str, Estimate]]
    """By measure and method."""


def gather(
    features: list[str],
    findings: Sequence[Finding],
    retrained: Sequence[Retrained] = (),
    qualities: Sequence[Quality] = (),
    controls: Sequence[str] = (),
    seed: int = 0,
) -> Evidence:
    datasets = list(dict.fromkeys(finding.dataset for finding in findings))
    methods = list(dict.fromkeys(finding.method for finding in findings))

    def stack(values: dict[tuple[str | None, str], Array], method: str | None) -> Array:
        return np.array([values[method, name] for name in datasets])

    importances: dict[tuple[str | None, str], Array] = {
        (f.method, f.dataset): f.explanation.importance for f in findings
    }
    refits = {(r.method, r.dataset): r.values for r in retrained}
    return Evidence(
        datasets,
        features,
        {method: stack(importances, method) for method in methods},
        controls=[method for method in methods if method in controls],
        seed=seed,
        score=qualities[0].score if qualities else None,
        reference=stack(refits, None) if (None, datasets[0]) in refits else None,
        curves={m: stack(refits, m) for m in methods if (m, datasets[0]) in refits},
    )


def summarise(evidence: Evidence, metrics: Iterable[Metric], qualities: list[Quality]) -> Summary:
    """A default metric that the data rules out is left out."""
    fitting = [metric for metric in metrics if not metric.misfit(evidence.offers)]
    measures = {m.name: m for metric in fitting for m in metric.function(evidence)}
    estimates = {
        name: {method: estimate(values, m.sampling) for method, values in m.values.items()}
        for name, m in measures.items()
    }
    return Summary(evidence, qualities, measures, estimates)
