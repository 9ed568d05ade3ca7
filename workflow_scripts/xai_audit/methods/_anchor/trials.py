"""Measuring rules. A rule's precision does not depend on the row explained, so it is shared."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from xai_audit.core.evaluator import Evaluator
from xai_audit.core.seeds import stream
from xai_audit.core.types import Array
from xai_audit.methods._anchor.outcomes import Outcomes

Conditions: TypeAlias = tuple[int, ...]
"""A rule's conditions by number, in the order in which they were added."""

# Each look of the test has this many times the samples of the first.
LOOKS = (1, 4, 16, 64)
PRECISION_SAMPLES = 400
MOST_DONORS = 2000
# Needless conditions can narrow a rule to a few rows that happen to have the outcome.
FEWEST_WHOLE_DONORS = 200


@dataclass(frozen=True)
class _Pool:
    """Who can give the values of a rule's columns."""

    members: Array
    """The rows that meet the whole rule."""
    by_column: dict[int, Array]
    """If those are too few: per column, the rows that meet its own conditions."""


class Trials:
    """Draws rows under a rule: a random reference row, with the rule's columns from donors.

    Donors are given as a reference row per sample and column.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        outcomes: Outcomes,
        reference: Array,
        met: Array,
        columns: Array,
        threshold: float,
        delta: float,
        seed: int,
    ) -> None:
        self.outcomes, self.threshold, self.columns, self.met = outcomes, threshold, columns, met
        self._evaluator, self._reference, self._seed = evaluator, reference, seed
        self._looks, self._all_columns = _looks(threshold, delta), np.arange(reference.shape[1])
        self._confirmed: dict[tuple[frozenset[int], int], bool] = {}
        self._shares: dict[frozenset[int], Array] = {}

    def coverage(self, rule: Conditions) -> float:
        return float(self.met[list(rule)].all(axis=0).mean())

    def rng(self, rule: Conditions, *purpose: object) -> np.random.Generator:
        return stream(self._seed, str(sorted(rule)), *map(str, purpose))

    def extensions(
        self, rule: Conditions, added: Array, witnesses: Array, rng: np.random.Generator
    ) -> "Extensions":
        """Each added condition is met by one of the `witnesses`, so each extension has a donor."""
        pool, met = self._pool(rule), self.met[added]
        needed = witnesses[met[:, witnesses].argmax(axis=1)]
        members = rng.permutation(np.union1d(rng.permutation(pool.members)[:MOST_DONORS], needed))
        donors = np.broadcast_to(members[:, None], (len(members), len(self._all_columns)))
        met_by_members = met_by_donors = met[:, members]
        if pool.by_column:
            donors = rng.permutation(np.vstack([donors, self._donors(pool, MOST_DONORS // 4, rng)]))
            met_by_donors = np.take_along_axis(met, donors.T[self.columns[added]], axis=1)
        anchored = self._anchored(rule) | (self.columns[added, None] == self._all_columns)
        share = met_by_members.mean(axis=1)
        return Extensions(self, self._values(donors), met_by_donors, anchored, share, rng)

    def confirms(self, rule: Conditions, outcome: int) -> bool:
        """On fresh samples, since those that made a rule look promising flatter it.

        A rule with few members must hold both with their values and with mixed ones.
        """
        key = frozenset(rule), outcome
        if key not in self._confirmed:
            rng, pool = self.rng(rule, outcome), self._pool(rule)
            pools = [pool, _Pool(pool.members, {})] if pool.by_column else [pool]
            self._confirmed[key] = all(self._passes(rule, outcome, one, rng) for one in pools)
        return self._confirmed[key]

    def precision(self, rule: Conditions, outcome: int) -> float:
        """An estimate that played no part in choosing the rule."""
        if (key := frozenset(rule)) not in self._shares:
            found = self._draw(rule, self._pool(rule), PRECISION_SAMPLES, self.rng(rule))
            self._shares[key] = np.bincount(found, minlength=len(self.outcomes.names)) / len(found)
        return float(self._shares[key][outcome])

    def ask(self, anchored: Array, given: Array, rng: np.random.Generator) -> Array:
        """Outputs for each row of `given`. Those at one place of a line share their random row."""
        rows = self._reference[rng.integers(len(self._reference), size=given.shape[-2])]
        return self._evaluator.ask(rows, anchored, given)

    def _passes(
        self, rule: Conditions, outcome: int, pool: _Pool, rng: np.random.Generator
    ) -> bool:
        hits = drawn = 0
        for size, enough, hopeless in self._looks:
            hits += int((self._draw(rule, pool, size - drawn, rng) == outcome).sum())
            drawn = size
            if not hopeless < hits < enough:
                break
        return hits >= enough

    def _pool(self, rule: Conditions) -> _Pool:
        met, columns = self.met[list(rule)], self.columns[list(rule)]
        members = np.flatnonzero(met.all(axis=0))
        if len(members) >= FEWEST_WHOLE_DONORS or len(set(columns)) < 2:
            return _Pool(members, {})
        own = {c: np.flatnonzero(met[columns == c].all(axis=0)) for c in sorted(set(columns))}
        return _Pool(members, own)

    def _donors(self, pool: _Pool, size: int, rng: np.random.Generator) -> Array:
        if not pool.by_column:
            return rng.choice(pool.members, (size, 1))
        donors = rng.integers(len(self._reference), size=(size, 1)).repeat(
            len(self._all_columns), 1
        )
        for column, rows in pool.by_column.items():
            donors[:, column] = rng.choice(rows, size)
        return donors

    def _values(self, donors: Array) -> Array:
        return self._reference[donors, self._all_columns]

    def _anchored(self, rule: Conditions) -> Array:
        return (self.columns[list(rule), None] == self._all_columns).any(axis=0)

    def _draw(self, rule: Conditions, pool: _Pool, size: int, rng: np.random.Generator) -> Array:
        given = self._values(self._donors(pool, size, rng))
        return self.outcomes.classify(self.ask(self._anchored(rule), given, rng))


class Extensions:
    """A rule with one more condition, for each of several, drawn so that they compare closely."""

    def __init__(
        self,
        trials: Trials,
        donors: Array,
        met: Array,
        anchored: Array,
        share: Array,
        rng: np.random.Generator,
    ) -> None:
        self._trials, self._donors, self._anchored, self._rng = trials, donors, anchored, rng
        self.share = share
        """How much of the rule's coverage each keeps."""
        self._support = met.sum(axis=1)
        self.narrows = self._support < len(donors)
        self._met = np.flatnonzero(met)
        self._first = np.cumsum(self._support) - self._support

    def outputs(self, chosen: Array, size: int) -> Array:
        """Each sample starts at one random donor, and every extension takes the next that meets
        it. So extensions that most donors meet get mostly the same samples."""
        starts = self._rng.integers(len(self._donors), size=size)
        found = np.searchsorted(self._met, chosen[:, None] * len(self._donors) + starts)
        first = self._first[chosen, None]
        found = first + (found - first) % self._support[chosen, None]
        given = self._donors[self._met[found] % len(self._donors)]
        return self._trials.ask(self._anchored[chosen, None], given, self._rng)


def _looks(threshold: float, delta: float) -> list[tuple[int, int, int]]:
    """Per look: the samples so far, the hits that confirm a rule, and those that end its test.

    A rule below the threshold is confirmed with a chance of at most `delta` over all looks.
    """
    from scipy.special import bdtr

    risk = delta / len(LOOKS)
    fewest = int(np.ceil(np.log(risk) / np.log(threshold)))
    looks = []
    for size in (fewest * factor for factor in LOOKS):
        at_most = bdtr(np.arange(size + 1), size, threshold)
        enough = int(np.searchsorted(at_most, 1 - risk)) + 1
        looks.append((size, min(enough, size), int(np.searchsorted(at_most, 0.25)) - 1))
    return looks
