"""Any function of strings, or an estimator that takes them, as a reader of words."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from xai_audit.common.scores import class_logits
from xai_audit.core.split import Schema
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, count
from xai_audit.support.user_code import call_users
from xai_audit.table.cards import labels_among
from xai_audit.table.given.predictor import Predictor, Scale
from xai_audit.table.given.reading import Reading
from xai_audit.text.words.sentence import Reader, Sentence
from xai_audit.text.words.splitting import SPACELESS

MOST_WORDS = 4096
TEXTS_PER_CALL = 256
# A function that takes longer for a character is taken to be as slow as DistilBERT.
QUICK_SECONDS, QUICK_SPEED = 1e-5, 100


@dataclass
class FunctionReader(Reader):
    predictor: Predictor
    reading: Reading
    classes: list[str]
    is_quick: bool
    limit: int = MOST_WORDS
    others: list[Any] = field(default_factory=list)

    @classmethod
    def tried(
        cls,
        predictor: Predictor,
        texts: list[str],
        classes: list[str],
        labels: list[str],
        scale: Scale | None,
    ) -> Self:
        """Its answers on a few texts tell what they mean. Without the names of its `classes`,
        those are the `labels` in order, if they are as many."""
        headings = getattr(call_users("The model", predictor.predict, texts[:1]), "columns", [])
        named = [name for name in headings if isinstance(name, str) and len(headings) > 1]
        started = time.perf_counter()
        answers = answers_of(predictor, texts)
        seconds = time.perf_counter() - started
        width, own = max(2, answers.shape[1]), predictor.card.classes
        numbered = list(map(str, range(width)))
        if not (classes := classes or own or named):
            if answers.dtype.kind != "f":
                classes = sorted({*labels, *labels_among(answers)})
            elif (
                answers.shape[1] == 1
                and set() < set(labels_among(answers)) <= set(labels)
                and len(labels) > 2
            ):
                classes = labels
            elif set(labels) <= set(numbered) or len(labels) == width:
                classes = numbered if set(labels) <= set(numbered) else labels
            else:
                raise InputError(
                    f"The model tells {width} classes apart, but the texts have "
                    f"{count(len(labels), 'label')}. List its classes in order under `classes`."
                )
        schema = Schema([], "multiclass", classes)
        reading = Reading.of(answers, schema, scale or predictor.scale, own)
        return cls(
            predictor, reading, classes, seconds <= QUICK_SECONDS * max(5000, sum(map(len, texts)))
        )

    @property
    def speed(self) -> float:
        return QUICK_SPEED if self.is_quick else 1

    def read(self, text: str, spans: Array) -> tuple[Array, list[Any], Array]:
        spans = spans[: self.limit]
        return spans, [text[start:end] for start, end in spans.tolist()], np.arange(len(spans))

    def logits(self, sentence: Sentence, x: Array) -> Array:
        text, (starts, ends) = sentence.text, sentence.spans.T.tolist()
        gaps = [text[end:start] for end, start in zip([0, *ends], starts, strict=False)]
        tail = text[ends[-1] :] if text[ends[-1] :].isspace() else ""
        texts = [self._spelt(sentence.tokens, gaps, row) + tail for row in x.tolist()]
        parts = (texts[at : at + TEXTS_PER_CALL] for at in range(0, len(texts), TEXTS_PER_CALL))
        raw = [self.reading.raw(answers_of(self.predictor, some)) for some in parts]
        return class_logits(np.concatenate(raw))

    def _spelt(self, words: list[str], gaps: list[str], row: list[float]) -> str:
        """Each word keeps the space before it, and no two words run together."""
        pieces, skipped, spare = [gaps[0]], False, ""
        for word, gap, state in zip(words, gaps, row, strict=True):
            if state != state:
                skipped, spare = True, gap or spare
                continue
            word = self.others[-1 - int(state)] if state else word
            if len(pieces) > 1:
                gap = gap or spare
                if not gap and (skipped or state) and _run_together(pieces[-1], word):
                    gap = " "
                pieces.append(gap)
            pieces.append(word)
            skipped, spare = bool(state), ""
        return "".join(pieces)


def _run_together(first: str, second: str) -> bool:
    meeting = first[-1] + second[0]
    return meeting.replace("_", "a").isalnum() and not SPACELESS.search(meeting)


def answers_of(predictor: Predictor, texts: list[str]) -> Array:
    """It gets a plain list."""
    ask = predictor.predict
    return replace(predictor, predict=lambda some: ask(list(some))).answers(
        pd.Series(texts, dtype=object)
    )
