"""Fidelity within each level of a column, and the levels on which a method does worse."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from xai_audit.common.results import Subgroup
from xai_audit.metrics._pooled import Pooled
from xai_audit.verdict.intervals import CONFIDENCE, Estimate, estimate_over_rows

# The tests allow for this many methods, so that adding one takes no finding away.
USUAL_METHODS = 10


@dataclass(frozen=True)
class Level:
    column: str
    level: str
    rows: int
    fidelity: dict[str, Estimate]
    elsewhere: dict[str, float]
    """Of the methods that are shown to do worse here, their fidelity on the other levels."""

    @property
    def name(self) -> str:
        return f"{self.column} = {self.level}"


def levels_of(
    found: Sequence[Subgroup], splits: list[str], rivals: Collection[str], margin: float
) -> list[Level]:
    """A method does worse on a level if it is shown to be more than the margin behind itself on
    the column's other levels."""
    by_level = defaultdict(list)
    for part in found:
        by_level[part.column, part.level].append(part)
    sure = ndtri((1 - CONFIDENCE) / (USUAL_METHODS * max(1, len(by_level)))) / ndtri(
        (1 - CONFIDENCE) / 2
    )

    def fidelity(parts: Sequence[Subgroup]) -> tuple[int, dict[str, Estimate]]:
        gains = Pooled.of([part.gains for part in parts], splits).as_gains(rivals)
        return gains.rows, {m: estimate_over_rows(gains, own) for m, own in gains.methods.items()}

    def is_behind(own: Estimate, other: Estimate) -> bool:
        reach = np.hypot(own.high - own.value, other.value - other.low)
        return bool(other.value - own.value - margin > sure * reach)

    levels = []
    for (column, level), parts in sorted(by_level.items()):
        rows, own = fidelity(parts)
        others = [part for part in found if part.column == column and part.level != level]
        rest = fidelity(others)[1] if others else {}
        worse = {
            m: e.value for m, e in rest.items() if m in rivals and m in own and is_behind(own[m], e)
        }
        levels.append(Level(column, level, rows, own, worse))
    return levels
