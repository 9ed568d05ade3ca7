"""Finding rules for all rows at once.

Rows that have come to the same rule extend it together, and a rule confirmed for one row serves
every row that meets it and has its outcome.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xai_audit.methods._anchor.trials import Conditions, Trials
from xai_audit.support.arrays import Array, equal_rows
from xai_audit.support.parallel import thread_map
from xai_audit.support.progress import Progress

# Per round of a race: the samples for each extension still in, and how many each row keeps in.
RACE = ((12, 10), (32, 4), (100, 0))
# A rule of one more feature must cover this many times the rows to be preferred.
WORTH_A_FEATURE = 2
MOST_CONDITIONS = 20
MOST_TESTS_PER_STEP = 3

type _Step = tuple[Conditions, int, Array]
"""A rule, its outcome, and the rows that have come to it."""


@dataclass(frozen=True)
class Found:
    conditions: Conditions
    outcome: int
    confirmed: bool


class Search:
    def __init__(self, trials: Trials, rows: Array, outcome: Array, threads: int) -> None:
        """`rows` are those that may be explained, as positions among the reference rows."""
        # Rows that meet the same conditions and have the same outcome are one kind, with one rule.
        signature = np.column_stack([np.packbits(trials.met[:, rows], axis=0).T, outcome[rows]])
        first, self._kind = equal_rows(signature.astype(np.float32))
        self.trials = trials
        self._threads = threads
        self._rows = rows[first]
        self._outcome = outcome[self._rows]
        self._met = trials.met[:, self._rows]
        self._rules: list[Conditions] = [()] * len(first)
        self._merit = np.zeros(len(first))
        """Coverage, discounted for length; 0 until there is a confirmed rule."""
        self._searched = np.zeros(len(first), dtype=bool)

    def found(self, row: int) -> Found:
        kind = self._kind[row]
        return Found(self._rules[kind], int(self._outcome[kind]), bool(self._merit[kind]))

    def run(self, rows: Array) -> Array:
        """Search for some more of the rows. Gives those that are left without a confirmed rule."""
        kinds = np.unique(self._kind[rows])
        kinds = kinds[~self._searched[kinds]]
        self._searched[kinds] = True
        outcome = self._outcome[kinds]
        steps = [((), k, kinds[outcome == k]) for k in np.unique(outcome).tolist()]
        self._offer(((), k) for _, k, _ in steps if self.trials.confirms((), k))
        progress = Progress(None, "rules extended")
        open_steps = self._still_open(steps)

        def extend(step: _Step) -> tuple[list[Conditions], list[_Step]]:
            progress.advance()
            return self._extend(*step)

        while open_steps:
            results = thread_map(extend, open_steps, self._threads)
            self._offer(
                (rule, step[1])
                for step, (found, _) in zip(open_steps, results, strict=True)
                for rule in found
            )
            open_steps = self._still_open(step for _, steps in results for step in steps)
        return rows[self._merit[self._kind[rows]] == 0]

    def _still_open(self, steps: Iterable[_Step]) -> list[_Step]:
        """Merge steps that hold the same conditions, and drop rows that they cannot improve."""
        merged: dict[tuple[frozenset[int], int], list[_Step]] = defaultdict(list)
        for rule, outcome, rows in steps:
            for row in rows[self._merit[rows] == 0]:
                self._rules[row] = rule
            rows = rows[self._merit[rows] < self._merit_of(rule) / WORTH_A_FEATURE]
            if len(rows) and len(rule) < MOST_CONDITIONS:
                merged[frozenset(rule), outcome].append((rule, outcome, rows))
        return [(*same[0][:2], np.concatenate([s[2] for s in same])) for same in merged.values()]

    def _extend(
        self, rule: Conditions, outcome: int, rows: Array
    ) -> tuple[list[Conditions], list[_Step]]:
        """The rules confirmed among this one's extensions, and the steps that follow."""
        trials = self.trials
        added = np.flatnonzero(self._met[:, rows].any(axis=1))
        extensions = trials.extensions(
            rule, added, self._rows[rows], trials.rng(rule, outcome, "race")
        )
        old_column = np.isin(trials.columns[added], trials.columns[list(rule)])
        merit = self._merit_of(rule) * extensions.share / np.where(old_column, 1, WORTH_A_FEATURE)
        # By extension and row: whether it is still in the row's race.
        racing = self._met[added][:, rows] & (merit[:, None] > self._merit[rows])
        racing[old_column & ~extensions.narrows] = False
        entered = racing.copy()

        promise, hits, drawn = np.zeros((3, len(added)))
        for size, keep in RACE:
            if not len(chosen := np.flatnonzero(racing.any(axis=1))):
                return [], []
            outputs = extensions.outputs(chosen, size)
            right = trials.outcomes.classify(outputs) == outcome
            margins = trials.outcomes.margin(outputs, outcome)
            # A few hits and misses hardly tell rules apart, but how near the misses come does.
            softness = margins.std() / np.sqrt(size) + 1e-12
            promise[chosen] = (right + np.tanh(margins / softness) / 2).mean(axis=1)
            hits[chosen] += right.sum(axis=1)
            drawn[chosen] += size
            if keep:
                racing = _leaders(racing, promise, keep)
        precision = hits / np.maximum(drawn, 1)

        found = []
        best = self._merit[rows].copy()
        likely = (precision >= trials.threshold) & (drawn > RACE[0][0])
        tests_left = np.full(len(rows), MOST_TESTS_PER_STEP)
        for number in np.flatnonzero(likely)[np.argsort(-merit[likely], kind="stable")]:
            gaining = entered[number] & (best < merit[number]) & (tests_left > 0)
            tests_left -= gaining
            longer = (*rule, int(added[number]))
            if gaining.any() and trials.confirms(longer, outcome):
                found += self._shortened(longer, outcome)
                best[entered[number]] = np.maximum(best[entered[number]], merit[number])

        racing &= merit[:, None] > best
        way = np.where(racing, promise[:, None], -np.inf).argmax(axis=0)
        going = racing.any(axis=0)
        return found, [
            ((*rule, int(added[number])), outcome, rows[going & (way == number)])
            for number in np.unique(way[going])
        ]

    def _shortened(self, rule: Conditions, outcome: int) -> list[Conditions]:
        """The rule, and what it becomes as conditions that it turns out not to need are dropped."""
        # Without its last condition it is the rule that was extended, which fell short.
        shorter = [rule[:at] + rule[at + 1 :] for at in range(len(rule) - 1)]
        for candidate in sorted(shorter, key=self._merit_of, reverse=True):
            if self.trials.confirms(candidate, outcome):
                return [*self._shortened(candidate, outcome), rule]
        return [rule]

    def _offer(self, confirmed: Iterable[tuple[Conditions, int]]) -> None:
        for rule, outcome in confirmed:
            merit = self._merit_of(rule)
            fits = self._met[list(rule)].all(axis=0)
            gaining = np.flatnonzero(fits & (self._outcome == outcome) & (self._merit < merit))
            self._merit[gaining] = merit
            for row in gaining.tolist():
                self._rules[row] = rule

    def _merit_of(self, rule: Conditions) -> float:
        features = len(set(self.trials.columns[list(rule)].tolist()))
        return self.trials.coverage(rule) / WORTH_A_FEATURE**features


def _leaders(racing: Array, promise: Array, keep: int) -> Array:
    """Per row, its `keep` most promising extensions."""
    order = np.argsort(-promise, kind="stable")
    leading = np.empty_like(racing)
    leading[order] = racing[order] & (np.cumsum(racing[order], axis=0) <= keep)
    return leading
