"""KernelSHAP: Shapley values as a weighted regression on coalitions."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Interval

from xai_audit.core.attribution import Explanation
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.methods.game import (
    PASSES_PER_WORD,
    Game,
    affordable_background,
    all_coalitions,
    full_table,
    solved,
    table_of,
)
from xai_audit.support.arrays import Array

COALITIONS = 4000
# Up to here, shap's own default takes every coalition too.
MOST_UNSAMPLED_PLAYERS = 11
FEWEST_PAIRS_PER_PLAYER = 2
MOST_SOLVER_CELLS = 20_000_000


@method(Family.MASKING, kinds=["table", "ranking", "text", "words"], uses_coalitions=True)
def kernel_shap(
    case: Case, *, coalitions: Annotated[int, Interval(ge=1, le=2_000_000)] | None = None
) -> Explanation:
    """Mean absolute KernelSHAP value: a weighted regression with no feature selection, on all
    coalitions of a few features, and else on a sample. Setting `coalitions` always samples."""
    game = Game(case)
    if case.masker.has_one_row:
        return _sampled(game, coalitions or PASSES_PER_WORD * game.size)
    if not coalitions and game.size <= MOST_UNSAMPLED_PLAYERS:
        # Of its own accord it gives up no background rows for that, since a sample errs less.
        whole = case.options.background_rows or affordable_background(case) >= len(game.background)
        if table := table_of(case) or (full_table(case) if whole else None):
            return solved(game, table, _every_coalition(game.size)[1])
    # Each background row has a solver, which grows with the square of the players.
    affordable = MOST_SOLVER_CELLS // (2 * FEWEST_PAIRS_PER_PLAYER * game.size**2)
    return _sampled(Game(case, affordable), coalitions or COALITIONS)


def _regression(kept: Array, weights: Array | float = 1) -> Array:
    """The matrix from the coalitions' worth to the values. The first coalition is empty and the
    last is full: the fit passes through both. `weights` are for those between."""
    players, between = kept.shape[1], kept[1:-1]
    share = between.mean(axis=1)
    # With an equal split taken out of both sides, what remains to fit sums to zero.
    design = between - share[:, None]
    weighted = design * weights
    # The constant fills the one direction that this leaves open, and changes no other.
    fit = np.linalg.solve(design.T @ weighted + 1, weighted.T).T
    full = 1 / players - share @ fit
    return np.vstack([-full - fit.sum(axis=0), fit, full])


def _every_coalition(players: int) -> tuple[Array, Array]:
    """And their regression, with the weights of the Shapley kernel."""
    kept = all_coalitions(players)
    sizes = kept[1:-1].sum(axis=1, keepdims=True)
    as_large = np.array([math.comb(players, size) for size in range(players)])
    return kept, _regression(kept, 1 / (as_large[sizes] * sizes * (players - sizes)))


def _sampled(game: Game, coalitions: int) -> Explanation:
    """Each background row gets coalitions and a regression of its own.

    Their errors are then independent and average out. The usual way, one sample of coalitions for
    the whole background, needs many times the model rows for the same error.
    """
    players = game.size
    others = len(game.background)
    rng = game.case.rng()
    pairs = max(coalitions // (2 * others), FEWEST_PAIRS_PER_PLAYER * players)
    if 2**players <= 2 * pairs + 2:
        designs = [_every_coalition(players)] * others
    else:
        designs = [_sample(players, pairs, rng) for _ in range(others)]
    kept, solvers = (np.stack(parts, axis=1) for parts in zip(*designs, strict=True))
    solver = solvers.reshape(-1, players) / others
    rows = game.case.rows(len(solver))
    values = game.play(rows, kept, lambda worth: worth.reshape(len(worth), -1) @ solver)
    sampled = f"Estimated from {len(solver):,} coalitions per row."
    return Explanation.from_rows(game.widen(values), notes=[*game.notes(), sampled])


def _sample(players: int, pairs: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Coalitions drawn by the Shapley kernel, each with its complement, and their regression."""
    sizes = np.arange(1, players)
    chance = 1 / (sizes * (players - sizes))
    while True:
        drawn = rng.choice(sizes, (pairs, 1), p=chance / chance.sum())
        half = rng.permuted(np.arange(players) < drawn, axis=1)
        # A sample that cannot tell two players apart would split their credit equally.
        design = half - drawn / players
        if np.linalg.matrix_rank(design.T @ design, hermitian=True, rtol=1e-10) == players - 1:
            kept = np.vstack([np.zeros(players, bool), half, ~half, np.ones(players, bool)])
            return kept, _regression(kept)
