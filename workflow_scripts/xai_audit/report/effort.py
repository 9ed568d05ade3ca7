"""What each method looked at and what that cost, over all data sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xai_audit.core.attribution import Attribution, Effort

MOST_NOTES = 4


@dataclass(frozen=True)
class Work:
    rows_explained: int
    rows_available: int
    effort: Effort
    notes: list[str]
    figures: dict[str, float]


def work_of(attributions: Sequence[Attribution]) -> Work:
    figures = [attribution.explanation.figures for attribution in attributions]
    names = dict.fromkeys(name for some in figures for name in some)
    notes = dict.fromkeys(note for one in attributions for note in one.explanation.notes)
    return Work(
        sum(attribution.rows_explained for attribution in attributions),
        sum(attribution.rows_available for attribution in attributions),
        sum((attribution.effort for attribution in attributions), Effort()),
        list(notes)[:MOST_NOTES],
        {name: float(np.mean([some[name] for some in figures if name in some])) for name in names},
    )
