"""The rows on which methods disagree most."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xai_audit.core.attribution import Attribution
from xai_audit.metrics.reference import shares
from xai_audit.support.arrays import Array

MOST_ROWS = 8


@dataclass(frozen=True)
class Dispute:
    split: str
    row: str
    disagreement: float
    """The share of importance that two methods put on different features, on average."""
    leaders: dict[str, list[str]]
    """Each feature that leads, with the methods by which it does."""


def disputes(attributions: Iterable[Attribution], features: list[str]) -> list[Dispute]:
    said = defaultdict[tuple[str, str], dict[str, Array]](dict)
    for attribution in attributions:
        values, rows = attribution.explanation.per_row, attribution.rows
        if values is not None and rows is not None:
            for row, line in zip(rows.ids.tolist(), shares(np.abs(values)), strict=True):
                if line.any():
                    said[attribution.split, str(row)][attribution.method] = line
    found = []
    most = max(map(len, said.values()), default=0)
    for (split, row), lines in said.items():
        if len(lines) == most > 1:
            stack = np.array(list(lines.values()))
            leaders = defaultdict(list)
            for method, line in lines.items():
                leaders[features[int(line.argmax())]].append(method)
            apart = np.abs(stack[:, None] - stack).sum() / (2 * most * (most - 1))
            found.append(Dispute(split, row, float(apart), dict(leaders)))
    return sorted(found, key=lambda dispute: -dispute.disagreement)[:MOST_ROWS]
