"""What a rule predicts: a class, or a range of a numeric output."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from xai_audit.common.scores import class_logits, predicted_class
from xai_audit.core.split import Schema, spell_number
from xai_audit.methods._axes import readable_cuts
from xai_audit.support.arrays import Array


@dataclass(frozen=True)
class Outcomes:
    names: list[str]
    edges: Array | None = None
    """For a numeric output. A range holds its upper edge."""

    @classmethod
    def of(cls, schema: Schema, outputs: Array, edges: list[float] | None, ranges: int) -> Self:
        if schema.classes:
            return cls([f"class {name}" for name in schema.classes])
        if edges:
            cuts = np.unique(edges)
        else:
            cuts = np.quantile(outputs, np.arange(1, ranges) / ranges, method="inverted_cdf")
            # A cut at the greatest output would leave nothing above it, so it moves one down.
            lower = outputs[outputs < outputs.max()]
            cuts = np.unique(np.minimum(cuts, lower.max() if len(lower) else outputs.max()))
            cuts = readable_cuts(cuts, outputs)
        spelt = list(map(spell_number, cuts))
        between = [f"{low} < output ≤ {high}" for low, high in pairwise(spelt)]
        return cls([f"output ≤ {spelt[0]}", *between, f"output > {spelt[-1]}"], cuts)

    def classify(self, outputs: Array) -> Array:
        if self.edges is None:
            return predicted_class(outputs)
        return np.searchsorted(self.edges, outputs[..., 0])

    def margin(self, outputs: Array, outcome: int) -> Array:
        """How far inside the outcome each output lies; negative outside it."""
        if self.edges is None:
            logits = class_logits(outputs)
            return logits[..., outcome] - np.delete(logits, outcome, axis=-1).max(axis=-1)
        low, high = np.array([-np.inf, *self.edges, np.inf])[outcome : outcome + 2]
        return np.minimum(outputs[..., 0] - low, high - outputs[..., 0])
