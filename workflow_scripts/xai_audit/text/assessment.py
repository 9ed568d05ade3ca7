"""How well a classifier does on a data set, and how much of its texts it sees."""

from dataclasses import replace

import numpy as np

from xai_audit.common.quality import quality_from
from xai_audit.common.results import Quality
from xai_audit.common.scores import SCORES, Score
from xai_audit.core.split import Rows, Split
from xai_audit.text.classifier import TextClassifier


def assess(model: TextClassifier, split: Split, score: Score) -> list[Quality]:
    """By the study's score on the judging rows, and by accuracy on all held-out rows."""
    halves = [split.judge]
    if not np.array_equal(split.judge.ids, split.explain.ids):
        halves.append(split.explain)
    held_out = Rows(*map(np.concatenate, zip(*((h.x, h.y, h.ids) for h in halves), strict=True)))
    outputs = model.predict(held_out.x)
    quality = quality_from(outputs[: len(split.judge)], split, score)
    quality = replace(quality, notes=[_truncation(model, split)])
    if score.name == "accuracy":
        return [quality]
    return [quality, quality_from(outputs, replace(split, judge=held_out), SCORES["accuracy"])]


def _truncation(model: TextClassifier, split: Split) -> str:
    by_part, of_rows = model.tokens.shares_cut(split.explain.x)
    if not of_rows:
        return f"{split.name}: No explained text was truncated."
    shares = (f"{name} {cut:.0%}" for name, cut in zip(split.schema.names, by_part, strict=True))
    return (
        f"{split.name}: {of_rows:.0%} of the explained texts were truncated. "
        f"Share of tokens cut: {', '.join(shares)}."
    )
