"""Which features lead."""

from dataclasses import astuple, dataclass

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
    """The one whose winners vote. Without any, all vote that are not ruled out."""
    methods: list[str]
    features: dict[str, Estimate]
    """From the largest share down."""


def vote(evidence: Evidence, answers: dict[str, Answer], everyone: list[str]) -> Vote:
    """A feature's interval spans those of all voters, so that it shows where they disagree."""
    won = ((q, answers[q].winners) for q in ("model", "rows", "task") if q in answers)
    question, methods = next(((name, some) for name, some in won if some), (None, everyone))
    if question is None and "model" in answers:
        methods = answers["model"].undecided or everyone
    each = np.array([shares(evidence.importances[method]) for method in methods])
    means = each.mean(axis=(0, 1))
    features = {}
    for column in np.argsort(-means, kind="stable")[: len(evidence.features)]:
        ends = np.array([astuple(estimate(own)) for own in each[..., column]])
        low, high = np.nanmin(ends), np.nanmax(ends)
        known = len(methods) > 1 or not np.isnan(ends).any()
        features[evidence.features[column]] = Estimate(means[column], *(low, high) * known)
    return Vote(question, methods, features)


def mean_shares(evidence: Evidence) -> dict[str, Array]:
    """Per method and feature, the share of the method's importance, averaged over data sets."""
    return {method: shares(values).mean(axis=0) for method, values in evidence.importances.items()}
