"""From a model's answers to raw outputs: a value, log-odds, or a logit per class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xai_audit.core.split import Schema
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing
from xai_audit.table.cards import label_key, labels_among
from xai_audit.table.given.predictor import Scale

# A forest's probability of 0 means "less than one vote", and not an infinite log-odds.
HIGHEST_FLOOR, LOWEST_FLOOR = 1e-3, 1e-15
# Ties, as among votes, may be broken in another way.
AGREEMENT = 0.98


@dataclass(frozen=True)
class Reading:
    scale: Scale
    floor: float = LOWEST_FLOOR
    labels: tuple[str, ...] = ()
    """On the scale of labels, what the model calls each class."""
    threshold: float = 0
    """The log-odds above which the model decides for the second of two classes."""

    @classmethod
    def of(cls, answers: Array, schema: Schema, scale: Scale | None, own: list[str] | None) -> Self:
        """From a sample of the model's answers, and its `own` names for the classes."""
        width = answers.shape[1]
        classes = len(schema.classes)
        if not scale and (labels := labels_in(answers, schema.classes, own)):
            return cls("label", labels=labels)
        if answers.dtype.kind != "f":
            raise InputError(
                f"The model returns {listing(labels_among(answers), 5)}. It must return numbers"
                + (f", or these labels: {listing(schema.classes)}." if classes else ".")
            )
        if width != max(classes, 1) and (width, classes) != (1, 2):
            wanted = f"there are {classes} classes" if classes else "the task is regression"
            raise InputError(
                f"The model returns {width} numbers per row, but {wanted}. "
                "Check `target` and `task`."
            )
        if not classes:
            return cls("value")
        shares = _by_class(answers)
        likely = shares.min() >= 0 and np.allclose(shares.sum(axis=1), 1, atol=1e-3)
        if scale == "probability" and shares.min() < 0:
            raise InputError(
                "`output` says probability, but the model returns numbers outside 0 to 1."
            )
        if scale not in ("probability", None) or not (scale or likely):
            return cls("margin")
        least = shares[shares > 0].min() / 2
        # A few votes give zeros beside coarse shares. A smooth model can go far below those seen.
        votes = least > 1e-5 and not shares.all()
        floor = least if votes else max(least / 1e4, LOWEST_FLOOR)
        return cls("probability", min(floor, HIGHEST_FLOOR))

    def deciding(self, answers: Array, decided: Array) -> Self | None:
        """A reading that gives the classes that the model has `decided` on, if there is one."""
        raw = self.raw(answers)
        if raw.shape[1] > 1:
            return self if np.mean(raw.argmax(axis=1) == decided) >= AGREEMENT else None
        below, above = (raw[decided == side, 0] for side in (0, 1))
        highest, lowest = below.max(initial=-np.inf), above.min(initial=np.inf)
        if highest < 1e-6 and lowest > -1e-6:
            return self
        if np.isfinite([highest, lowest]).all() and highest < lowest:
            return replace(self, threshold=float(highest + lowest) / 2)
        return self if np.mean((raw[:, 0] > 0) == decided) >= AGREEMENT else None

    def raw(self, answers: Array) -> Array:
        if self.scale == "label":
            answers = self._marks(answers)
        elif answers.dtype.kind != "f":
            raise InputError("The model returned words, where at first it returned numbers.")
        elif self.scale == "probability":
            answers = np.log(np.maximum(_by_class(answers), self.floor))
        return (np.diff(answers) if answers.shape[1] == 2 else answers) - self.threshold

    def _marks(self, answers: Array) -> Array:
        """1 for the class that is named. As logits, these make a change of the log loss equal to
        that of the error rate."""
        if self.labels == ("0", "1") and answers.dtype.kind == "f":
            # These may yet turn out to be probabilities.
            return _by_class(answers)
        said, which = np.unique(answers[:, 0], return_inverse=True)
        keys = [label_key(label) for label in said.tolist()]
        if unknown := set(keys) - set(self.labels):
            raise InputError(
                f"The model returned {min(unknown)!r}, which is none of {listing(self.labels)}. "
                "List all its labels under `classes`, or set `task: regression`."
            )
        return np.equal.outer(keys, self.labels).astype(float)[which]

    @property
    def in_words(self) -> str:
        words = {
            "value": "The model's predicted value is explained.",
            "label": "The model gives only labels, so its output is 1 for the class that it names. "
            "A change of the log loss is then that of the error rate.",
            "margin": "The model's output is taken as log-odds, or as a logit per class.",
            "probability": "The model's probabilities are explained as log-odds, with a floor "
            f"of {self.floor:.0e}.",
        }[self.scale]
        moved = f" They are counted from {self.threshold:.3g}, where its own `predict` turns."
        return words + moved * bool(self.threshold)


def labels_in(answers: Array, classes: list[str], own: list[str] | None) -> tuple[str, ...]:
    """What the model calls each class, if its answers are such names."""
    said = labels_among(answers)
    codes = said if all(map(str.isdigit, said)) else []
    for names in (own or [], classes, range(len(classes)), codes):
        keys = tuple(map(label_key, names))
        if said and len(keys) == len(classes) and set(map(label_key, said)) <= set(keys):
            return keys
    return ()


def _by_class(answers: Array) -> Array:
    return answers if answers.shape[1] > 1 else np.hstack([1 - answers, answers])
