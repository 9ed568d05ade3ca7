"""Values per word from elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import regex

from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing, suggestion
from xai_audit.support.files import unguard
from xai_audit.text.words.splitting import overlaps


@dataclass(frozen=True)
class WordValues:
    source: str
    rows: dict[str, Sequence[tuple[str, float]]]
    """Each text's words in order, as the other tool has split them, with their values."""

    @cached_property
    def are_sizes(self) -> bool:
        return all(value >= 0 for words in self.rows.values() for _, value in words)

    def about(self, row: str, text: str, spans: Array) -> Array:
        """Each value goes to the word that most of its own lies in."""
        if row not in self.rows:
            raise InputError(f"{self.source} has no values for row {row}, which is explained.")
        found, at = [], 0
        for word, _ in self.rows[row]:
            # A tokenizer marks where a word begins, or goes on.
            piece = regex.sub(r"^(##|Ġ|▁)(?=\S)", "", word) if word not in text else word
            pattern = regex.compile(regex.escape(piece), regex.IGNORECASE)
            if not (match := pattern.search(text, at)):
                raise InputError(
                    f"{self.source}: row {row} has no word {word!r:.40} at that place."
                )
            found.append(match.span())
            at = match.end()
        shared = overlaps(spans, np.array(found, dtype=int).reshape(-1, 2))
        bare = (text[start:end] for start, end in spans[~shared.any(axis=1)].tolist())
        if lacking := [word for word in bare if regex.search(r"\w", word)]:
            raise InputError(f"{self.source} has no value for {listing(lacking, 5)} in row {row}.")
        values = np.array([value for _, value in self.rows[row]]) * shared.any(axis=0)
        return np.bincount(shared.argmax(axis=0), values, len(spans))


def read_word_values(path: Path, method: str | None) -> WordValues:
    if not path.is_file():
        raise InputError(f"The file {path} does not exist.")
    return _read(path.resolve(), str(path), method, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _read(path: Path, source: str, method: str | None, _changed: int) -> WordValues:
    from xai_audit.readers.cells import read_columns
    from xai_audit.readers.header import Dialect

    frame = read_columns(
        Path(source), Dialect(), ["row", "word"], ["position", "value"], ["method"]
    )
    methods = frame["method"].dropna().unique().tolist() if "method" in frame else []
    if method is not None and method not in methods:
        raise InputError(f"{source} has no method {method!r}. {suggestion(method, methods)}")
    if method is None and len(methods) > 1:
        raise InputError(f"{source} has several methods: {listing(methods)}. Name one as `method`.")
    return word_values(source, frame[frame["method"] == method] if method else frame)


def word_values(source: str, frame: Any) -> WordValues:
    """From a table of `row`, `position`, `word` and `value`."""
    if (twice := frame.duplicated(["row", "position"])).any():
        row, position = frame.loc[twice, ["row", "position"]].to_numpy()[0]
        raise InputError(f"{source} has two values for position {position:g} of row {row}.")
    rows = defaultdict[str, list[tuple[str, float]]](list)
    for row, word, value in frame.sort_values("position")[["row", "word", "value"]].to_numpy():
        rows[unguard(str(row))].append((unguard(word), value))
    return WordValues(source, dict(rows))
