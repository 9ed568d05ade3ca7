"""Shapley values, by their definition or by sampled orders."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.common.scores import of_true_class
from xai_audit.core.attribution import Explanation
from xai_audit.core.model import TreeModel
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import (
    PASSES_PER_WORD,
    Game,
    all_coalitions,
    full_table,
    solved,
    table_of,
)
from xai_audit.support.arrays import Array

ORDERS = 200
MOST_EXACT_WORDS = 6


@method(Family.MASKING, kinds=["table", "ranking", "text", "words"], uses_coalitions=True)
def shapley(
    case: Case, *, orders: Annotated[int, Interval(ge=4, le=100_000)] | None = None
) -> Explanation:
    """Mean absolute Shapley value: exact for up to 12 features or 6 words, or from trees, and else
    from sampled orders. Setting `orders` always samples."""
    game, usual = Game(case), PASSES_PER_WORD if case.masker.has_one_row else ORDERS
    return (None if orders else _exact(game)) or _sampled(game, orders or usual)


def shapley_weights(players: int) -> Array:
    """The matrix from the worth of all coalitions to the values."""
    kept = all_coalitions(players)
    sizes = kept.sum(axis=1, keepdims=True)
    # The weight of joining a coalition of each size; the last stands for no such coalition.
    weight = np.array([*(1 / (players * math.comb(players - 1, s)) for s in range(players)), 0])
    return np.where(kept, weight[sizes - 1], -weight[sizes])


def _exact(game: Game) -> Explanation | None:
    """Over all coalitions, if those are within reach."""
    case, model = game.case, game.case.evaluator.model
    few_words = case.masker.has_one_row and game.size <= MOST_EXACT_WORDS
    if table := full_table(case) if few_words else table_of(case):
        return solved(game, table, shapley_weights(game.size))
    if not (game.exact_by_trees and isinstance(model, TreeModel)):
        return None
    rows = case.rows(model.shap_cost(len(game.background)))
    raw = game.exact_by_trees(rows.x, case.threads).astype(float)
    values = of_true_class(case.schema.task, raw[..., None], rows.y[:, None])
    how = "Its values over all coalitions were computed exactly from the trees."
    return Explanation.from_rows(values, notes=[*game.notes(), how])


def _sampled(game: Game, orders: int) -> Explanation:
    """Each background row gets orders of its own, each of them forwards and backwards."""
    players = game.size
    others = len(game.background)
    pairs = max(-(-orders // (2 * others)), 2 if others == 1 else 1)
    turns = game.case.rng().permuted(np.tile(np.arange(players), (pairs, others, 1)), axis=2)
    turns = np.stack([turns, players - 1 - turns], axis=1)
    kept = turns[:, :, None] < np.arange(players + 1)[:, None, None]
    rows = game.case.rows(kept.size / players)

    def mean_and_error(worth: Array) -> Array:
        gains = np.diff(worth.reshape(-1, pairs, 2, players + 1, others), axis=3).swapaxes(3, 4)
        draws = np.take_along_axis(gains, turns[None], axis=4).mean(axis=2)
        draws = draws.reshape(len(worth), pairs * others, players)
        error = draws.std(axis=1, ddof=1) / np.sqrt(pairs * others)
        return np.stack([draws.mean(axis=1), error], axis=1)

    found = game.widen(game.play(rows, kept.reshape(-1, others, players), mean_and_error))
    return Explanation.from_rows(
        found[:, 0],
        per_row_errors=found[:, 1],
        notes=[*game.notes(), f"Estimated from {2 * pairs * others:,} orders of the features."],
        figures={"Mean standard error of a row's value": found[:, 1, game.players].mean()},
    )
