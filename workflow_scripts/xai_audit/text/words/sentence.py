"""One text as a model of its words."""

import hashlib
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xai_audit.core.model import Model, Uncached
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError


class Reader(Uncached, ABC):
    """A classifier, as all texts of a data set share it."""

    classes: list[str]
    limit: int
    """How many tokens of a text it reads."""
    others: list[Any]
    """The words or tokens that can take a removed word's place."""
    masks = False
    """Whether that is always the one mask token."""

    @property
    @abstractmethod
    def speed(self) -> float:
        """In tokens per second, as a multiple of DistilBERT's on a CPU."""

    @abstractmethod
    def read(self, text: str, spans: Array) -> tuple[Array, list[Any], Array]:
        """The spans of the words that the model sees, its tokens, and each token's word."""

    @abstractmethod
    def logits(self, sentence: Sentence, x: Array) -> Array:
        """One per class."""

    def surface(self, sentence: Sentence, explained: int) -> Any:
        raise InputError("Gradients take a transformer, and the model is a function.")

    def attention(self, sentence: Sentence) -> tuple[Array, int, int]:
        """By layer, query and key; the pooled token's place; and that of the text's first."""
        raise InputError("Attention takes a transformer, and the model is a function.")

    def shuffled(self, last_only: bool, mirrored: bool, seed: int) -> AbstractContextManager[None]:
        raise NotImplementedError


@dataclass
class Sentence(Model):
    """In a row, 0 keeps a word and NaN leaves it out. -1 less a position among the reader's
    `others` puts that one in its place."""

    reader: Reader
    text: str
    spans: Array
    tokens: list[Any]
    owner: Array
    """By token, its word."""
    label: int | None = None
    marked: Array | None = None
    facts: dict[str, str] = field(default_factory=dict)
    players: int = 1000
    """How many runs of words the methods that only ask the model can afford to tell apart."""
    searched: bool = False
    run_of: Array | None = None
    """By word, its run, where a row's features are runs of words."""
    answers: dict[int, Array] = field(default_factory=dict)
    cost = 100

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans.tolist()]

    @property
    def classes(self) -> list[str]:
        return self.reader.classes

    def predict(self, x: Array) -> Array:
        """No text is asked about twice."""
        x = np.ascontiguousarray(x if self.run_of is None else x[:, self.run_of], np.float32)
        digests = (hashlib.blake2b(row, digest_size=7).digest() for row in np.nan_to_num(x, nan=1))
        keys = list(map(int.from_bytes, digests))
        if new := {key: row for row, key in enumerate(keys) if key not in self.answers}:
            self.answers.update(zip(new, self.reader.logits(self, x[[*new.values()]]), strict=True))
        return np.array([self.answers[key] for key in keys])

    def by_word(self, by_token: Array) -> Array:
        return np.bincount(self.owner, by_token, len(self.spans))

    def shuffled(
        self, last_layer_only: bool, mirrored: bool, seed: int
    ) -> AbstractContextManager[None]:
        return self.reader.shuffled(last_layer_only, mirrored, seed)

    def split(self, name: str) -> Split:
        width = len(self.spans) if self.run_of is None else self.run_of[-1] + 1
        features = [Feature(str(position), []) for position in range(width)]
        row = Rows(np.zeros((1, width)), np.array([self.label], dtype=float), np.array([name]))
        return Split(
            name, Schema(features, "multiclass", self.classes, optional=True), row, row, row
        )
