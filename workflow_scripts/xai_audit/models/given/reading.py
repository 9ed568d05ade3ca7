"""From a model's answers to raw outputs: a value, log-odds, or a logit per class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from xai_audit.core.errors import InputError
from xai_audit.core.types import Array, Schema
from xai_audit.models.given.predictor import Scale

# A forest's probability of 0 means "less than one vote", and not an infinite log-odds.
HIGHEST_FLOOR, LOWEST_FLOOR = 1e-3, 1e-15


@dataclass(frozen=True)
class Reading:
    scale: Scale
    floor: float = LOWEST_FLOOR

    @classmethod
    def of(cls, answers: Array, schema: Schema, scale: Scale | None) -> Self:
        """From a sample of the model's answers."""
        width = answers.shape[1]
        classes = len(schema.classes)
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

    def raw(self, answers: Array) -> Array:
        if self.scale == "probability":
            answers = np.log(np.maximum(_by_class(answers), self.floor))
        return np.diff(answers) if answers.shape[1] == 2 else answers

    @property
    def in_words(self) -> str:
        return {
            "value": "The model's predicted value is explained.",
            "margin": "The model's output is taken as log-odds, or as a logit per class.",
            "probability": "The model's probabilities are explained as log-odds, with a floor "
            f"of {self.floor:.0e}.",
        }[self.scale]


def _by_class(answers: Array) -> Array:
    return answers if answers.shape[1] > 1 else np.hstack([1 - answers, answers])
