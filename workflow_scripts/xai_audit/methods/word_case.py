"""What a method is given of one text."""

from typing import Any

import numpy as np

from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array
from xai_audit.text.words.masker import WordMasker


class WordCase(Case):
    """Its one row is a text, whose features are the words."""

    masker: WordMasker

    @property
    def text(self) -> str:
        """As far as the model reads it."""
        return self.masker.model.text[: self.masker.model.spans[-1, 1]]

    @property
    def words(self) -> list[str]:
        return self.masker.model.words

    def output_without(self, removed: Any) -> Array:
        """The explained output for each row of flags, one per word."""
        rows = self.rows()
        outputs = self.evaluator.ask(rows.x, np.atleast_2d(removed).astype(bool), np.array(np.nan))
        return self.explained_output(outputs, rows.y)

    @property
    def embeddings(self) -> Array:
        """A transformer's input, by token and dimension."""
        return self.masker.surface(self.rows()).inputs[0].cpu().numpy().copy()

    @property
    def gradient(self) -> Array:
        """Of the explained output, in the shape of `embeddings`."""
        return self.masker.surface(self.rows()).gradient[0].cpu().numpy().copy()

    def by_word(self, values: Array) -> Array:
        """From values by token, or by token and dimension, to their sums by word."""
        return self.masker.model.by_word(np.reshape(values, (len(values), -1)).sum(axis=1))
