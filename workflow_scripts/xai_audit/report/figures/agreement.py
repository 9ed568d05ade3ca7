"""Figures of how methods agree with themselves and with each other."""

import numpy as np

from xai_audit.metrics.agreement import correlations, shared_features
from xai_audit.metrics.base import Evidence
from xai_audit.metrics.distances import between_methods
from xai_audit.report.captions import Caption
from xai_audit.report.figures import charts
from xai_audit.report.figures.charts import Drawn
from xai_audit.report.figures.judging import REFERENCE
from xai_audit.support.arrays import Array
from xai_audit.support.orders import kendall_distances
from xai_audit.support.seeds import stream
from xai_audit.verdict.summary import Summary

MOST_PAIRS = 20_000


def _violins(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence = summary.evidence
    measured = set(summary.measures)
    unit = "Kendall distance"
    results = "orders on every two data sets"
    scale = " 0 is the same order, and 0.5 is chance."
    if evidence.unit == "image":
        unit = "difference in points"
        results = "prediction changes on two images"
        scale = ""
        samples = {method: values[:, 0] for method, values in evidence.importances.items()}
        reading = "How far the logit moves when the image is multiplied by the map."
        caption = Caption("agreement", "prediction_change", "Prediction change", reading, True)
        yield caption, charts.violins(samples, colours, "percent")
    axis = f"{unit}; lower is better"
    if "stability" in measured:
        samples = {
            method: _pairs(evidence, values) for method, values in evidence.importances.items()
        }
        reading = f"Distances between one method's {results}. The dot is their mean.{scale}"
        yield (
            Caption("agreement", "stability", "stability", reading, True),
            charts.violins(samples, colours, axis),
        )
    if "consistency" not in measured:
        return
    distances = between_methods(evidence)
    samples = {method: some.ravel() for method, some in evidence.to_others(distances).items()}
    reading = "Distances to each other method on the same data set. The dot is their mean."
    yield (
        Caption("agreement", "consistency", "consistency", reading, True),
        charts.violins(samples, colours, axis),
    )
    if "stability" in measured:
        methods = list(evidence.importances)
        steadiest = min(evidence.real, key=lambda m: summary.estimates["stability"][m].value)
        to_it = zip(methods, distances[:, methods.index(steadiest)].T, strict=True)
        samples = {method: some for method, some in to_it if method != steadiest}
        title = f"Distance to {steadiest}, the most stable method"
        caption = Caption("agreement", "to_most_stable", title, "One distance per data set.", True)
        yield caption, charts.violins(samples, colours, axis)


def _pairs(evidence: Evidence, values: Array) -> Array:
    size = len(values)
    if not evidence.maps:
        return kendall_distances(values)[np.triu_indices(size, k=1)]
    first, steps = stream(0, "pairs").integers([0, 1], size, (MOST_PAIRS, 2)).T
    return np.abs(values[first, 0] - values[(first + steps) % size, 0])


def _matrices(summary: Summary, colours: dict[str, str]) -> Drawn:
    evidence = summary.evidence
    names = list(summary.evidence.importances)
    if evidence.maps:
        matrix, title = evidence.maps.similarity, "Correlation between methods"
        reading = f"Of their values, averaged over {evidence.unit}s. 1 is the same values."
    else:
        every = evidence.by_split
        if evidence.reference is not None and not np.isnan(evidence.reference).any():
            names = [*names, REFERENCE]
            every = np.hstack([every, evidence.reference[:, None]])
        matrix = correlations(every)
        title = "Spearman correlation between methods"
        reading = "Over all features, averaged over data sets. 1 is the same order."
    if len(names) > 1:
        figure = charts.heat_map(matrix.mean(axis=0), names, names, 1, "z.2f")
        yield Caption("agreement", "similarity", title, reading), figure
    if "feature_agreement" in summary.measures:
        names = list(evidence.importances)
        title = f"Shared features among the top {evidence.k}"
        figure = charts.heat_map(shared_features(evidence).mean(axis=0), names, names, 1, "z.2f")
        reading = "As a share, averaged over data sets. 1 is the same features in any order."
        yield Caption("agreement", "shared_features", title, reading), figure


DRAWERS = (_violins, _matrices)
