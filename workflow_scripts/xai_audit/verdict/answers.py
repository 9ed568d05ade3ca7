"""Answering one question: which methods beat chance, and are no worse than the best?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from xai_audit.common.scores import Direction
from xai_audit.metrics.base import Measure
from xai_audit.support.seeds import stream
from xai_audit.verdict.intervals import CONFIDENCE, Estimate, estimate
from xai_audit.verdict.significance import chance_of_doing_as_well, chance_of_the_gap, rounding_of

FEWEST_DATASETS = 5
LEVEL = 1 - CONFIDENCE


class Status(StrEnum):
    WINNER = "winner"
    WORSE = "worse than the best"
    CHANCE = "does not beat chance"
    CLONE = "clone"
    CONTROL = "control"
    EMPTY = "says nothing"
    OTHER_MODEL = "explains another model"


@dataclass(frozen=True)
class Standing:
    status: Status
    estimate: Estimate
    p_chance: float
    p_worse: float
    share_as_good: float
    """The share of single random orders that do as well."""


@dataclass(frozen=True)
class Answer:
    metric: str
    better: Direction
    winners: list[str]
    """The recommended one comes first."""
    best: str | None
    standings: dict[str, Standing]
    """From the best value to the worst."""
    splits: int
    chance: float
    """The mean value of random orders."""
    chance_tested: bool
    chance_level: float
    worse_level: float
    """With `chance_level`, the p below which a test counts, given the number of methods."""


def answer(
    measure: Measure, barred: Mapping[str, Status], preferred: Sequence[str], seed: int = 0
) -> Answer:
    """`barred` methods are measured but do not compete. `preferred` orders the winners."""
    sign = 1 if measure.better == "higher" else -1
    judged = np.isfinite(list(measure.values.values())).all(axis=0)
    values = {method: sign * some[judged] for method, some in measure.values.items()}
    chance = None if measure.chance is None else sign * measure.chance[judged]
    ranked = sorted(values, key=lambda method: -values[method].mean())
    rivals = [method for method in ranked if method not in barred]
    tested = chance is not None and int(judged.sum()) >= FEWEST_DATASETS

    chance_level = LEVEL / max(1, len(rivals))
    worse_level = LEVEL / max(1, len(rivals) - 1)
    if tested and chance is not None:
        # With two features, half of all orders are right, and even the best could not pass.
        ideal = np.max([*values.values(), *chance.T], axis=0)
        tested = chance_of_doing_as_well(ideal, chance, stream(seed, "chance")) <= chance_level

    def standing(method: str) -> Standing:
        own = values[method]
        found = Standing(
            Status.WINNER,
            estimate(measure.values[method], measure.sampling),
            np.nan,
            np.nan,
            np.nan,
        )
        if rivals and judged.sum() > 1:
            # Which rival is best is itself uncertain, and to lose to any is to lose to the best.
            gaps = (chance_of_the_gap(values[rival], own, measure.sampling) for rival in rivals)
            found = replace(found, p_worse=min(gaps))
        lucky = False
        if chance is not None:
            found = replace(
                found, share_as_good=float(np.mean(chance >= own[:, None] - rounding_of(own)))
            )
            # Without the test, a method must still be above the mean of the random orders.
            lucky = bool(own.mean() <= chance.mean() + rounding_of(own))
            if tested:
                found = replace(
                    found, p_chance=chance_of_doing_as_well(own, chance, stream(seed, "chance"))
                )
                lucky = found.p_chance > chance_level
        status = Status.WORSE if found.p_worse < worse_level else Status.WINNER
        return replace(found, status=barred.get(method, Status.CHANCE if lucky else status))

    standings = {method: standing(method) for method in ranked}
    return Answer(
        measure.name,
        measure.better,
        [method for method in preferred if standings[method].status == Status.WINNER],
        rivals[0] if rivals else None,
        standings,
        int(judged.sum()),
        np.nan if chance is None else sign * float(chance.mean()),
        tested,
        chance_level,
        worse_level,
    )
