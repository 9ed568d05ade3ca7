"""Figures of what the methods say of the features."""

import numpy as np

from xai_audit.core.attribution import by_method
from xai_audit.report.captions import Caption
from xai_audit.report.figures import charts
from xai_audit.report.figures.charts import Drawn
from xai_audit.report.figures.effects import curve_panels
from xai_audit.verdict.leaders import mean_shares
from xai_audit.verdict.summary import Summary

MOST_FEATURES = 20
MOST_CURVES = 8


def importances(summary: Summary) -> Drawn:
    evidence = summary.evidence
    shown = [evidence.features.index(name) for name in list(summary.vote.features)[:MOST_FEATURES]]
    percent = 100 * np.column_stack(list(mean_shares(evidence).values()))[shown]
    rows = [evidence.features[column] for column in shown]
    limit = np.abs(percent).max() or 1
    caption = Caption(
        "importance",
        "importance",
        "Share of each method's importance, in percent",
        "A column that looks unlike the others is a method that tells another story. Shares are "
        "averaged over data sets. Orange is negative: changing the feature improved the score.",
    )
    yield caption, charts.heat_map(percent, rows, list(evidence.importances), limit, "z.1f")


def effects(summary: Summary) -> Drawn:
    for method, own in by_method(summary.attributions).items():
        per_class = len({curve.output for curve in own[0].explanation.curves}) > 1
        shown = own[:1] if per_class else own
        curves = [curve for attribution in shown for curve in attribution.explanation.curves]
        means = summary.evidence.importances[method].mean(axis=0)
        order = np.argsort(-means, kind="stable")[:MOST_CURVES]
        features = (summary.evidence.features[column] for column in order)
        panels = {
            name: some for name in features if (some := [c for c in curves if c.feature == name])
        }
        if not panels:
            continue
        reading = (
            f"One line per class, on {own[0].split}."
            if per_class
            else f"One line or dot per data set. It shows the {curves[0].output}, less its mean."
        )
        if any(curve.if_missing is not None for some in panels.values() for curve in some):
            reading += " A cross at the right edge is the effect of a missing value."
        caption = Caption("effects", f"effects_{method}", f"The curves of {method}", reading)
        yield caption, curve_panels(panels, named=per_class)
