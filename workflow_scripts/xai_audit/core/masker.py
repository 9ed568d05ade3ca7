"""What a row's features are, and the row with some of them removed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from xai_audit.core.attribution import Attribution
from xai_audit.core.model import Model
from xai_audit.core.split import Rows, Split
from xai_audit.support.arrays import Array
from xai_audit.support.memo import Memo


@dataclass(frozen=True)
class Removal:
    """How an order is judged on one data set."""

    amounts: Array
    """How much is removed at each step, in the user's unit."""
    sizes: Array
    """The same as numbers of features."""
    rows: Rows
    """Whole, as the model takes them. `y` is the class to follow, or NaN for the predicted one."""
    outputs_without: Callable[[Array], Array]
    """From masks of removed features to outputs by mask, way of removing, and row."""
    masks_at_a_time: int


@dataclass
class Masker(ABC):
    has_one_row: ClassVar[bool] = False
    """Whether each row is a data set of its own, as an image is."""

    split: Split
    model: Model
    seed: int = 0
    memo: Memo = field(default_factory=Memo)

    @abstractmethod
    def order(self, importance: Array) -> Array:
        """The features from the most important down. A seeded draw breaks ties."""

    @abstractmethod
    def random_orders(self, count: int, like: Array) -> list[Array]:
        """The orders of random importances that have the shape of `like`."""

    @abstractmethod
    def removal(self, budget: int, most_rows: int | None, steps: int | None) -> Removal: ...

    def background(self, size: int) -> Array:
        """Rows from which a masking method takes the values of removed features."""
        raise NotImplementedError

    def completed(self, attributions: list[Attribution]) -> list[Attribution]:
        """With what is cheaper to measure for several methods at once."""
        return attributions
