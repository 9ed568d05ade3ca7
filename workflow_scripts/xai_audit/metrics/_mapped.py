"""What the summaries need to know of all images' maps, or of all texts' values by word."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from xai_audit.core.attribution import Attribution
from xai_audit.image.views import similarities
from xai_audit.support.arrays import Array


@dataclass(frozen=True)
class Mapped:
    """Arrays are by image or text, and then by method."""

    unit: Literal["image", "text"]
    similarity: Array
    degenerate: Array
    inside: Array
    """With `Attribution.inside` on the last axis."""
    gaps: Array
    """By method and method, the largest difference of their scaled values anywhere."""
    facts: dict[str, str]
    right: int
    """How many have no label other than the predicted class."""
    majority: int
    """How many have the commonest label; 0 without labels."""

    @classmethod
    def of(cls, attributions: Sequence[Attribution]) -> Self:
        rows = list(by_row(attributions).values())
        stacks = [np.array([_scaled(one.explanation.importance) for one in row]) for row in rows]
        seen = [row[0].seen for row in rows if row[0].seen]
        unit: Literal["image", "text"] = "image" if seen[0].spans is None else "text"
        right = sum(one.label in (None, one.predicted[0]) for one in seen)
        majority = max(Counter(one.label for one in seen).values()) * (seen[0].label is not None)
        facts = {what: fact for one in seen for what, fact in one.facts.items()}
        if majority:
            facts["Accuracy"] = (
                f"{right / len(seen):.1%} of these {unit}s, against "
                f"{majority / len(seen):.1%} for the majority class"
            )
        return cls(
            unit,
            np.array([similarities(stack, stack) for stack in stacks]),
            np.array([np.ptp(stack, axis=1) == 0 for stack in stacks]),
            np.array([[one.inside for one in row] for row in rows]),
            np.max([np.abs(stack[:, None] - stack).max(axis=2) for stack in stacks], axis=0),
            facts,
            right,
            majority,
        )


def by_row(attributions: Sequence[Attribution]) -> dict[str, list[Attribution]]:
    rows = defaultdict(list)
    for attribution in attributions:
        rows[attribution.split].append(attribution)
    return rows


def _scaled(values: Array) -> Array:
    return values.ravel() / (np.abs(values).max() or 1)
