"""Asking a fixed model about some rows without sets of their features."""

from collections.abc import Iterator

import numpy as np

from xai_audit.common.scores import explained_output
from xai_audit.core.masker import Masker
from xai_audit.core.split import Rows
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map

REMOVALS = ("fixed", "drawn")
CELLS_PER_CALL = 1_000_000
MASK_CELLS = 20_000_000


class Trial:
    """The judge draws its own values for removed features, apart from any method's background."""

    def __init__(
        self, masker: Masker, rows: Rows, draws: int, purpose: str, threads: int = 1
    ) -> None:
        self.rows, self.masker, self._threads, self._ways = rows, masker, threads, 1 + draws
        self._task = masker.split.schema.task
        outputs, classes = masker.look(rows)
        self.classes = np.ones(len(rows)) if self._task == "binary" else classes
        self.before = explained_output(self._task, outputs, self.classes).astype(float)
        self._without = masker.removal(rows, draws, purpose)

    def changes(self, masks: Array, rows: slice = slice(None)) -> Array:
        """Of the explained output, by set, row and way of removing.

        `masks` are by set, row and feature. With one row, they serve all of `rows`. Equal sets of
        a row are asked for once.
        """
        positions = np.arange(len(self.rows))[rows]
        sets, own_rows, width = masks.shape
        flat, owner = masks.reshape(-1, width), np.tile(np.arange(own_rows, dtype=np.int32), sets)
        keys = np.hstack([owner[:, None].view(np.uint8), np.packbits(flat, axis=1)])
        _, first, again = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), True, True)
        at = positions[owner[first], None] if own_rows > 1 else positions[None]
        step = max(8, CELLS_PER_CALL // (at.shape[1] * self._ways * width))

        def change(start: int) -> Array:
            some = at[start : start + step] if own_rows > 1 else at
            outputs = self._without(some, flat[first[start : start + step], None])
            after = explained_output(self._task, outputs, self.classes[some, None])
            return after - self.before[some, None]

        found = np.concatenate(thread_map(change, range(0, len(first), step), self._threads))
        # Rounding must not pass for an effect.
        found[np.abs(found) <= 1e-12 * np.abs(self.before).max()] = 0
        return found[again].reshape(sets, len(positions), -1)

    def blocks(self, sets: int) -> Iterator[slice]:
        """Of the rows, so that this many sets of each fit the memory."""
        step = max(1, MASK_CELLS // (sets * self.masker.width))
        return (slice(start, start + step) for start in range(0, len(self.rows), step))

    def at_both_ends(self, places: Array, sizes: Array) -> Array:
        """The changes without an order's top features, and with only those.

        `places` are by order, row and feature. The answer is by order, end, step, row and way.
        """
        found = []
        shared = places.shape[1] == 1
        for rows in [slice(None)] if shared else self.blocks(2 * len(places) * len(sizes)):
            top = places[:, None, rows] < sizes[:, None, None]
            masks = np.stack([top, ~top], axis=1)
            changes = self.changes(masks.reshape(-1, *masks.shape[3:]), rows)
            found.append(changes.reshape(*masks.shape[:3], *changes.shape[1:]))
        return np.concatenate(found, axis=3)


def by_removal(by_way: Array) -> Array:
    """On the last axis, the fixed removal and the mean of the drawn ones."""
    if by_way.shape[-1] == 1:
        return by_way
    return np.stack([by_way[..., 0], by_way[..., 1:].mean(axis=-1)], axis=-1)
