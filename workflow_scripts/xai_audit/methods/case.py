"""What a method is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from xai_audit.common.options import ExplainOptions
from xai_audit.common.results import Coalitions
from xai_audit.common.scores import explained_output, log_odds, of_true_class, score_for
from xai_audit.core.attribution import Effort, Explained, Explanation
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Masker
from xai_audit.core.model import Model
from xai_audit.core.split import Rows, Schema
from xai_audit.support.arrays import Array
from xai_audit.support.parallel import thread_map
from xai_audit.support.seeds import stream

BASE_ROWS = 1000
# Over all data sets. With fewer, the verdict could not tell methods apart.
ENOUGH_ROWS = 500


@dataclass
class Case:
    """One model and one data set, as a method sees them."""

    masker: Masker
    options: ExplainOptions = field(default_factory=ExplainOptions)
    label: str = ""
    threads: int = 1
    second_model: Model | None = None
    coalitions: Coalitions | None = None
    spent: Effort = field(default_factory=Effort)
    """What other jobs have done for the method: the coalitions, or its second model."""
    labelled: bool = field(default=False, init=False)
    """Whether the rows' `y` holds their labels, if there are any, and not the explained class."""
    explained: Rows | None = field(default=None, init=False)
    cost: float = field(default=0, init=False)
    """Of one row, as the method has stated it."""
    background: Array | None = field(default=None, init=False)
    """The method's own, if it has one."""

    def __post_init__(self) -> None:
        self.split, self.evaluator = self.masker.split, Evaluator(self.masker.model)
        self.score = score_for(self.schema.task, self.options.score)
        self.seed, self.budget = self.masker.seed, self.options.budget
        self.explain_rows = self.options.explain_rows

    @property
    def schema(self) -> Schema:
        return self.split.schema

    def rng(self, *purpose: str) -> np.random.Generator:
        return stream(self.seed, "method", self.label, self.split.name, *purpose)

    def rows(self, model_rows_each: float = 1) -> Rows:
        """The rows to explain: as many as the user asked for, or else as the budget allows."""
        self.cost = max(1, model_rows_each)
        if self.explain_rows == "all":
            return self.first_rows(len(self.split.explain))
        affordable = int(self.budget / (self.cost * self.evaluator.model.cost))
        share = max(affordable, ENOUGH_ROWS) // self.options.sharing
        affordable = min(affordable, share)
        return self.first_rows(self.explain_rows or max(self.options.judge_rows or 1, affordable))

    @cached_property
    def row_order(self) -> Array:
        return self.split.draw_order(self.seed)

    def first_rows(self, size: int) -> Rows:
        """Make this many the explained ones."""
        self.explained = rows = self.split.explain.take(np.sort(self.row_order[:size]))
        table = self.coalitions
        known = table.outputs if table and len(table.outputs) == len(rows) else None
        self.look = cache(partial(self.masker.look, rows, known))
        if self.schema.classes and (not self.labelled or np.isnan(rows.y).all()):
            self.explained = replace(rows, y=self.look()[1])
        return self.explained

    def sample_of_training_rows(self, size: int) -> Array:
        """The same for every method."""
        return self.split.sample(size, self.seed)

    def explained_output(self, outputs: Array, y: Array) -> Array:
        """From the evaluator's answers to the log-odds of the class `y`, or the predicted value."""
        return explained_output(self.schema.task, outputs, np.asarray(y))

    def of_class(self, values: Array, y: Array) -> Array:
        """From a number for each of `schema.outputs` to the one about the class `y`."""
        return of_true_class(self.schema.task, values, y)

    @staticmethod
    def log_odds(outputs: Array) -> Array:
        """From the evaluator's answers to one number for each of `schema.outputs`."""
        return log_odds(outputs)

    def frame(self, x: Array) -> Any:
        """Rows of a table as a DataFrame, with the user's columns and types."""
        from xai_audit.table.frames import frame_maker

        return frame_maker(self.schema)(x)

    def per_column(self, importance: Callable[[int], float]) -> Array:
        """Each column's importance, on the job's threads. A constant one gets 0 unasked."""
        values = np.zeros(len(self.schema.features))
        varying = self.schema.varying
        values[varying] = thread_map(importance, varying, self.threads, "columns")
        return values

    def about_rows(self, explanation: Explanation) -> tuple[Explanation, Explained]:
        """Of two classes, the values are turned to be about the second."""
        assert self.explained is not None and explanation.per_row is not None
        rows, schema, values = self.explained, self.schema, explanation.per_row
        classes, sign = rows.y, np.ones(len(rows), np.int8)
        if schema.task == "binary":
            classes, sign = np.ones(len(rows)), np.where(rows.y, sign, -sign)
        if (bases := explanation.base) is not None:
            bases = bases * sign
        else:
            background = self.background
            if background is None:
                background = self.masker.background(min(BASE_ROWS, 1 + self.budget // BASE_ROWS))
            means = log_odds(Evaluator(self.masker.model).predict(background)).mean(
                axis=0, dtype=float
            )
            bases = self.of_class(np.tile(means, (len(rows), 1)), classes)
        names = (
            np.array(schema.classes)[classes.astype(int)]
            if schema.classes
            else np.full(len(rows), "")
        )
        outputs = self.explained_output(self.look()[0], classes)
        about = Explained(rows.ids, names, outputs, bases, np.argsort(self.row_order[: len(rows)]))
        return replace(
            explanation, per_row=values * sign[:, None] if explanation.signed else values
        ), about
