"""The one way in which a method asks a model."""

import threading
import time
from collections.abc import Iterator
from functools import cache

import numpy as np

from xai_audit.core.attribution import Effort
from xai_audit.core.model import Model, Variation
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError

BATCH_BYTES = 16 * 2**20


class Evaluator:
    """Answers "what if these features had these other values?" in batches, and counts the cost."""

    def __init__(self, model: Model, batch_bytes: int = BATCH_BYTES) -> None:
        self.model = model
        self.calls = 0
        self.model_rows = 0
        self._batch_bytes = batch_bytes
        self._counting = threading.Lock()

    def ask(self, rows: Array, mask: Array, replacements: Array) -> Array:
        """Outputs for `rows` with the features under `mask` taken from `replacements`.

        The three broadcast against each other, with features on the last axis. The answer has
        the same leading axes, and the model's outputs on the last.
        """
        rows, mask, replacements = np.broadcast_arrays(rows, mask, replacements)
        *leading, width = rows.shape
        answers = [
            self._call(np.where(mask[part], replacements[part], rows[part]).reshape(-1, width))
            for part in _batches(leading, self._batch_rows(width))
        ]
        return np.concatenate(answers).reshape(*leading, -1)

    def effort(self, started: float) -> Effort:
        """So far, given the reading of `time.perf_counter` at the start."""
        return Effort(self.model_rows, self.calls, time.perf_counter() - started)

    def predict(self, rows: Array) -> Array:
        """Outputs in the place of the last axis, which holds the features."""
        *leading, width = rows.shape
        flat = rows.reshape(-1, width)
        step = self._batch_rows(width)
        answers = [self._call(flat[start : start + step]) for start in range(0, len(flat), step)]
        return np.concatenate(answers).reshape(*leading, -1)

    def around(self, rows: Array) -> tuple[Array, Variation]:
        """The outputs of `rows`, and a way to ask for them with one column changed."""
        outputs = self.predict(rows)
        shortcut = cache(lambda: self.model.shortcut_around(rows, outputs))
        setting_up = threading.Lock()

        def vary(column: int, values: Array) -> Array:
            values = np.broadcast_to(values, (len(values), len(rows)))
            with setting_up:
                quick = shortcut()
            if quick is None:
                return self._vary(rows, outputs, column, values)
            self.count(values.size)
            return quick(column, values)

        return outputs, vary

    def _vary(self, rows: Array, outputs: Array, column: int, values: Array) -> Array:
        old = rows[:, column]
        trial, row = np.nonzero((values != old) & ~(np.isnan(values) & np.isnan(old)))
        answers = np.tile(outputs, (len(values), 1, 1))
        step = self._batch_rows(rows.shape[1])
        for start in range(0, len(row), step):
            at = trial[start : start + step], row[start : start + step]
            batch = rows[at[1]]
            batch[:, column] = values[at]
            answers[at] = self._call(batch)
        return answers

    def count(self, rows: int) -> None:
        """One call of the model."""
        with self._counting:
            self.calls += 1
            self.model_rows += rows

    def _batch_rows(self, width: int) -> int:
        return max(1, self._batch_bytes // (8 * width))

    def _call(self, batch: Array) -> Array:
        self.count(len(batch))
        outputs = self.model.predict(batch)
        if not np.isfinite(outputs).all():
            raise InputError("The model returned NaN or an infinite value.")
        return outputs


def _batches(shape: list[int], most: int) -> Iterator[tuple[int | slice, ...]]:
    """Indices that cover an array of this shape in order, with at most `most` items each."""
    inner = int(np.prod(shape[1:]))
    if inner <= most:
        step = most // inner
        yield from ((slice(start, start + step),) for start in range(0, shape[0], step))
    else:
        for position in range(shape[0]):
            yield from ((position, *rest) for rest in _batches(shape[1:], most))
