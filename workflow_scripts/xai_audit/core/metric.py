"""A way to compare methods: what it needs, and its own computation."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pkgutil import resolve_name
from typing import Any

from xai_audit.support.errors import listing
from xai_audit.support.registry import Described


class Requires(Enum):
    TWO_DATASETS = "at least 2 data sets"
    TWO_METHODS = "at least 2 methods besides the controls"
    ORDERS = "features to order"
    REMOVALS = "a model to ask"
    ROWS = "a method with signed values per row"
    GAINS = "a model to ask about each row's own order"
    TABLE = "a table"
    REFERENCE = "a model that can be retrained without each column"
    CURVES = "a model that can be retrained without a method's top features"
    SUMMARIES = "features to order, or images"
    MAPS = "images, or texts by word"
    RANDOMISED = "a network of images or words"
    MARKS = "boxes, masks or marked words"


@dataclass(frozen=True, repr=False)
class Metric(Described):
    requires: frozenset[Requires]
    function: Callable[[Any], list[Any]]
    """From a study's `Evidence` to its `Measure`s, each of which has its direction. The one of the
    metric's own name comes first, and then any variants."""
    ask_model: Callable[[Any], Any] | None = None
    """For a metric that costs further model calls, and so runs only when it is named: from one
    method's `Claim` to a value per row."""

    def misfit(self, offered: set[Requires]) -> str | None:
        """Why a study that offers this much cannot have the metric."""
        lacking = listing(sorted(need.value for need in self.requires - offered))
        return (
            f"The metric {self.name} needs {lacking}, which this study lacks." if lacking else None
        )

    def __repr__(self) -> str:
        return f"{self.module}:{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (repr(self),)
