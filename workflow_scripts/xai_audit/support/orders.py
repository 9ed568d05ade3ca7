"""Orders of features, and how far apart two of them are.

Ranks and correlations equal SciPy's, whose import alone takes half a second.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.seeds import stream

PAIRS_AT_A_TIME = 4096


def order_of(importance: Array, seed: int, split: str, features: Sequence[str]) -> Array:
    """Along the last axis, the features from the most important down. A draw breaks ties."""
    (draws,) = tie_breaks(seed, "tie", split, features, 1)
    return np.lexsort(np.broadcast_arrays(draws, -importance))


def places_of(values: Array, draws: Array) -> Array:
    """Along the last axis, each value's place from the largest down. `draws` break ties."""
    order = np.lexsort(np.broadcast_arrays(draws, -values))
    places = np.empty(order.shape, np.int32)
    np.put_along_axis(places, order, np.arange(order.shape[-1]), axis=-1)
    return places


def tie_breaks(seed: int, purpose: str, split: str, features: Sequence[str], rows: int) -> Array:
    """By row and feature. A draw follows the name, so the order of columns decides nothing."""
    return np.column_stack([_draws(seed, purpose, split, name, rows) for name in features])


@lru_cache(maxsize=2**14)
def _draws(seed: int, purpose: str, split: str, feature: str, rows: int) -> Array:
    return stream(seed, purpose, split, feature).random(rows)


def ranks(values: Array) -> Array:
    """1 for the largest value. Equal values share their best rank."""
    return 1 + np.searchsorted(np.sort(-values), -values)


def spearman(first: Array, second: Array) -> float:
    """Spearman's correlation where both are defined; NaN when all of either side are equal."""
    both = ~np.isnan(first + second)
    first, second = first[both], second[both]
    # Counting from both ends gives twice the mean rank of tied values, already centred.
    a, b = ((ranks(values) - ranks(-values)).astype(float) for values in (first, second))
    spread = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / spread) if spread else np.nan


def kendall_distances(importances: Array) -> Array:
    """The share of discordant pairs of features between every two rows of importances.

    A pair that is tied in only one of the two counts one half.
    """
    orders, features = importances.shape
    places = np.array(list(map(ranks, importances)), dtype=np.float32)
    disagreement = np.zeros((orders, orders))
    step = max(1, PAIRS_AT_A_TIME // features)
    for start in range(0, features - 1, step):
        columns = range(start, min(start + step, features - 1))
        signs = np.hstack([places[:, c + 1 :] - places[:, c, None] for c in columns]).clip(-1, 1)
        untied = np.abs(signs)
        # For signs, |a - b| is |a| + |b| - |ab| - ab.
        in_both = untied @ untied.T
        disagreement += (
            np.add.outer(in_both.diagonal(), in_both.diagonal()) - in_both - signs @ signs.T
        )
    return disagreement / (features * (features - 1))
