"""A copy of a user's trees, which answers sooner than their library and needs none to load."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.table.given.reading import Reading
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.model import ForestModel


@dataclass
class CopiedTrees(ForestModel):
    forest: Forest
    reading: Reading
    dtypes: list[str]
    """Per column, the type in which the library would get it."""
    codes: list[Array | None]
    """Per unordered column, the number that the trees know each level by, and a missing one."""
    shap_scale: str = "margin"

    def __post_init__(self) -> None:
        self.width = len(self.dtypes)
        self.additive = self.reading.scale != "probability"

    @cached_property
    def _conversions(self) -> dict[int, Callable[[Array], Array]]:
        steps = enumerate(map(_conversion, self.dtypes, self.codes, strict=False))
        return {column: step for column, step in steps if step}

    def numbers(self, x: Array, column: int | None = None) -> Array:
        if column is not None:
            return self.forest.rounded(self._conversions.get(column, np.asarray)(x))
        converted = x.astype(float)
        for number, convert in self._conversions.items():
            converted[:, number] = convert(x[:, number])
        return self.forest.rounded(converted)

    def raw(self, sums: Array) -> Array:
        return self.reading.raw(super().raw(sums))


def _conversion(dtype: str, codes: Array | None) -> Callable[[Array], Array] | None:
    if codes is not None:
        return lambda positions: codes[np.nan_to_num(positions, nan=-1).astype(int)]
    if dtype.lower().startswith(("int", "uint", "bool")):
        return np.round
    return None if dtype.lower() == "float64" else lambda values: values.astype(dtype.lower())
