"""Which features lead."""

from dataclasses import dataclass

import numpy as np

from xai_audit.metrics.base import Evidence
from xai_audit.metrics.reference import shares
from xai_audit.support.arrays import Array
from xai_audit.verdict.intervals import Estimate, estimate
from xai_audit.verdict.summary import Summary


@dataclass(frozen=True)
class Vote:
    """The features' mean share of importance, by the methods that can be trusted."""

    question: str | None
    """The one whose winners vote. None if no question has any, and all methods vote."""
    methods: list[str]
    features: dict[str, Estimate]
    """From the largest share down."""


def vote(summary: Summary) -> Vote:
    evidence = summary.evidence
    won = [
        (name, found.winners) for name, found in summary.verdict.answers.items() if found.winners
    ]
    everyone = [
        m for m in evidence.real or evidence.importances if m not in summary.verdict.repeats
    ]
    question, methods = won[0] if won else (None, everyone)
    mean = np.mean([shares(evidence.importances[method]) for method in methods], axis=0)
    order = np.argsort(-mean.mean(axis=0), kind="stable")[: len(evidence.features)]
    return Vote(question, methods, {evidence.features[c]: estimate(mean[:, c]) for c in order})


def mean_shares(evidence: Evidence) -> dict[str, Array]:
    """Per method and feature, the share of the method's importance, averaged over data sets."""
    return {method: shares(values).mean(axis=0) for method, values in evidence.importances.items()}
