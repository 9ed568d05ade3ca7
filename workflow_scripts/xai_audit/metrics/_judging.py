"""Scoring orders of features: what a model does, or learns, without the top ones."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from xai_audit.common.options import JudgeOptions
from xai_audit.common.results import Judged
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import explained_output, predicted_class
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker, Removal
from xai_audit.core.split import Split
from xai_audit.support.arrays import Array
from xai_audit.support.memo import Memo
from xai_audit.support.orders import order_of, random_orders
from xai_audit.support.parallel import thread_map
from xai_audit.support.progress import Progress

MOST_DROPPED = 10


def removal_curves(
    masker: Masker, importances: Mapping[str, Array], options: JudgeOptions, threads: int = 1
) -> Judged:
    """By order, deletion or insertion, and step: the mean absolute change of the fixed model's
    output."""
    split = masker.split
    most_rows = None if options.explain_rows == "all" else options.explain_rows
    removal = masker.removal(options.budget, most_rows, options.steps)
    changes = partial(output_changes, masker, removal, threads=threads)
    orders = list(map(masker.order, importances.values()))
    orders += masker.random_orders(options.random_orders, like=next(iter(importances.values())))
    top = _top(orders, removal.sizes)
    masks = np.stack([top, ~top], axis=1).reshape(-1, top.shape[-1])
    curves = masker.memo.scores(split.name, masks, changes).reshape(len(orders), 2, -1)
    return Judged.of(split.name, removal.amounts, list(importances), curves, len(removal.rows))


def output_changes(masker: Masker, removal: Removal, masks: Array, threads: int = 1) -> Array:
    """How far the output moves, on average, without each set of features."""
    rows, task = removal.rows, masker.split.schema.task
    whole = Evaluator(masker.model).predict(rows.x)
    followed = np.where(np.isnan(rows.y), predicted_class(whole), rows.y)
    before = explained_output(task, whole, followed)
    progress = Progress(len(masks), "sets of features")

    def change(some: Array) -> Array:
        after = explained_output(task, removal.outputs_without(some), followed)
        progress.advance(len(some))
        by_row = np.abs(after - before).mean(axis=1)
        return np.average(by_row, 1, rows.weight) * some.any(axis=1)

    chunks = np.array_split(masks, -(-len(masks) // removal.masks_at_a_time))
    return np.concatenate(thread_map(change, chunks, threads))


def retraining_curves(
    retraining: Retraining,
    splits: Sequence[Split],
    importances: Mapping[str, Mapping[str, Array]],
    random_count: int,
    memo: Memo,
) -> list[Judged]:
    """The score of a model that is trained without the top feature, the top two, and so on. One
    always stays. The data sets share their training rows, and `importances` is by their names."""
    features = list(retraining.split.schema.units)
    sizes = np.arange(min(MOST_DROPPED, len(features) - 1) + 1)

    def masks_of(name: str) -> Array:
        where = retraining.seed, name, features
        orders = order_of(np.array(list(importances[name].values())), *where)
        return np.concatenate(_top([*orders, *random_orders(random_count, *where)], sizes))

    masks = {split.name: masks_of(split.name) for split in splits}
    new = [memo.unknown(name, own) for name, own in masks.items()]
    scores = retraining.scores([split.judge for split in splits], new)
    found = []
    for name, own, values in zip(masks, new, scores, strict=True):
        memo.add(name, own, values)
        curves = memo.known(name, masks[name]).reshape(-1, len(sizes))
        how = len(retraining.split.train), retraining.note, curves[0, 0]
        found.append(Judged.of(name, sizes[1:], list(importances[name]), curves[:, 1:], *how))
    return found


def _top(orders: Sequence[Array], sizes: Array) -> Array:
    """By order and step, a mask of the first features."""
    places = np.empty_like(orders)
    np.put_along_axis(places, np.array(orders), np.arange(places.shape[1]), axis=1)
    return places[:, None] < sizes[:, None]
