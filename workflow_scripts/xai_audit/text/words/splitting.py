"""Finding what a reader would call the words of a text."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import regex

from xai_audit.support.arrays import Array

_LETTERS = r"[\p{L}\p{N}\p{M}_\N{ZERO WIDTH NON-JOINER}]+"
_APOSTROPHE = r"['\N{RIGHT SINGLE QUOTATION MARK}]"
_JOINT = (
    rf"(?<=\p{{L}}){_APOSTROPHE}(?=\p{{L}})|(?<=\p{{L}}{{2}})-(?=\p{{L}}{{2}})|(?<=\d)[.,](?=\d)"
)
_WORD = regex.compile(
    rf"{_LETTERS}(?:(?:{_JOINT}){_LETTERS})*"
    # An ending that a corpus has set apart, then an operator or a run of marks, then any one sign.
    rf"|(?<!\S){_APOSTROPHE}(?:s|re|ve|ll|d|m|t)\b|[-=<>!&|+*/%^?]+|\.+|:+|(?=\S)\X"
)
SPACELESS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


def words_in(text: str, most: int | None = None) -> Array:
    """Where each starts and ends. Scripts without spaces are cut by ICU's dictionaries."""
    spans = []
    for found in islice(_WORD.finditer(text), most):
        if SPACELESS.search(found[0]):
            from icu4py.breakers import WordBreaker

            at = found.start()
            spans += [(at + a, at + b) for a, b in WordBreaker(found[0], "und").segments()]
        else:
            spans.append(found.span())
    return np.array(spans, dtype=int).reshape(-1, 2)


def joined(words: Sequence[str]) -> tuple[str, Array]:
    """A text that came as a list of its words, and where each of them stands."""
    sizes = np.array(list(map(len, words)), dtype=int)
    ends = np.cumsum(sizes + 1) - 1
    return " ".join(words), np.column_stack([ends - sizes, ends])


def overlaps(first: Array, second: Array) -> Array:
    """How many characters each span of one list shares with each of another."""
    ends = np.minimum(first[:, 1, None], second[:, 1])
    return np.maximum(0, ends - np.maximum(first[:, 0, None], second[:, 0]))
