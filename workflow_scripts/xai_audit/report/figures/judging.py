"""Figures of the questions: what the fixed model does, and what a retrained one does."""

from dataclasses import replace
from typing import Literal

import numpy as np

from xai_audit.metrics.base import Curves
from xai_audit.metrics.reference import TOP_FEATURES, shares
from xai_audit.report.captions import Caption
from xai_audit.report.figures import charts
from xai_audit.report.figures.canvas import Canvas
from xai_audit.report.figures.charts import Drawn
from xai_audit.verdict.leaders import mean_shares
from xai_audit.verdict.summary import Summary

REFERENCE = "drop-column"
_BAND = " Winners are bold, and the grey band spans the random orders."
_WAYS: dict[Literal["deletion", "insertion"], tuple[str, str]] = {
    "deletion": ("removed", "The sooner a line rises, the more the model needs what went first."),
    "insertion": ("restored", "The sooner a line falls, the more of the output those explain."),
}
_QUESTIONS = {
    "cumulative_auc": "The mean height of each line above. Bars start at the whole model's score, "
    "so their length is the damage done.",
    "single_spearman": "Does the method order the reference's top features as the reference does?",
    "ratio_std": "Is the method's share of importance in proportion to the reference?",
    "covariance": "Does the method give large shares where the reference is large?",
}


def _removal_curves(summary: Summary, colours: dict[str, str]) -> Drawn:
    what = {"image": "share of the pixels", "text": "share of the words"}.get(
        summary.evidence.unit, "features"
    )
    band = " Winners are bold." if summary.evidence.maps else _BAND
    for way, (done, reading) in _WAYS.items():
        if (answer := summary.verdict.answers.get("model")) and f"{way}_auc" in summary.measures:
            axes = f"{what} {done}, most important first", "change of the output"
            figure = _mean_lines(summary.evidence.removal(way), answer.winners, colours, *axes)
            yield Caption("model", f"{way}_curves", way.capitalize(), reading + band), figure


def _drop_curves(summary: Summary, colours: dict[str, str]) -> Drawn:
    if (curves := summary.evidence.retrained) is None or not (
        answer := summary.verdict.answers.get("task")
    ):
        return
    caption = Caption(
        "task",
        "drop_curves",
        "The score as each method's top features are dropped",
        "The model is trained anew at each point. The sooner a line leaves its start, the better "
        "the method found what the task needs." + _BAND,
    )
    from_whole = curves.map(lambda lines: np.insert(lines, 0, curves.whole, axis=-1))
    from_whole = replace(from_whole, steps=np.append(0, curves.steps))
    axes = "features dropped", str(summary.evidence.score)
    yield caption, _mean_lines(from_whole, answer.winners, colours, *axes)


def _criteria(summary: Summary, colours: dict[str, str]) -> Drawn:
    curves = summary.evidence.retrained
    for name, question in _QUESTIONS.items():
        if name in summary.measures:
            axis = f"{summary.measures[name].better} is better"
            origin = curves.whole if curves and name == "cumulative_auc" else 0
            figure = charts.bars(summary.estimates[name], colours, axis, origin)
            yield Caption("task", name, name, question, narrow=True), figure


def _reference(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence = summary.evidence
    if evidence.reference is None:
        return
    every = {REFERENCE: shares(evidence.reference).mean(axis=0), **mean_shares(evidence)}
    shown = np.argsort(-every[REFERENCE], kind="stable")[:TOP_FEATURES]
    panels = {name: 100 * values[shown] for name, values in every.items()}
    caption = Caption(
        "task",
        "reference",
        "The reference's top features, and each method's share for them, in percent",
        "A method that agrees with retraining has bars that shrink from top to bottom.",
    )
    yield caption, charts.bar_panels(panels, [evidence.features[c] for c in shown], colours)


def _randomisation(summary: Summary, colours: dict[str, str]) -> Drawn:
    readings = {
        "randomisation": ("all weights", "Near 1, they owe nothing to what the model learned."),
        "randomisation_last_layer": ("the last layer", "Near 1, they ignore the class."),
    }
    for name, (what, reading) in readings.items():
        if name in summary.measures:
            figure = charts.bars(summary.estimates[name], colours, "correlation; lower is better")
            yield (
                Caption("model", name, f"Values before and after shuffling {what}", reading, True),
                figure,
            )


def _mean_lines(curves: Curves, bold: list[str], colours: dict[str, str], x: str, y: str) -> Canvas:
    """Over data sets: each method's curve, and the lowest and highest of the random orders."""
    means = curves.map(lambda lines: np.nanmean(lines, axis=0))
    band = None if means.chance is None else np.quantile(means.chance, [0, 1], axis=0)
    return charts.lines(curves.steps, means.methods, band, bold, colours, x, y)


DRAWERS = (_removal_curves, _randomisation, _drop_curves, _criteria, _reference)
