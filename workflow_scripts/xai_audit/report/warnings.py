"""Reasons to read a study's figures with care."""

from collections.abc import Iterator

import numpy as np

from xai_audit.common.scores import SCORES
from xai_audit.metrics.reference import shares
from xai_audit.support.errors import count, in_prose, listing
from xai_audit.verdict.answers import FEWEST_DATASETS, Status
from xai_audit.verdict.summary import Summary

WEAK_AGREEMENT = 0.3
WEAK_ACCURACY = 0.3
UNMOVED_MAP = 0.8


def warnings_about(summary: Summary) -> list[str]:
    return [
        *_weak_model(summary),
        *summary.overview.warnings,
        *_few_splits(summary),
        *_noisy_reference(summary),
        *_copies(summary),
        *_controls(summary),
        *_maps(summary),
    ]


def _few_splits(summary: Summary) -> Iterator[str]:
    if (splits := len(summary.evidence.splits)) < FEWEST_DATASETS:
        also = ", and some or all intervals are missing" if splits < 3 else ""
        few = count(splits, summary.evidence.unit)
        yield f"With {few}, no method is tested against chance{also}."


def _weak_model(summary: Summary) -> Iterator[str]:
    scored = [quality for quality in summary.qualities if not np.isnan(quality.value)]
    weak = [q for q in scored if SCORES[q.score].loss(q.value, q.baseline) <= 0]
    for score in dict.fromkeys(quality.score for quality in weak):
        where = listing(quality.split for quality in weak if quality.score == score)
        yield (
            f"By {score}, the model is no better than {SCORES[score].baseline} on {where}. "
            "Its explanations describe the model, and may say nothing of the data."
        )
    if any(quality.given for quality in weak):
        yield (
            "If the model does better in your hands, it does not get here what it gets there. "
            "XGBoost's own files keep no `missing` value such as -999: save the estimator with "
            "joblib instead. No file keeps a `base_margin`, an `init_score`, or preprocessing "
            'outside a pipeline: apply them in a function, and name it as "file.py:predict". '
            "A model without column names needs the table's columns in the order of its "
            "training, and `classes` gives the order of its outputs."
        )


def _noisy_reference(summary: Summary) -> Iterator[str]:
    evidence, ceiling = summary.evidence, summary.ceiling
    if (
        evidence.reference is not None
        and len(evidence.splits) > 1
        and not ceiling >= WEAK_AGREEMENT
    ):
        found = f"agrees with itself across data sets at a Spearman of only {ceiling:.2f}"
        if np.isnan(ceiling):
            found = "is the same for all features"
        yield (
            f"Drop-column importance {found}. It is mostly noise here, so single_spearman, "
            "ratio_std and covariance, which compare with it, mean little or nothing."
        )


def _copies(summary: Summary) -> Iterator[str]:
    """Near-copies that the model leans on, and that retraining does not miss one at a time."""
    evidence, answers = summary.evidence, summary.verdict.answers
    copies = summary.overview.copies
    used = summary.vote.features
    leading = list(used)[: evidence.k]
    sets = [[name for name in used if name in some] for some in copies if set(some) & set(leading)]
    if evidence.reference is not None:
        missed = dict(zip(evidence.features, shares(evidence.reference).mean(axis=0), strict=True))
        sets = [
            s for s in sets if sum(map(missed.__getitem__, s)) < sum(used[n].value for n in s) / 2
        ]
    elif len(answers) < 2 or set(answers["model"].winners) == set(answers["task"].winners):
        return
    if sets:
        named = "; ".join(in_prose(s) if len(s) < 5 else listing(s, 3) for s in sets[:3])
        yield (
            f"The two questions differ over near-copies ({named}). This model uses them, but one "
            "retrained without one leans on another. To judge them together, declare `groups`."
        )


def _controls(summary: Summary) -> Iterator[str]:
    for name, answer in summary.verdict.answers.items():
        for method, found in answer.standings.items():
            as_good = found.p_worse >= answer.worse_level and found.p_chance <= answer.chance_level
            if answer.winners and found.status == Status.CONTROL and as_good:
                yield f"On the {name} question, the control {method} does as well as the best."


def _maps(summary: Summary) -> Iterator[str]:
    if (maps := summary.evidence.maps) is None:
        return
    images = len(summary.evidence.splits)
    if maps.right < WEAK_ACCURACY * images or maps.right <= maps.majority < images:
        yield (
            f"The model predicts the label of only {maps.right:,} of {images:,} images, which is "
            "poor or no better than the majority class. Check the order of its classes, and its "
            "preprocessing."
        )
    empty = zip(summary.evidence.importances, maps.degenerate.sum(axis=0).tolist(), strict=True)
    if found := [f"{method} on {count(times, 'image')}" for method, times in empty if times]:
        yield f"Some maps are degenerate, with nothing lit: {listing(found)}."
    after = summary.estimates.get("randomisation", {})
    if unmoved := [m for m in summary.evidence.real if m in after and after[m].value > UNMOVED_MAP]:
        yield f"The maps of {in_prose(unmoved)} hardly change when the weights are shuffled."
