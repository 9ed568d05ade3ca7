"""A user's texts, with their labels and the words that people have marked."""

import ast
import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import regex

from xai_audit.readers.text import open_text
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing
from xai_audit.text.words.splitting import SPACELESS, joined, words_in

LONGEST_NAME = 2
MOST_WORDS_PER_TOKEN = 10
_LIST = regex.compile(
    r"""\[\s*(?:('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[01](?:\.0?)?),?\s*)*+\]"""
)


@dataclass(frozen=True)
class Passage:
    name: str
    text: str
    label: str | None = None
    given_spans: Array | None = None
    """Of the words, if the text came as a list of them."""
    marks: Array | None = None
    """The spans that are marked."""

    def beginning(self, tokens: int) -> tuple[str, Array]:
        """Surely more of the text than so many tokens, and the spans of its words."""
        most = MOST_WORDS_PER_TOKEN * tokens
        spans = words_in(self.text, most) if self.given_spans is None else self.given_spans[:most]
        text = self.text if len(spans) < most else self.text[: spans[-1, 1]]
        return text, spans[spans[:, 1] > spans[:, 0]]


def passage_of(name: str, text: Any, label: str | None, marks: Any, place: str) -> Passage:
    """`text` is a string or a list of words. `marks` are a flag for each word, or phrases."""
    spans = None
    if not isinstance(text, str):
        if not (np.ndim(text) == 1 and all(isinstance(word, str) for word in text)):
            raise InputError(f"{place}: {text!r:.60} is neither a text nor a list of words.")
        text, spans = joined(list(text))
    if isinstance(marks, str):
        flags = regex.fullmatch(r"([01]([ ,]+[01])*)?", marks)
        marks = marks.replace(",", " ").split() if flags else [marks]
    if marks is None or not np.ndim(marks) or not len(marks):
        return Passage(name, text, label, spans)
    if set(marks) <= {0, 1, "0", "1"}:
        return Passage(name, text, label, spans, _flagged(text, spans, marks, place))
    return Passage(name, text, label, spans, _quoted(text, marks, place))


def read_passages(
    path: Path,
    columns: tuple[str | None, str | None, str | None],
    ignore: list[str],
    encoding: str | None,
) -> list[Passage]:
    """`columns` are those of the text, if it is named, of the labels and of the marks."""
    from xai_audit.readers.cells import check_filled, read_cells
    from xai_audit.readers.formats import is_typed
    from xai_audit.readers.header import Dialect, only_column, text_columns
    from xai_audit.readers.places import place

    (column, target, rationales), dialect = columns, Dialect(encoding)
    others = [column] if column else text_columns(path, [target, rationales], ignore, encoding)
    if len(others) != 1:
        raise InputError(
            f"A study by word takes one column of text, but {path} has "
            f"{listing(others) or 'none'}. Name it as `text`."
        )
    if len(others[0].split()) > LONGEST_NAME and not column:
        raise InputError(
            f"{path} seems to begin with a text. Add a first line with a name, or set `text`."
        )
    if not (target or rationales) and only_column(path, encoding) == others[0]:
        return _below_header(_lines_of(path, encoding), path)
    labels, texts = list(filter(None, [target])), list(filter(None, [*others, rationales]))
    # A typed file's lists must stay lists.
    verbatim = labels if is_typed(path) else [*labels, *texts]
    frame = read_cells(path, dialect, [*labels, *texts], texts, verbatim=verbatim, only_named=True)
    check_filled(frame, labels, "a label. Add one, or drop the row")
    nothing = [None] * len(frame)
    cells = zip(
        _as_saved(frame[others[0]].fillna("").tolist()),
        frame[target].tolist() if target else nothing,
        _as_saved(frame[rationales].fillna("").tolist()) if rationales else nothing,
        frame.index,
        strict=True,
    )
    passages = [
        passage_of(str(row), text, label, marks, place(line))
        for row, (text, label, marks, line) in enumerate(cells)
    ]
    return passages if len(frame.columns) > 1 else _below_header(passages, path)


def _below_header(passages: list[Passage], path: Path) -> list[Passage]:
    """With one column, only a usual name can tell the header from a title above it."""
    for passage in passages[:3]:
        if passage.text.casefold() in ("text", "sentence", "review", "comment"):
            raise InputError(
                f"{path} seems to have lines above its header {passage.text!r}. Remove them."
            )
    return passages


def _as_saved(cells: list[Any]) -> list[Any]:
    """A CSV file holds lists if every cell of the column spells one, as Python or NumPy does."""
    cells = [getattr(cell, "saved", cell) for cell in cells]
    cells = [str(cell) if np.isscalar(cell) else cell for cell in cells]
    spelt = [isinstance(cell, str) and _LIST.fullmatch(cell or "[]") for cell in cells]
    if not all(spelt):
        return cells
    return [list(map(ast.literal_eval, found.captures(1))) or "" for found in spelt if found]


def _lines_of(path: Path, encoding: str | None) -> list[Passage]:
    """A file of one column, in which a comma needs no quotation marks."""
    with open_text(path, encoding) as file:
        try:
            texts = [row[0] for row in csv.reader(file, delimiter="\0", strict=True) if row][1:]
            texts = [text for text in texts if not text.isspace()]
        except csv.Error as error:
            raise InputError(
                f"{path} has a text that opens with a quotation mark, but is not quoted as a whole."
            ) from error
    if not texts:
        raise InputError(f"{path} has a header but no rows.")
    cells = _as_saved([normalize("NFC", text).strip() for text in texts])
    return [
        passage_of(str(row), text, None, None, f"{path}, row {row}")
        for row, text in enumerate(cells)
    ]


def _flagged(text: str, spans: Array | None, flags: Sequence[Any], place: str) -> Array:
    between_spaces = np.array([found.span() for found in regex.finditer(r"\S+", text)])
    counted = [between_spaces, words_in(text)] if spans is None else [spans]
    for words in counted:
        if len(words) == len(flags):
            return words[np.array(flags).astype(int) > 0]
    raise InputError(f"{place}: there are {len(flags):,} marks for {len(counted[0]):,} words.")


def _quoted(text: str, phrases: Sequence[Any], place: str) -> Array:
    spans = []
    for phrase in map(str, phrases):
        pattern = regex.escape(phrase.strip())
        whole = pattern if SPACELESS.search(phrase) else rf"(?<!\w){pattern}(?!\w)"
        if not (found := [one.span() for one in regex.finditer(whole, text, regex.IGNORECASE)]):
            raise InputError(f"{place}: the marked {phrase!r:.60} is not in the text.")
        spans += found
    return np.array(spans)
