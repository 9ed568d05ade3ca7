"""How good a model's raw outputs are.

These equal scikit-learn's metrics. They are written here because a method computes hundreds of
them, and scikit-learn's import and input checks would cost more than the method itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from xai_audit.core.split import Rows, Task
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, suggestion

type Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class Score:
    name: str
    better: Direction
    tasks: tuple[Task, ...]
    by_row: Callable[[Array, Array, Array | None], Array]
    """Values whose mean is the score, and whose spread is what resampling the rows would show."""

    def of(self, y: Array, outputs: Array, weight: Array | None = None) -> float:
        return float(np.average(self.by_row(y, outputs, weight), weights=weight))

    def on(self, rows: Rows, outputs: Array) -> float:
        return self.of(rows.y, outputs, rows.weight)

    @property
    def baseline(self) -> str:
        """The best that can be done without looking at a row, in words."""
        return "the majority class" if self.name == "accuracy" else "a constant prediction"

    def is_defined_on(self, y: Array) -> bool:
        return self.name not in ("roc_auc", "r2") or bool(np.ptp(y))

    def loss(self, before: float, after: Array | float) -> float:
        """How much worse the scores `after` are, on average, than `before`."""
        change = float(np.mean(np.subtract(after, before)))
        # Rounding error would break ties, and turn a loss of 0 into a tiny divisor.
        digits = 12 - int(np.floor(np.log10(abs(before)))) if before else 12
        return round(change if self.better == "lower" else -change, digits) + 0.0


def class_logits(outputs: Array) -> Array:
    """One logit per class, also for a binary model's single output."""
    return outputs if outputs.shape[-1] > 1 else np.concatenate([0 * outputs, outputs], axis=-1)


def log_odds(outputs: Array) -> Array:
    """Each class's log-odds against the rest. A single output stays as it is."""
    if outputs.shape[-1] == 1:
        return outputs
    # Each sum of the rest is taken from its own largest term, so that none underflows.
    top = outputs.argmax(axis=-1)[..., None] == np.arange(outputs.shape[-1])
    others = np.where(top, -np.inf, outputs)
    first, second = (part.max(axis=-1, keepdims=True) for part in (outputs, others))
    terms = np.exp(outputs - first)
    with_top = first + np.log(np.maximum(terms.sum(axis=-1, keepdims=True) - terms, 1))
    without_top = second + np.log(np.exp(others - second).sum(axis=-1, keepdims=True))
    return outputs - np.where(top, without_top, with_top)


def explained_output(task: Task, outputs: Array, y: Array) -> Array:
    """The log-odds of the true class, or the value. `y` broadcasts against the leading axes."""
    return of_true_class(task, log_odds(outputs), y)


def of_true_class(task: Task, outputs: Array, y: Array) -> Array:
    """Pick from values per output. What speaks for class 1 of two speaks against class 0."""
    if task == "multiclass":
        true = np.broadcast_to(y.astype(int), outputs.shape[:-1])
        return np.take_along_axis(outputs, true[..., None], axis=-1)[..., 0]
    return outputs[..., 0] * (2 * y - 1) if task == "binary" else outputs[..., 0]


def predicted_class(outputs: Array) -> Array:
    return outputs.argmax(axis=-1) if outputs.shape[-1] > 1 else (outputs[..., 0] > 0).astype(int)


def class_toward(toward: str | None, classes: list[str], labels: Array, outputs: Array) -> Array:
    """The class that is explained for each row, by its position."""
    if toward in (None, "predicted"):
        return predicted_class(outputs) * 1.0
    if toward == "label":
        if np.isnan(labels).any():
            raise InputError("`toward: label` needs labels, which this study lacks.")
        return labels
    spellings = [toward, toward.removesuffix(".0")]
    if not (found := [classes.index(name) for name in spellings if name in classes]):
        choices = suggestion(toward, [*classes, "predicted", "label"])
        raise InputError(f"`toward` names {toward!r}, which is not a class. {choices}")
    return np.full(len(outputs), float(found[0]))


def _log_loss(y: Array, outputs: Array, weight: Array | None) -> Array:
    logits = class_logits(outputs.astype(np.float64))
    return np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(y)), y.astype(int)]


def _accuracy(y: Array, outputs: Array, weight: Array | None) -> Array:
    return (predicted_class(outputs) == y) * 1.0


def _balanced_accuracy(y: Array, outputs: Array, weight: Array | None) -> Array:
    means, deviations = _within_classes(_accuracy(y, outputs, weight), y, weight)
    return means.mean() + deviations / len(means)


def _roc_auc(y: Array, outputs: Array, weight: Array | None) -> Array:
    """From the share of the other class that each row is rightly ordered against (DeLong)."""
    weight = np.ones(len(y)) if weight is None else weight
    place = np.unique(outputs[:, 0], return_inverse=True)[1]
    sizes = (np.bincount(place, weight * (y == label)) for label in (0, 1))
    negative, positive = (((np.cumsum(size) - size / 2) / size.sum())[place] for size in sizes)
    means, deviations = _within_classes(np.where(y, negative, 1 - positive), y, weight)
    return means.mean() + deviations


def _within_classes(values: Array, y: Array, weight: Array | None) -> tuple[Array, Array]:
    """Each class's mean, and each row's distance from it over its class's share."""
    labels = np.unique(y, return_inverse=True)[1]
    sizes = np.bincount(labels, weight)
    means = np.bincount(labels, values if weight is None else values * weight) / sizes
    return means, (values - means[labels]) * (sizes.sum() / sizes)[labels]


def _squared_error(y: Array, outputs: Array, weight: Array | None) -> Array:
    return (outputs[:, 0] - y) ** 2


def _absolute_error(y: Array, outputs: Array, weight: Array | None) -> Array:
    return np.abs(outputs[:, 0] - y)


def _r2(y: Array, outputs: Array, weight: Array | None) -> Array:
    spread = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    return 1 - _squared_error(y, outputs, weight) / spread


_CLASSES: tuple[Task, ...] = ("binary", "multiclass")
SCORES = {
    score.name: score
    for score in (
        Score("log_loss", "lower", _CLASSES, _log_loss),
        Score("accuracy", "higher", _CLASSES, _accuracy),
        Score("balanced_accuracy", "higher", _CLASSES, _balanced_accuracy),
        Score("roc_auc", "higher", ("binary",), _roc_auc),
        Score("squared_error", "lower", ("regression",), _squared_error),
        Score("absolute_error", "lower", ("regression",), _absolute_error),
        Score("r2", "higher", ("regression",), _r2),
    )
}


def score_for(task: Task, name: str | None) -> Score:
    return SCORES[name or ("squared_error" if task == "regression" else "log_loss")]
