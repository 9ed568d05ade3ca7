"""Measuring rules. A rule's precision does not depend on the row explained, so it is shared."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from xai_audit.core.evaluator import Evaluator
from xai_audit.methods._anchor.outcomes import Outcomes
from xai_audit.support.arrays import Array
from xai_audit.support.seeds import stream

type Conditions = tuple[int, ...]
"""A rule's conditions by number, in the order in which they were added."""

# Each look of the test has this many times the samples of the first.
LOOKS = (1, 4, 16)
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


@dataclass
class Trials:
    """Draws rows under a rule: a random reference row, with the rule's columns from donors.

    A *donor* is a reference row for each of the rule's columns, and one more for any other.
    """

    evaluator: Evaluator
    outcomes: Outcomes
    reference: Array
    met: Array
    columns: Array
    threshold: float
    delta: float
    seed: int

    def __post_init__(self) -> None:
        self.reference = np.ascontiguousarray(self.reference)
        self._met_as_bits = np.packbits(self.met, axis=1)
        self._looks = _looks(self.threshold, self.delta)
        self._confirmed: dict[tuple[frozenset[int], int], bool] = {}
        self._testing: dict[tuple[frozenset[int], int], threading.Lock] = {}
        self._often_members = lru_cache(256)(self._members)
        self._shares: dict[frozenset[int], Array] = {}

    def coverage(self, rule: Conditions) -> float:
        met = np.bitwise_and.reduce(self._met_as_bits[list(rule)])
        return int(np.bitwise_count(met).sum()) / self.met.shape[1] if rule else 1

    def rng(self, rule: Conditions, *purpose: object) -> np.random.Generator:
        return stream(self.seed, str(sorted(rule)), *map(str, purpose))

    def extensions(
        self, rule: Conditions, added: Array, witnesses: Array, rng: np.random.Generator
    ) -> Extensions:
        """Each added condition is met by one of the `witnesses`, so each extension has a donor."""
        pool = self._pool(rule)
        met = self.met[added]
        needed = witnesses[met[:, witnesses].argmax(axis=1)]
        taken = np.zeros(len(self.reference), bool)
        taken[rng.choice(pool.members, min(MOST_DONORS, len(pool.members)), False)] = True
        taken[needed] = True
        members = rng.permutation(np.flatnonzero(taken))
        own = self._columns_of(rule)
        columns = self.columns[added]
        slots = np.where(np.isin(columns, own), np.searchsorted(own, columns), len(own))
        donors = np.broadcast_to(members[:, None], (len(members), len(own) + 1))
        met_by_members = met_by_donors = met.take(members, axis=1)
        if pool.by_column:
            donors = np.vstack([donors, self._mixed(pool, MOST_DONORS // 4, rng)])
            donors = donors[rng.permutation(len(donors))]
            met_by_donors = met.take(donors.T[slots] + len(taken) * np.arange(len(met))[:, None])

        def outputs(chosen: Array, picked: Array) -> Array:
            rows = self._rows(own, donors[picked], rng)
            line = np.arange(len(chosen))
            column = columns[chosen]
            rows[line, :, column] = self.reference[
                donors[picked, slots[chosen, None]], column[:, None]
            ]
            return self.evaluator.predict(rows)

        return Extensions(outputs, met_by_donors, met_by_members.mean(axis=1), rng)

    def confirms(self, rule: Conditions, outcome: int) -> bool:
        """On fresh samples, since those that made a rule look promising flatter it.

        A rule with few members must hold both with their values and with mixed ones.
        """
        key = frozenset(rule), outcome
        # Once only, so that the count of model rows is the same on any number of threads.
        with self._testing.setdefault(key, threading.Lock()):
            if key not in self._confirmed:
                rng = self.rng(rule, outcome)
                pool = self._pool(rule)
                pools = [pool, _Pool(pool.members, {})] if pool.by_column else [pool]
                self._confirmed[key] = all(self._passes(rule, outcome, one, rng) for one in pools)
        return self._confirmed[key]

    def precision(self, rule: Conditions, outcome: int) -> float:
        """An estimate that played no part in choosing the rule."""
        if (key := frozenset(rule)) not in self._shares:
            found = self._draw(rule, self._pool(rule), PRECISION_SAMPLES, self.rng(rule))
            self._shares[key] = np.bincount(found, minlength=len(self.outcomes.names)) / len(found)
        return float(self._shares[key][outcome])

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
        members, by_column = self._members(rule), defaultdict[int, Conditions](tuple)
        for column, condition in sorted(zip(self.columns[list(rule)].tolist(), rule, strict=True)):
            by_column[column] += (condition,)
        if len(members) >= FEWEST_WHOLE_DONORS or len(by_column) < 2:
            return _Pool(members, {})
        return _Pool(members, {c: self._often_members(own) for c, own in by_column.items()})

    def _members(self, rule: Conditions) -> Array:
        return np.flatnonzero(self.met[list(rule)].all(axis=0))

    def _mixed(self, pool: _Pool, size: int, rng: np.random.Generator) -> Array:
        choices = [*pool.by_column.values(), np.arange(len(self.reference))]
        draws = rng.random((len(choices), size))
        return np.array(
            [
                rows[(len(rows) * some).astype(int)]
                for rows, some in zip(choices, draws, strict=True)
            ]
        ).T

    def _columns_of(self, rule: Conditions) -> Array:
        return np.unique(self.columns[list(rule)])

    def _rows(self, columns: Array, donors: Array, rng: np.random.Generator) -> Array:
        """By line and sample. The samples at one place of a line share their random row."""
        lines, size, _ = donors.shape
        rows = np.empty((lines, size, width := self.reference.shape[1]), self.reference.dtype)
        rows[:] = self.reference.take(rng.integers(len(self.reference), size=size), axis=0)
        rows[..., columns] = self.reference.take(donors[..., : len(columns)] * width + columns)
        return rows

    def _draw(self, rule: Conditions, pool: _Pool, size: int, rng: np.random.Generator) -> Array:
        donors = (
            self._mixed(pool, size, rng) if pool.by_column else rng.choice(pool.members, (size, 1))
        )
        rows = self._rows(self._columns_of(rule), donors[None], rng)
        return self.outcomes.classify(self.evaluator.predict(rows)[0])


@dataclass
class Extensions:
    """A rule with one more condition, for each of several, drawn so that they compare closely."""

    ask: Callable[[Array, Array], Array]
    """Takes extensions, and for each its donors."""
    met: Array
    """By extension and donor."""
    share: Array
    """How much of the rule's coverage each keeps."""
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._donors = self.met.shape[1]
        self._met = np.flatnonzero(self.met)
        bounds = np.searchsorted(self._met, self._donors * np.arange(len(self.met) + 1))
        self._first = bounds[:-1]
        self._support = np.diff(bounds)
        self.narrows = self._support < self._donors

    def outputs(self, chosen: Array, size: int) -> Array:
        """Each sample starts at one random donor, and every extension takes the next that meets
        it. So extensions that most donors meet get mostly the same samples."""
        starts = self.rng.integers(self._donors, size=size)
        found = np.searchsorted(self._met, chosen[:, None] * self._donors + starts)
        first = self._first[chosen, None]
        found = first + (found - first) % self._support[chosen, None]
        return self.ask(chosen, self._met[found] % self._donors)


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
