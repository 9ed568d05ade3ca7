"""Folds that keep groups of rows together and classes in proportion."""

import heapq

import numpy as np

from xai_audit.support.arrays import Array


def deal(groups: Array, strata: Array, hands: int, rng: np.random.Generator) -> Array:
    """Give each row a hand from 0 to `hands` - 1, and all rows of a group the same one.

    Within each stratum the largest group goes first, to the hand that holds least of that
    stratum. scikit-learn's StratifiedGroupKFold has the same aim, but takes minutes on a
    million groups.
    """
    sizes = np.bincount(groups)
    stratum_of = np.zeros(len(sizes), dtype=int)
    np.maximum.at(stratum_of, groups, strata)
    order = np.lexsort((rng.random(len(sizes)), -sizes))
    hand_of = np.empty(len(sizes), dtype=int)
    held = [0] * hands
    for stratum in np.unique(stratum_of):
        members = order[stratum_of[order] == stratum]
        emptiest = sorted((0, held[hand], hand) for hand in range(hands))
        for group, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            of_stratum, _, hand = emptiest[0]
            hand_of[group] = hand
            held[hand] += size
            heapq.heapreplace(emptiest, (of_stratum + size, held[hand], hand))
    return hand_of[groups]


def halves(groups: Array, strata: Array, fold: Array, rng: np.random.Generator) -> Array:
    """Whether each row is in its fold's judging half."""
    judging = np.zeros(len(groups), dtype=bool)
    for number in np.unique(fold[fold >= 0]):
        inside = fold == number
        renumbered = np.unique(groups[inside], return_inverse=True)[1]
        judging[inside] = deal(renumbered, strata[inside], 2, rng) == 1
    return judging


def quantile_strata(y: Array, bins: int = 10) -> Array:
    return np.searchsorted(np.quantile(y, np.arange(1, bins) / bins), y)
