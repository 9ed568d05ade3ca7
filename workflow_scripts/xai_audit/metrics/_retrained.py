"""Judging orders by what a model learns without their top features."""

from collections.abc import Mapping, Sequence

import numpy as np

from xai_audit.common.results import Judged, RowScores
from xai_audit.common.retraining import Retraining
from xai_audit.core.split import Rows, Split
from xai_audit.metrics._judging import RANDOM_ORDERS, orders_for_chance
from xai_audit.metrics.base import mean_height
from xai_audit.support.arrays import Array
from xai_audit.support.errors import in_prose
from xai_audit.support.memo import Memo
from xai_audit.support.orders import places_of, tie_breaks

MOST_DROPPED = 10
SKIPPED_STEPS = (5, 7, 9)
FEWEST_RANDOM_ORDERS = 3
# Beyond this many, rows share an entry. That keeps their mean and its error, in little memory.
MOST_ENTRIES = 1000


def usual_random_orders(splits: int) -> int:
    """Each costs as many retrainings as a method, so they are no more than the test needs."""
    return min(max(orders_for_chance(splits), FEWEST_RANDOM_ORDERS), RANDOM_ORDERS)


def judge_by_retraining(
    retraining: Retraining,
    splits: Sequence[Split],
    importances: Mapping[str, Mapping[str, Array]],
    random_count: int,
    memo: Memo,
) -> list[Judged | RowScores]:
    """The score of a model that is trained without the top feature, the top two, and so on. One
    always stays. The data sets share their training rows, and `importances` is by their names."""
    features, score = list(retraining.split.schema.units), retraining.score
    sizes, note = np.arange(min(MOST_DROPPED, len(features) - 1) + 1), retraining.note
    if retraining.thrifty and len(skipped := np.intersect1d(sizes[:-1], SKIPPED_STEPS)):
        sizes = np.setdiff1d(sizes, skipped)
        steps = in_prose(list(map(str, sizes[1:])))
        note = f"{note} Only the top {steps} features are dropped.".lstrip()

    def masks_of(name: str) -> Array:
        random = tie_breaks(retraining.seed, "random order", name, features, random_count)
        values = np.vstack([*importances[name].values(), random])
        places = places_of(values, tie_breaks(retraining.seed, "tie", name, features, 1))
        return np.concatenate(places[:, None] < sizes[:, None])

    def by_entry(rows: Rows, outputs: Array) -> Array:
        _, entry, weight = _entries(rows)
        values = score.by_row(rows.y, outputs, rows.weight)
        return np.bincount(entry, values if rows.weight is None else values * rows.weight) / weight

    masks = {split.name: masks_of(split.name) for split in splits}
    new = [memo.unknown(name, own) for name, own in masks.items()]
    scores = retraining.scores([split.judge for split in splits], new, by_entry)
    found = list[Judged | RowScores]()
    for split, own, values in zip(splits, new, scores, strict=True):
        name, methods = split.name, list(importances[split.name])
        groups, _, weight = _entries(split.judge)
        memo.add(name, own, values)
        by_row = memo.known(name, masks[name]).reshape(-1, len(sizes), len(weight))
        curves = np.average(by_row, axis=2, weights=weight)
        how = len(retraining.split.train), note, curves[0, 0]
        damage = mean_height(by_row.mT[..., 1:] - by_row.mT[..., :1], sizes[1:])
        damage *= 1 if score.better == "lower" else -1
        gains = damage - (damage[len(methods) :].mean(axis=0) if random_count else 0)
        means = np.average(gains, axis=1, weights=weight)
        found += [
            Judged.of(name, sizes[1:], methods, curves[:, 1:], *how),
            RowScores(
                "task",
                name,
                groups,
                dict(zip(methods, gains[:, None], strict=False)),
                weight,
                None if split.judge.group is None else groups,
                chance={m: means[len(methods) :] - means[n] for n, m in enumerate(methods)},
                rows=len(split.judge),
            ),
        ]
    return found


def _entries(rows: Rows) -> tuple[Array, Array, Array]:
    """Their numbers, which keep a group together; each row's entry; and their weights."""
    numbers = (np.arange(len(rows)) if rows.group is None else rows.group) % MOST_ENTRIES
    distinct, entry = np.unique(numbers, return_inverse=True)
    return distinct, entry, np.bincount(entry, rows.weight)
