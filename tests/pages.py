"""A study whose truth is known, and its page."""

from dataclasses import replace

import numpy as np

from builders import Function, LeastSquares, attribution_of, split_of, summary_of
from xai_audit import pipeline
from xai_audit.common.options import CumulativeOptions, JudgeOptions
from xai_audit.common.results import Quality, Reference
from xai_audit.common.stages import Shard
from xai_audit.config.catalogue import all_metrics
from xai_audit.core.split import Feature, Schema
from xai_audit.report.described import Described
from xai_audit.report.record import record_of
from xai_audit.report.study_page import study_page
from xai_audit.table.masker import ColumnMasker
from xai_audit.verdict.evidence import Measured

FEATURES = ["<script>alert(1)</script>", "$a_b$ & $", "bell\a"]
METHODS = ["_first", "<b>second</b>"]


def study(references=((3, 2, 1),) * 6, accuracy=0.9, features=FEATURES, methods=METHODS, sign=1):
    """The first features matter most, and each later method is noisier."""
    rng, truth = np.random.default_rng(0), np.linspace(3, 0.2, len(features))
    x = rng.normal(size=(max(20, 600 // len(references)), len(features)))
    schema = Schema(list(map(Feature, features)), "regression")
    splits = {
        f"d{n}": replace(split_of(x, x @ truth), name=f"d{n}", schema=schema)
        for n in range(len(references))
    }
    shard = Shard(
        [list(splits)],
        splits.get,
        dict.fromkeys(splits, Function(lambda x: x @ truth)),
        ColumnMasker,
    )
    said = [
        attribution_of(split, method, sign * x * truth[::sign] + n * rng.normal(size=x.shape))
        for split in splits.values()
        for n, method in enumerate(methods)
    ]
    options = CumulativeOptions(random_orders=10 if len(features) < 10 else 2)
    retrained = pipeline.retrain(shard, Leaning(truth), 1, said, options)
    reference = [Reference(d, np.array(r, float)) for d, r in zip(splits, references, strict=True)]
    qualities = [Quality(name, "r2", accuracy, 0.5) for name in splits]
    judged = pipeline.judge(shard, said, JudgeOptions(budget=100_000, random_orders=10))
    measured = Measured(said, qualities, judged, retrained, reference)
    return summary_of(features, measured, [m for m in all_metrics().values() if not m.ask_model])


class Leaning(LeastSquares):
    """Without some features, it keeps the weights of the rest."""

    def __init__(self, weights):
        self.weights = weights

    def without(self, split, whole=None):
        return lambda gone: lambda x: np.delete(x, gone, 1) @ np.delete(self.weights, gone)[:, None]


def page_of(summary, drawn):
    lines = (
        dict.fromkeys(summary.evidence.importances, "A method."),
        dict.fromkeys(all_metrics(), ""),
    )
    described = Described("s", 8, *lines, settings=["groups"])
    return study_page(described, summary, drawn, record_of(described, summary.overview, "run"))
