"""How well a paper's fields match a query: the built-in ranker's features."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from xai_audit.ranking.papers import TEXT_FIELDS
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError

YEAR, CITATIONS = 0, 1
"""Their columns among the features."""
MOST_TERMS = 32
# As in s2search, a match further into a text does not count.
READ_CHARACTERS = 1024
LONGEST_VENUE_WORDS = 8
STOP_WORD = re.compile("a|an|and|as|at|by|for|from|in|is|of|on|or|the|to|with")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Python takes the vowel signs of Indic scripts and Thai, and kana's voicing marks, for no letters.
_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0eff\u3099\u309a])"
_WRITTEN_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u1100-\u11ff\u2e80-\u9fff]")
_NO_MATCH = (0, 0, 0)


@dataclass(frozen=True)
class Matches:
    """One query against the distinct texts of some papers.

    A *match* is the query's terms found in a text as bits, the most words found in a row, and one
    more number that depends on the field. Thousands of texts have only a handful of matches.
    """

    term_lengths: Array
    matches: list[Array]
    """Per text field. The first is that of an absent field."""
    match_of_text: list[Array]
    """Per text field. One more entry at the end stands for an absent field."""

    @classmethod
    def of(cls, query: str, values: list[list[Any]]) -> Self:
        matcher = _Matcher(query)
        matches = []
        match_of_text = []
        for field, texts in zip(TEXT_FIELDS, values, strict=True):
            numbers = {_NO_MATCH: 0}
            found = [numbers.setdefault(matcher.match(field, text), len(numbers)) for text in texts]
            matches.append(np.array(list(numbers), dtype=np.int64))
            match_of_text.append(np.array([*found, 0], dtype=np.int32))
        return cls(np.array(list(map(len, matcher.terms)), dtype=int), matches, match_of_text)

    def reduce(self, x: Array) -> list[Array]:
        """By field, all that matters of each row: its match, or its number. Absent counts as 0."""
        filled = np.where(np.isnan(x), (-1, -1, -1, -1, 0, 0), x).T
        texts = zip(self.match_of_text, filled[:4].astype(np.intp), strict=True)
        return [*(match_of[codes] for match_of, codes in texts), *filled[4:]]

    def features(self, reduced: list[Array]) -> Array:
        lengths = self.term_lengths
        columns = reduced[4:]
        anywhere = np.zeros((len(reduced[0]), len(lengths)), dtype=bool)
        for matches, which in zip(self.matches, reduced, strict=False):
            found = (matches[:, :1] >> np.arange(len(lengths)) & 1).astype(bool)
            by_match = [found.sum(axis=1) / max(1, len(lengths)), found @ lengths, *matches.T[1:]]
            columns += [values[which] for values in by_match]
            anywhere |= found[which]
        columns += [anywhere.sum(axis=1) / max(1, len(lengths)), ~anywhere @ lengths]
        columns += [np.full(len(anywhere), size) for size in (len(lengths), lengths.sum())]
        return np.column_stack(columns).astype(np.float32)


class _Matcher:
    def __init__(self, query: str) -> None:
        words = re.findall(f"{_LETTER}+", _plain(query))[:MOST_TERMS]
        if not words:
            raise InputError(f"The query {query!r} has no word for the built-in ranker to match.")
        self.terms = list(dict.fromkeys([w for w in words if not STOP_WORD.fullmatch(w)] or words))
        self._terms = [(term, _whole_words([term])) for term in self.terms]
        self._phrases = [
            (size, _whole_words(words[start : start + size]))
            for size in range(min(len(words), 7), 1, -1)
            for start in range(len(words) - size + 1)
        ]

    def match(self, field: str, value: Any) -> tuple[int, int, int]:
        text = "; ".join(value) if field == "authors" else value
        terms, run = self._find(text)
        if field == "abstract":
            return terms, run, int(len(text.strip()) > 1)
        if field == "venue" and terms:
            return terms, run, min(len(text.split()), LONGEST_VENUE_WORDS)
        if field == "authors":
            within_names = _plain(text[:READ_CHARACTERS])
            return terms, run, sum(term in within_names for term in self.terms)
        return terms, run, 0

    def _find(self, text: str) -> tuple[int, int]:
        text = _plain(text[:READ_CHARACTERS])
        terms = 0
        for bit, (term, pattern) in enumerate(self._terms):
            if term in text and pattern.search(text):
                terms |= 1 << bit
        if not terms:
            return 0, 0
        return terms, next((size for size, phrase in self._phrases if phrase.search(text)), 1)


def _plain(text: str) -> str:
    """Without capitals and accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _whole_words(words: list[str]) -> re.Pattern[str]:
    if _WRITTEN_WITHOUT_SPACES.search("".join(words)):
        return re.compile(r"[\W_]*".join(words))
    # Looking behind only after the first word lets the search skip ahead to that word.
    first, *rest = words
    following = "".join(rf"[\W_]+{word}" for word in rest)
    return re.compile(f"{first}(?<!{_LETTER}{first}){following}(?!{_LETTER})")
