"""What is known of a user's model of a table before it sees a row."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from xai_audit.core.types import Array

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
    wants_category_type: bool = False
    fitted: bool = True
    retrainable: bool = False
    trees: bool = False
    xgboost: bool = False
    """Whether it is a plain sum of XGBoost's trees on numbers."""
    takes_other_text: bool = True
    """Whether a column of text could be right, though it is not among `categories`."""
    code: list[str] = field(default_factory=list)
    """The user's modules that loading it has imported."""

    @property
    def is_function(self) -> bool:
        return self.kind == "a function"


class GivenToRead(Protocol):
    """What reading a table needs of a user's model."""

    @property
    def card(self) -> TableCard: ...

    def answers(self, frame: Any) -> Array: ...


def spell(value: object) -> str:
    """A label or a level as text. 1.0 is 1."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def probed_rows(rows: int) -> slice:
    """An even sample, whose answers show what a model returns."""
    return slice(None, None, -(-rows // PROBED_ROWS))
