"""What is known of a user's model of a table before it sees a row."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.errors import spell

PROBED_ROWS = 2000


@dataclass(frozen=True)
class TableCard:
    kind: str
    """In words."""
    task: Literal["classification", "regression"] | None = None
    columns: list[str] | None = None
    width: int | None = None
    classes: list[str] | None = None
    categories: dict[str, list[Any]] = field(default_factory=dict)
    """The columns that it takes as levels, with those that it knows, if it tells."""
    ordered: list[str] = field(default_factory=list)
    """Those of `categories` that it splits by their order."""
    levelled: list[int] = field(default_factory=list)
    """The positions of the columns that it takes as levels, even if it has no names."""
    wants_category_type: bool = False
    fitted: bool = True
    retrainable: bool = False
    trees: bool = False
    xgboost: bool = False
    """Whether it is a plain sum of XGBoost's trees on numbers."""
    takes_other_text: bool = True
    """Whether a column of text could be right, though it is not among `categories`."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of its Python, and its libraries."""
    other_version: str = ""
    """In words, if it was saved with another version of its library."""

    @property
    def is_function(self) -> bool:
        return self.kind == "a function"


class GivenToRead(Protocol):
    """What reading a table needs of a user's model."""

    @property
    def card(self) -> TableCard: ...

    def answers(self, frame: Any) -> Array: ...


def label_key(label: object) -> str:
    """Equal for a model's spelling of a label and a table's."""
    return spell(label).strip().casefold()


def labels_among(answers: Array) -> list[str]:
    """A model's distinct answers in order, if they could be labels: words or whole numbers."""
    if answers.shape[1] > 1 or (answers.dtype.kind == "f" and np.any(answers % 1)):
        return []
    return [spell(label) for label in np.unique(answers).tolist()]


def probed_rows(rows: int) -> slice:
    """An even sample, whose answers show what a model returns."""
    return slice(None, None, -(-rows // PROBED_ROWS))
