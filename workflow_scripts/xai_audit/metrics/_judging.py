"""Judging orders by what the fixed model does without their top features, and their bottom ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from xai_audit.common.options import JUDGED_ROWS, JudgeOptions
from xai_audit.common.results import Judged, RowScores
from xai_audit.core.attribution import Attribution
from xai_audit.core.masker import Masker
from xai_audit.core.split import Rows
from xai_audit.metrics._search import best_places, sets_searched
from xai_audit.metrics._trial import Trial, by_removal
from xai_audit.support.arrays import Array
from xai_audit.support.seeds import stream

RANDOM_ORDERS = 10
# The rows are those that this many orders afford, however many methods there are.
USUAL_ORDERS = 10
# Other rows whose values a row takes: when its own order is judged, and in the search for one.
DRAWS, SEARCH_DRAWS = 4, 8
FEWEST_ROWS = 50
# Chance is told apart down to one time in this many, which allows for 25 methods.
RAREST_CHANCE = 500


@dataclass
class Judge:
    """Of one data set. What it has scored stays in the masker's memo."""

    masker: Masker
    options: JudgeOptions
    threads: int = 1

    def of_rows(self, attributions: Sequence[Attribution]) -> list[Judged | RowScores]:
        """Each row's own order, on the rows that every method has explained."""
        values = {a.method: own for a in attributions if (own := a.signed_rows) is not None}
        if not values:
            return []
        rows = self.explained_rows(min(map(len, values.values())))
        return self.of_values(rows, values, [a.method for a in attributions if a.control])

    def of_values(
        self, rows: Rows, values: dict[str, Array], controls: Sequence[str]
    ) -> list[Judged | RowScores]:
        """A control without values of its own gets random ones."""
        masker, split, like = self.masker, self.masker.split, next(iter(values.values()))[0]
        values |= {c: masker.random_values(len(rows), like) for c in controls if c not in values}
        places = [masker.places(own[: len(rows)]) for own in values.values()]
        if searched := self._search_draws(len(rows)):
            search = partial(self._search_by_row, rows, searched)
            places += [self._kept(f"search of {len(rows)} rows", search)]
        found = self._scored("rows", rows, self.draws, np.array(places))
        gains = np.moveaxis((found[:, 1, 0] - found[:, 0, 0]).mean(axis=1), 2, 1)
        methods = dict(zip(values, gains, strict=False))
        best = gains[-1] if searched else None
        scores = RowScores("rows", split.name, rows.ids, methods, rows.weight, rows.group, best)
        if not masker.has_one_row:
            return [scores]
        curves = masker.on_common_steps(_curves(found[: len(values)], rows))
        return [scores, Judged.of(split.name, self._steps[0], list(values), curves, 1)]

    def of_model(
        self, attributions: Sequence[Attribution], splits: int
    ) -> list[Judged | RowScores]:
        """Each method's overall order, on other rows than it came from. `splits` is how many data
        sets at least will join in the test against chance."""
        masker, split = self.masker, self.masker.split
        methods = [attribution.method for attribution in attributions]
        places = [masker.places(a.explanation.importance[None]) for a in attributions]
        order = stream(masker.seed, "judging", split.name).permutation(len(split.judge))
        rows = split.judge.take(order[: self._most_rows(self._sets(USUAL_ORDERS) * 2)])
        affordable = self._affordable(self._sets_searched * 2)
        if searched := affordable >= min(FEWEST_ROWS, len(split.explain)) // 2:
            some = split.explain.take(split.draw_order(masker.seed)[: min(affordable, JUDGED_ROWS)])
            places += [self._kept("search", partial(self._search_overall, some))]
        found = self._scored("model", rows, 1, np.array(places))
        gains = _overall_gains(found)
        count, size = self._chance(splits, len(rows))
        few = rows.take(np.arange(size))
        random = masker.places(masker.random_values(count, np.empty(0)))[:, None]
        by_chance = self._scored("model", few, 1, random) if count else found[:0, ..., :size, :]
        means = np.average(_overall_gains(by_chance).mean(axis=1), 1, few.weight)
        own = np.average(gains[..., :size].mean(axis=1), 1, few.weight)
        curves = np.concatenate([_curves(found[: len(methods)], rows), _curves(by_chance, few)])
        return [
            Judged.of(split.name, self._steps[0], methods, curves, len(rows)),
            RowScores(
                "model",
                split.name,
                rows.ids,
                dict(zip(methods, gains, strict=False)),
                rows.weight,
                rows.group,
                gains[-1] if searched else None,
                {method: means - mean for method, mean in zip(methods, own, strict=False)},
            ),
        ]

    def explained_rows(self, most: int) -> Rows:
        """Those on which a row's own order is judged. They are fewer if the search needs that."""
        split, ways = self.masker.split, 1 + self.draws
        size = self._most_rows(self._sets(USUAL_ORDERS) * ways)
        if not self.options.judge_rows:
            size = min(size, max(FEWEST_ROWS, self._affordable(self._sets_searched * ways)))
        return split.explain.take(split.draw_order(self.masker.seed)[: min(most, size)])

    @property
    def draws(self) -> int:
        return DRAWS if self.masker.model.cost == 1 else 1

    def _scored(self, purpose: str, rows: Rows, draws: int, places: Array) -> Array:
        """The mean change and the mean absolute one: by order, end, those two, step, row and
        removal."""

        def score(new: Array) -> Array:
            trial = Trial(self.masker, rows, draws, f"judging {purpose}", self.threads)
            changes = trial.at_both_ends(new, self._steps[1])
            both = np.stack([by_removal(changes), by_removal(np.abs(changes))], axis=2)
            return both.astype(np.float32)

        name = f"{purpose} on {len(rows)} rows of {self.masker.split.name}"
        return self.masker.memo.scores(name, places, score).astype(float)

    def _search_by_row(self, rows: Rows, draws: int) -> Array:
        trial, width = Trial(self.masker, rows, draws, "search", self.threads), self.masker.width

        def worth(block: slice, masks: Array) -> Array:
            without, only = np.split(trial.changes(np.vstack([masks, ~masks]), block), 2)
            return by_removal(only - without).mean(axis=-1)

        return np.vstack(
            [
                best_places(partial(worth, block), len(rows.ids[block]), width, self._steps[1])
                for block in trial.blocks(2 * width)
            ]
        )

    def _search_overall(self, rows: Rows) -> Array:
        trial = Trial(self.masker, rows, 1, "search", self.threads)

        def worth(masks: Array) -> Array:
            without, only = np.split(np.abs(trial.changes(np.vstack([masks, ~masks]))), 2)
            return np.average((without - only).mean(axis=-1), 1, rows.weight, keepdims=True)

        return best_places(worth, 1, self.masker.width, self._steps[1])

    def _search_draws(self, rows: int) -> int:
        """As many as the budget allows. With none, there is no search."""
        if (stated := self.masker.search_draws) is not None:
            return stated
        ways = self._affordable(self._sets_searched) // min(rows, JUDGED_ROWS)
        return int(np.clip(ways - 1, 0, SEARCH_DRAWS if self.draws > 1 else 2))

    def _chance(self, splits: int, rows: int) -> tuple[int, int]:
        """How many random orders are scored, and on how many of the rows."""
        count = self.options.random_orders
        if count is None:
            count = max(RANDOM_ORDERS, orders_for_chance(splits))
            if self._affordable(self._sets(count) * 2) < min(rows, FEWEST_ROWS // 2):
                count = RANDOM_ORDERS
        # The memo holds each order's score at each step on each row.
        fitting = min(self._affordable(self._sets(count) * 2), 20_000 // max(1, count))
        return count, min(rows, max(FEWEST_ROWS // 2, fitting))

    def _kept(self, what: str, find: partial[Array]) -> Array:
        name = f"{what} of {self.masker.split.name}"
        return self.masker.memo.scores(name, np.zeros(1), lambda _: find()[None])[0]

    def _most_rows(self, model_rows_each: int) -> int:
        options = self.options
        limit = options.explain_rows if isinstance(options.explain_rows, int) else JUDGED_ROWS
        usual = min(JUDGED_ROWS, limit, self._affordable(model_rows_each))
        return options.judge_rows or max(1, usual)

    def _affordable(self, model_rows_each: int) -> int:
        return self.options.budget // (max(1, model_rows_each) * self.masker.model.cost)

    def _sets(self, orders: int) -> int:
        return min(2 * orders * len(self._steps[1]), 2**self.masker.width)

    @cached_property
    def _sets_searched(self) -> int:
        return sets_searched(self.masker.width, self._steps[1])

    @cached_property
    def _steps(self) -> tuple[Array, Array]:
        return self.masker.steps(self.options.steps)


def orders_for_chance(splits: int) -> int:
    """How many random orders each of so many data sets needs."""
    return int(np.ceil(RAREST_CHANCE ** (1 / splits))) - 1


def _overall_gains(scored: Array) -> Array:
    """By order, removal and row."""
    return np.moveaxis((scored[:, 0, 1] - scored[:, 1, 1]).mean(axis=1), 2, 1)


def _curves(scored: Array, rows: Rows) -> Array:
    """By order, deletion or insertion, and step: the mean absolute change."""
    return np.average(scored[:, :, 1].mean(axis=-1), -1, rows.weight)
