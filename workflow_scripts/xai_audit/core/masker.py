"""What a row's features are, and the row with some of them removed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from xai_audit.core.attribution import Attribution, Seen
from xai_audit.core.model import Model
from xai_audit.core.split import Rows, Split
from xai_audit.support.arrays import Array
from xai_audit.support.memo import Memo

type Removal = Callable[[Array, Array], Array]
"""Takes positions of rows and masks of removed features, which broadcast against each other. It
gives the outputs under each way of removing: first the fixed one, and then any draws."""


@dataclass
class Masker(ABC):
    has_one_row: ClassVar[bool] = False
    """Whether each row is a data set of its own, as an image or a text of words is."""
    randomised_rows: ClassVar[int] = 8
    """How many of those are explained again after the weights are shuffled."""

    split: Split
    model: Model
    seed: int = 0
    memo: Memo = field(default_factory=Memo)
    toward: str | None = None
    """The setting that says which class is explained."""
    before: Seen | None = None
    """For one row, what the model made of it when it was explained."""

    def __post_init__(self) -> None:
        return None

    @property
    @abstractmethod
    def width(self) -> int:
        """How many features a row has."""

    @abstractmethod
    def look(self, rows: Rows, outputs: Array | None = None) -> tuple[Array, Array]:
        """The rows' outputs, unless they are given, and the class that is explained for each."""

    @abstractmethod
    def removal(self, rows: Rows, draws: int, purpose: str) -> Removal: ...

    @abstractmethod
    def places(self, values: Array) -> Array:
        """From a method's values by row to each feature's place in their order, where 0 is the
        largest. A seeded draw breaks ties."""

    @abstractmethod
    def random_values(self, count: int, like: Array) -> Array:
        """This many rows of values that know nothing, in the form of `like`."""

    def steps(self, most: int | None) -> tuple[Array, Array]:
        """How much is removed at each step, in the user's unit and in features. Steps are dense
        near both ends, since the first few features are all that people read."""
        doubling = np.outer(2 ** np.arange(self.width.bit_length()), [1, 1.5]).astype(int)
        half = doubling[doubling <= self.width // 2]
        sizes = np.unique([half, self.width - half])
        return sizes, sizes

    def on_common_steps(self, curves: Array) -> Array:
        """From values at its steps to values at amounts that all data sets share."""
        return curves

    @property
    def search_draws(self) -> int | None:
        """How many drawn removals the yardstick's search takes, unless the budget is to say."""
        return None

    def surface(self, rows: Rows) -> Any:
        """For a model that has gradients, the rows as a `Surface`."""
        raise NotImplementedError

    def background(self, size: int) -> Array:
        """Rows from which a masking method takes the values of removed features."""
        raise NotImplementedError

    def completed(self, attributions: list[Attribution]) -> list[Attribution]:
        """With what is cheaper to measure for several methods at once."""
        return attributions
