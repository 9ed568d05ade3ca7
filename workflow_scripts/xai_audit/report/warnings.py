"""Reasons to read a study's figures with care."""

from collections.abc import Iterator

import numpy as np

from xai_audit.common.scores import SCORES
from xai_audit.metrics.reference import shares
from xai_audit.support.errors import count, in_prose, listing
from xai_audit.verdict.answers import Status
from xai_audit.verdict.leaders import mean_shares
from xai_audit.verdict.summary import Summary

WEAK_AGREEMENT = 0.3
WEAK_ACCURACY = 0.3
FEWEST_ROWS = 100
SURELY_ABOVE_CHANCE = 0.002


def warnings_about(summary: Summary) -> list[str]:
    return [*about_the_verdict(summary), *about_the_papers_metrics(summary)]


def about_the_verdict(summary: Summary) -> list[str]:
    return [
        *_weak_model(summary),
        *summary.overview.warnings,
        *_subgroups(summary),
        *_thin_evidence(summary),
        *_copies(summary),
        *dict.fromkeys(_controls(summary)),
        *_maps(summary),
    ]


def _subgroups(summary: Summary) -> Iterator[str]:
    for level in summary.levels:
        for method, elsewhere in level.elsewhere.items():
            yield (
                f"{method} does worse where {level.name}: its fidelity there is "
                f"{level.fidelity[method].value:z.0f}%, against {elsewhere:z.0f}% elsewhere."
            )


def _thin_evidence(summary: Summary) -> Iterator[str]:
    evidence, answers = summary.evidence, summary.verdict.answers
    if (units := min((a.gains.units for a in answers.values()), default=FEWEST_ROWS)) < FEWEST_ROWS:
        few = count(units, evidence.unit if evidence.maps else "independent row")
        more = {"image": "`judge_images`", "text": "`explain_rows`"}.get(
            evidence.unit, "`judge_rows`"
        )
        yield (
            f"The evidence is thin: a verdict rests on only {few}. With fewer than {FEWEST_ROWS}, "
            f"good methods often stay undecided. Give more data, or raise {more}."
        )
    if names := [q for q, a in answers.items() if a.has_scale and not a.chance_tested]:
        yield (
            f"On the {in_prose(names)} question, there are too few random orders and data sets to "
            "tell a good order from a lucky one. Raise `random_orders`."
        )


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
            "joblib instead. No file keeps a base_margin, an init_score, or preprocessing "
            'outside a pipeline: apply them in a function, and name it as "file.py:predict". '
            "A model without column names needs the table's columns in the order of its "
            "training, and `classes` gives the order of its outputs."
        )


def about_the_papers_metrics(summary: Summary) -> Iterator[str]:
    evidence, ceiling = summary.evidence, summary.ceiling
    if (splits := len(evidence.splits)) < 3 and not evidence.maps:
        yield f"With {count(splits, 'data set')}, some of the papers' metrics have no interval."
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
    evidence, named = summary.evidence, []
    if evidence.retrained is None and evidence.reference is None:
        return
    missed = np.zeros(len(evidence.features))
    if evidence.reference is not None:
        missed = shares(evidence.reference).mean(axis=0)
    used = [some for method, some in mean_shares(evidence).items() if method in evidence.real]
    for names in summary.overview.copies:
        own = np.isin(evidence.features, names)
        leaning = (some for some in used if own[np.argsort(-some)[: evidence.k]].any())
        if any(missed[own].sum() < some[own].sum() / 2 for some in leaning):
            named.append(in_prose(names) if len(names) < 5 else listing(names, 3))
    if named:
        yield (
            f"Some features are near-copies ({'; '.join(named[:3])}). This model uses them, but a "
            "model that is retrained without one leans on another, so the best methods can "
            "differ. To judge them together, declare `groups`."
        )


def _controls(summary: Summary) -> Iterator[str]:
    """Each comparison is of two methods alone, so that a third cannot hide it."""
    for name, answer in summary.verdict.answers.items():
        for control in answer.having(Status.CONTROL):
            below = list(answer.standings)[list(answer.standings).index(control) :]
            beaten = [method for method in below if method in summary.evidence.real]
            if beaten and answer.standings[control].p_chance <= SURELY_ABOVE_CHANCE:
                where = "" if summary.evidence.maps else f" on the {name} question"
                yield f"The control {control} does as well as {in_prose(beaten)}{where}."


def _maps(summary: Summary) -> Iterator[str]:
    if (maps := summary.evidence.maps) is None:
        return
    images = len(summary.evidence.splits)
    if maps.right < WEAK_ACCURACY * images or maps.right <= maps.majority < images:
        yield (
            f"The model predicts the label of only {maps.right:,} of {images:,} {maps.unit}s, "
            "which is poor or no better than the majority class. Check the order of its classes, "
            "and its preprocessing."
        )
    results = "maps" if maps.unit == "image" else "values"
    empty = zip(summary.evidence.importances, maps.degenerate.sum(axis=0).tolist(), strict=True)
    if found := [f"{method} on {count(times, maps.unit)}" for method, times in empty if times]:
        yield f"Some {results} are degenerate, with nothing lit: {listing(found)}."
    suspects = summary.verdict.suspects
    for what in dict.fromkeys(suspects.values()):
        unmoved = in_prose([method for method in suspects if suspects[method] == what])
        yield (
            f"The {results} of {unmoved} hardly change when {what} are shuffled, so they "
            f"describe the {maps.unit} and not the decision."
        )
