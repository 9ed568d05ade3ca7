"""Shapley values, by their definition or by sampled orders."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.core.attribution import Explanation
from xai_audit.methods.base import Case, Family, method
from xai_audit.methods.game import Game, exact_values
from xai_audit.support.arrays import Array

ORDERS = 200


@method(Family.MASKING, kinds=["table", "ranking", "text"], uses_coalitions=True)
def shapley(
    case: Case, *, orders: Annotated[int, Interval(ge=4, le=100_000)] | None = None
) -> Explanation:
    """Mean absolute Shapley value: exact for up to 12 features or from trees, and else from
    sampled orders. Setting `orders` always samples."""
    game = Game(case)
    return (None if orders else exact_values(game)) or _sampled(game, orders or ORDERS)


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
