"""Scores that are costly to get, kept so that none is asked for twice."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from xai_audit.support.arrays import Array


class Memo(dict[tuple[str, bytes], Any]):
    """By the name of a data set and the digest of a mask, an order or a map."""

    def unknown(self, split: str, items: Array) -> Array:
        """The distinct items that have no score yet."""
        first = {_key(split, item): number for number, item in enumerate(items)}
        return items[[number for key, number in first.items() if key not in self]]

    def add(self, split: str, items: Array, scores: Iterable[Any]) -> None:
        self.update(zip((_key(split, item) for item in items), scores, strict=True))

    def known(self, split: str, items: Array) -> Array:
        return np.array([self[_key(split, item)] for item in items])

    def scores(self, split: str, items: Array, score: Callable[[Array], Array]) -> Array:
        if len(new := self.unknown(split, items)):
            self.add(split, new, score(new))
        return self.known(split, items)


def _key(split: str, item: Array) -> tuple[str, bytes]:
    return split, hashlib.sha256(item.tobytes()).digest()
