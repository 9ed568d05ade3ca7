"""Which features lead."""

from dataclasses import dataclass

import numpy as np

from xai_audit.metrics.base import Evidence
from xai_audit.metrics.reference import shares
from xai_audit.support.arrays import Array
from xai_audit.verdict.answers import Answer
from xai_audit.verdict.intervals import Estimate, estimate


@dataclass(frozen=True)
class Vote:
    """The features' mean share of importance, by the methods that can be trusted."""

    question: str | None
    """The one whose winners vote. None if no question has any, and all methods vote."""
    methods: list[str]
    features: dict[str, Estimate]
    """From the largest share down."""


def vote(evidence: Evidence, answers: dict[str, Answer], everyone: list[str]) -> Vote:
    won = ((name, found.winners) for name, found in answers.items() if found.winners)
    question, methods = next(won, (None, everyone))
    mean = np.mean([shares(evidence.importances[method]) for method in methods], axis=0)
    order = np.argsort(-mean.mean(axis=0), kind="stable")[: len(evidence.features)]
    return Vote(question, methods, {evidence.features[c]: estimate(mean[:, c]) for c in order})


def mean_shares(evidence: Evidence) -> dict[str, Array]:
    """Per method and feature, the share of the method's importance, averaged over data sets."""
    return {method: shares(values).mean(axis=0) for method, values in evidence.importances.items()}
