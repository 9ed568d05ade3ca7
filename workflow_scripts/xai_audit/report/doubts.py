"""Reasons to read a study's figures with care."""

import numpy as np

from xai_audit.core.errors import count, listing
from xai_audit.core.scores import SCORES
from xai_audit.metrics.reference import self_agreement
from xai_audit.verdict.summary import Summary

WEAK_AGREEMENT = 0.3


def doubts_about(summary: Summary) -> list[str]:
    evidence, doubts = summary.evidence, []
    weak = [q for q in summary.qualities if SCORES[q.score].loss(q.value, q.baseline) <= 0]
    for score in dict.fromkeys(quality.score for quality in weak):
        where = listing(quality.dataset for quality in weak if quality.score == score)
        doubts.append(
            f"By {score}, the model is no better than {SCORES[score].baseline} on {where}. "
            "Its explanations describe the model, and may say nothing of the data."
        )
    if len(evidence.datasets) < 3:
        doubts.append(
            f"With {count(len(evidence.datasets), 'data set')}, some or all intervals are missing."
        )
    if evidence.reference is not None and len(evidence.datasets) > 1:
        agreement = self_agreement(evidence.reference)
        if not agreement >= WEAK_AGREEMENT:
            found = f"agrees with itself across data sets at a Spearman of only {agreement:.2f}"
            if np.isnan(agreement):
                found = "is the same for all features"
            doubts.append(
                f"Drop-column importance {found}. It is mostly noise here, so single_spearman, "
                "ratio_std and covariance, which compare with it, mean little or nothing."
            )
    return doubts
