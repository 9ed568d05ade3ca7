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


@dataclass(frozen=True)
class Verdict:
    precision: float
    confirmed: bool


class Trials:
    """Draws rows under a rule: a random reference row, with the rule's columns taken from
    another that meets the rule."""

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
        self.outcomes, self.threshold, self.columns = outcomes, threshold, columns
        self._evaluator, self._reference, self.met, self._seed = evaluator, reference, met, seed
        self._looks = _looks(threshold, delta)
        self._verdicts: dict[tuple[frozenset[int], int], Verdict] = {}
        self._shares: dict[frozenset[int], Array] = {}

    def members(self, rule: Conditions) -> Array:
        return np.flatnonzero(self.met[list(rule)].all(axis=0))

    def coverage(self, rule: Conditions) -> float:
        return len(self.members(rule)) / len(self._reference)

    def rng(self, rule: Conditions, *purpose: object) -> np.random.Generator:
        return stream(self._seed, str(sorted(rule)), *map(str, purpose))

    def extensions(
        self, rule: Conditions, added: Array, witnesses: Array, rng: np.random.Generator
    ) -> "Extensions":
        """Each added condition is met by one of the `witnesses`, so each extension has a donor."""
        met, members = self.met[added], rng.permutation(self.members(rule))[:MOST_DONORS]
        donors = rng.permutation(np.union1d(members, witnesses[met[:, witnesses].argmax(axis=1)]))
        own_column = self.columns[added, None] == np.arange(self._reference.shape[1])
        return Extensions(self, donors, met[:, donors], self._anchored(rule) | own_column, rng)

    def test(self, rule: Conditions, outcome: int) -> Verdict:
        """On fresh samples, since those that made a rule look promising flatter it."""
        key = frozenset(rule), outcome
        if key not in self._verdicts:
            rng, members, hits, drawn = self.rng(rule, outcome), self.members(rule), 0, 0
            for size, enough, hopeless in self._looks:
                hits += int((self._draw(rule, members, size - drawn, rng) == outcome).sum())
                drawn = size
                if not hopeless < hits < enough:
                    break
            self._verdicts[key] = Verdict(hits / drawn, hits >= enough)
        return self._verdicts[key]

    def precision(self, rule: Conditions, outcome: int) -> float:
        """An estimate that played no part in choosing the rule."""
        if (key := frozenset(rule)) not in self._shares:
            found = self._draw(rule, self.members(rule), PRECISION_SAMPLES, self.rng(rule))
            self._shares[key] = np.bincount(found, minlength=len(self.outcomes.names)) / len(found)
        return float(self._shares[key][outcome])

    def ask(self, anchored: Array, donors: Array, rng: np.random.Generator) -> Array:
        """Outputs for each donor. Donors at one place of the last axis share their random row."""
        rows = self._reference[rng.integers(len(self._reference), size=donors.shape[-1])]
        return self._evaluator.ask(rows, anchored, self._reference[donors])

    def _anchored(self, rule: Conditions) -> Array:
        return np.isin(np.arange(self._reference.shape[1]), self.columns[list(rule)])

    def _draw(self, rule: Conditions, members: Array, size: int, rng: np.random.Generator) -> Array:
        return self.outcomes.classify(
            self.ask(self._anchored(rule), rng.choice(members, size), rng)
        )


class Extensions:
    """A rule with one more condition, for each of several, drawn so that they compare closely."""

    def __init__(
        self, trials: Trials, members: Array, met: Array, anchored: Array, rng: np.random.Generator
    ) -> None:
        self._trials, self._members, self._anchored, self._rng = trials, members, anchored, rng
        self._support = met.sum(axis=1)
        self.share = self._support / len(members)
        self._met = np.flatnonzero(met)
        self._first = np.cumsum(self._support) - self._support

    def outputs(self, chosen: Array, size: int) -> Array:
        """Each sample starts at one random member, and every extension takes the next that meets
        it as the donor. So extensions that most members meet get mostly the same samples."""
        starts = self._rng.integers(len(self._members), size=size)
        found = np.searchsorted(self._met, chosen[:, None] * len(self._members) + starts)
        first = self._first[chosen, None]
        found = first + (found - first) % self._support[chosen, None]
        donors = self._members[self._met[found] % len(self._members)]
        return self._trials.ask(self._anchored[chosen, None], donors, self._rng)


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
