"""How well a classifier does on a data set, and how much of its texts it sees."""

from dataclasses import replace

import numpy as np

from xai_audit.core.results import Quality
from xai_audit.core.scores import SCORES, Score
from xai_audit.core.types import Dataset, Rows
from xai_audit.models.quality import quality_from
from xai_audit.models.text.classifier import TextClassifier


def assess(model: TextClassifier, dataset: Dataset, score: Score) -> list[Quality]:
    """By the study's score on the judging rows, and by accuracy on all held-out rows."""
    halves = [dataset.judge]
    if not np.array_equal(dataset.judge.ids, dataset.explain.ids):
        halves.append(dataset.explain)
    held_out = Rows(*map(np.concatenate, zip(*((h.x, h.y, h.ids) for h in halves), strict=True)))
    outputs = model.predict(held_out.x)
    quality = quality_from(outputs[: len(dataset.judge)], dataset, score)
    quality = replace(quality, notes=[_truncation(model, dataset)])
    if score.name == "accuracy":
        return [quality]
    return [quality, quality_from(outputs, replace(dataset, judge=held_out), SCORES["accuracy"])]


def _truncation(model: TextClassifier, dataset: Dataset) -> str:
    by_part, of_rows = model.tokens.shares_cut(dataset.explain.x)
    if not of_rows:
        return f"{dataset.name}: No explained text was truncated."
    shares = (f"{name} {cut:.0%}" for name, cut in zip(dataset.schema.names, by_part, strict=True))
    return (
        f"{dataset.name}: {of_rows:.0%} of the explained texts were truncated. "
        f"Share of tokens cut: {', '.join(shares)}."
    )
