"""The game that the masking methods share: what the model says when only some features are kept."""

import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from xai_audit.common.results import Coalitions
from xai_audit.common.scores import explained_output
from xai_audit.core.attribution import Explanation
from xai_audit.core.model import TreeModel
from xai_audit.core.split import Rows
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map
from xai_audit.support.progress import Progress

MOST_EXACT_PLAYERS = 12
BACKGROUND_ROWS = 100
# The background of the full table shrinks until the budget covers this many rows.
FEWEST_TABLE_ROWS = 50
CHUNK_MODEL_ROWS = 250_000
# What each sampling method spends on a text.
PASSES_PER_WORD = 8


class Game:
    """Its players are the features that vary."""

    def __init__(self, case: Case, affordable_rows: int = BACKGROUND_ROWS) -> None:
        self.case, self.players = case, case.schema.varying
        self.size = len(self.players)
        usual = max(1, min(BACKGROUND_ROWS, affordable_rows))
        self.background = case.masker.background(case.options.background_rows or usual)
        case.background = self.background

    @cached_property
    def exact_by_trees(self) -> Callable[[Array, int], Array] | None:
        model = self.case.evaluator.model
        return model.shapley_against(self.background) if isinstance(model, TreeModel) else None

    def play(self, rows: Rows, kept: Array, reduce: Callable[[Array], Array]) -> Array:
        """`reduce` of the explained outputs, which come by row, coalition and background row.

        `kept` is by coalition, background row and player. Its middle axis may have length 1.
        """
        removed = np.zeros((*kept.shape[:-1], rows.x.shape[1]), dtype=bool)
        removed[..., self.players] = ~kept
        step = max(1, CHUNK_MODEL_ROWS // (len(kept) * len(self.background)))
        progress = Progress(len(rows), "rows")

        def answer(start: int) -> Array:
            x, y = (part[start : start + step, None, None] for part in (rows.x, rows.y))
            outputs = self.case.evaluator.ask(x, removed, self.background)
            progress.advance(len(x))
            return reduce(explained_output(self.case.schema.task, outputs, y))

        return np.concatenate(thread_map(answer, range(0, len(rows), step), self.case.threads))

    def widen(self, values: Array) -> Array:
        """From values by player to values by feature."""
        wide = np.zeros((*values.shape[:-1], len(self.case.schema.features)))
        wide[..., self.players] = values
        return wide

    def notes(self, background_rows: int | None = None) -> list[str]:
        size = background_rows or len(self.background)
        stated = f"A removed feature takes its values from {size:,} sampled training rows."
        return [] if self.case.schema.optional else [stated]


def all_coalitions(players: int) -> Array:
    """By coalition and player, whether it is kept."""
    return (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)


def coalitions_of(case: Case) -> Coalitions | None:
    """The full table; None if the features are too many, or the trees give exact values sooner."""
    if len(case.schema.varying) > MOST_EXACT_PLAYERS or Game(case).exact_by_trees:
        return None
    return full_table(case)


def affordable_background(case: Case) -> int:
    return case.budget // (FEWEST_TABLE_ROWS * 2 ** len(case.schema.varying))


def full_table(case: Case) -> Coalitions:
    players, started = len(case.schema.varying), time.perf_counter()
    game = Game(case, affordable_background(case))
    rows = case.rows(2**players * len(game.background))
    values = game.play(rows, all_coalitions(players)[:, None], lambda v: v.mean(axis=2))
    return Coalitions(values, len(game.background), case.look()[0], case.evaluator.effort(started))


def table_of(case: Case) -> Coalitions | None:
    """The case's table of coalitions, whose rows thereby become the explained ones."""
    if table := case.coalitions:
        case.rows(table.values.shape[1] * table.background_rows)
        case.spent = table.effort
    return table


def solved(game: Game, table: Coalitions, solver: Array) -> Explanation:
    """By a matrix from the worth of all coalitions to the values."""
    # From the empty coalition's worth, so that rounding is relative to the effects.
    values = (table.values - table.values[:, :1]) @ solver
    values[_idle(table.values, game.size)] = 0
    notes = game.notes(table.background_rows)
    return Explanation.from_rows(game.widen(values), notes=notes, base=table.values[:, 0])


def _idle(values: Array, players: int) -> Array:
    """By row, the players that change no coalition's worth. Rounding must not rank them."""
    halves = (values.reshape(len(values), -1, 2, 2**player) for player in range(players))
    return np.column_stack([(v[:, :, 0] == v[:, :, 1]).all(axis=(1, 2)) for v in halves])
