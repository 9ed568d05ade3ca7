"""Texts as tokens. Each part is tokenised and cut once, before any masking."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from xai_audit.networks.hub import from_pretrained
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError

USUAL_LIMIT = 512
ROWS_AT_A_TIME = 500


@dataclass(frozen=True)
class Frame:
    """What the tokenizer puts around a text, as lines of token ids and of token types."""

    before: Array
    after: Array
    text_type: int | None
    """None for a model that takes no token types."""
    pad: int
    pads_left: bool

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        probe = tokenizer("a", return_special_tokens_mask=True)
        types = probe.get("token_type_ids")
        lines = np.array([probe["input_ids"], types or [0] * len(probe["input_ids"])])
        start, *_, end = np.flatnonzero(np.array(probe["special_tokens_mask"]) == 0).repeat(2)
        pad = tokenizer.eos_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
        text_type = types[start] if types else None
        return cls(
            lines[:, :start],
            lines[:, end + 1 :],
            text_type,
            pad or 0,
            tokenizer.padding_side == "left",
        )

    @property
    def length(self) -> int:
        return self.before.shape[1] + self.after.shape[1]

    def batch(self, texts: Sequence[Any]) -> dict[str, Array]:
        """The network's inputs for these lines of tokens, padded to the longest."""
        lengths = [max(1, self.length + len(text)) for text in texts]
        lines = np.zeros((3, len(texts), max(lengths)), dtype=np.int64)
        lines[0] = self.pad
        for row, (text, length) in enumerate(zip(texts, lengths, strict=True)):
            whole = np.hstack(
                [self.before, [text, np.full(len(text), self.text_type or 0)], self.after]
            )
            start = (lines.shape[2] - length) * self.pads_left
            lines[:2, row, start : start + whole.shape[1]] = whole
            lines[2, row, start : start + length] = 1
        types = {} if self.text_type is None else {"token_type_ids": lines[1]}
        return {"input_ids": lines[0], "attention_mask": lines[2], **types}


@dataclass(frozen=True)
class Tokens:
    frame: Frame
    flat: Array
    starts: Array
    """With `flat`, the distinct pieces: parts as they were cut. The first is empty."""
    piece: Array
    """By row and part."""
    full_lengths: Array
    """By row and part, before the cut."""
    budget: int

    @classmethod
    def of(cls, texts: list[list[str]], model: Path, limit: int | None) -> Self:
        tokenizer = from_pretrained("AutoTokenizer", model)
        frame = Frame.of(tokenizer)
        parts = len(texts[0])
        budget = limit_of(from_pretrained("AutoConfig", model), tokenizer, limit) - frame.length
        if budget < parts:
            raise InputError(
                f"`max_tokens` leaves room for {budget} tokens, but there are {parts} parts."
            )
        numbers: dict[tuple[int, ...], int] = {(): 0}
        piece, full_lengths = [], []
        for row in _tokenised(texts, tokenizer):
            full_lengths.append(list(map(len, row)))
            cut = zip(row, fair_shares(full_lengths[-1], budget), strict=True)
            piece.append([numbers.setdefault(tuple(ids[:size]), len(numbers)) for ids, size in cut])
        flat = np.fromiter(itertools.chain(*numbers), dtype=np.int32)
        starts = np.cumsum([0, *map(len, numbers)])
        return cls(frame, flat, starts, np.array(piece), np.array(full_lengths), budget)

    def pieces_of(self, x: Array) -> Array:
        absent = np.isnan(x)
        rows = np.where(absent, 0, x).astype(int)
        return np.where(absent, 0, self.piece[rows, np.arange(x.shape[1])])

    def lengths(self, pieces: Array) -> Array:
        text = np.minimum(self.budget, np.diff(self.starts)[pieces].sum(axis=1))
        return np.maximum(1, self.frame.length + text)

    def texts(self, pieces: Array) -> list[Array]:
        found = []
        for numbers in pieces:
            parts = [self.flat[self.starts[n] : self.starts[n + 1]] for n in numbers]
            # Only parts from different rows can be too long together.
            sizes = fair_shares(list(map(len, parts)), self.budget)
            found.append(np.concatenate([p[:size] for p, size in zip(parts, sizes, strict=True)]))
        return found

    def batch(self, pieces: Array) -> dict[str, Array]:
        return self.frame.batch(self.texts(pieces))

    def shares_cut(self, x: Array) -> tuple[Array, float]:
        """Of these rows: per part the share of tokens cut, and the share of rows that lost any."""
        rows = np.nan_to_num(np.fmax.reduce(x, axis=1), nan=-1).astype(int)
        full = self.full_lengths[rows] * ~np.isnan(x)
        lost = full - np.diff(self.starts)[self.pieces_of(x)]
        return lost.sum(axis=0) / np.maximum(full.sum(axis=0), 1), float(lost.any(axis=1).mean())


def fair_shares(lengths: list[int], budget: int) -> list[int]:
    """An equal share each, and what a short part leaves goes to the others."""
    shares = [0] * len(lengths)
    for served, part in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[part] = min(lengths[part], budget // (len(lengths) - served))
        budget -= shares[part]
    return shares


def _tokenised(texts: list[list[str]], tokenizer: Any) -> Iterator[list[list[int]]]:
    for start in range(0, len(texts), ROWS_AT_A_TIME):
        # Some tokenizers keep the space before a word, and would else run two parts together.
        some = texts[start : start + ROWS_AT_A_TIME]
        rows = [[first, *(text and f" {text}" for text in rest)] for first, *rest in some]
        distinct = list(dict.fromkeys(itertools.chain(*rows)))
        # A text that spells out a special token, such as [SEP], stays text.
        found = tokenizer(
            distinct, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        ids = dict(zip(distinct, found["input_ids"], strict=True))
        yield from ([ids[text] for text in row] for row in rows)


def limit_of(config: Any, tokenizer: Any, asked: int | None) -> int:
    positions = getattr(config, "max_position_embeddings", -1)
    if "roberta" in config.model_type:
        # It counts positions from after its padding token.
        positions -= config.pad_token_id + 1
    most = min(tokenizer.model_max_length, positions if positions > 0 else np.inf)
    if asked and asked > most:
        raise InputError(f"`max_tokens` is {asked:,}, but this model takes at most {most:,}.")
    return asked or int(min(most, USUAL_LIMIT))
