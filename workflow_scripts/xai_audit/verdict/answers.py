"""Answering one question: which methods are shown to be good, and which to be worse?"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from xai_audit.metrics._pooled import Pooled
from xai_audit.support.arrays import Array
from xai_audit.support.seeds import stream
from xai_audit.verdict.intervals import CONFIDENCE, Estimate, estimate_over_rows
from xai_audit.verdict.significance import Mean, chance_of_doing_as_well

LEVEL = 1 - CONFIDENCE
# A method that would need this many times the rows lies at the very margin.
MOST_GROWTH = 100


class Status(StrEnum):
    WINNER = "winner"
    UNDECIDED = "undecided"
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
    by_removal: tuple[float, ...] = ()
    beats_chance: bool = False
    p_chance: float = np.nan
    p_worse: float = np.nan
    share_as_good: float = np.nan
    """The share of single random orders that do as well."""
    more_rows: float = np.nan
    """About how many would settle it, if it is undecided."""


@dataclass(frozen=True)
class Answer:
    metric: str
    standings: dict[str, Standing]
    """From the highest value down."""
    leader: str | None
    recommended: str | None
    cheapest: str | None
    margin: float
    gains: Pooled
    has_scale: bool
    """Whether the best order that was found is better than a random one."""
    chance_tested: bool
    """For overall orders, whether the random ones were enough to tell a good one from luck."""

    def having(self, *statuses: Status) -> list[str]:
        return [method for method, found in self.standings.items() if found.status in statuses]

    @property
    def winners(self) -> list[str]:
        """The recommended one comes first."""
        return sorted(self.having(Status.WINNER), key=lambda method: method != self.recommended)

    @property
    def undecided(self) -> list[str]:
        return self.having(Status.UNDECIDED)

    @property
    def rivals(self) -> list[str]:
        return self.having(Status.WINNER, Status.UNDECIDED, Status.WORSE, Status.CHANCE)

    @property
    def beats_chance(self) -> bool:
        return any(self.standings[method].beats_chance for method in self.rivals)

    @property
    def more_rows(self) -> float:
        """Those that would settle every method which any number can."""
        needed = [self.standings[method].more_rows for method in self.undecided]
        return max(filter(np.isfinite, needed), default=np.nan)


def answer(
    metric: str,
    gains: Pooled,
    barred: Mapping[str, Status],
    margin: float,
    costs: Mapping[str, float] = {},
    suspect: Collection[str] = (),
    seed: int = 0,
) -> Answer:
    """`barred` methods are measured but do not compete. One that is `suspect` of ignoring the model
    is recommended only if all winners are."""
    ranked = sorted(gains.methods, key=lambda method: -gains.mean(gains.methods[method]))
    rivals = [method for method in ranked if method not in barred]
    tests = _Tests(gains, rivals, margin, seed)
    standings = {method: tests.standing(method) for method in ranked}
    for method in barred.keys() & standings.keys():
        standings[method] = replace(standings[method], status=barred[method], more_rows=np.nan)
    winners = [method for method in rivals if standings[method].status == Status.WINNER]
    sound = [method for method in winners if method not in suspect] or winners
    return Answer(
        metric,
        standings,
        next(iter(rivals), None) if tests.has_scale or not tests.has_zero else None,
        next(iter(sound), None),
        min(sound, key=lambda method: costs.get(method, 0), default=None),
        margin,
        gains,
        tests.has_scale,
        tests.has_scale and (tests.tells_luck or not gains.of_orders),
    )


@dataclass
class _Tests:
    """Each method can earn one false claim: of being a winner, or of being worse. To be a winner it
    must pass all its tests, so those need no further correction. To be worse, one is enough."""

    gains: Pooled
    rivals: list[str]
    margin: float
    seed: int

    def standing(self, method: str) -> Standing:
        if not self.has_scale:
            return Standing(Status.CHANCE if self.has_zero else Status.UNDECIDED, Estimate(np.nan))
        gains, own = self.gains, self.gains.methods[method]
        others = [gains.methods[rival] for rival in self.rivals if rival != method]
        level = LEVEL / max(1, len(self.rivals))
        worse_level = level / max(1, len(others))
        luck = self._luck(own)
        above = Mean.of(gains, own, 0).with_at_most(0 if self.tells_luck else luck)
        near = [self._lead(own, other, self.margin).with_at_most(luck) for other in others]
        behind = [self._lead(other, own, -self.margin) for other in others]
        p_chance, leads = above.p_above_zero, self._leads(method)
        # Of a few features, many a random order is the best one, and so is as good as any can be.
        if self.tells_luck and not self._nearly_the_best(own, level):
            p_chance = max(p_chance, chance_of_doing_as_well(leads, stream(self.seed, "chance")))
        p_worse = min((lead.with_at_most(0).p_above_zero for lead in behind), default=np.nan)
        status, more_rows = Status.UNDECIDED, np.nan
        if any(_shown(lead, worse_level) for lead in behind):
            status = Status.WORSE
        elif p_chance <= level and all(_shown(lead, level) for lead in near):
            status = Status.WINNER
        else:
            to_win = max(above.times_the_rows(level), *(_to_show(lead, level) for lead in near), 0)
            to_lose = min((_to_show(lead, worse_level) for lead in behind), default=np.inf)
            if 1 < (times := min(to_win, to_lose)) <= MOST_GROWTH:
                more_rows = _round_up((times - 1) * gains.rows)
        best, each = gains.best @ gains.weight, gains.by_removal[method] @ gains.weight
        return Standing(
            status,
            estimate_over_rows(gains, own),
            tuple((100 * each / np.where(best > 0, best, np.nan)).tolist()),
            p_chance <= level,
            p_chance,
            p_worse,
            float(np.mean(every >= 0)) if len(every := np.concatenate([[], *leads])) else np.nan,
            more_rows,
        )

    @cached_property
    def has_zero(self) -> bool:
        """Whether chance's own level is known. For retraining, only random orders tell it."""
        first = self.gains.parts[0]
        return first.name != "task" or any(map(len, first.chance.values()))

    @cached_property
    def has_scale(self) -> bool:
        return self.has_zero and self.gains.mean(self.gains.scale) > 0

    @cached_property
    def tells_luck(self) -> bool:
        orders = [len(some) for some in self._leads(next(iter(self.gains.methods)))]
        return bool(np.log1p(orders).sum() >= np.log(max(1, len(self.rivals)) / LEVEL))

    def _leads(self, method: str) -> list[Array]:
        """Each data set counts by the weight of its rows."""
        shares = np.bincount(np.unique(self.gains.split, return_inverse=True)[1], self.gains.weight)
        pairs = zip(self.gains.parts, shares, strict=True)
        return [part.chance[method] * share for part, share in pairs if part.chance]

    def _lead(self, first: Array, second: Array, points: float) -> Mean:
        """Of the first, with so many points added. On a made-up row, it is at chance."""
        rest = points * self.gains.scale - second
        return Mean.of(self.gains, first + rest, self.gains.mean(rest))

    def _luck(self, own: Array) -> float:
        """How much of the difference between data sets can be the method's own luck. A steady
        method must not stay undecided because a rival is erratic."""
        gains = self.gains
        if gains.searched is None or not gains.mean(steady := gains.searched.mean(axis=0)) > 0:
            return np.inf
        return Mean.of(gains, own - gains.mean(own) / gains.mean(steady) * steady).of_splits

    def _nearly_the_best(self, own: Array, level: float) -> bool:
        if (searched := self.gains.searched) is None:
            return False
        return self._lead(own, searched.mean(axis=0), self.margin).p_above_zero <= level


def _shown(lead: Mean, level: float) -> bool:
    """By the rows, and also when the luck of a few data sets is allowed for. Five data sets can
    show next to nothing at a corrected level, so that second test takes the plain one."""
    return lead.with_at_most(0).p_above_zero <= level and lead.p_above_zero <= LEVEL


def _to_show(lead: Mean, level: float) -> float:
    return max(lead.with_at_most(0).times_the_rows(level), lead.times_the_rows(LEVEL))


def _round_up(number: float) -> float:
    """To one digit, since it is only a guide."""
    unit = 10 ** max(1, int(np.log10(number)))
    return float(np.ceil(number / unit) * unit)
