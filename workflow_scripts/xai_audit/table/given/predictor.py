"""The one shape into which every library's model is put."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from operator import call
from typing import Any, Literal

import numpy as np

from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.user_code import call_users
from xai_audit.table.cards import TableCard
from xai_audit.table.given.versions import blaming
from xai_audit.table.trees.forest import Forest

_ONE_AT_A_TIME = threading.Lock()

type Scale = Literal["probability", "margin", "value", "label"]


@dataclass(frozen=True)
class Predictor:
    card: TableCard
    predict: Callable[[Any], Any]
    """From a DataFrame to one number or label per row, or one column per class."""
    scale: Scale | None = None
    """None if only its answers can tell."""
    tree_shap: Callable[[Any], Any] | None = None
    """By row, sum of trees and column, with the base as the last column."""
    shap_scale: str = "margin"
    shap_cost: int = 20
    linked: bool = False
    """Whether a link stands between the sum of its trees and its answers."""
    front: Any = None
    """The steps of a pipeline before its trees. `tree_shap` takes the columns that they give."""
    transform: Callable[[Any], Any] | None = None
    """Applies those steps."""
    decide: Callable[[Any], Any] | None = None
    """Its own `predict`, where that gives labels and is not what is explained."""
    estimator: Any = None
    """What scikit-learn can clone."""
    booster: Callable[[], Any] | None = None
    """Gives a copy of an XGBoost model's booster."""
    thread_safe: bool = True
    forest: Callable[[], Forest] | None = None
    """Reads its trees."""
    tensors: Callable[[Array], tuple[Any, Any]] | None = None
    """For a PyTorch module: given rows, the module and those rows as it takes them."""
    origin: Callable[[], Predictor] | None = None
    """Makes it anew. This is all that is pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        assert self.origin is not None
        return call, (self.origin,)

    def answers(self, frame: Any, decided: bool = False) -> Array:
        """One row of numbers per row, or one word."""
        name = f"The model ({self.card.kind})"
        size = len(frame)
        function = self.decide if decided and self.decide else self.predict
        with (
            blaming(self.card.other_version),
            nullcontext() if self.thread_safe else _ONE_AT_A_TIME,
        ):
            answer = call_users(name, function, frame)
        if hasattr(answer, "new_tensor"):
            # NumPy reads no tensor that is on a GPU or has a gradient.
            answer = answer.detach().cpu().double().numpy()
        index = getattr(answer, "index", None)
        if hasattr(index, "equals") and _is_shuffled(index, frame.index):
            raise InputError(f"{name} returned its answers in another order than the rows.")
        try:
            numbers = np.asarray(answer).astype(float)
        except (TypeError, ValueError) as error:
            words = np.asarray(answer, dtype=object)
            if words.size == size and all(isinstance(word, str) for word in words.flat):
                return words.astype(str).reshape(size, 1)
            raise InputError(
                f"{name} returned {answer!r:.60}. It must return numbers or labels."
            ) from error
        if numbers.ndim not in (1, 2) or len(numbers) != size:
            raise InputError(
                f"{name} returned the shape {numbers.shape} for {size:,} rows. It must return one "
                "number per row, or one column per class."
            )
        if not np.isfinite(numbers).all():
            raise InputError(f"{name} returned NaN or an infinite value.")
        return numbers.reshape(size, -1)


def _is_shuffled(index: Any, asked: Any) -> bool:
    return len(index) == len(asked) and not index.equals(asked) and set(index) == set(asked)
