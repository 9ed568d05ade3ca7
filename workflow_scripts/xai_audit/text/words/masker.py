"""Removing the words of a text."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from xai_audit.common.marks import inside_of
from xai_audit.core.attribution import Attribution, Explanation, Seen
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.masker import Removal
from xai_audit.core.split import Rows
from xai_audit.support.arrays import Array
from xai_audit.support.seeds import stream
from xai_audit.table.masker import FieldMasker
from xai_audit.text.words.sentence import Sentence

SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95])


class WordMasker(FieldMasker):
    """A removed word is absent. In the drawn removal it is masked, or another word stands there."""

    has_one_row = True
    randomised_rows = 4
    model: Sentence

    def __post_init__(self) -> None:
        known = self.before.answers if self.before else None
        answers = dict(zip(known[0].tolist(), known[1], strict=True)) if known else {}
        self.model = replace(self.model, answers=answers)

    @cached_property
    def in_spans(self) -> WordMasker:
        """For a long text, with runs of neighbouring words as its features."""
        if (players := self.model.players) >= self.width:
            return self
        runs = replace(self.model, run_of=np.arange(self.width) * players // self.width)
        coarse = replace(self, split=runs.split(self.split.name), model=runs)
        coarse.model.answers = self.model.answers
        return coarse

    def explanation_of(self, found: Explanation) -> Explanation:
        """With a value for each word. A run's value is shared among its words."""
        values = found.importance if found.per_row is None else found.per_row[0]
        notes = [note for note in found.notes if not note.startswith("Estimated from")]
        if (runs := self.model.run_of) is not None:
            values = (values / np.bincount(runs))[runs]
            notes.append("In long texts it removes runs of words, which share their value.")
        return Explanation(values, None, notes, found.figures, caveat=found.caveat)

    def completed(self, attributions: list[Attribution]) -> list[Attribution]:
        model, predicted = self.model, int(self.look(self.split.explain)[0].argmax())
        seen = Seen(
            (self.explained, model.classes[self.explained]),
            (predicted, model.classes[predicted]),
            model.label,
            model.facts,
            text=model.text[: model.spans[-1, 1]],
            spans=model.spans,
            sign=self.sign,
            answers=(np.array(list(model.answers)), np.array(list(model.answers.values()))),
        )
        return [
            replace(one, seen=seen, inside=inside_of(one.explanation.importance, model.marked))
            for one in attributions
        ]

    @cached_property
    def explained(self) -> int:
        return int(self.look(self.split.explain)[1][0])

    @property
    def sign(self) -> int:
        return -1 if (len(self.model.classes), self.explained) == (2, 0) else 1

    def look(self, rows: Rows, outputs: Array | None = None) -> tuple[Array, Array]:
        outputs, classes = super().look(rows, outputs)
        return outputs, np.array([self.before.explained[0]], float) if self.before else classes

    def removal(self, rows: Rows, draws: int, purpose: str) -> Removal:
        ways, own = np.full((1 + draws, self.width), np.nan), set(self.model.tokens)
        # A word of the text itself would put back what was removed.
        if others := [n for n, other in enumerate(self.model.reader.others) if other not in own]:
            rng = stream(self.seed, purpose, self.split.name)
            ways[1:] = -1 - rng.choice(others, (draws, self.width))
        evaluator = Evaluator(self.model)
        return lambda at, masks: evaluator.ask(rows.x[at, None], masks[..., None, :], ways)

    def steps(self, most: int | None) -> tuple[Array, Array]:
        return SHARES, super().steps(most)[1]

    def on_common_steps(self, curves: Array) -> Array:
        own = self.steps(None)[1] / self.width
        return np.apply_along_axis(lambda curve: np.interp(SHARES, own, curve), -1, curves)

    @property
    def search_draws(self) -> int:
        return self.model.searched * (1 if self.model.reader.masks else 2)

    def surface(self, rows: Rows) -> Any:
        return self._surface

    @property
    def attention(self) -> Array:
        return self._attention[0]

    def attended(self, weights: Array) -> Array:
        _, pooled, first = self._attention
        return self.model.by_word(weights[pooled, first : first + len(self.model.tokens)])

    @cached_property
    def _attention(self) -> tuple[Array, int, int]:
        return self.model.reader.attention(self.model)

    @cached_property
    def _surface(self) -> Any:
        return self.model.reader.surface(self.model, self.explained)
