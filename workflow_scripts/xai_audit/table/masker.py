"""Removing the columns of a row, or its fields."""

import numpy as np

from xai_audit.common.baselines import baseline
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker, Removal
from xai_audit.core.split import Rows
from xai_audit.support.arrays import Array
from xai_audit.support.orders import order_of, random_orders
from xai_audit.support.seeds import stream

MOST_STEPS = 10
# About the masks that the random orders need. Every order is judged on the rows that those afford.
USUAL_MASKS = 200
CHUNK_MODEL_ROWS = 50_000


class ColumnMasker(Masker):
    """A removed column takes its typical value, or that of another row."""

    def order(self, importance: Array) -> Array:
        return order_of(importance, self.seed, self.split.name, self.split.schema.names)

    def random_orders(self, count: int, like: Array) -> list[Array]:
        return random_orders(count, self.seed, self.split.name, self.split.schema.names)

    def background(self, size: int) -> Array:
        return self.split.sample(size, self.seed)

    def baseline(self) -> Array:
        columns = range(len(self.split.schema.features))
        return np.array([baseline(self.split, column, "typical") for column in columns])

    def removal(self, budget: int, most_rows: int | None, steps: int | None) -> Removal:
        split, evaluator = self.split, Evaluator(self.model)
        width = len(split.schema.features)
        rng = stream(self.seed, "judging", split.name)
        affordable = budget // (2 * min(USUAL_MASKS, 2**width) * self.model.cost)
        size = max(1, min(affordable, most_rows or affordable))
        rows = split.judge.take(np.sort(rng.permutation(len(split.judge))[:size]))
        x = rows.x
        ways = np.stack(
            [np.broadcast_to(self.baseline(), x.shape), rng.choice(split.reference.x, len(x))]
        )
        steps = min(steps or MOST_STEPS, width)
        sizes = -(-width * np.arange(steps + 1) // steps)
        return Removal(
            sizes,
            sizes,
            Rows(x, np.full(len(x), np.nan), rows.ids, rows.weight),
            lambda masks: evaluator.ask(x, masks[:, None, None], ways),
            max(1, CHUNK_MODEL_ROWS // (2 * len(x))),
        )


class FieldMasker(ColumnMasker):
    """For papers and texts, from which a removed field is absent."""

    def background(self, size: int) -> Array:
        return self.baseline()[None]

    def baseline(self) -> Array:
        return np.full(len(self.split.schema.features), np.nan)
