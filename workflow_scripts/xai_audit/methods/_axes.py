"""Putting a feature's values on a line, and cutting that line into bins."""

import numpy as np

from xai_audit.common.scores import log_odds
from xai_audit.methods.game import Game
from xai_audit.support.arrays import Array

CONTEXT_ROWS = 8
PROBED_VALUES = 200
# For placing the values of one column. With many values, the background shrinks.
MOST_MODEL_ROWS = 50_000


class Axes:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._in_context = set[int]()

    def positions(self, column: int, values: Array) -> Array:
        """Numbers as they are. An unordered value, even a missing one, is at its score alone."""
        case = self._game.case
        if not case.schema.features[column].unordered:
            return values
        distinct, which = np.unique(values, return_inverse=True)
        background = self._game.background[: max(1, MOST_MODEL_ROWS // len(distinct))]
        scores = self._scores(column, distinct, background)
        if case.schema.optional and not np.ptp(scores):
            # It may count only beside other fields, as a match that is multiplied by citations.
            context = case.sample_of_training_rows(CONTEXT_ROWS)
            probed = distinct[:: -(-len(distinct) // PROBED_VALUES)]
            if np.ptp(self._scores(column, probed, context)):
                self._in_context.add(column)
                scores = self._scores(column, distinct, context)
        return scores[which]

    @property
    def notes(self) -> list[str]:
        return [
            f"Every {self._game.case.schema.names[column]} scores the same alone, so its mean "
            f"score within {CONTEXT_ROWS} sampled rows stands in for that."
            for column in sorted(self._in_context)
        ]

    def _scores(self, column: int, values: Array, others: Array) -> Array:
        """Of several classes, the scores of the one that these values move most."""
        _, vary = self._game.case.evaluator.around(others)
        outputs = vary(column, values[:, None])
        scores = log_odds(outputs).mean(axis=1)
        return scores[:, scores.var(axis=0).argmax()]


def quantile_edges(positions: Array, bins: int) -> Array:
    """Values that occur, from the least to the greatest, with about equal counts between them.

    No value counts for more than one bin, so that a column of mostly zeros keeps bins for the rest.
    """
    distinct, times = np.unique(positions[~np.isnan(positions)], return_counts=True)
    if len(distinct) <= bins + 1:
        return distinct
    heaviest = np.sort(times)[::-1][:bins]
    rest = times.sum() - np.append(0, np.cumsum(heaviest)[:-1])
    weights = np.minimum(times, (rest / (bins - np.arange(bins))).min())
    shares = np.linspace(0, 1, bins + 1)
    return np.unique(np.quantile(distinct, shares, weights=weights, method="inverted_cdf"))


def readable_cuts(cuts: Array, values: Array) -> Array:
    """Numbers of few digits that have the same values at or below them as the cuts have."""
    ordered = np.append(np.sort(values, axis=None), np.inf)

    def readable(cut: float) -> float:
        above = np.fmin(ordered[np.searchsorted(ordered, cut, "right")], cut + abs(cut) / 100)
        rounded = (float(f"{v:.{n}g}") for n in range(4, 17) for v in (cut, (cut + above) / 2))
        short = float(f"{cut:.7g}") == cut or cut % 1 == 0
        return cut if short else next((v for v in rounded if cut <= v < above), cut)

    return np.array(list(map(readable, cuts)))
