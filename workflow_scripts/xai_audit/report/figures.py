"""The figures of a study, each with a line on how to read it."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from xai_audit.core.orders import kendall_distances, spearman
from xai_audit.core.types import Finding
from xai_audit.metrics.base import TOP_FEATURES, Evidence
from xai_audit.metrics.distances import between_methods, to_other_methods
from xai_audit.metrics.reference import shares
from xai_audit.report import charts
from xai_audit.report.captions import Caption
from xai_audit.report.leaders import leading_features, mean_shares
from xai_audit.verdict.intervals import estimate
from xai_audit.verdict.summary import Summary

MOST_FEATURES = 20
MOST_CURVES = 9
REFERENCE = "drop-column"

Drawn: TypeAlias = Iterator[tuple[Caption, Figure]]

_AGAINST_REFERENCE = {
    "single_spearman": "Does the method order the reference's top features as the reference does?",
    "ratio_std": "Is the method's share of importance in proportion to the reference?",
    "covariance": "Does the method give large shares where the reference is large?",
}


def draw_all(summary: Summary, findings: Sequence[Finding], folder: Path) -> list[Caption]:
    captions, colours = [], _colours(summary.evidence)
    with matplotlib.rc_context(charts.STYLE):
        drawers = (_importances, _drop_curves, _criteria, _reference, _violins, _similarity)
        drawn = [*(draw(summary, colours) for draw in drawers), _effects(summary, findings)]
        for caption, figure in itertools.chain(*drawn):
            charts.write(figure, folder / f"{caption.name}.svg")
            captions.append(caption)
    return captions


def _colours(evidence: Evidence) -> dict[str, str]:
    palette = itertools.cycle(charts.PALETTE)
    return {
        m: charts.GREY if m in evidence.controls else next(palette) for m in evidence.importances
    }


def _importances(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence = summary.evidence
    shown = leading_features(evidence, MOST_FEATURES)
    percent = 100 * np.column_stack(list(mean_shares(evidence).values()))[shown]
    rows, limit = [evidence.features[column] for column in shown], np.abs(percent).max() or 1
    caption = Caption(
        "importance",
        "importance",
        "Share of each method's importance, in percent",
        "A column that looks unlike the others is a method that tells another story. Shares are "
        "averaged over data sets. Red is negative: changing the feature improved the score.",
    )
    yield caption, charts.heat_map(percent, rows, list(evidence.importances), limit, "z.1f")


def _effects(summary: Summary, findings: Sequence[Finding]) -> Drawn:
    for method, importances in summary.evidence.importances.items():
        own = [finding for finding in findings if finding.method == method]
        per_class = len({curve.output for curve in own[0].explanation.curves}) > 1
        curves = [
            c for finding in own[: 1 if per_class else None] for c in finding.explanation.curves
        ]
        if not curves:
            continue
        order = np.argsort(-importances.mean(axis=0), kind="stable")[:MOST_CURVES]
        features = (summary.evidence.features[column] for column in order)
        panels = {
            name: some for name in features if (some := [c for c in curves if c.feature == name])
        }
        reading = (
            f"One line per class, on {own[0].dataset}."
            if per_class
            else f"One line per data set. The height is the {curves[0].output}, less its mean."
        )
        if any(curve.if_missing is not None for some in panels.values() for curve in some):
            reading += " A cross at the right edge is the effect of a missing value."
        caption = Caption("effects", f"effects_{method}", f"The curves of {method}", reading)
        yield caption, charts.curve_panels(panels, named=per_class)


def _drop_curves(summary: Summary, colours: dict[str, str]) -> Drawn:
    if not summary.evidence.curves:
        return
    whole = _whole_model_score(summary)
    series = {m: np.append(whole, c.mean(axis=0)) for m, c in summary.evidence.curves.items()}
    caption = Caption(
        "retraining",
        "drop_curves",
        "The score as each method's top features are dropped",
        "The model is trained anew at each point. The sooner a line leaves its start, the better "
        "the method found what the task needs.",
    )
    yield caption, charts.lines(series, colours, "features dropped", str(summary.evidence.score))


def _criteria(summary: Summary, colours: dict[str, str]) -> Drawn:
    questions = {
        "cumulative_auc": "The mean height of each line above. Bars start at the whole model's "
        "score, so their length is the damage done.",
        **_AGAINST_REFERENCE,
    }
    for name, question in questions.items():
        if name in summary.measures:
            axis = f"{summary.measures[name].better} is better"
            origin = _whole_model_score(summary) if name == "cumulative_auc" else 0
            figure = charts.bars(summary.estimates[name], colours, axis, origin)
            yield Caption("retraining", name, name, question, narrow=True), figure


def _reference(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence = summary.evidence
    if evidence.reference is None:
        return
    every = {REFERENCE: shares(evidence.reference).mean(axis=0), **mean_shares(evidence)}
    shown = np.argsort(-every[REFERENCE], kind="stable")[:TOP_FEATURES]
    panels = {name: 100 * values[shown] for name, values in every.items()}
    caption = Caption(
        "retraining",
        "reference",
        "The reference's top features, and each method's share for them, in percent",
        "A method that agrees with retraining has bars that shrink from top to bottom.",
    )
    yield caption, charts.bar_panels(panels, [evidence.features[c] for c in shown], colours)


def _violins(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence, axis = summary.evidence, "Kendall distance; lower is better"
    if "stability" in summary.measures:
        pairs = np.triu_indices(len(evidence.datasets), k=1)
        samples = {
            m: kendall_distances(values)[pairs] for m, values in evidence.importances.items()
        }
        reading = (
            "Distances between one method's orders on every two data sets. The dot is their mean. "
            "0 is the same order, and 0.5 is chance."
        )
        caption = Caption("agreement", "stability", "stability", reading, narrow=True)
        yield caption, charts.violins(samples, colours, axis)
    if "consistency" in summary.measures:
        samples = {m: distances.ravel() for m, distances in to_other_methods(evidence).items()}
        reading = "Distances to each other method on the same data set. The dot is their mean."
        caption = Caption("agreement", "consistency", "consistency", reading, narrow=True)
        yield caption, charts.violins(samples, colours, axis)
    if {"stability", "consistency"} <= set(summary.measures):
        methods, stabilities = list(evidence.importances), summary.estimates["stability"]
        real = [method for method in methods if method not in evidence.controls]
        steadiest = min(real, key=lambda method: stabilities[method].value)
        distances = between_methods(evidence)[:, methods.index(steadiest)].T
        samples = {m: d for m, d in zip(methods, distances, strict=True) if m != steadiest}
        title = f"Distance to {steadiest}, the most stable method"
        caption = Caption("agreement", "to_most_stable", title, "One distance per data set.", True)
        yield caption, charts.violins(samples, colours, axis)


def _similarity(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence = summary.evidence
    every = dict(evidence.importances)
    if evidence.reference is not None:
        every[REFERENCE] = evidence.reference
    if len(every) < 2:
        return
    matrix = np.array(
        [
            [estimate(np.array(list(map(spearman, a, b)))).value for b in every.values()]
            for a in every.values()
        ]
    )
    caption = Caption(
        "agreement",
        "similarity",
        "Spearman correlation between methods",
        "Over all features, averaged over data sets. 1 is the same order. A blank is undefined, "
        "because one side tied every feature.",
    )
    yield caption, charts.heat_map(matrix, list(every), list(every), 1, "z.2f")


def _whole_model_score(summary: Summary) -> float:
    return float(np.mean([q.value for q in summary.qualities if q.score == summary.evidence.score]))
